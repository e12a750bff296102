package guard

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"autopilot/gitops"
	"autopilot/internal/guard/leaks"
)

// builtinPaths decide what runs with secrets, what runs on a maintainer's
// machine, who must approve and what these guards accept.
const builtinPaths = `
	/.github/workflows /.github/actions /.github/autopilot.yml
	/CODEOWNERS /.github/CODEOWNERS /docs/CODEOWNERS
	/.husky /*/.husky /.huskyrc* /.githooks /.pre-commit-config.y*ml /prek.toml /.overcommit.yml
	/lefthook.* /lefthook-local.* /.lefthook* /.config/lefthook* /simple-git-hooks.* /.simple-git-hooks.*
	/.state /.gitmodules /` + leaks.ConfigFile + ` /` + leaks.IgnoreFile

type protectedPaths struct {
	base    fs.FS
	globs   []glob
	aliases func() ([]alias, error)
}

func newProtectedPaths(base fs.FS, extra, configFiles []string) (*protectedPaths, error) {
	p := &protectedPaths{base: base}
	for _, pattern := range append(strings.Fields(builtinPaths), extra...) {
		if strings.TrimSpace(pattern) == "" {
			continue
		}
		g, err := parseGlob(pattern)
		if err != nil {
			return nil, err
		}
		p.globs = append(p.globs, g)
	}
	for _, name := range configFiles {
		p.globs = append(p.globs, fold(name))
	}
	p.aliases = sync.OnceValues(p.findAliases)
	return p, nil
}

// match reports whether the path is protected, and else whether something
// beneath it could be.
func (p *protectedPaths) match(name string) (covers, beneath bool) {
	parts := fold(name)
	if slices.Contains(parts, ".git") || slices.Contains(parts, "git~1") {
		return true, false
	}
	for _, g := range p.globs {
		c, b := g.match(parts)
		covers, beneath = covers || c, beneath || b
	}
	return covers, beneath
}

// redirects reports whether a link at this path would stand in for a folder
// that a protected path names, as .github does.
func (p *protectedPaths) redirects(name string) bool {
	parts := fold(name)
	return slices.ContainsFunc(p.globs, func(g glob) bool { return len(g) > len(parts) && slices.Equal(g[:len(parts)], parts) })
}

// judge returns a function that gives the reason to refuse the path of one of
// the changes, or "".
func (p *protectedPaths) judge(changes []gitops.Change) (func(gitops.Change) string, error) {
	aliases, err := p.aliases()
	if err != nil {
		return nil, err
	}
	after := linksAfter(p.base, changes)
	// guarded names the protected path that name is, under any alias.
	guarded := func(name string, isLink bool) string {
		names := []string{name}
		for _, a := range aliases {
			if isLink && a.dependsOn(name) {
				return a.link
			}
			names = append(names, a.rename(name)...)
		}
		for _, n := range names {
			if covers, _ := p.match(n); covers || isLink && p.redirects(n) {
				return n
			}
		}
		return ""
	}
	return func(c gitops.Change) string {
		if !fs.ValidPath(strings.ToValidUTF8(c.Path, "?")) {
			return "is not a path inside the repository"
		}
		if c.Mode == gitops.ModeSubmodule || c.OldMode == gitops.ModeSubmodule {
			return "is a submodule, which is protected; undo the change"
		}
		name := guarded(c.Path, c.Mode == gitops.ModeSymlink || c.OldMode == gitops.ModeSymlink)
		if name == c.Path {
			return "is a protected path; undo the change"
		}
		if c.Mode != 0 {
			target, _, inside := resolve(c.Path, after)
			if !inside {
				return "is a symbolic link that leads out of the repository; remove it"
			}
			name = cmp.Or(name, guarded(target, false))
		}
		if name != "" {
			return fmt.Sprintf("reaches the protected path %s through a symbolic link; undo the change", name)
		}
		return ""
	}, nil
}
