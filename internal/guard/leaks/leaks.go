// Package leaks finds secrets by gitleaks' rules and honours a repository's
// gitleaks configuration. A rule is compiled when one of its keywords first
// appears, so a small scan takes a few milliseconds.
package leaks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// ReadFunc returns a file of the repository, or an error that wraps fs.ErrNotExist.
type ReadFunc func(name string) ([]byte, error)

// Scanner finds secrets. It is safe for concurrent use.
type Scanner struct {
	rules   func() *ruleSet
	ignored map[string]bool
	files   []string
}

// Fragment is a piece of text and where it comes from.
type Fragment struct {
	Text         string
	Path, Commit string // either may be empty
	Line         int    // the number of Text's first line
}

// Finding is a secret in a Fragment.
type Finding struct {
	Rule   string
	Line   int    // 0 when the file's name is the finding
	Secret string // as it stands in the text, so perhaps encoded; empty for a file's name
	Waived bool   // its line says gitleaks:allow

	start, end, column int
}

// Preload parses the default rules ahead of the first Scan.
func Preload() { defaults() }

// Load returns a Scanner for the repository that read reads, or for the
// default rules if read is nil.
func Load(read ReadFunc) (*Scanner, error) {
	s := &Scanner{}
	var chain []config
	if read != nil {
		var err error
		if chain, s.files, err = readConfigs(read); err != nil {
			return nil, err
		}
		if s.ignored, err = readIgnored(read); err != nil {
			return nil, err
		}
	}
	s.rules = sync.OnceValue(func() *ruleSet { return newRuleSet(flatten(chain)) })
	return s, nil
}

// Files lists the configuration files that the Scanner was loaded from.
func (s *Scanner) Files() []string { return s.files }

// Fingerprint is the line for IgnoreFile that accepts the finding.
func (f Fragment) Fingerprint(found Finding) string {
	id := fmt.Sprintf("%s:%s:%d", f.Path, found.Rule, found.Line)
	if f.Commit == "" {
		return id
	}
	return f.Commit + ":" + id
}

// large is the size from which testing the path first is cheaper than scanning.
const large = 16 << 10

// Scan returns the secrets in f that no allow-list accepts, in order. Whether
// to honour Waived is up to the caller.
func (s *Scanner) Scan(f Fragment) []Finding {
	set := s.rules()
	if slices.Contains(s.files, f.Path) || len(f.Text) > large && allowed(set.allow, f, candidate{}) {
		return nil
	}
	found := append(set.find(f), set.findEncoded(f)...)
	if len(found) == 0 {
		return nil
	}
	for i := range found {
		if found[i].Secret != "" {
			found[i].Line += f.Line
		}
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.start-b.start) })
	return slices.DeleteFunc(distinct(found), func(found Finding) bool {
		return s.ignored[f.Fingerprint(found)] || s.ignored[Fragment{Path: f.Path}.Fingerprint(found)]
	})
}

// distinct drops repeats, and a generic rule's finding where a specific rule
// found the same secret on the same line.
func distinct(sorted []Finding) []Finding {
	generic := func(f Finding) bool { return strings.Contains(strings.ToLower(f.Rule), "generic") }
	// Findings of one secret lie side by side; the bound keeps a long line linear.
	const reach = 16
	var kept []Finding
	for i, f := range sorted {
		repeated := slices.ContainsFunc(sorted[max(0, i-reach):i], func(o Finding) bool {
			return o.Rule == f.Rule && o.start == f.start
		})
		outranked := generic(f) && slices.ContainsFunc(sorted[max(0, i-reach):min(len(sorted), i+reach)], func(o Finding) bool {
			return !generic(o) && o.Line == f.Line && strings.Contains(o.Secret, f.Secret)
		})
		if !repeated && !outranked {
			kept = append(kept, f)
		}
	}
	return kept
}

// WithoutIgnoreFile returns a Scanner that also reports what IgnoreFile accepts.
func (s *Scanner) WithoutIgnoreFile() *Scanner { return &Scanner{rules: s.rules, files: s.files} }
