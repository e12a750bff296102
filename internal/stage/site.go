package stage

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"autopilot/gitops"
	"autopilot/internal/check"
	"autopilot/internal/guard"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

// site is everything that follows from one base commit. Guards, detection and
// the model's instructions all come from here, so a change cannot alter them.
type site struct {
	*Runner
	base, baseTree string
	files          fs.FS
	project        check.Project
	gate           *guard.Guard
	system         func() (string, error)

	shop        shared[workbench.Workshop]
	bare, ready shared[workbench.Layer]

	mu       sync.Mutex
	supplies map[string]*shared[supply]
	idle     []*desk
	measured map[string]check.Run
}

func (r *Runner) site(base string) (*site, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.sites[base]; s != nil {
		return s, nil
	}
	s := &site{Runner: r, base: base, supplies: map[string]*shared[supply]{}, measured: map[string]check.Run{}}
	var err error
	if s.baseTree, err = r.Git.TreeOf(base); err != nil {
		return nil, fmt.Errorf("read base %s: %w", state.Short(base), err)
	}
	if s.files, err = r.Git.FS(base); err != nil {
		return nil, err
	}
	set := r.Settings
	if s.gate, err = guard.New(guard.Options{Secrets: set.Secrets(), Protect: set.Protect, Base: s.files}); err != nil {
		return nil, &state.Wait{Kind: state.WaitBlocked, Reason: err.Error(), Fix: "Mend it on the base branch and start again."}
	}
	s.project = check.Detect(s.files)
	s.project.Image = cmp.Or(set.Image, s.project.Image)
	s.project.Setup = cmp.Or(set.Setup, s.project.Setup)
	s.project.Verify = cmp.Or(set.Verify, s.project.Verify)
	s.system = sync.OnceValues(s.systemPrompt)
	r.sites[base] = s
	return s, nil
}

// refused judges the paths that differ between since and tree, as changes to the base.
// Leaving out the others keeps a person's own commits from being held against the model.
func (s *site) refused(since, tree string) ([]guard.Violation, error) {
	recent, err := s.Git.ChangedPaths(since, tree)
	if err != nil {
		return nil, err
	}
	all, err := s.Git.ChangedPaths(s.base, tree)
	if err != nil {
		return nil, err
	}
	touched := func(name string) bool { _, found := slices.BinarySearch(recent, name); return found }
	var changes []gitops.Change
	for _, name := range all {
		if touched(name) {
			changes = append(changes, gitops.Change{Path: name})
		}
	}
	// Names, then sizes, then content, so that a change over a limit is refused before it is read.
	for _, limit := range []int64{0, guard.MaxFileBytes} {
		if guard.TooLarge(changes) != "" {
			break
		}
		if changes, err = s.Git.ChangesWhere(s.base, tree, limit, touched); err != nil {
			return nil, err
		}
	}
	return s.gate.Check(changes), nil
}

// Gate is the last check before a push or a commit.
func (r *Runner) Gate(st *state.State) error {
	s, err := r.site(st.Work.Base)
	if err != nil {
		return err
	}
	violations, err := s.refused(cmp.Or(st.Work.Head, s.base), st.Work.Tree)
	if err != nil || len(violations) == 0 {
		return err
	}
	return refusal(describe(violations))
}

func describe(violations []guard.Violation) string {
	return list(violations, guard.Violation.String)
}

func refusal(causes string) *state.Wait {
	return &state.Wait{
		Kind: state.WaitBlocked, Reason: "The change holds something that autopilot may not publish.", Output: causes,
		Fix: "Make that part of the change by hand, or say how to do without it.",
	}
}

// changes lists what the work does to the base, apart from autopilot's own artifacts.
func (s *site) changes(st *state.State) ([]gitops.Change, error) {
	all, err := s.Git.Changes(s.base, st.Work.Tree)
	return slices.DeleteFunc(all, func(c gitops.Change) bool {
		return s.Settings.CommitArtifacts && (c.Path == st.SpecPath || c.Path == st.PlanPath || c.Path == state.TasksPath)
	}), err
}

func paths(changes []gitops.Change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return names
}
