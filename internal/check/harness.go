package check

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Unfold returns verify together with the calls that it reaches through make, package scripts and
// other scripts, for Inspect. Those also run the code under test, so only what is named like tooling counts.
func Unfold(base fs.FS, verify string) string {
	const tooling = `(?i)(^|/)(scripts?|tools|hack|ci)/|(^|[/._-])(tests?|checks?|ci|verify|lint|runner|harness|run\w*tests?)([._-][^/]*)?$`
	manifest, _ := decode("package.json", read(base, "package.json"))
	var calls []string
	seen := map[string]bool{}
	for queue := []string{verify}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		next := parseVerify(re(`(?m)^\s*(#.*|[@+-]+)`).ReplaceAllString(strings.ReplaceAll(queue[0], "$(MAKE)", "make"), ""))
		if next.uses(`g?make`) {
			calls = append(calls, "make")
			for _, name := range makefiles(base) {
				queue = append(queue, recipes(read(base, name), next.words)...)
			}
		}
		for _, word := range next.words {
			if script := lookup[string](lookup[table](manifest, "scripts"), word); script != "" && next.uses(nodeManagers) {
				calls, queue = append(calls, "npm run "+word), append(queue, script)
			}
		}
		for _, file := range next.files {
			if queue[0] != verify && !matches(tooling, file) || !exists(base, file) {
				continue
			}
			if calls = append(calls, "./"+file); isShell(file) && !isMakefile(path.Base(file)) {
				queue = append(queue, read(base, file))
			}
		}
	}
	// verify comes last, since it may change folder.
	return strings.Join(append(sorted(calls), verify), "\n")
}

// recipes returns the commands of the named targets, with a call of make for what each depends on.
func recipes(makefile string, targets []string) []string {
	var all []string
	for _, rule := range re(`(?m)^([^\s:=#][^:=\n]*):+([^=\n]*)$((?:\n\t.*)*)`).FindAllStringSubmatch(makefile, -1) {
		if slices.ContainsFunc(strings.Fields(rule[1]), func(name string) bool { return slices.Contains(targets, name) }) {
			all = append(all, "make "+rule[2], rule[3])
		}
	}
	return all
}
