package report

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"autopilot/internal/state"
)

// supervisorGrace is how long the end of a run waits for a slow server.
const supervisorGrace = 800 * time.Millisecond

// Supervisor tells an MCP server of progress, in the calls that the ina tool expects.
// It works in the background, so no fault of the server holds the run up.
type Supervisor struct {
	calls  chan *mcp.CallToolParams
	done   chan struct{}
	cancel context.CancelFunc
	told   int
}

// NewSupervisor starts the server with a shell command, in a folder and an environment.
func NewSupervisor(command, dir string, env []string, version string, log func(string)) *Supervisor {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Supervisor{calls: make(chan *mcp.CallToolParams, 64), done: make(chan struct{}), cancel: cancel}
	server := exec.CommandContext(ctx, "sh", "-c", command)
	server.Dir, server.Env = dir, env
	ownGroup(server)
	go func() {
		defer close(s.done)
		session, err := mcp.NewClient(&mcp.Implementation{Name: "autopilot", Version: version}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
		if err == nil {
			defer session.Close()
			for call := range s.calls {
				if _, failed := session.CallTool(ctx, call); failed != nil {
					err = failed
				}
			}
		}
		if err != nil && ctx.Err() == nil {
			log("progress_mcp failed, and the run goes on without it: " + err.Error())
		}
	}()
	return s
}

func (s *Supervisor) call(tool string, arguments map[string]any) {
	select {
	case s.calls <- &mcp.CallToolParams{Name: tool, Arguments: arguments}:
	default: // The server is far behind.
	}
}

func (s *Supervisor) progress(now, completed string) {
	s.call("ina_report_progress", map[string]any{"in_progress": now, "completed": completed})
}

// Entered reports a stage.
func (s *Supervisor) Entered(stage string) {
	s.progress("autopilot: "+stage, strings.Join(state.Stages[:slices.Index(state.Stages, stage)], ", "))
}

// Log is not passed on.
func (*Supervisor) Log(string, float64) {}

// Saved reports a block or an open question, once.
func (s *Supervisor) Saved(st *state.State) {
	if w := st.Wait; w.Holds() && !w.Stopped() && w.Notice == 0 && w.Number != s.told {
		s.told = w.Number
		s.call("ina_mark_blocked", map[string]any{"reason": fmt.Sprintf("autopilot: %s에서 %s", st.Stage, w.Reason)})
	}
}

// Close reports the end of a task that landed, and stops the server.
func (s *Supervisor) Close(landed bool) {
	if landed {
		s.progress("완료", "전체 파이프라인")
	}
	close(s.calls)
	for _, patience := range []time.Duration{supervisorGrace, supervisorGrace / 8} {
		select {
		case <-s.done:
		case <-time.After(patience):
		}
		s.cancel()
	}
}
