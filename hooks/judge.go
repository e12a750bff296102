package hooks

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"autopilot/internal/guard"
	"autopilot/internal/guard/leaks"
)

// refusal is one reason to stop a push.
type refusal struct {
	commit, cause, fix string
	fingerprint        string // of a secret, for the ignore file
}

// messagePath stands for a commit's message in a refusal and a fingerprint.
const messagePath = "COMMIT_MESSAGE"

// judge returns the refusals for checkpoints, state files and secrets, by commit.
func (in *incoming) judge(ctx context.Context, r repo) ([]refusal, error) {
	var (
		mu       sync.Mutex
		byCommit = map[string][]refusal{}
		refused  = map[refusal]bool{}
	)
	refuse := func(r refusal) {
		mu.Lock()
		defer mu.Unlock()
		if !refused[r] {
			refused[r], byCommit[r.commit] = true, append(byCommit[r.commit], r)
		}
	}
	scan := func(f leaks.Fragment) {
		if scanner := in.scanners[f.Commit]; scanner != nil {
			for _, found := range scanner.Scan(f) {
				if !found.Waived {
					refuse(secretRefusal(f, found))
				}
			}
		}
	}
	var ids []string
	landing := map[string]bool{}
	for _, c := range in.landing {
		landing[c.id] = true
		if in.scanners[c.id] == nil {
			ids = append(ids, c.id)
		}
		if c.checkpoint {
			refuse(checkpointRefusal(c.id))
		}
	}
	for _, c := range in.unseen {
		ids = append(ids, c.id)
	}
	var messages sync.WaitGroup
	messages.Go(func() {
		for _, c := range in.unseen {
			scan(leaks.Fragment{Text: c.message, Path: messagePath, Commit: c.id, Line: 1})
		}
	})
	err := r.additions(ctx, ids, func(f leaks.Fragment) {
		if landing[f.Commit] && (strings.EqualFold(f.Path, ".state/pipeline.json") || strings.EqualFold(f.Path, ".state/progress.md")) {
			refuse(stateRefusal(f))
		}
		scan(f)
	})
	messages.Wait()
	var all []refusal
	for _, id := range ids {
		all = append(all, byCommit[id]...)
	}
	return all, err
}

func checkpointRefusal(commit string) refusal {
	return refusal{
		commit: commit,
		cause:  "is an autopilot checkpoint that nobody has approved, and it is going to a branch outside autopilot/",
		fix:    "Approve the pull request or run `autopilot approve`, or push to a branch under autopilot/. To take the work over, reword the commit without its Autopilot-Checkpoint line.",
	}
}

func stateRefusal(f leaks.Fragment) refusal {
	return refusal{
		commit: f.Commit,
		cause:  "holds autopilot's state file " + f.Path,
		fix:    "Take the file out of that commit with `git rm --cached` and `git commit --amend`, inside `git rebase -i` for an earlier one.",
	}
}

func secretRefusal(f leaks.Fragment, found leaks.Finding) refusal {
	place := f.Path
	if found.Line > 0 {
		place += fmt.Sprint(":", found.Line)
	}
	return refusal{
		commit:      f.Commit,
		cause:       fmt.Sprintf("holds a secret at %s (gitleaks rule %s)", place, found.Rule),
		fix:         "Take the secret out of that commit with `git commit --amend` or `git rebase -i`; a later commit that removes it is not enough.",
		fingerprint: f.Fingerprint(found),
	}
}

func short(id string) string { return id[:min(len(id), 10)] }

// maxShown keeps the report of a first push of a long history readable.
const maxShown = 50

// printRefusals lists the causes, then each way out once.
func printRefusals(out io.Writer, refusals []refusal) error {
	g, err := guard.New(guard.Options{})
	if err != nil {
		return err
	}
	var text strings.Builder
	var fixes, fingerprints []string
	text.WriteString("autopilot: push refused\n\n")
	for i, r := range refusals {
		if !slices.Contains(fixes, r.fix) {
			fixes = append(fixes, r.fix)
		}
		if i >= maxShown {
			continue
		}
		// A path or a check's output may hold a secret too.
		fmt.Fprintf(&text, "  commit %s %s\n", short(r.commit), g.Redact(r.cause))
		if id, rest, ok := strings.Cut(r.fingerprint, ":"); ok {
			fingerprints = append(fingerprints, id+":"+g.Redact(rest))
		}
	}
	if more := len(refusals) - maxShown; more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	fmt.Fprintf(&text, "\n%s\n", strings.Join(fixes, "\n"))
	if len(fingerprints) > 0 {
		fmt.Fprintf(&text, "For what is not a secret, add its line to %s and commit that:\n\n  %s\n", leaks.IgnoreFile, strings.Join(fingerprints, "\n  "))
	}
	_, err = io.WriteString(out, guard.Log(text.String()))
	return err
}
