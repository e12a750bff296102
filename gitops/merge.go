package gitops

import (
	"context"
	"fmt"
)

// Merge joins what ours and theirs each changed in base, following renames. It needs no history.
// Files that conflict are listed, and hold markers labelled "ours" and "theirs".
func (s *Store) Merge(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	// Before 2.40 git cannot be told the merge base, so it gets a three-commit history to find it in.
	root, err := s.standIn(ctx, base, "base")
	if err != nil {
		return "", nil, err
	}
	refs := map[string]string{}
	for name, rev := range map[string]string{"ours": ours, "theirs": theirs} {
		if refs["refs/heads/"+name], err = s.standIn(ctx, rev, name, root); err != nil {
			return "", nil, err
		}
	}
	git, remove, err := s.withRefs(refs)
	if err != nil {
		return "", nil, fmt.Errorf("merge: %w", err)
	}
	defer remove()
	// Without directory renames a new file stays where its author put it.
	out, err := git.withConfig("merge.directoryRenames=false").
		run(ctx, nil, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "ours", "theirs")
	fields := splitNUL(out)
	switch {
	case err == nil && len(fields) == 1:
		return fields[0], nil, nil
	case saidNo(err) && len(fields) > 1:
		return fields[0], fields[1:], nil
	}
	return "", nil, fmt.Errorf("merge: %w", err)
}

func (s *Store) standIn(ctx context.Context, rev, name string, parents ...string) (string, error) {
	tree, err := s.wholeTree(ctx, rev)
	if err != nil {
		return "", fmt.Errorf("merge: %w", err)
	}
	return s.Commit(tree.String(), parents, name)
}
