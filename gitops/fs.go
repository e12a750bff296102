package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const maxLinks = 40

// FS returns a rev's files. Symlinks are followed while they stay inside the tree; any other leads
// to fs.ErrNotExist. A submodule is an empty folder.
func (s *Store) FS(rev string) (fs.FS, error) {
	tree, err := s.wholeTree(context.Background(), rev)
	if err != nil {
		return nil, fmt.Errorf("read tree: %w", err)
	}
	return s.newTreeFS(tree), nil
}

type treeFS struct {
	store   *Store
	root    entry
	folders sync.Map // plumbing.Hash to map[string]entry
}

func (s *Store) newTreeFS(tree plumbing.Hash) *treeFS {
	return &treeFS{store: s, root: entry{modeFolder, tree}}
}

func (t *treeFS) children(e entry) (map[string]entry, error) {
	if entries, ok := t.folders.Load(e.folder()); ok {
		return entries.(map[string]entry), nil
	}
	entries, err := t.store.readTree(e.folder())
	if err == nil {
		t.folders.Store(e.folder(), entries)
	}
	return entries, err
}

// lookup returns the entry at a path, following no symlink.
func (t *treeFS) lookup(name string) (entry, error) {
	e := t.root
	for part := range strings.SplitSeq(name, "/") {
		entries, err := t.children(e)
		if err != nil {
			return entry{}, err
		}
		e = entries[part]
	}
	return e, nil
}

// resolve returns the entry that a path leads to.
func (t *treeFS) resolve(name string) (entry, error) {
	if !fs.ValidPath(name) {
		return entry{}, fs.ErrInvalid
	}
	trail, rest := []entry{t.root}, strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		part := rest[0]
		rest = rest[1:]
		if part == "" || part == "." {
			continue
		}
		if part == ".." && len(trail) > 1 {
			trail = trail[:len(trail)-1]
			continue
		}
		entries, err := t.children(trail[len(trail)-1])
		if err != nil {
			return entry{}, err
		}
		e, ok := entries[part]
		if !ok {
			return entry{}, fs.ErrNotExist
		}
		if e.mode != ModeSymlink {
			trail = append(trail, e)
			continue
		}
		target, _, err := t.store.content(e, MaxFileSize)
		if err != nil {
			return entry{}, err
		}
		if links++; links > maxLinks || len(target) == 0 || target[0] == '/' {
			return entry{}, fs.ErrNotExist
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (t *treeFS) Open(name string) (fs.File, error) {
	e, err := t.resolve(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &treeFile{treeNode: treeNode{tree: t, name: path.Base(name), entry: e}}, nil
}

// treeNode is the fs.DirEntry of an entry and, once Info has filled in the size, its fs.FileInfo.
type treeNode struct {
	tree  *treeFS
	name  string
	entry entry
	size  int64
}

func (n treeNode) Name() string       { return n.name }
func (n treeNode) Size() int64        { return n.size }
func (n treeNode) ModTime() time.Time { return time.Time{} }
func (n treeNode) Sys() any           { return nil }
func (n treeNode) IsDir() bool        { return n.Mode().IsDir() }
func (n treeNode) Type() fs.FileMode  { return n.Mode().Type() }

func (n treeNode) Mode() fs.FileMode {
	switch n.entry.mode {
	case modeFolder, ModeSubmodule:
		return fs.ModeDir | 0o755
	case ModeSymlink:
		return fs.ModeSymlink | 0o777
	}
	return fs.FileMode(n.entry.mode).Perm()
}

func (n treeNode) Info() (fs.FileInfo, error) {
	if n.IsDir() {
		return n, nil
	}
	blob, err := n.tree.store.objects.stat(n.entry.hash)
	n.size = blob.size
	return n, err
}

// treeFile is an open file or folder. Its content is read on first use.
type treeFile struct {
	treeNode
	content *bytes.Reader
	listed  int
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f.Info() }
func (f *treeFile) Close() error               { return nil }

func (f *treeFile) Read(p []byte) (int, error) {
	if f.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: f.name, Err: errors.New("is a directory")}
	}
	if f.content == nil {
		blob, err := f.tree.store.objects.read(f.entry.hash)
		if err != nil {
			return 0, err
		}
		f.content = bytes.NewReader(blob.data)
	}
	return f.content.Read(p)
}

func (f *treeFile) ReadDir(limit int) ([]fs.DirEntry, error) {
	if !f.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: f.name, Err: errors.New("not a directory")}
	}
	entries, err := f.tree.children(f.entry)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(entries))[f.listed:]
	if limit > 0 {
		if len(names) == 0 {
			return nil, io.EOF
		}
		names = names[:min(limit, len(names))]
	}
	f.listed += len(names)
	list := make([]fs.DirEntry, len(names))
	for i, name := range names {
		list[i] = treeNode{tree: f.tree, name: name, entry: entries[name]}
	}
	return list, nil
}
