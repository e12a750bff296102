package stage

import (
	"context"

	"golang.org/x/sync/errgroup"

	"autopilot/internal/artifact"
	"autopilot/internal/state"
)

// VerifyCommit runs setup and verify on a commit that no pipeline made.
func (r *Runner) VerifyCommit(ctx context.Context, commit string) (state.Evidence, error) {
	st := &state.State{Work: state.Work{Base: commit}}
	update, err := r.Baseline(ctx, st)
	if err == nil {
		err = update(st)
	}
	return st.Evidence, err
}

// ReviewCommit runs the review lanes on what a commit adds to base. Its intent stands in for a spec.
func (r *Runner) ReviewCommit(ctx context.Context, base, commit, intent string) ([]artifact.Finding, error) {
	s, err := r.site(base)
	if err != nil {
		return nil, err
	}
	st := &state.State{Stage: state.Build, Spec: intent, Work: state.Work{Base: base, Tree: commit}}
	changes, err := s.changes(st)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	lanes := tier(changes)
	answers := make([][]artifact.Finding, len(lanes))
	group, ctx := errgroup.WithContext(ctx)
	for i, lane := range lanes {
		group.Go(func() (err error) {
			answers[i], err = s.reviewLane(ctx, st, lane)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var all []artifact.Finding
	for _, findings := range answers {
		all = append(all, findings...)
	}
	return s.serious(commit, all)
}
