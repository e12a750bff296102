package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"autopilot/internal/artifact"
	"autopilot/internal/cost"
	"autopilot/internal/guard"
	"autopilot/internal/host/local"
	"autopilot/internal/pipeline"
	"autopilot/internal/report"
	"autopilot/internal/state"
)

// reading completes a command that only reads the local task, or an issue's.
func reading(cmd *cobra.Command, show func(ctx context.Context, w *workspace, st *state.State, from pipeline.Target) error) *cobra.Command {
	issue := cmd.Flags().Int("issue", 0, "read this GitHub issue's state branch")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		w, err := openWorkspace(cmd.Context())
		if err != nil {
			return err
		}
		defer w.close()
		var host interface {
			pipeline.Store
			pipeline.Target
		}
		if *issue != 0 {
			host, err = w.issueHost(cmd, *issue)
		} else {
			host, err = w.localHost()
		}
		if err != nil {
			return err
		}
		st, err := host.Load(cmd.Context())
		if err != nil {
			return err
		}
		return show(cmd.Context(), w, st, host)
	}
	return cmd
}

// standing is what `status --json` prints.
type standing struct {
	Status      pipeline.Status       `json:"status"`
	Title       string                `json:"title,omitempty"`
	Stage       string                `json:"stage,omitempty"`
	SubPhase    string                `json:"sub_phase,omitempty"`
	SpecPath    string                `json:"spec_path,omitempty"`
	PlanPath    string                `json:"plan_path,omitempty"`
	Tasks       []artifact.Task       `json:"tasks,omitempty"`
	WaitingFor  state.WaitKind        `json:"waiting_for,omitempty"`
	Reason      string                `json:"reason,omitempty"`
	Detail      string                `json:"detail,omitempty"`
	PullRequest int                   `json:"pull_request,omitempty"`
	CostUSD     float64               `json:"cost_usd"`
	CostByStage map[string]cost.Usage `json:"cost_by_stage,omitempty"`
}

func (w *workspace) standing(st *state.State) standing {
	s := standing{Status: pipeline.StatusOf(st)}
	if st == nil {
		return s
	}
	if st.Issue == nil && local.Running(w.repo) && st.Wait == nil || st.Issue != nil && st.Lease != nil && st.Lease.Expires.After(time.Now()) {
		s.Status = pipeline.Busy
	}
	s.Title, s.Stage, s.SubPhase, s.SpecPath, s.PlanPath = st.Title, st.Stage, st.SubPhase, st.SpecPath, st.PlanPath
	s.Tasks, s.PullRequest, s.CostUSD, s.CostByStage = st.Listed(), st.Proposal.Pull, st.Spend.Total(), st.Spend.Stages
	if wait := st.Wait; wait != nil {
		s.WaitingFor, s.Reason, s.Detail = wait.Kind, wait.Reason, strings.TrimSpace(wait.Text+"\n"+wait.Output)
	}
	return s
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show where the task stands and what it has cost",
		Example: "  autopilot status\n  autopilot status --json\n  autopilot status --issue 42",
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return reading(cmd, func(_ context.Context, w *workspace, st *state.State, _ pipeline.Target) error {
		s := w.standing(st)
		if *asJSON {
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(s)
		}
		if st == nil {
			fmt.Println("There is no unfinished task.")
			return nil
		}
		now := map[pipeline.Status]string{pipeline.Busy: "running", pipeline.Continue: "saved; `autopilot run` goes on"}[s.Status]
		if now == "" {
			now = string(s.Status)
		}
		lines := []string{"Task:  " + st.Title, fmt.Sprintf("Stage: %s (%s)", report.Doing(st), now)}
		for _, task := range s.Tasks {
			lines = append(lines, "  "+task.String())
		}
		fmt.Println(guard.Log(strings.Join(lines, "\n")))
		w.console.Summary(st)
		w.console.Advise(st)
		return nil
	})
}
