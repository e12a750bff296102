// Package guard keeps secrets, protected files and untrusted text from going
// where they must not.
package guard

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"autopilot/gitops"
	"autopilot/internal/guard/leaks"
)

// Limits on one change.
const (
	MaxFileBytes   = 5 << 20
	MaxChangeBytes = 50 << 20
	MaxChangeFiles = 3000
)

const redacted = "[redacted]"

// Options configures a Guard.
type Options struct {
	// Secrets are values that we hold. One of under 8 bytes cannot be told from
	// ordinary text and is not looked for.
	Secrets []string
	// Protect adds to the built-in protected paths: globs as in .gitignore,
	// matched in any letter case.
	Protect []string
	// Base is the tree that changes are judged against, and the only source of
	// gitleaks configuration. It may be nil. Its symbolic links are read through
	// fs.ReadLinkFS.
	Base fs.FS
}

// Guard checks changes and redacts text. It is safe for concurrent use.
type Guard struct {
	own     ownSecrets
	scanner *leaks.Scanner
	paths   *protectedPaths
}

// Violation is a reason to refuse a change. Its Reason and its String never hold a secret.
type Violation struct {
	Path   string // empty when the change as a whole is at fault
	Reason string

	redactedPath string
}

func (v Violation) String() string {
	if v.Path == "" {
		return v.Reason
	}
	return cmp.Or(v.redactedPath, v.Path) + ": " + v.Reason
}

// New returns a Guard. It fails on a malformed glob or gitleaks configuration.
func New(o Options) (*Guard, error) {
	var read leaks.ReadFunc
	if o.Base != nil {
		read = func(name string) ([]byte, error) { return fs.ReadFile(o.Base, name) }
	}
	scanner, err := leaks.Load(read)
	if err != nil {
		return nil, err
	}
	paths, err := newProtectedPaths(o.Base, o.Protect, scanner.Files())
	if err != nil {
		return nil, err
	}
	return &Guard{newOwnSecrets(o.Secrets), scanner, paths}, nil
}

// Redact replaces the secrets in text with "[redacted]".
func (g *Guard) Redact(text string) string {
	text = g.own.redact(text)
	secrets := map[string]bool{}
	for _, f := range g.scanner.Scan(leaks.Fragment{Text: text}) {
		if f.Secret != "" {
			secrets[f.Secret] = true
		}
	}
	if len(secrets) == 0 {
		return text
	}
	// By value: a rule may know a secret only where its variable's name stands by.
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(secrets), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, secret, redacted)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Check returns every reason to refuse the changes, which are made to the base.
func (g *Guard) Check(changes []gitops.Change) []Violation {
	if reason := TooLarge(changes); reason != "" {
		return []Violation{{Reason: reason}}
	}
	pathReason, err := g.paths.judge(changes)
	if err != nil {
		return []Violation{{Reason: g.Redact("find the base's protected paths: " + err.Error())}}
	}
	known := sync.OnceValue(func() map[string]bool { return g.knownSecrets(changes) })
	var all []Violation
	for _, c := range changes {
		for _, reason := range append(g.contentReasons(c, known), pathReason(c)) {
			if reason != "" {
				all = append(all, Violation{c.Path, g.Redact(reason), g.Redact(c.Path)})
			}
		}
	}
	return all
}

func size(c gitops.Change) int64 { return max(c.Size, int64(len(c.New))) }

// TooLarge returns the reason to refuse a change as a whole, or "". It needs no content.
func TooLarge(changes []gitops.Change) string {
	if len(changes) > MaxChangeFiles {
		return fmt.Sprintf("the change touches %d files, over the limit of %d; leave out generated files or split the work", len(changes), MaxChangeFiles)
	}
	var total int64
	for _, c := range changes {
		if size(c) <= MaxFileBytes { // a larger file is refused by name
			total += size(c)
		}
	}
	if total > MaxChangeBytes {
		return fmt.Sprintf("the change holds %d bytes, over the limit of %d MiB; leave out generated files or split the work", total, MaxChangeBytes>>20)
	}
	return ""
}

// maxFindings bounds the secrets that are listed for one file.
const maxFindings = 10

func (g *Guard) contentReasons(c gitops.Change, known func() map[string]bool) []string {
	if c.Mode == 0 {
		return nil
	}
	var reasons []string
	if c.OldMode == 0 && g.Redact(c.Path) != c.Path {
		reasons = append(reasons, "its name holds a secret; rename it")
	}
	if size(c) > MaxFileBytes {
		return append(reasons, fmt.Sprintf("is %d bytes, over the limit of %d MiB for one file; leave it out", size(c), MaxFileBytes>>20))
	}
	text := string(c.New)
	if n := g.own.count(text); n > 0 && n > g.own.count(string(c.Old)) {
		return append(reasons, "holds a secret of this run, perhaps encoded; remove it")
	}
	for _, f := range g.scanner.Scan(leaks.Fragment{Text: text, Path: c.Path, Line: 1}) {
		switch {
		case len(reasons) == maxFindings || known()[cmp.Or(f.Secret, text)]:
		case f.Secret == "":
			reasons = append(reasons, fmt.Sprintf("is a kind of file that holds secrets (gitleaks rule %s); leave it out", f.Rule))
		case f.Waived:
			reasons = append(reasons, fmt.Sprintf("line %d holds a secret (gitleaks rule %s), and a change cannot allow its own with gitleaks:allow; remove it", f.Line, f.Rule))
		default:
			reasons = append(reasons, fmt.Sprintf("line %d holds a secret (gitleaks rule %s); remove it, or build a dummy value at run time", f.Line, f.Rule))
		}
	}
	return reasons
}

// knownSecrets returns what the touched files held before. Keeping or moving
// one of those adds no secret to the repository.
func (g *Guard) knownSecrets(changes []gitops.Change) map[string]bool {
	known := map[string]bool{}
	for _, c := range changes {
		if len(c.Old) == 0 {
			continue
		}
		text := string(c.Old)
		for _, f := range g.scanner.WithoutIgnoreFile().Scan(leaks.Fragment{Text: text, Path: c.Path}) {
			known[cmp.Or(f.Secret, text)] = true
		}
	}
	return known
}
