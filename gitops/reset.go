package gitops

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// Reset makes the tracked files those of the rev to, and removes what is untracked. Ignored files stay,
// and files that are right already are not touched. What it writes belongs to this process's user.
func (w *WorkTree) Reset(ctx context.Context, to string) error {
	return w.use("reset work tree", func(root *os.Root) error {
		tree, err := w.store.wholeTree(ctx, to)
		if err != nil {
			return err
		}
		if err := w.restore(ctx, root, tree); err != nil {
			return err
		}
		return w.clean(ctx, root)
	})
}

func (w *WorkTree) restore(ctx context.Context, root *os.Root, tree plumbing.Hash) error {
	found, err := w.scan(ctx, root, true)
	if err != nil {
		return err
	}
	deltas, err := w.store.deltas(w.tree, tree)
	if err != nil {
		return err
	}
	edits := map[string]entry{}
	for _, name := range found.missing {
		edits[name] = w.entry(name)
	}
	for _, it := range found.changed {
		edits[it.name] = w.entry(it.name)
	}
	for name, d := range deltas {
		edits[name] = d.new
	}
	attributes := w.attributeFiles(edits)
	written, err := w.writeFiles(ctx, root, edits, attributes)
	if err != nil {
		return err
	}
	w.tree, w.attributes = tree, attributes
	for name, e := range edits {
		w.track(name, tracked{entry: e, raw: written[name]})
	}
	return nil
}

// writeFiles has git check the entries out into a stage, copies them over, and returns the hashes of
// the bytes that it wrote.
func (w *WorkTree) writeFiles(ctx context.Context, root *os.Root, edits, attributes map[string]entry) (map[string]plumbing.Hash, error) {
	if len(edits) == 0 {
		return nil, nil
	}
	stage, err := w.store.newStage()
	if err != nil {
		return nil, err
	}
	defer stage.remove()
	index := maps.Clone(attributes)
	maps.Copy(index, edits)
	if err := addToIndex(ctx, stage.git, index); err != nil {
		return nil, err
	}
	if _, err := stage.git.run(ctx, nil, "checkout-index", "--all", "--force"); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(edits))
	for _, name := range names {
		// Only what the scan saw: the way to a missing file may now lead through a symlink.
		if edits[name].mode == 0 && w.files[name].scan == w.scans {
			if err := root.RemoveAll(name); err != nil {
				return nil, err
			}
		}
	}
	written := map[string]plumbing.Hash{}
	for _, name := range names {
		if edits[name].mode == 0 {
			continue
		}
		if written[name], err = copyOut(stage.files, root, name, edits[name].mode); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// copyOut puts a staged file in place of whatever is at its path.
func copyOut(from, to *os.Root, name string, mode uint32) (raw plumbing.Hash, err error) {
	info, err := from.Lstat(name)
	if err != nil {
		return raw, &PathError{name, "cannot be checked out: git does not allow the name"}
	}
	if info.IsDir() { // a submodule
		return raw, makeFolder(to, name)
	}
	if err := makeFolder(to, path.Dir(name)); err != nil {
		return raw, err
	}
	if err := to.RemoveAll(name); err != nil {
		return raw, err
	}
	if gitMode(info) == ModeSymlink {
		target, err := from.Readlink(name)
		if err != nil {
			return raw, err
		}
		return raw, to.Symlink(target, name)
	}
	file, err := from.Open(name)
	if err != nil {
		return raw, err
	}
	defer file.Close()
	hasher := plumbing.NewHasher(plumbing.BlobObject, info.Size())
	err = createFile(to, name, fs.FileMode(mode).Perm()|0o644, io.TeeReader(file, hasher))
	return hasher.Sum(), err
}

// makeFolder makes a real folder, replacing any file or symlink on the way.
func makeFolder(root *os.Root, name string) error {
	if name == "." {
		return nil
	}
	if err := makeFolder(root, path.Dir(name)); err != nil {
		return err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		return nil
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return root.Mkdir(name, 0o755)
}

// clean removes what is untracked. Removing a .gitignore can bring more to light, so it then looks again.
func (w *WorkTree) clean(ctx context.Context, root *os.Root) error {
	found, err := w.scan(ctx, root, false)
	if err != nil {
		return err
	}
	items, err := w.untracked(ctx, root, found.others)
	if err != nil {
		return err
	}
	again := false
	for _, it := range slices.Backward(items) {
		if it.mode == modeFolder && len(it.name) <= maxPathLength {
			err = root.Remove(it.name)
		} else {
			err = root.RemoveAll(it.name)
			again = again || path.Base(it.name) == ".gitignore"
		}
		// A folder that is not empty holds ignored files.
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if again {
		return w.clean(ctx, root)
	}
	return nil
}
