package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"autopilot/internal/artifact"
	"autopilot/internal/state"
)

// sevenFields reduces a pipeline.json without a version to the fields that are shared with the ina
// tool. There a model writes the file by hand, so paths and times come in several forms.
// Any other file is returned as it is.
func (h *Host) sevenFields(data []byte) []byte {
	var file struct {
		Version     int
		Stage, Task string
		SpecPath    string `json:"spec_path"`
		PlanPath    string `json:"plan_path"`
		StartedAt   string `json:"started_at"`
	}
	if json.Unmarshal([]byte(artifact.Clean(string(data))), &file) != nil || file.Version > 0 {
		return data
	}
	st := state.State{
		Stage: strings.ToLower(strings.TrimSpace(file.Stage)), Task: strings.TrimSpace(file.Task),
		SpecPath: h.relative(file.SpecPath), PlanPath: h.relative(file.PlanPath), StartedAt: time.Now().Truncate(time.Second),
	}
	// The time only names the spec's file.
	if at, err := time.Parse(time.RFC3339, file.StartedAt); err == nil {
		st.StartedAt = at
	}
	switch st.Stage {
	case "execute", "review", "commit": // Early releases of ina had these in place of build.
		st.Stage = state.Build
	case state.Think, state.Plan:
		st.PlanPath = "" // We write a plan of our own, and not over theirs.
	}
	reduced, err := json.Marshal(st)
	if err != nil {
		return data
	}
	return reduced
}

// relative gives a path from the top of the work tree.
func (h *Host) relative(name string) string {
	if name = strings.TrimSpace(name); name == "" {
		return ""
	}
	if filepath.IsAbs(name) {
		if real, err := filepath.EvalSymlinks(name); err == nil {
			name = real
		}
		if rel, err := filepath.Rel(h.Repo.Root, name); err == nil {
			name = rel
		}
	}
	return filepath.ToSlash(filepath.Clean(name))
}

// takeOver completes a seven-field state, on HEAD.
func (h *Host) takeOver(ctx context.Context, st *state.State, tasks string) (err error) {
	damaged := func(cause error) error { return &state.DamagedError{Cause: cause} }
	if st.Task == "" && st.Spec == "" {
		return damaged(errors.New("it has neither a task nor a spec"))
	}
	if err := h.begin(ctx, st); err != nil {
		return err
	}
	if st.Task == "" {
		st.Task = st.Title
	}
	st.Enter(st.Stage)
	if st.Work.Tree, err = h.Git.TreeOf(st.Work.Base); err != nil || st.Stage == state.Think {
		return err
	}
	if missing := artifact.MissingSections(st.Spec); len(missing) > 0 {
		return damaged(fmt.Errorf("its spec, %s, lacks %s", st.SpecPath, strings.Join(missing, ", ")))
	}
	if st.Stage == state.Build {
		st.ForeignTasks = true
		if st.SetTasks(artifact.ReadTasks(tasks, st.Slug)); !st.Open() {
			return damaged(errors.New("it is past planning, but TASKS.md has no open `- [ ]` task to build"))
		}
	}
	return nil
}
