package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"autopilot/internal/engine/modeltest"
)

// patienceLimit only ends a story that would otherwise hang.
const patienceLimit = 3 * time.Minute

func init() {
	if len(os.Args) == 4 && os.Args[1] == "mcp-server" {
		serveProgress(os.Args[2], os.Args[3])
	}
	scriptCommands["terminal"] = cmdTerminal
	scriptCommands["eventually"] = cmdEventually
	scriptCommands["rewrite"] = cmdRewrite
	scriptCommands["mcp-server"] = cmdMCPServer
}

// cmdTerminal runs the binary on a pseudo-terminal, and types each text once its pattern has appeared.
func cmdTerminal(ts *testscript.TestScript, _ bool, args []string) {
	want, args := wantExit(ts, args)
	var dialogue []string
	for ; args[0] != "--"; args = args[1:] {
		dialogue = append(dialogue, args[0])
	}
	columns, err := strconv.Atoi(ts.Getenv("COLUMNS"))
	if err != nil {
		columns = 120
	}
	cmd := exec.Command(binary, args[1:]...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), environment(ts)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: uint16(columns)})
	ts.Check(err)
	defer tty.Close()
	defer time.AfterFunc(patienceLimit, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	var screen []byte
	for seen, chunk := 0, make([]byte, 4096); err == nil; {
		var n int
		n, err = tty.Read(chunk)
		screen = append(screen, chunk[:n]...)
		for len(dialogue) > 0 {
			at := regexp.MustCompile(dialogue[0]).FindIndex(screen[seen:])
			if at == nil {
				break
			}
			keys, err := strconv.Unquote(`"` + dialogue[1] + `"`)
			ts.Check(err)
			_, err = io.WriteString(tty, keys)
			ts.Check(err)
			seen, dialogue = seen+at[1], dialogue[2:]
		}
	}
	_ = cmd.Wait()
	fmt.Fprint(ts.Stdout(), strings.ReplaceAll(strings.ReplaceAll(string(screen), "\r\n", "\n"), "\r\x1b[K", "\n"))
	if code := cmd.ProcessState.ExitCode(); code != want || len(dialogue) > 0 {
		ts.Fatalf("exit code %d, want %d; never seen: %q", code, want, dialogue)
	}
}

// cmdEventually waits until a file matches a pattern.
func cmdEventually(ts *testscript.TestScript, _ bool, args []string) {
	if !awaitFile(args[0], ts.MkAbs(args[1])) {
		ts.Fatalf("%s never matched %s", args[1], args[0])
	}
}

func awaitFile(pattern, file string) bool {
	for start := time.Now(); time.Since(start) < patienceLimit; time.Sleep(10 * time.Millisecond) {
		if data, err := os.ReadFile(file); err == nil && regexp.MustCompile(pattern).Match(data) {
			return true
		}
	}
	return false
}

// cmdRewrite edits the one file that a glob names, as a person would.
func cmdRewrite(ts *testscript.TestScript, _ bool, args []string) {
	names, err := filepath.Glob(ts.MkAbs(args[0]))
	if err != nil || len(names) != 1 {
		ts.Fatalf("%s names %q: %v", args[0], names, err)
	}
	text, pattern := ts.ReadFile(names[0]), regexp.MustCompile("(?m)"+args[1])
	if !pattern.MatchString(text) {
		ts.Fatalf("%s does not match %s", args[0], args[1])
	}
	with, err := strconv.Unquote(`"` + strings.ReplaceAll(args[2], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(names[0], []byte(pattern.ReplaceAllString(text, with)), 0o644))
}

// cmdMCPServer makes this test binary the progress_mcp server.
func cmdMCPServer(ts *testscript.TestScript, _ bool, args []string) {
	self, err := os.Executable()
	ts.Check(err)
	ts.Setenv("AUTOPILOT_PROGRESS_MCP", fmt.Sprintf("exec %q mcp-server %s %q", self, args[0], ts.MkAbs(args[1])))
	// A run does not wait for its server, so on a busy machine it could end before the server is up.
	model, up := storyOf(ts).site.Model, ts.MkAbs(args[1])+".up"
	before := model.Before
	model.Before = func(r modeltest.Request) {
		awaitFile("", up)
		before(r)
	}
}

// serveProgress is an MCP server with ina's two tools. It logs each call, and then works, fails or hangs.
func serveProgress(mode, log string) {
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		os.Exit(1)
	}
	if key := os.Getenv("AUTOPILOT_API_KEY"); key != "" {
		fmt.Fprintln(file, "the server was given the key")
	}
	finish := func(line string) error {
		fmt.Fprintln(file, line)
		_ = os.WriteFile(log+".up", nil, 0o644)
		switch mode {
		case "failing":
			return io.ErrUnexpectedEOF
		case "dying":
			os.Exit(1)
		case "hanging":
			fmt.Fprintln(file, "pid", os.Getpid())
			time.Sleep(2 * patienceLimit)
		}
		return nil
	}
	type progress struct {
		InProgress string `json:"in_progress"`
		Completed  string `json:"completed,omitempty"`
	}
	type blocked struct {
		Reason string `json:"reason"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "ina", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "ina_report_progress"}, func(_ context.Context, _ *mcp.CallToolRequest, in progress) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{}, nil, finish(fmt.Sprintf("progress %q %q", in.InProgress, in.Completed))
	})
	mcp.AddTool(server, &mcp.Tool{Name: "ina_mark_blocked"}, func(_ context.Context, _ *mcp.CallToolRequest, in blocked) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{}, nil, finish("blocked " + in.Reason)
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
	os.Exit(0)
}
