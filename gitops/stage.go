package gitops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// stage is a private, short-lived work tree with an index of its own. Git is never pointed at a
// folder that a command can write: it would wait for ever on a FIFO named .gitignore, and follow a
// folder that turns into a symlink while it reads. It works on copies here instead.
type stage struct {
	dir   string
	files *os.Root
	git   cli
}

func (s *Store) newStage() (*stage, error) {
	dir, err := os.MkdirTemp(s.dir, "stage-")
	if err != nil {
		return nil, err
	}
	tree := filepath.Join(dir, "tree")
	if err := os.Mkdir(tree, 0o700); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	files, err := os.OpenRoot(tree)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	git := s.git.withEnv("GIT_WORK_TREE="+tree, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	git.dir = tree
	return &stage{dir: dir, files: files, git: git}, nil
}

func (st *stage) remove() {
	st.files.Close()
	os.RemoveAll(st.dir)
}

// put copies content to a new file of the stage.
func (st *stage) put(name string, content io.Reader) error {
	if err := st.files.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	return createFile(st.files, name, 0o600, content)
}

// createFile fails when anything, a symlink too, is there already.
func createFile(root *os.Root, name string, perm os.FileMode, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// addToIndex puts entries into git's index without looking at any file. Git leaves out the names
// that it does not allow.
func addToIndex(ctx context.Context, git cli, entries map[string]entry) error {
	var records []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if e := entries[name]; e.mode != 0 {
			records = append(records, fmt.Sprintf("%o %s\t%s", e.mode, e.hash, name))
		}
	}
	if len(records) == 0 {
		return nil
	}
	_, err := git.run(ctx, joinNUL(records), "update-index", "-z", "--index-info")
	return err
}
