package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Land commits tree on top of parent, which must be HEAD, with the user's identity, signing and hooks,
// and brings the changed files up to date. The user's other files, staged or not, stay as they are and
// out of the commit. The paths in own are committed as tree has them, but their files are the caller's
// to keep: those are neither written nor in the way.
//
// It returns ErrMoved when HEAD is elsewhere, an *OverlapError when the change would touch uncommitted
// work, and a *RejectedError when git or a hook refuses; all is then as before. Calling it again after
// a kill finishes the job, or returns the commit that was made.
func (r *Repo) Land(ctx context.Context, s *Store, parent, tree, message string, own ...string) (commit string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if commit, err = r.land(ctx, s, parent, tree, message, own); err != nil {
		return "", fmt.Errorf("commit the change: %w", err)
	}
	return commit, nil
}

// Landed returns the commit that Land made of this change, or "". It first finishes what a kill left undone.
func (r *Repo) Landed(ctx context.Context, s *Store, parent, tree string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.resume(ctx, s); err != nil {
		return "", err
	}
	l, err := r.newLanding(ctx, s, parent, tree, nil)
	if err != nil {
		return "", err
	}
	return l.landed(ctx)
}

// Recover completes or takes back a landing that was killed.
func (r *Repo) Recover(ctx context.Context, s *Store) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.resume(ctx, s)
}

func (r *Repo) land(ctx context.Context, s *Store, parent, tree, message string, own []string) (string, error) {
	if err := r.checkIdle(); err != nil {
		return "", err
	}
	if err := r.resume(ctx, s); err != nil {
		return "", err
	}
	l, err := r.newLanding(ctx, s, parent, tree, own)
	if err != nil {
		return "", err
	}
	if commit, err := l.landed(ctx); err != nil || commit != "" {
		return commit, err
	}
	if err := l.checkHead(ctx); err != nil {
		return "", err
	}
	if l.base == l.tree {
		return "", errors.New("it changes no file")
	}
	defer os.RemoveAll(l.temp)
	dirty, err := l.checkOverlap(ctx)
	if err != nil {
		return "", err
	}
	if err := l.begin(ctx); err != nil {
		return "", err
	}
	failure := l.commit(ctx, message)
	return l.end(context.WithoutCancel(ctx), dirty, failure)
}

// checkIdle refuses while git would fold our commit into another operation.
func (r *Repo) checkIdle() error {
	for _, marker := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if _, err := os.Stat(filepath.Join(r.GitDir, marker)); err == nil {
			return errors.New("a merge, rebase, cherry-pick or revert is under way; finish or abort it, then try again")
		}
	}
	return nil
}

// landing is one change on its way into a person's repository. The files are written first, so that
// hooks see them; then git commits from an index of our own; then the person's index catches up.
type landing struct {
	repo       *Repo
	store      *Store
	git        cli
	parent     string
	base, tree plumbing.Hash
	// deltas are the changes whose files we write, and own the others.
	deltas, own map[string]delta
	temp        string
}

func (r *Repo) newLanding(ctx context.Context, s *Store, parent, tree string, own []string) (l *landing, err error) {
	// With a sparse index, `git reset` can crash on a file that became a folder.
	git := r.git().withConfig("index.sparse=false")
	l = &landing{repo: r, store: s, git: git, parent: parent, temp: filepath.Join(r.GitDir, "autopilot-landing.tmp")}
	if l.base, l.tree, err = s.wholeTrees(ctx, parent, tree); err != nil {
		return nil, err
	}
	l.deltas, err = s.deltas(l.base, l.tree)
	l.own = map[string]delta{}
	for _, name := range own {
		if d, changed := l.deltas[name]; changed {
			l.own[name] = d
			delete(l.deltas, name)
		}
	}
	return l, err
}

// journal names a file that exists while the work tree or the index may be ahead of, or behind, HEAD.
func (r *Repo) journal() string { return filepath.Join(r.GitDir, "autopilot-landing") }

// action marks our commit in the reflog. Its tree would not do, since a hook may reformat the files.
func (l *landing) action() string { return "autopilot " + l.tree.String() }

