package folder

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = "autopilot-run-"
	scratchLock   = "lock"
)

// Scratch makes a private folder under parent, which remove takes away. It first removes
// those of killed runs: a runner cannot, since their files are root's.
func Scratch(parent string) (dir string, remove func() error, err error) {
	entries, _ := os.ReadDir(parent) // MkdirTemp reports what is wrong with it
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) {
			removeIfDead(filepath.Join(parent, entry.Name()))
		}
	}
	if dir, err = os.MkdirTemp(parent, scratchPrefix); err != nil {
		return "", nil, err
	}
	// The system drops the lock when we die. It gets its name once held, so a free one means a dead run.
	lock := flock.New(filepath.Join(dir, scratchLock+".new"))
	remove = func() error { return errors.Join(lock.Close(), Remove(dir)) }
	if err := errors.Join(lock.Lock(), os.Rename(lock.Path(), filepath.Join(dir, scratchLock))); err != nil {
		return "", nil, errors.Join(err, remove())
	}
	return dir, remove, nil
}

func removeIfDead(dir string) {
	lock := flock.New(filepath.Join(dir, scratchLock), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, _ := lock.TryLock(); free {
		_ = Remove(dir) // What stays is the next run's to try.
	}
}
