package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"autopilot/internal/host/local"
	"autopilot/internal/pipeline"
	"autopilot/internal/state"
)

var errNoTask = errors.New("there is no task here; start one with `autopilot run TASK`")

// session is a command that may change the local task, and so holds the lock.
type session struct {
	*workspace
	host *local.Host
	// options holds the command's own choices for the run.
	options pipeline.Options
}

// withSession wraps a command's work in a session.
func withSession(do func(cmd *cobra.Command, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		w, err := openWorkspace(cmd.Context())
		if err != nil {
			return err
		}
		defer w.close()
		unlock, err := local.Lock(w.repo, w.scratch)
		if err != nil {
			return err
		}
		w.onClose(unlock)
		host, err := w.localHost()
		if err != nil {
			return err
		}
		return do(cmd, &session{workspace: w, host: host}, args)
	}
}

// task loads the settings and the unfinished task.
func (s *session) task(cmd *cobra.Command) (*state.State, error) {
	if err := s.configure(cmd.Flags()); err != nil {
		return nil, err
	}
	st, err := s.host.Load(cmd.Context())
	if st == nil && err == nil {
		return nil, errNoTask
	}
	return st, err
}

// work runs the pipeline, and on a terminal goes on for as long as the person answers in place.
func (s *session) work(ctx context.Context) error {
	for {
		o := s.options
		o.Stage = s.stageOptions()
		s.host.Wire(&o)
		out, err := s.run(ctx, o)
		if err != nil {
			return err
		}
		if out.Status == pipeline.Waiting && interactive() && !o.OneStage {
			if answered, err := s.ask(ctx, out.State); err != nil {
				return err
			} else if answered {
				continue
			}
		}
		return s.conclude(out)
	}
}

// run makes one run and prints where it ended.
func (w *workspace) run(ctx context.Context, o pipeline.Options) (pipeline.Outcome, error) {
	o.ID = "local-" + rand.Text()[:8]
	out, err := pipeline.Watched(ctx, o, w.console, versionString())
	if ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
		return out, ctx.Err()
	} else if err != nil {
		return out, errors.New(w.guard.Redact(err.Error()))
	}
	if out.State != nil {
		w.console.Summary(out.State)
	}
	return out, nil
}

// conclude says what comes next, and gives the exit code.
func (w *workspace) conclude(out pipeline.Outcome) error {
	switch st := out.State; out.Status {
	case pipeline.Paused, pipeline.Continue:
		for _, file := range []string{st.SpecPath, st.PlanPath} {
			if file != "" {
				w.log("saved: " + file)
			}
		}
		w.console.Rest()
		fmt.Printf("Next: `autopilot run` goes on with %s.\n", st.Stage)
	case pipeline.Busy:
		return errors.New("another run is working on this issue; try again once it has ended")
	case pipeline.Idle:
	default:
		w.console.Advise(st)
	}
	return exitFor(out.Status)
}
