package gitops

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// wholeTree returns a rev's tree, and sees to it that every file of it can be read.
func (s *Store) wholeTree(ctx context.Context, rev string) (plumbing.Hash, error) {
	tree, err := s.treeOf(rev)
	if err != nil {
		return tree, err
	}
	// A treeless clone needs one round for the folders and one for the files.
	for round := 0; ; round++ {
		missing, err := s.missing(ctx, tree)
		if err != nil || len(missing) == 0 {
			return tree, err
		}
		if round == 2 {
			return tree, fmt.Errorf("object %s %w", missing[0], errMissing)
		}
		if err := s.fetchPromised(ctx, missing); err != nil {
			return tree, fmt.Errorf("download the files that this partial clone lacks (go online, or use a full clone): %w", err)
		}
	}
}

func (s *Store) wholeTrees(ctx context.Context, from, to string) (a, b plumbing.Hash, err error) {
	if a, err = s.wholeTree(ctx, from); err == nil {
		b, err = s.wholeTree(ctx, to)
	}
	return a, b, err
}

// missing lists the objects of a tree that a partial clone has not downloaded.
func (s *Store) missing(ctx context.Context, tree plumbing.Hash) ([]string, error) {
	s.mu.Lock()
	whole := !s.partial || s.whole[tree]
	s.mu.Unlock()
	if whole {
		return nil, nil
	}
	if _, err := s.objects.stat(tree); isMissing(err) {
		return []string{tree.String()}, nil
	}
	out, err := s.git.text(ctx, "rev-list", "--objects", "--quiet", "--missing=print", tree.String())
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.whole[tree] = out == ""
	return strings.Fields(strings.ReplaceAll(out, "?", "")), nil
}

// fetchPromised makes the checkout's own git, which knows the remote and the user's login, download
// objects into the store. pack-objects does that, in one request, for all that it is asked to pack.
func (s *Store) fetchPromised(ctx context.Context, objects []string) error {
	git := personalGit(s.common).
		withEnv("GIT_DIR="+s.common, "GIT_OBJECT_DIRECTORY="+s.objectDir(), "GIT_TERMINAL_PROMPT=0").
		withConfig("gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false")
	_, err := git.run(ctx, []byte(strings.Join(objects, "\n")+"\n"), "pack-objects", "--quiet", "--window=0", "--stdout")
	return err
}
