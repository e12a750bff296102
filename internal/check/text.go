package check

import (
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"autopilot/gitops"
)

var compiled sync.Map

// re compiles a constant pattern on its first use, so that the package costs
// nothing at start-up.
func re(pattern string) *regexp.Regexp {
	r, ok := compiled.Load(pattern)
	if !ok {
		r, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return r.(*regexp.Regexp)
}

func matches(pattern, text string) bool { return re(pattern).MatchString(text) }

// capture returns the first non-empty group of the first match, or "".
func capture(pattern, text string) string {
	if m := re(pattern).FindStringSubmatch(text); m != nil {
		return firstGroup(m)
	}
	return ""
}

// captures is capture for every match.
func captures(pattern, text string) []string {
	var all []string
	for _, m := range re(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, firstGroup(m))
	}
	return all
}

func firstGroup(match []string) string {
	for _, group := range match[1:] {
		if group != "" {
			return group
		}
	}
	return ""
}

func count(pattern, text string) int { return len(re(pattern).FindAllStringIndex(text, -1)) }

// number reads digits. Anything else, or an absurd count, is 0.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// clean drops a BOM and makes line ends LF.
func clean(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// read returns a file's clean text, or "" if it cannot be read.
func read(tree fs.FS, name string) string {
	data, _ := fs.ReadFile(tree, name)
	return clean(data)
}

// exists reports whether any of the names is in the tree.
func exists(tree fs.FS, names ...string) bool { return len(existing(tree, names...)) > 0 }

func existing(tree fs.FS, names ...string) []string {
	var found []string
	for _, name := range names {
		if _, err := fs.Stat(tree, name); err == nil {
			found = append(found, name)
		}
	}
	return found
}

// quote makes text one word for the shell.
func quote(text string) string {
	if matches(`^[\w@%+=:,./-]+$`, text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// script joins commands into a script that stops at the first failure.
func script(commands ...string) string {
	commands = slices.DeleteFunc(commands, func(c string) bool { return c == "" })
	if len(commands) > 1 {
		commands = slices.Insert(commands, 0, "set -e")
	}
	return strings.Join(commands, "\n")
}

// changedLines returns the lines that a change removed and added.
func changedLines(c gitops.Change) (removed, added string) {
	// Appending to a file that lacks its last line end does not change that line.
	ended := func(data []byte) string { return strings.TrimSuffix(clean(data), "\n") + "\n" }
	before := ended(c.Old)
	var out, in strings.Builder
	for _, edit := range udiff.Lines(before, ended(c.New)) {
		out.WriteString(before[edit.Start:edit.End])
		in.WriteString(edit.New)
	}
	return out.String(), in.String()
}

// sorted returns the distinct names in order.
func sorted(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// without returns the names that are not in others.
func without(names, others []string) []string {
	drop := make(map[string]bool, len(others))
	for _, name := range others {
		drop[name] = true
	}
	var rest []string
	for _, name := range names {
		if !drop[name] {
			rest = append(rest, name)
		}
	}
	return rest
}
