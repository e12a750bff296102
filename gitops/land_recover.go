package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// resume completes or takes back a landing that was killed.
func (r *Repo) resume(ctx context.Context, s *Store) error {
	journal, err := readOptional(r.journal())
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(journal)), "\n")
	parent, tree, complete := strings.Cut(lines[0], " ")
	if !complete {
		return nil
	}
	l, err := r.newLanding(ctx, s, parent, tree, lines[1:])
	if isMissing(err) { // so long ago that git has collected its objects
		return os.Remove(r.journal())
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(l.temp)
	commit, err := l.landed(ctx)
	if err != nil {
		return err
	}
	if commit != "" {
		return l.finish(ctx, commit)
	}
	return l.undo(ctx, true)
}

// finish brings the committed paths of the person's index up to date.
func (l *landing) finish(ctx context.Context, commit string) error {
	paths, err := l.committed(commit)
	if err != nil {
		return err
	}
	list := joinNUL(slices.Collect(maps.Keys(paths)))
	// Editors take the index's lock for a moment whenever files change.
	for attempt := 0; len(paths) > 0; attempt++ {
		_, err := l.git.withEnv("GIT_LITERAL_PATHSPECS=1").run(ctx, list, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD")
		if err == nil {
			break
		}
		if attempt == 4 {
			return fmt.Errorf("made commit %.12s, but the index is not up to date; mend this and run the command again: %w", commit, err)
		}
		time.Sleep(50 * time.Millisecond << attempt)
	}
	return os.Remove(l.repo.journal())
}

// undo puts back the files of a change that was not committed. It spares those that the person has
// committed since and, when they have had the time to, those that they have edited.
func (l *landing) undo(ctx context.Context, later bool) error {
	head, _, err := l.repo.Head(ctx)
	if err != nil {
		return err
	}
	theirs, err := l.committed(head)
	if err != nil {
		return err
	}
	deltas := maps.Clone(l.deltas)
	maps.DeleteFunc(deltas, func(name string, _ delta) bool { return theirs[name] != delta{} })
	if later {
		_, after := sides(deltas)
		edited, err := l.modified(ctx, after)
		if err != nil {
			return err
		}
		for _, name := range append(edited, l.obstacles(reversed(deltas))...) {
			for _, above := range append(parents(name), name) {
				delete(deltas, above)
			}
			maps.DeleteFunc(deltas, func(below string, _ delta) bool { return strings.HasPrefix(below, name+"/") })
		}
	}
	before, after := sides(deltas)
	if err := l.replaceFiles(ctx, after, before); err != nil {
		return errors.Join(errors.New("the change is still in the work tree; run the command again"), err)
	}
	return os.Remove(l.repo.journal())
}

func reversed(deltas map[string]delta) map[string]delta {
	back := map[string]delta{}
	for name, d := range deltas {
		back[name] = delta{d.new, d.old}
	}
	return back
}
