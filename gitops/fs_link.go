package gitops

import (
	"io/fs"
	"path"
)

// node returns the entry at a path, following the symlinks above it but not the entry itself.
func (t *treeFS) node(op, name string) (treeNode, error) {
	e, err := t.resolve(path.Dir(name))
	if err == nil && !fs.ValidPath(name) {
		err = fs.ErrInvalid
	}
	if err == nil && name != "." {
		var entries map[string]entry
		if entries, err = t.children(e); err == nil {
			if e = entries[path.Base(name)]; e.mode == 0 {
				err = fs.ErrNotExist
			}
		}
	}
	if err != nil {
		return treeNode{}, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return treeNode{tree: t, name: path.Base(name), entry: e}, nil
}

// Lstat is part of fs.ReadLinkFS.
func (t *treeFS) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.node("lstat", name)
	if err != nil {
		return nil, err
	}
	return n.Info()
}

// ReadLink is part of fs.ReadLinkFS.
func (t *treeFS) ReadLink(name string) (string, error) {
	n, err := t.node("readlink", name)
	if err != nil {
		return "", err
	}
	if n.entry.mode != ModeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, _, err := t.store.content(n.entry, MaxFileSize)
	return string(target), err
}
