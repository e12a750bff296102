package guard

import (
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// fold returns the parts of a path in the one spelling that all the names
// share which macOS or Windows take for the same file.
func fold(name string) []string {
	name = strings.ToLower(strings.ToUpper(norm.NFC.String(name)))
	name = strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return r
	}, name)
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '\\' })
	for i, part := range parts {
		part, _, _ = strings.Cut(part, ":") // an NTFS stream
		parts[i] = strings.TrimRight(part, ". ")
	}
	return parts
}

// glob is a pattern as in .gitignore, folded and split at its slashes.
type glob []string

func parseGlob(pattern string) (glob, error) {
	text := strings.TrimRight(strings.TrimSpace(pattern), "/")
	if !strings.Contains(text, "/") {
		text = "**/" + text
	}
	g := glob(fold(strings.ReplaceAll(path.Clean("/"+text), "[!", "[^")))
	for _, part := range g {
		if _, err := path.Match(part, ""); err != nil || strings.HasPrefix(part, "!") || strings.Contains(part, "{") {
			return nil, fmt.Errorf("protect: %q is not a valid pattern; use *, **, ? and [a-z], as in docs/**/*.md", pattern)
		}
	}
	return g, nil
}

// match reports whether g names the path or a folder above it, and else
// whether it could name something beneath the path.
func (g glob) match(parts []string) (covers, beneath bool) {
	switch {
	case len(g) == 0:
		return true, false
	case len(parts) == 0:
		return false, true
	case g[0] == "**":
		for i := range parts {
			if covers, _ := g[1:].match(parts[i:]); covers {
				return true, false
			}
		}
		return false, true
	}
	if ok, _ := path.Match(g[0], parts[0]); !ok && g[0] != parts[0] {
		return false, false
	}
	return g[1:].match(parts[1:])
}
