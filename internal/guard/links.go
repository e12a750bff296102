package guard

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autopilot/gitops"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// readLink returns the target of a symbolic link, or "" for any other path.
type readLink func(name string) string

// linksAfter reads the links of the base as the changes leave them.
func linksAfter(base fs.FS, changes []gitops.Change) readLink {
	targets := map[string]string{}
	for _, c := range changes {
		if c.Mode == gitops.ModeSymlink {
			targets[c.Path] = string(c.New)
		} else if _, ok := targets[c.Path]; !ok {
			targets[c.Path] = ""
		}
	}
	return func(name string) string {
		target, ok := targets[name]
		if !ok && base != nil {
			target, _ = fs.ReadLink(base, name) // fails for whatever is not a link
			targets[name] = target
		}
		return target
	}
}

// resolve follows the links in name, and also returns every path that it went
// through. A loop counts as leaving the tree.
func resolve(name string, read readLink) (target string, through []string, inside bool) {
	rest, links := strings.Split(name, "/"), 0
	for len(rest) > 0 {
		next := path.Join(target, rest[0])
		rest = rest[1:]
		if next == ".." {
			return "", nil, false
		}
		through = append(through, next)
		to := strings.ReplaceAll(read(next), `\`, "/")
		if to == "" {
			target = next
			continue
		}
		if links++; links > maxLinks || path.IsAbs(to) || len(to) > 1 && to[1] == ':' {
			return "", nil, false
		}
		rest = append(strings.Split(to, "/"), rest...)
	}
	return path.Clean(target), through, true
}

// alias is a link of the base at or above a protected path. A change to its
// target changes what the protected path holds.
type alias struct {
	link, target string
	through      []string
}

// rename returns the name that the alias gives to a path, if any.
func (a alias) rename(name string) []string {
	parts, target := fold(name), fold(a.target)
	if a.target == "." {
		target = nil
	}
	if len(parts) < len(target) || !slices.Equal(parts[:len(target)], target) {
		return nil
	}
	return []string{path.Join(a.link, path.Join(parts[len(target):]...))}
}

// dependsOn reports whether a link at name would change where the alias leads.
func (a alias) dependsOn(name string) bool {
	return slices.ContainsFunc(a.through, func(step string) bool { return slices.Equal(fold(step), fold(name)) })
}

// findAliases walks the parts of the base in which a protected path can lie.
func (p *protectedPaths) findAliases() ([]alias, error) {
	if p.base == nil {
		return nil, nil
	}
	var aliases []alias
	read := linksAfter(p.base, nil)
	followed := map[string]bool{}
	var walk func(shown, dir string) error
	walk = func(shown, dir string) error {
		entries, err := fs.ReadDir(p.base, dir)
		for _, e := range entries {
			isLink := e.Type()&fs.ModeSymlink != 0
			if !isLink && !e.IsDir() || e.Name() == ".git" {
				continue
			}
			name, target := path.Join(shown, e.Name()), path.Join(dir, e.Name())
			covers, beneath := p.match(name)
			switch {
			case !isLink && (covers || beneath):
				err = errors.Join(err, walk(name, target))
			case isLink && (covers || p.redirects(name)) && !followed[target]:
				followed[target] = true
				if _, err := fs.ReadLink(p.base, target); err != nil {
					return err
				}
				target, through, inside := resolve(target, read)
				if !inside {
					continue
				}
				aliases = append(aliases, alias{name, target, through})
				if info, statErr := fs.Stat(p.base, target); statErr == nil && info.IsDir() {
					err = errors.Join(err, walk(name, target))
				}
			}
		}
		return err
	}
	err := walk(".", ".")
	return aliases, err
}
