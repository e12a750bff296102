package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// item is something found in a work tree. Its mode is 0 for what git cannot hold: a FIFO, a socket,
// a nested .git.
type item struct {
	name string
	mode uint32
}

type scanResult struct {
	changed []item   // tracked, and perhaps different
	missing []string // tracked, and no longer a file
	others  []item   // not tracked, whether ignored or not; their folders were not entered
}

// scan walks the tracked folders in parallel. It fills in changed only when asked to compare.
func (w *WorkTree) scan(ctx context.Context, root *os.Root, compare bool) (scanResult, error) {
	var (
		result scanResult
		mu     sync.Mutex
		visit  func(folder string) error
	)
	add := func(list *[]item, it item) {
		mu.Lock()
		defer mu.Unlock()
		*list = append(*list, it)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	visit = func(folder string) error {
		return eachItem(ctx, root, folder, func(dir *os.Root, it item, info fs.FileInfo) error {
			file := w.files[it.name]
			switch {
			case it.mode == modeFolder && w.folders[it.name] > 0:
				if !group.TryGo(func() error { return visit(it.name) }) {
					return visit(it.name)
				}
			case it.mode == modeFolder && file != nil && file.mode == ModeSubmodule:
				file.scan = w.scans
			case it.mode == modeFolder || it.mode == 0 || file == nil:
				add(&result.others, it)
			default:
				file.scan = w.scans
				if compare && !w.matches(dir, info, file) {
					add(&result.changed, it)
				}
			}
			return nil
		})
	}
	w.scans++
	group.Go(func() error { return visit(".") })
	if err := group.Wait(); err != nil {
		return scanResult{}, err
	}
	for name, file := range w.files {
		if file.scan != w.scans {
			result.missing = append(result.missing, name)
		}
	}
	return result, nil
}

// eachItem calls do for all that a folder holds, but for the work tree's own .git.
func eachItem(ctx context.Context, root *os.Root, folder string, do func(dir *os.Root, it item, info fs.FileInfo) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The dot makes the open fail, not wait, if the folder has just become a FIFO.
	dir, err := root.OpenRoot(folder + "/.")
	if err != nil {
		return unlessGone(folder, err)
	}
	defer dir.Close()
	listing, err := dir.Open(".")
	if err != nil {
		return unlessGone(folder, err)
	}
	infos, err := listing.Readdir(-1)
	listing.Close()
	if err != nil {
		return unlessGone(folder, err)
	}
	prefix := strings.TrimPrefix(folder+"/", "./")
	for _, info := range infos {
		it := item{prefix + info.Name(), gitMode(info)}
		if it.name == ".git" {
			continue
		}
		if strings.EqualFold(info.Name(), ".git") {
			it.mode = 0
		}
		if err := do(dir, it, info); err != nil {
			return err
		}
	}
	return nil
}

func gitMode(info fs.FileInfo) uint32 {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return modeFolder
	case mode&fs.ModeSymlink != 0:
		return ModeSymlink
	case !mode.IsRegular():
		return 0
	case mode&0o100 != 0:
		return ModeExecutable
	}
	return ModeFile
}

// maxPathLength bounds the search in untracked folders, which a command can nest without end.
const maxPathLength = 1000

// untracked searches the items, level by level, for all that is not ignored. A folder comes before
// what it holds.
func (w *WorkTree) untracked(ctx context.Context, root *os.Root, level []item) ([]item, error) {
	rules := w.store.newIgnoreRules(root)
	defer rules.close()
	var all []item
	for len(level) > 0 {
		kept, err := rules.filter(ctx, level)
		if err != nil {
			return nil, err
		}
		all, level = append(all, kept...), nil
		for _, it := range kept {
			if it.mode != modeFolder || len(it.name) > maxPathLength {
				continue
			}
			if err := eachItem(ctx, root, it.name, func(_ *os.Root, child item, _ fs.FileInfo) error {
				level = append(level, child)
				return nil
			}); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// unlessGone returns nil for an error that only says that a running command has removed or replaced
// the path since it was listed.
func unlessGone(name string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return &PathError{path.Clean(name), "cannot be read; restore its permissions or remove it"}
	}
	if isGone(err) {
		return nil
	}
	return err
}
