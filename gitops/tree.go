package gitops

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const modeFolder = uint32(filemode.Dir)

// entry is what a tree holds under one name. The zero entry means absent.
type entry struct {
	mode uint32
	hash plumbing.Hash
}

func (e entry) isRegular() bool { return e.mode == ModeFile || e.mode == ModeExecutable }

// folder returns the tree that e names, or the zero hash, which reads as an empty tree.
func (e entry) folder() plumbing.Hash {
	if e.mode != modeFolder {
		return plumbing.ZeroHash
	}
	return e.hash
}

// leaf returns e unless it is a folder.
func (e entry) leaf() entry {
	if e.mode == modeFolder {
		return entry{}
	}
	return e
}

// Files lists the paths of a rev's files and symlinks, in git's order.
func (s *Store) Files(rev string) ([]string, error) {
	ctx := context.Background()
	tree, err := s.wholeTree(ctx, rev)
	if err != nil {
		return nil, fmt.Errorf("list files: %w", err)
	}
	entries, err := s.listTree(ctx, tree)
	if err != nil {
		return nil, fmt.Errorf("list files: %w", err)
	}
	maps.DeleteFunc(entries, func(_ string, e entry) bool { return e.mode == ModeSubmodule })
	return slices.Sorted(maps.Keys(entries)), nil
}

// Overlay returns onto's tree with the given paths as they are in from. A path that from lacks is
// deleted, and a folder is taken whole.
func (s *Store) Overlay(onto, from string, paths []string) (tree string, err error) {
	target, source, err := s.wholeTrees(context.Background(), onto, from)
	if err != nil {
		return "", fmt.Errorf("overlay: %w", err)
	}
	edits, files := map[string]entry{}, s.newTreeFS(source)
	for _, name := range paths {
		if err := checkPath(name); err != nil {
			return "", err
		}
		if edits[name], err = files.lookup(name); err != nil {
			return "", fmt.Errorf("overlay: %w", err)
		}
	}
	return hexOf(s.editTree(target, edits))
}

// WithFiles returns onto's tree with these files added or replaced. An executable stays executable.
func (s *Store) WithFiles(onto string, files map[string][]byte) (tree string, err error) {
	base, err := s.wholeTree(context.Background(), onto)
	if err != nil {
		return "", fmt.Errorf("add files: %w", err)
	}
	return hexOf(s.withFiles(base, files))
}

func (s *Store) withFiles(base plumbing.Hash, files map[string][]byte) (plumbing.Hash, error) {
	edits, before := map[string]entry{}, s.newTreeFS(base)
	for name, data := range files {
		if err := checkPath(name); err != nil {
			return base, err
		}
		e, err := before.lookup(name)
		if err != nil {
			return base, err
		}
		if !e.isRegular() {
			e.mode = ModeFile
		}
		if e.hash, err = s.writeBlob(data); err != nil {
			return base, err
		}
		edits[name] = e
	}
	return s.editTree(base, edits)
}

func checkPath(name string) error {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git") || strings.ContainsRune(part, 0) {
			return &PathError{name, "is not a plain path inside the repository"}
		}
	}
	return nil
}

// readTree returns the entries of one folder by name.
func (s *Store) readTree(hash plumbing.Hash) (map[string]entry, error) {
	var tree object.Tree
	if !hash.IsZero() {
		if err := s.decode(hash, &tree); err != nil {
			return nil, err
		}
	}
	entries := make(map[string]entry, len(tree.Entries))
	for _, e := range tree.Entries {
		entries[e.Name] = entry{uint32(e.Mode), e.Hash}
	}
	return entries, nil
}

// listTree returns everything but the folders of a tree, by path.
func (s *Store) listTree(ctx context.Context, tree plumbing.Hash) (map[string]entry, error) {
	out, err := s.git.run(ctx, nil, "ls-tree", "-r", "-z", tree.String())
	if err != nil {
		return nil, err
	}
	return parseEntries(out, 2)
}

// parseEntries reads the "mode field field<TAB>path" records of ls-tree and ls-files.
func parseEntries(out []byte, hashField int) (map[string]entry, error) {
	records := splitNUL(out)
	entries := make(map[string]entry, len(records))
	for _, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Split(head, " ")
		mode, err := strconv.ParseUint(fields[0], 8, 32)
		if err != nil || len(fields) != 3 {
			return nil, fmt.Errorf("git listed the unreadable entry %q", record)
		}
		entries[name] = entry{uint32(mode), plumbing.NewHash(fields[hashField])}
	}
	return entries, nil
}

// editTree sets the given paths in a tree, and rewrites only the folders on the way to them.
// A file in the way of a new path is replaced, and folders left empty disappear.
func (s *Store) editTree(base plumbing.Hash, edits map[string]entry) (plumbing.Hash, error) {
	entries, err := s.editFolder(base, edits)
	if err != nil {
		return base, err
	}
	return s.writeTree(entries)
}

func (s *Store) editFolder(base plumbing.Hash, edits map[string]entry) (map[string]entry, error) {
	entries, err := s.readTree(base)
	if err != nil {
		return nil, err
	}
	below := map[string]map[string]entry{}
	for name, e := range edits {
		first, rest, nested := strings.Cut(name, "/")
		if !nested {
			entries[name] = e
			continue
		}
		if below[first] == nil {
			below[first] = map[string]entry{}
		}
		below[first][rest] = e
	}
	for name, edits := range below {
		children, err := s.editFolder(entries[name].folder(), edits)
		if err != nil {
			return nil, err
		}
		if len(children) == 0 {
			entries[name] = entries[name].leaf()
			continue
		}
		hash, err := s.writeTree(children)
		if err != nil {
			return nil, err
		}
		entries[name] = entry{modeFolder, hash}
	}
	maps.DeleteFunc(entries, func(_ string, e entry) bool { return e.mode == 0 })
	return entries, nil
}

func (s *Store) writeTree(entries map[string]entry) (plumbing.Hash, error) {
	tree := &object.Tree{}
	for name, e := range entries {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.FileMode(e.mode), Hash: e.hash})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return s.encode(tree)
}

// parents lists the folders above a path, nearest first, without the root.
func parents(name string) []string {
	var folders []string
	for name = path.Dir(name); name != "." && name != "/"; name = path.Dir(name) {
		folders = append(folders, name)
	}
	return folders
}
