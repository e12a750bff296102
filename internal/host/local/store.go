package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autopilot/internal/artifact"
	"autopilot/internal/pipeline"
	"autopilot/internal/state"
)

// Load reads the state's files.
func (h *Host) Load(ctx context.Context) (*state.State, error) {
	data, err := h.root.ReadFile(state.PipelinePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	st, err := state.Decode(data, func(name string) ([]byte, error) { return h.root.ReadFile(h.relative(name)) })
	if err == nil {
		st.SpecPath, st.PlanPath = h.relative(st.SpecPath), h.relative(st.PlanPath)
		h.stored = map[string]string{st.SpecPath: st.Spec, st.PlanPath: st.Plan}
		err = h.loadTasks(ctx, st)
	}
	if _, damaged := errors.AsType[*state.DamagedError](err); damaged {
		return nil, fmt.Errorf("%w; mend it, or give the task up with `autopilot abort`", err)
	}
	return st, err
}

// relative accepts the absolute paths that another tool may have written.
func (h *Host) relative(name string) string {
	if rel, err := filepath.Rel(h.Repo.Root, name); err == nil && filepath.IsAbs(name) {
		return filepath.ToSlash(rel)
	}
	return strings.TrimPrefix(name, "./")
}

// loadTasks takes the tasks from TASKS.md where another tool wrote them, or a person may have edited ours.
func (h *Host) loadTasks(ctx context.Context, st *state.State) error {
	file, err := h.tasksFile()
	if err != nil {
		return err
	}
	if st.Version > 0 {
		ours := artifact.RemoveTasks(file, st.Slug) != file
		if tasks := artifact.ReadTasks(file, st.Slug); ours && len(tasks) > 0 && st.Stage == state.Build && !st.Begun() {
			for i := range tasks {
				tasks[i].Done = false // A tick is no work.
			}
			st.SetTasks(tasks)
		}
		return nil
	}
	if err := h.begin(ctx, st); err != nil {
		return err
	}
	st.Enter(st.Stage)
	if st.Work.Tree, err = h.Git.TreeOf(st.Work.Base); err != nil || st.Stage == state.Think {
		return err
	}
	if missing := artifact.MissingSections(st.Spec); len(missing) > 0 {
		return &state.DamagedError{Cause: fmt.Errorf("its spec, %s, lacks %s", st.SpecPath, strings.Join(missing, ", "))}
	}
	if st.Stage == state.Build {
		st.ForeignTasks = true
		if st.SetTasks(artifact.ReadTasks(file, st.Slug)); !st.Open() {
			return &state.DamagedError{Cause: errors.New("its stage is build, but TASKS.md has no open `- [ ]` task")}
		}
	}
	return nil
}

func (h *Host) tasksFile() (string, error) {
	data, err := h.root.ReadFile(state.TasksPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if slices.Contains(data, 0) {
		return "", errors.New("TASKS.md is not UTF-8 text: save it as UTF-8")
	}
	return string(data), err
}

// Save writes pipeline.json after the files that it names, and whole, so a crash leaves the old state or the new.
func (h *Host) Save(_ context.Context, st *state.State) error {
	files, err := st.Encode()
	if err != nil {
		return err
	}
	before, err := h.tasksFile()
	if err != nil {
		return err
	}
	if after := st.TasksFile(before); after != before {
		files[state.TasksPath] = []byte(after)
		delete(h.stored, state.TasksPath)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		old, known := h.stored[name]
		return name == state.PipelinePath || known && old == string(files[name])
	})
	visible := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Dir(name) == state.Dir })
	if err := h.Repo.Exclude(append(visible, state.Dir+"/")...); err != nil {
		return err
	}
	for _, name := range append(names, state.PipelinePath) {
		if err := h.write(name, files[name]); err != nil {
			return fmt.Errorf("save %s: %w", name, err)
		}
		h.stored[name] = string(files[name])
	}
	return h.removePatches(files)
}

// Delete removes the state. The spec, the plan and TASKS.md stay, as the record of the work.
func (h *Host) Delete(context.Context) error {
	for _, name := range []string{state.PipelinePath, state.ProgressPath} {
		if err := h.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := h.removePatches(nil)
	_ = h.root.Remove(state.Dir) // It stays if another tool has files there.
	return err
}

func (h *Host) removePatches(keep map[string][]byte) error {
	names, err := fs.Glob(h.root.FS(), state.Dir+"/*")
	for _, name := range names {
		if _, kept := keep[name]; state.IsPatch(name) && !kept {
			delete(h.stored, name)
			err = errors.Join(err, h.root.Remove(name))
		}
	}
	return err
}

// Fate knows that the lease's run is over, because this one holds the lock.
func (*Host) Fate(context.Context, state.Lease) (pipeline.Fate, error) { return pipeline.Ended, nil }
