package gitops

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sides returns the changed paths as they are before and after.
func sides(deltas map[string]delta) (before, after map[string]entry) {
	before, after = map[string]entry{}, map[string]entry{}
	for name, d := range deltas {
		before[name], after[name] = d.old, d.new
	}
	return before, after
}

// newIndex returns the person's git with a new index file, which does not exist yet.
func (l *landing) newIndex() (git cli, index string, err error) {
	if err := os.MkdirAll(l.temp, 0o700); err != nil {
		return cli{}, "", err
	}
	dir, err := os.MkdirTemp(l.temp, "")
	index = filepath.Join(dir, "index")
	return l.git.withEnv("GIT_INDEX_FILE=" + index), index, err
}

// only returns a git whose index holds just these entries, so that it cannot touch any other file.
func (l *landing) only(ctx context.Context, entries map[string]entry) (cli, error) {
	git, _, err := l.newIndex()
	if err != nil {
		return cli{}, err
	}
	git = git.withConfig("core.splitIndex=false", "core.fsmonitor=false", "core.ignoreStat=false", "core.hooksPath="+os.DevNull)
	return git, addToIndex(ctx, git, entries)
}

// replaceFiles turns the files from into the files to, with the person's filters and sparse patterns.
func (l *landing) replaceFiles(ctx context.Context, from, to map[string]entry) error {
	git, err := l.only(ctx, to)
	if err != nil {
		return err
	}
	tree, err := git.text(ctx, "write-tree")
	if err != nil {
		return err
	}
	if git, err = l.only(ctx, from); err != nil {
		return err
	}
	_, err = git.run(ctx, nil, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
	return err
}

// modified lists the entries whose file exists and differs, even if the person told git not to look.
func (l *landing) modified(ctx context.Context, entries map[string]entry) ([]string, error) {
	git, err := l.only(ctx, entries)
	if err != nil {
		return nil, err
	}
	if _, err := git.run(ctx, nil, "update-index", "-q", "--refresh"); err != nil && !saidNo(err) {
		return nil, err
	}
	out, err := git.run(ctx, nil, "diff-files", "-z", "--name-only", "--diff-filter=d", "--ignore-submodules=all")
	return splitNUL(out), err
}

// checkOverlap returns all paths with uncommitted work, or an *OverlapError if the change meets any.
func (l *landing) checkOverlap(ctx context.Context) (dirty map[string]bool, err error) {
	status, err := l.git.withEnv("GIT_OPTIONAL_LOCKS=0").
		run(ctx, nil, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
	if err != nil {
		return nil, err
	}
	before, _ := sides(l.deltas)
	overlap, err := l.modified(ctx, before)
	if err != nil {
		return nil, err
	}
	overlap = append(overlap, l.obstacles(l.deltas)...)
	folders := map[string]bool{}
	for name := range l.deltas {
		for _, folder := range parents(name) {
			folders[folder] = true
		}
	}
	changed := func(name string) bool { return l.deltas[name] != delta{} }
	dirty = map[string]bool{}
	for _, record := range splitNUL(status) {
		name := strings.TrimSuffix(record[len("XY "):], "/")
		dirty[name] = true
		staged := record[0] != ' ' && record[0] != '?'
		if changed(name) || staged && l.own[name] != (delta{}) || folders[name] || slices.ContainsFunc(parents(name), changed) {
			overlap = append(overlap, name)
		}
	}
	if len(overlap) > 0 {
		slices.Sort(overlap)
		return nil, &OverlapError{slices.Compact(overlap)}
	}
	return dirty, nil
}

// obstacles lists the files, ignored ones too, that lie where the change adds a file or needs a folder.
func (l *landing) obstacles(deltas map[string]delta) []string {
	stat := func(name string) fs.FileInfo {
		info, _ := os.Lstat(filepath.Join(l.repo.Root, name)) // nil: nothing is there
		return info
	}
	// Where letter case does not count, a file renamed to another case is not in its own way.
	leaving := map[string]string{}
	for name, d := range deltas {
		if d.old.mode != 0 {
			leaving[strings.ToLower(name)] = name
		}
	}
	found := map[string]bool{}
	note := func(name string) {
		if old, ok := leaving[strings.ToLower(name)]; deltas[name].old.mode == 0 && (!ok || !os.SameFile(stat(old), stat(name))) {
			found[name] = true
		}
	}
next:
	for name, d := range deltas {
		if d.new.mode == 0 {
			continue
		}
		for _, step := range slices.Backward(append([]string{name}, parents(name)...)) {
			if info := stat(step); info == nil {
				continue next
			} else if !info.IsDir() {
				note(step)
				continue next
			}
		}
		if d.new.mode != ModeSubmodule {
			_ = fs.WalkDir(os.DirFS(l.repo.Root), name, func(inside string, e fs.DirEntry, err error) error {
				if err != nil || !e.IsDir() { // what cannot be read is in the way as well
					note(inside)
				}
				return nil
			})
		}
	}
	return slices.Collect(maps.Keys(found))
}
