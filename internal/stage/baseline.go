package stage

import (
	"context"

	"autopilot/internal/state"
)

// Baseline runs setup and verify on the base, and blocks if either cannot work.
func (r *Runner) Baseline(ctx context.Context, st *state.State) (state.Update, error) {
	s, err := r.site(st.Work.Base)
	if err != nil {
		return nil, err
	}
	shop, err := s.workshop(ctx)
	if err != nil {
		return nil, err
	}
	detected := s.detected(shop)
	r.Log("detected: " + detected)
	layer, err := s.readyLayer(ctx)
	if err != nil {
		return nil, err
	}
	var litter []string
	var rewritten map[string]string
	m, err := s.measure(ctx, trial{label: "verify the base", script: s.project.Verify, tree: s.baseTree, layer: layer, after: func(d *desk) error {
		made, changed, err := s.leavings(ctx, d, s.baseTree)
		// A red base runs twice, and by then the first run's litter is ignored.
		litter, rewritten = append(litter, made...), changed
		return err
	}}, nil)
	if err != nil {
		return nil, err
	}
	if run := m.Run; run != nil && (run.CannotRun() || run.TimedOut) {
		return nil, &state.Wait{
			Kind: state.WaitBlocked, Reason: "`verify` cannot run on the base commit: it " + failed(run.Exit, run.TimedOut) + ".",
			Output: "$ " + run.Command + "\n" + run.Output,
			Fix:    "Set `verify` to the project's test command, and `setup` or `image` to provide what it needs.",
		}
	}
	m.Of = s.base
	return func(st *state.State) error {
		e := &st.Evidence
		e.Prepared, e.Detected, e.Base, e.Litter = s.base, detected, m, litter[:min(len(litter), maxLitter)]
		e.Rewritten = rewritten
		return nil
	}, nil
}