func (l *landing) checkHead(ctx context.Context) error {
	head, _, err := l.repo.Head(ctx)
	if err == nil && head != l.parent {
		return fmt.Errorf("%w: HEAD is at %.12s, and the change was made on %.12s", ErrMoved, head, l.parent)
	}
	return err
}

// landed returns the commit of this change if the current branch has it, or "".
func (l *landing) landed(ctx context.Context) (string, error) {
	commit, err := l.git.text(ctx, "log", "--walk-reflogs", "--max-count=1", "--no-show-signature", "--format=%H",
		"--fixed-strings", "--grep-reflog="+l.action(), "HEAD", "--")
	if err != nil || commit == "" || commit == l.parent {
		return "", err
	}
	info, err := l.store.CommitInfo(commit)
	if err != nil || !slices.Equal(info.Parents, []string{l.parent}) {
		return "", err
	}
	if _, err = l.git.run(ctx, nil, "merge-base", "--is-ancestor", commit, "HEAD"); saidNo(err) {
		return "", nil
	}
	return commit, err
}

// begin hands the repository the change's objects, and writes the journal.
func (l *landing) begin(ctx context.Context) error {
	pack, err := l.store.packTree(l.tree, l.base)
	if err != nil {
		return err
	}
	if _, err := l.git.run(ctx, pack, "unpack-objects", "-q"); err != nil {
		return err
	}
	lines := slices.AppendSeq([]string{l.parent + " " + l.tree.String()}, maps.Keys(l.own))
	return os.WriteFile(l.repo.journal(), []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func (l *landing) commit(ctx context.Context, message string) error {
	before, after := sides(l.deltas)
	if err := l.replaceFiles(ctx, before, after); err != nil {
		return err
	}
	// A copy of the person's index knows which files are unchanged, and which a sparse checkout omits.
	git, index, err := l.newIndex()
	if err != nil {
		return err
	}
	if data, err := readOptional(filepath.Join(l.repo.GitDir, "index")); err != nil {
		return err
	} else if data != nil {
		if err := os.WriteFile(index, data, 0o600); err != nil {
			return err
		}
	}
	if _, err := git.run(ctx, nil, "reset", "--quiet", l.tree.String(), "--", "."); err != nil {
		return err
	}
	if err := l.checkHead(ctx); err != nil {
		return err
	}
	out, err := git.withEnv("GIT_REFLOG_ACTION="+l.action()).withConfig("core.logAllRefUpdates=true").
		run(ctx, []byte(message), "commit", "--quiet", "--cleanup=whitespace", "--file=-")
	var exit *exitError
	if errors.As(err, &exit) {
		return &RejectedError{strings.TrimSpace(string(out) + exit.stderr)}
	}
	return err
}

// end completes the landing if the commit was made, whatever git reported, and else takes it back.
func (l *landing) end(ctx context.Context, dirty map[string]bool, failure error) (string, error) {
	commit, err := l.landed(ctx)
	if err != nil {
		return "", err
	}
	if commit != "" {
		committed, err := l.committed(commit)
		if err != nil {
			return "", err
		}
		swept := slices.DeleteFunc(slices.Sorted(maps.Keys(committed)), func(name string) bool { return !dirty[name] || committed[name] == l.own[name] })
		if len(swept) == 0 {
			return commit, l.finish(ctx, commit)
		}
		if _, err := l.git.run(ctx, nil, "update-ref", "-m", "autopilot: undo", "HEAD", l.parent, commit); err != nil {
			return "", err
		}
		failure = &RejectedError{"a commit hook added your uncommitted files to the commit: " + strings.Join(swept, ", ") + "; stash them, then try again"}
	}
	if moved := l.checkHead(ctx); moved != nil || failure == nil {
		failure = errors.Join(ErrMoved, failure)
	}
	return "", errors.Join(failure, l.undo(ctx, false))
}

// committed returns what the commit really changed; hooks may have added to it.
func (l *landing) committed(commit string) (map[string]delta, error) {
	tree, err := l.store.treeOf(commit)
	if err != nil {
		return nil, err
	}
	return l.store.deltas(l.base, tree)
}
