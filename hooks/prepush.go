// Package hooks is the pre-push gate and its installer.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"autopilot/internal/guard/leaks"
)

// ErrRefused is PrePush's error once it has printed why the push must not go ahead.
var ErrRefused = errors.New("push refused")

// Push is one call of the pre-push hook.
type Push struct {
	Dir, Remote, URL string // a folder of the repository, and git's two arguments
	Stdin            io.Reader
	Stderr           io.Writer
	// Verify and Review judge the tip of a pushed ref; nil turns one off. An
	// error refuses the push, and a pass is remembered for the commit's tree.
	// While they run, git's repository variables are out of the environment.
	Verify, Review func(ctx context.Context, commit string) error
}

// PrePush judges the commits that git names on Stdin, or that pre-commit names
// in its variables.
func PrePush(ctx context.Context, p Push) error {
	updates, err := readUpdates(p.Stdin)
	if err != nil {
		return err
	}
	if len(updates) == 0 {
		updates = preCommitUpdates()
		p.Remote, p.URL = cmp.Or(p.Remote, os.Getenv("PRE_COMMIT_REMOTE_NAME")), cmp.Or(p.URL, os.Getenv("PRE_COMMIT_REMOTE_URL"))
	}
	if !slices.ContainsFunc(updates, func(u update) bool { return u.new != "" }) {
		return nil
	}
	go leaks.Preload() // while git works
	in, err := p.survey(ctx, updates)
	if err != nil {
		return err
	}
	refusals, err := in.judge(ctx, repo(p.Dir))
	if err == nil && len(refusals) == 0 {
		refusals, err = p.runChecks(ctx, in.tips(updates))
	}
	if err != nil || len(refusals) == 0 {
		return err
	}
	if err := printRefusals(p.Stderr, refusals); err != nil {
		return err
	}
	return ErrRefused
}

// incoming is the commits that a push brings.
type incoming struct {
	unseen   []commit                  // new to this remote
	scanners map[string]*leaks.Scanner // for each of those, by id
	landing  []commit                  // new to the remote branches outside autopilot/, and going to one
}

// survey finds the pushed commits, and fills in the updates' tips.
func (p Push) survey(ctx context.Context, updates []update) (*incoming, error) {
	r := repo(p.Dir)
	in := &incoming{scanners: map[string]*leaks.Scanner{}}
	guarded := slices.DeleteFunc(slices.Clone(updates), func(u update) bool { return !u.needsApproval() })
	var group errgroup.Group
	group.Go(func() (err error) {
		in.landing, err = r.commits(ctx, guarded, guarded, "--exclude=*/autopilot/*", "--exclude=*/HEAD", "--remotes")
		return err
	})
	group.Go(func() error {
		batches, err := r.readTips(ctx, updates)
		if err != nil {
			return err
		}
		var tracked []string
		if name, err := p.remoteName(ctx); err != nil {
			return err
		} else if name != "" {
			tracked = []string{"--remotes=" + name}
		}
		for _, b := range batches {
			commits, err := r.commits(ctx, b.updates, updates, tracked...)
			if err != nil {
				return err
			}
			for _, c := range commits {
				if in.scanners[c.id] == nil {
					in.scanners[c.id], in.unseen = b.scanner, append(in.unseen, c)
				}
			}
		}
		return nil
	})
	return in, group.Wait()
}

// batch is the updates whose tips configure gitleaks alike.
type batch struct {
	config  string
	scanner *leaks.Scanner
	updates []update
}

// readTips fills in the updates' tips and sorts them into batches. Branches
// come first, so that an old tag's allow-list does not judge a branch's commits.
func (r repo) readTips(ctx context.Context, updates []update) (batches []batch, err error) {
	objects, err := r.objects(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(objects.close(), err) }()
	slices.SortStableFunc(updates, func(a, b update) int { return strings.Compare(a.ref, b.ref) })
	for i := range updates {
		u := &updates[i]
		if u.new == "" {
			continue
		}
		tip, content, err := objects.read(u.new + "^{commit}")
		if errors.Is(err, fs.ErrNotExist) {
			if _, _, err = objects.read(u.new); err == nil {
				continue // a tag of a tree or a blob
			}
		}
		if err != nil {
			return nil, fmt.Errorf("find what is pushed to %s: %w", u.ref, err)
		}
		u.tip = tip
		u.tree, _, _ = strings.Cut(strings.TrimPrefix(string(content), "tree "), "\n")
		config := ""
		scanner, err := leaks.Load(func(name string) ([]byte, error) {
			id, content, err := objects.read(u.tree + ":" + name)
			config += id + " "
			return content, err
		})
		if err != nil {
			return nil, fmt.Errorf("commit %s: %w; correct it in a new commit", short(tip), err)
		}
		at := slices.IndexFunc(batches, func(b batch) bool { return b.config == config })
		if at < 0 {
			at, batches = len(batches), append(batches, batch{config: config, scanner: scanner})
		}
		batches[at].updates = append(batches[at].updates, *u)
	}
	return batches, nil
}

// tips returns the updates whose code is worth checking: branches other than
// autopilot's state, and other refs that bring a new commit.
func (in *incoming) tips(updates []update) []update {
	return slices.DeleteFunc(slices.Clone(updates), func(u update) bool {
		return u.tip == "" || strings.HasPrefix(u.ref, statePrefix) || !u.isBranch() && in.scanners[u.tip] == nil
	})
}
