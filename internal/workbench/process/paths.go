package process

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"autopilot/internal/workbench/folder"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// realPath returns path without links, or "" if it does not exist.
func realPath(path string) string {
	if path == "" {
		return ""
	}
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// withLinks returns the real path of path and each link on the way to it,
// all of which a bench needs to find it under its own name.
func withLinks(path string) []string {
	if realPath(path) == "" {
		return nil
	}
	path = filepath.Clean(path)
	for link := path; link != filepath.Dir(link); link = filepath.Dir(link) {
		target, err := os.Readlink(link)
		if err != nil {
			continue
		}
		parent := filepath.Dir(link)
		if realPath(parent) != parent {
			continue // a link further up comes first
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return append(withLinks(filepath.Join(target, path[len(link):])), link)
	}
	return []string{path}
}

// carve takes the hidden paths out of the folders that hold them, by naming
// each of their other entries instead.
func carve(paths, hidden []string) (kept []string) {
	for _, path := range paths {
		switch {
		case slices.Contains(hidden, path):
		case slices.ContainsFunc(hidden, func(h string) bool { return folder.Within(h, path) }):
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				kept = append(kept, carve([]string{filepath.Join(path, entry.Name())}, hidden)...)
			}
		default:
			kept = append(kept, path)
		}
	}
	return kept
}

// behindClosedFolder reports whether a folder on the way to path keeps other users out.
func behindClosedFolder(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil && info.IsDir() && info.Mode()&0o001 == 0 {
			return true
		}
	}
	return false
}

// closedPaths returns what other users may not read beneath dir, such as /etc/shadow.
func closedPaths(dir string) (closed []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.Mode()&0o004 == 0 {
			closed = append(closed, path)
		}
		return nil
	})
	return folder.Outermost(closed)
}
