package leaks

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// patterns is a list of expressions, each compiled when first needed.
type patterns []func() *regexp.Regexp

func lazyPatterns(texts ...string) patterns {
	var p patterns
	for _, text := range texts {
		p = append(p, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) }))
	}
	return p
}

func (p patterns) match(text string) bool {
	return text != "" && slices.ContainsFunc(p, func(re func() *regexp.Regexp) bool { return re().MatchString(text) })
}

type allowlist struct {
	allowConfig
	paths, regexes patterns
}

func newAllowlist(c allowConfig) *allowlist {
	return &allowlist{c, lazyPatterns(c.Paths...), lazyPatterns(c.Regexes...)}
}

// candidate is a match that the allow-lists have yet to judge. The zero value
// asks whether they allow a whole fragment.
type candidate struct{ secret, match, line string }

func allowed(lists []*allowlist, f Fragment, c candidate) bool {
	return slices.ContainsFunc(lists, func(a *allowlist) bool { return a.allows(f, c) })
}

func (a *allowlist) allows(f Fragment, c candidate) bool {
	target := c.secret
	switch a.RegexTarget {
	case "match":
		target = c.match
	case "line":
		target = c.line
	}
	secret := strings.ToLower(c.secret)
	isCommit := func(id string) bool { return f.Commit != "" && strings.EqualFold(strings.TrimSpace(id), f.Commit) }
	inSecret := func(word string) bool { return secret != "" && strings.Contains(secret, strings.ToLower(word)) }
	checks := []struct {
		entries int
		holds   func() bool
	}{
		{len(a.Commits), func() bool { return slices.ContainsFunc(a.Commits, isCommit) }},
		{len(a.StopWords), func() bool { return slices.ContainsFunc(a.StopWords, inSecret) }},
		{len(a.Regexes), func() bool { return a.regexes.match(target) }},
		{len(a.Paths), func() bool { return a.paths.match(f.Path) }},
	}
	needsAll := strings.EqualFold(a.Condition, "and") || a.Condition == "&&"
	held := false
	for _, check := range checks {
		if check.entries == 0 {
			continue
		}
		if held = check.holds(); held != needsAll {
			break
		}
	}
	return held
}
