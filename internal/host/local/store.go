package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"autopilot/internal/pipeline"
	"autopilot/internal/state"
)

// Load reads the state's files, with the edits that the person has made to them.
func (h *Host) Load(ctx context.Context) (*state.State, error) {
	h.record, h.stored = record{}, map[string]string{}
	data, err := h.root.ReadFile(state.PipelinePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err := errors.Join(err, h.untracked(ctx)); err != nil {
		return nil, err
	}
	st, err := h.decode(ctx, data)
	if _, damaged := errors.AsType[*state.DamagedError](err); damaged {
		return nil, fmt.Errorf("%w; mend it, or give the task up with `autopilot abort`", err)
	}
	return st, err
}

// untracked refuses a state that comes with the repository, since whoever wrote that is not the person here.
func (h *Host) untracked(ctx context.Context) error {
	for _, name := range []string{state.PipelinePath, state.Dir} {
		if tracked, err := h.Repo.Tracked(ctx, name); err != nil {
			return err
		} else if tracked {
			return fmt.Errorf("git tracks %s, so it may be someone else's and is not used: remove it with `git rm %[1]s`, or keep it as yours with `git rm --cached %[1]s`", name)
		}
	}
	return nil
}

func (h *Host) decode(ctx context.Context, data []byte) (*state.State, error) {
	st, err := state.Decode(h.sevenFields(data), h.read)
	if err != nil {
		return nil, err
	}
	h.stored = map[string]string{st.SpecPath: st.Spec, st.PlanPath: st.Plan}
	tasks, err := h.tasksFile()
	if err != nil {
		return nil, err
	}
	if st.Version == 0 {
		return st, h.takeOver(ctx, st, tasks)
	}
	if err := h.recall(st); err != nil {
		return nil, err
	}
	if h.record.Checks == nil {
		st = workAlone(st)
	} else if err := h.forgetEvidence(ctx, st); err != nil {
		return nil, err
	}
	h.takeEdits(st, tasks)
	return st, nil
}

// Save writes pipeline.json after the files that it names, and whole, so a crash leaves the old state or the new.
func (h *Host) Save(_ context.Context, st *state.State) error {
	files, err := st.Encode()
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		old, known := h.stored[name]
		return name == state.PipelinePath || known && old == string(files[name])
	})
	visible := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return path.Dir(name) == state.Dir })
	if err := h.Repo.Exclude(append(visible, state.Dir+"/")...); err != nil {
		return err
	}
	if err := h.editTasks(st.TasksFile); err != nil {
		return fmt.Errorf("save %s: %w", state.TasksPath, err)
	}
	// The record names the task before the state exists, and vouches for it only afterwards.
	next := h.record
	next.Task = identity(st)
	if err := h.keep(next); err != nil {
		return err
	}
	for _, name := range append(names, state.PipelinePath) {
		if err := h.write(name, files[name]); err != nil {
			return fmt.Errorf("save %s: %w", name, err)
		}
		h.stored[name] = string(files[name])
	}
	next.Checks, next.Plan = h.checks, plannedDigest(st.Plan)
	return errors.Join(h.keep(next), h.removePatches(files))
}

// Delete removes the state. The spec, the plan and TASKS.md stay, as the record of the work.
func (h *Host) Delete(context.Context) error {
	for _, name := range []string{state.PipelinePath, state.ProgressPath, savingPath} {
		if err := h.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	err := errors.Join(h.removePatches(nil), os.RemoveAll(h.recordPath()))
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
