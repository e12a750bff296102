package stage

import (
	"context"
	"io/fs"
	"slices"

	"autopilot/gitops"
	"autopilot/internal/artifact"
	"autopilot/internal/check"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

// maxCovers bounds the tests that the model may name for one criterion.
const maxCovers = 20

// Examine gathers the evidence on a change that passes its checks, and opens a round of review.
func (r *Runner) Examine(ctx context.Context, st *state.State) (state.Update, error) {
	s, err := r.site(st.Work.Base)
	if err != nil {
		return nil, err
	}
	tree, e := st.Work.Tree, st.Evidence
	changes, err := s.changes(st)
	if err != nil {
		return nil, err
	}
	tests := slices.DeleteFunc(paths(changes), func(file string) bool { return !check.IsTest(file) })
	var litter []string
	if e.Before, litter, err = s.before(ctx, st, changes, tests); err != nil {
		return nil, err
	}
	if len(litter) > 0 {
		return s.dropLitter(litter, e.Before), nil
	}
	if e.Existing, err = s.existing(ctx, st, changes, tests); err != nil {
		return nil, err
	}
	files, err := r.Git.FS(tree)
	if err != nil {
		return nil, err
	}
	names, err := r.Git.Files(tree)
	if err != nil {
		return nil, err
	}
	if e.Stat, err = r.Git.Stat(ctx, s.base, tree); err != nil {
		return nil, err
	}
	e.Examined, e.Stat = tree, workbench.Clip(e.Stat, outputLimit)
	e.Warnings = check.Inspect(changes, check.Unfold(s.files, s.project.Verify))
	e.Criteria = criteria(st, files, names)
	e.NeedsTest, e.NewTests, e.IdleTests, e.Dependencies = check.NeedsTest(changes), check.NewTests(changes), nil, nil
	if fetch := s.project.Fetch(changes); fetch != nil {
		e.Dependencies = fetch.Dependencies
	}
	if e.Before.Run != nil && e.Before.Verdict != check.Unknown {
		e.IdleTests = check.Idle(*e.Before.Run, e.NewTests)
	}
	idle := list(e.IdleTests, func(t check.Test) string { return t.Name + " in " + t.File })
	if idle == "" && (e.Before.Verdict == check.Pass || e.Before.Verdict == check.SameFailures) {
		idle = list(tests, func(file string) string { return file })
	}
	docs := check.OutdatedDocs(files, names, changes)

	return func(st *state.State) error {
		st.Evidence, st.SubPhase = e, state.PhaseReview
		st.Review.Answers, st.Review.Docs = nil, docs
		switch {
		case tree == st.Work.Theirs:
			st.Review.Clean = tree
		case idle != "" && e.Claims.NoTest == "" && st.Count(state.IdleTest) == 0:
			st.Add(state.IdleTest, "Make the new tests prove the change", "These tests also pass without the change:\n"+idle)
		default:
			st.Review.Tier = roundLanes(st.Review, changes)
		}
		return nil
	}, nil
}

// before runs verify on the base's code with the change's tests. It has no run where the change
// has no tests, or nothing but tests. litter is the change's new files that this run made by itself.
func (s *site) before(ctx context.Context, st *state.State, changes []gitops.Change, tests []string) (m state.Measure, litter []string, err error) {
	if len(tests) == 0 || len(tests) == len(changes) || s.project.Verify == "" {
		return m, nil, nil
	}
	tree, err := s.Git.Overlay(s.base, st.Work.Tree, tests)
	if err != nil || tree == st.Evidence.Before.Of {
		return st.Evidence.Before, nil, err
	}
	layer, err := s.readyLayer(ctx)
	if err != nil {
		return m, nil, err
	}
	run, err := s.execute(ctx, trial{
		label: "new tests without the change", script: s.project.Verify, tree: tree, layer: layer,
		after: func(d *desk) (err error) {
			litter, err = madeAgain(ctx, st, changes, d)
			return err
		},
	})
	return state.Measure{Of: tree, Run: &run, Verdict: judge(st.Evidence.Base.Run, run)}, litter, err
}

// existing runs verify on the change's code with the base's tests, which shows whether the change passes only
// because it deleted or rewrote one. It has no run where the change does no more than add tests.
func (s *site) existing(ctx context.Context, st *state.State, changes []gitops.Change, tests []string) (state.Measure, error) {
	switch {
	case !check.AltersTests(changes):
		return state.Measure{}, nil
	case len(tests) == len(changes):
		return st.Evidence.Base, nil
	}
	tree, err := s.Git.Overlay(st.Work.Tree, s.base, tests)
	if err != nil || tree == st.Evidence.Existing.Of {
		return st.Evidence.Existing, err
	}
	got, err := s.supplied(ctx, st, st.Work.Tree)
	if err != nil {
		return state.Measure{}, err
	}
	return s.measure(ctx, trial{label: "existing tests with the change", script: s.project.Verify, tree: tree, layer: got.layer}, st.Evidence.Base.Run)
}

// criteria holds the model's claims of coverage against the tests that exist.
func criteria(st *state.State, files fs.FS, names []string) []state.Criterion {
	var all []state.Criterion
	for i, text := range artifact.Criteria(st.Spec) {
		c := state.Criterion{Text: text}
		named := slices.Compact(slices.Sorted(slices.Values(st.Evidence.Claims.Covers[i+1])))
		for _, name := range named[:min(len(named), maxCovers)] {
			if test, ok := check.FindTest(files, names, name); !ok {
				c.Missing = append(c.Missing, name)
			} else if !slices.Contains(c.Tests, test) {
				c.Tests = append(c.Tests, test)
			}
		}
		all = append(all, c)
	}
	return all
}
