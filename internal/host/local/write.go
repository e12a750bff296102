package local

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"autopilot/internal/state"
)

// write replaces a file in one step, keeping its mode.
func (h *Host) write(name string, data []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := h.root.Lstat(name); err == nil {
		if mode = info.Mode(); mode&fs.ModeSymlink != 0 {
			return h.root.WriteFile(name, data, 0o644) // A rename would replace the person's link.
		}
	}
	if err := errors.Join(h.root.MkdirAll(state.Dir, 0o755), h.root.MkdirAll(path.Dir(name), 0o755)); err != nil {
		return err
	}
	const temp = state.Dir + "/saving.tmp"
	_ = h.root.Remove(temp) // A crash may have left one, with another mode.
	file, err := h.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && name != state.ProgressPath { // That one is derived, and never read back.
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return h.root.Rename(temp, name)
}
