package local

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"autopilot/gitops"
	"autopilot/internal/workbench/folder"
)

// ErrLocked means that another command is at work in the repository.
var ErrLocked = errors.New("another autopilot command is running in this repository; wait for it, or stop it with Ctrl-C, which saves")

// ScratchPrefix starts the name of every scratch folder.
const ScratchPrefix = "autopilot-scratch-"

func lockPath(repo *gitops.Repo) string { return filepath.Join(repo.GitDir, "autopilot.lock") }

// Lock makes this process the only one to change the state. The system drops the
// lock when the process dies; the next holder then removes the scratch folder that it left.
func Lock(repo *gitops.Repo, scratch string) (unlock func(), err error) {
	lock := flock.New(lockPath(repo))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrLocked
	}
	note := filepath.Join(repo.GitDir, "autopilot.scratch")
	if left, _ := os.ReadFile(note); strings.HasPrefix(filepath.Base(string(left)), ScratchPrefix) {
		_ = folder.Remove(string(left)) // At worst it stays in the temporary folder.
	}
	unlock = func() { _ = errors.Join(os.Remove(note), lock.Unlock()) }
	if err := os.WriteFile(note, []byte(scratch), 0o600); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Running reports whether a command holds the lock.
func Running(repo *gitops.Repo) bool {
	_, err := os.Stat(filepath.Join(repo.GitDir, "autopilot.scratch"))
	if err != nil {
		return false
	}
	lock := flock.New(lockPath(repo))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
