package stage

import (
	"cmp"
	"context"
	"fmt"

	"autopilot/internal/check"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

// trial is one script on one tree.
type trial struct {
	label, script, tree string
	layer               workbench.Layer
	env                 []string
	// after sees the desk once the script has run. It may be nil.
	after func(*desk) error
}

// execute runs a script on a clean checkout in a fresh bench, so nothing outside the tree can colour the result.
func (s *site) execute(ctx context.Context, t trial) (check.Run, error) {
	d, err := s.openDesk(ctx, t.layer, t.tree)
	if err != nil {
		return check.Run{}, err
	}
	defer s.pending.Go(func() { _ = d.Close() }) // Closing the workshop reports what could not be removed.
	s.Log(t.label + ": " + t.script)
	run, err := check.Execute(ctx, d, t.script, t.env, s.commandLimit())
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return run, err
	}
	run.Output = s.Guard.Redact(run.Output)
	for i, name := range run.Failed {
		run.Failed[i] = s.Guard.Redact(name)
	}
	result := "passed"
	if !run.OK() {
		result = failed(run.Exit, run.TimedOut)
	}
	s.Log(fmt.Sprintf("%s: %s in %.1f s", t.label, result, run.Seconds))
	if t.after != nil {
		err = t.after(d)
	}
	return run, err
}

// measure judges a tree against the base's result. A failure gets one rerun, to tell it from a flake.
// Results are kept by tree, so a model that changes nothing costs no second wait.
func (s *site) measure(ctx context.Context, t trial, base *check.Run) (state.Measure, error) {
	m := state.Measure{Of: t.tree}
	if t.script == "" {
		return m, nil
	}
	key := state.Digest(append([]string{t.tree, t.script}, t.env...)...)
	s.mu.Lock()
	run, known := s.measured[key]
	s.mu.Unlock()
	if !known || t.after != nil {
		var err error
		if run, err = s.execute(ctx, t); err != nil {
			return m, err
		}
		if judge(base, run) == check.Fail && !run.TimedOut && !run.CannotRun() {
			t.label += ", again"
			again, err := s.execute(ctx, t)
			if err != nil {
				return m, err
			}
			run = check.Rerun(run, again)
		}
		if run.OK() {
			run.Output = "" // Nobody reads it, and the state stays small.
		}
		s.mu.Lock()
		s.measured[key] = run
		s.mu.Unlock()
	}
	m.Run, m.Verdict = &run, judge(base, run)
	return m, nil
}

func judge(base *check.Run, run check.Run) check.Verdict {
	if base == nil {
		base = &check.Run{}
	}
	verdict, _ := check.Compare(*base, run)
	return verdict
}
