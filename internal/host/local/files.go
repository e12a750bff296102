package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autopilot/internal/state"
)

const savingPath = state.Dir + "/saving.tmp"

// resolve follows symlinks to the file that a name means. A link or a name in a
// state must not lead to a file such as .env or a git hook, so only our kinds of file pass.
func (h *Host) resolve(name string) (string, error) {
	real, err := filepath.EvalSymlinks(filepath.Join(h.Repo.Root, name))
	if errors.Is(err, fs.ErrNotExist) {
		real = name
	} else if err != nil {
		return "", err
	} else if real, err = filepath.Rel(h.Repo.Root, real); err != nil {
		return "", err
	}
	real = filepath.ToSlash(real)
	lower := strings.ToLower(real)
	ours := path.Dir(real) == state.Dir || path.Ext(lower) == ".md"
	if !ours || !filepath.IsLocal(real) || slices.Contains(strings.Split(lower, "/"), ".git") {
		return "", fmt.Errorf("%s is not a Markdown file inside the work tree", name)
	}
	return real, nil
}

func (h *Host) read(name string) ([]byte, error) {
	real, err := h.resolve(name)
	if err != nil {
		return nil, err
	}
	return h.root.ReadFile(real)
}

// write replaces a file in one step, keeping its mode and any link to it.
func (h *Host) write(name string, data []byte) error {
	name, err := h.resolve(name)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := h.root.Stat(name); err == nil {
		mode = info.Mode()
	}
	if err := errors.Join(h.root.MkdirAll(state.Dir, 0o755), h.root.MkdirAll(path.Dir(name), 0o755)); err != nil {
		return err
	}
	// progress.md is derived, and never read back.
	return replace(h.root, savingPath, name, data, mode, name != state.ProgressPath)
}

func replace(root *os.Root, temp, name string, data []byte, mode fs.FileMode, sync bool) error {
	_ = root.Remove(temp) // A crash may have left one, with another mode.
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && sync {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return root.Rename(temp, name)
}
