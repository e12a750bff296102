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
	e.Warnings = check.Inspect(changes, s.project.Verify)
	e.Criteria = criteria(st, files, names)
	e.NewTests, e.IdleTests, e.Dependencies = check.NewTests(changes), nil, nil
	if fetch := s.project.Fetch(changes); fetch != nil {
		e.Dependencies = fetch.Dependencies
	}
	if e.Before, err = s.before(ctx, st, changes); err != nil {
		return nil, err
	}
	idle := e.Before.Run != nil && e.Before.Verdict != check.Fail && e.Before.Verdict != check.Unknown
	if idle {
		e.IdleTests = e.NewTests
	} else if e.Before.Verdict == check.Fail {
		e.IdleTests = check.Idle(*e.Before.Run, e.NewTests)
	}
	docs := check.OutdatedDocs(files, names, changes)

	return func(st *state.State) error {
		st.Evidence, st.SubPhase = e, state.PhaseReview
		if len(st.Review.Tier) == 0 {
			st.Review.Tier = tier(changes)
		}
		st.Review.Answers, st.Review.Docs = nil, docs
		switch {
		case tree == st.Work.Theirs:
			st.Review.Clean = tree
		case (idle || len(e.IdleTests) > 0) && e.Claims.NoTest == "" && st.Count(state.IdleTest) == 0:
			st.Add(state.IdleTest, "Make the new tests prove the change",
				"These tests also pass without the change:\n"+list(e.IdleTests, func(t check.Test) string { return t.Name + " in " + t.File }))
		}
		return nil
	}, nil
}

// before runs verify on the base's code with the change's tests. It has no run where
// the change has no tests, or nothing but tests.
func (s *site) before(ctx context.Context, st *state.State, changes []gitops.Change) (state.Measure, error) {
	tests := slices.DeleteFunc(paths(changes), func(file string) bool { return !check.IsTest(file) })
	if len(tests) == 0 || len(tests) == len(changes) || s.project.Verify == "" {
		return state.Measure{}, nil
	}
	tree, err := s.Git.Overlay(s.base, st.Work.Tree, tests)
	if err != nil || tree == st.Evidence.Before.Of {
		return st.Evidence.Before, err
	}
	layer, err := s.readyLayer(ctx)
	if err != nil {
		return state.Measure{}, err
	}
	run, err := s.execute(ctx, trial{label: "new tests without the change", script: s.project.Verify, tree: tree, layer: layer})
	return state.Measure{Of: tree, Run: &run, Verdict: judge(st.Evidence.Base.Run, run)}, err
}

// criteria holds the model's claims of coverage against the tests that exist.
func criteria(st *state.State, files fs.FS, names []string) []state.Criterion {
	var all []state.Criterion
	for i, text := range artifact.Criteria(st.Spec) {
		c := state.Criterion{Text: text}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(st.Evidence.Claims.Covers[i+1]))) {
			if test, ok := check.FindTest(files, names, name); ok {
				c.Tests = append(c.Tests, test)
			} else {
				c.Missing = append(c.Missing, name)
			}
		}
		all = append(all, c)
	}
	return all
}
