package gitops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// builtInExcludes are what tools leave behind, and no project wants committed by accident.
const builtInExcludes = `node_modules/
__pycache__/
*.pyc
*.egg-info/
.venv/
.tox/
.nox/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.gradle/
.DS_Store
`

// Ignore makes every work tree of the store treat these literal paths, and all beneath them, as
// ignored, whatever a .gitignore says. As in git, tracked files are never ignored.
func (s *Store) Ignore(paths []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range paths {
		if !filepath.IsLocal(name) || path.Clean(name) == "." {
			return fmt.Errorf("ignore %q: not a path inside the repository", name)
		}
		s.ignored[path.Clean(name)] = true
	}
	return nil
}

func (s *Store) isIgnored(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ignored[name] || slices.ContainsFunc(parents(name), func(folder string) bool { return s.ignored[folder] })
}

// readExcludes joins the built-in patterns, the user's and the checkout's; the last match decides.
func (s *Store) readExcludes() ([]byte, error) {
	git := personalGit(s.common).withEnv("GIT_DIR=" + s.common)
	personal, err := git.text(context.Background(), "config", "--type=path", "--get", "core.excludesFile")
	if saidNo(err) {
		home, _ := os.UserHomeDir() // without a home there is no such file
		personal = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	} else if err != nil {
		return nil, err
	}
	if personal != "" && !filepath.IsAbs(personal) {
		personal = filepath.Join(s.checkout, personal)
	}
	all := builtInExcludes
	for _, name := range []string{personal, filepath.Join(s.common, "info", "exclude")} {
		patterns, _ := os.ReadFile(name) // git also goes on without one that it cannot read
		all += strings.TrimPrefix(string(patterns), "\uFEFF") + "\n"
	}
	return []byte(all), nil
}

// ignoreRules lets git judge paths of a work tree, in a stage that gets a copy of the .gitignore
// files above them.
type ignoreRules struct {
	store  *Store
	root   *os.Root
	stage  *stage // nil until needed
	copied map[string]bool
}

func (s *Store) newIgnoreRules(root *os.Root) *ignoreRules {
	return &ignoreRules{store: s, root: root, copied: map[string]bool{}}
}

func (r *ignoreRules) close() {
	if r.stage != nil {
		r.stage.remove()
	}
}

// filter returns the items that are not ignored.
func (r *ignoreRules) filter(ctx context.Context, items []item) ([]item, error) {
	items = slices.DeleteFunc(slices.Clone(items), func(it item) bool { return r.store.isIgnored(it.name) })
	if len(items) == 0 {
		return nil, nil
	}
	if err := r.open(); err != nil {
		return nil, err
	}
	var names []string
	for _, it := range items {
		if err := r.mirror(it); err != nil {
			return nil, err
		}
		names = append(names, "./"+it.name) // so that a leading colon is not pathspec magic
	}
	out, err := r.stage.git.run(ctx, joinNUL(names), "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !saidNo(err) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range splitNUL(out) {
		ignored[name] = true
	}
	return slices.DeleteFunc(items, func(it item) bool { return ignored["./"+it.name] }), nil
}

func (r *ignoreRules) open() error {
	if r.stage != nil {
		return nil
	}
	excludes, err := r.store.excludes()
	if err != nil {
		return err
	}
	if r.stage, err = r.store.newStage(); err != nil {
		return err
	}
	name := filepath.Join(r.stage.dir, "excludes")
	r.stage.git = r.stage.git.withConfig("core.excludesFile=" + name)
	return os.WriteFile(name, excludes, 0o600)
}

// mirror gives the stage what git needs to judge an item: the rules above it, and whether it is a folder.
func (r *ignoreRules) mirror(it item) error {
	for _, folder := range append(parents(it.name), ".") {
		if r.copied[folder] {
			break
		}
		r.copied[folder] = true
		if err := r.copyRules(path.Join(folder, ".gitignore")); err != nil {
			return err
		}
	}
	if it.mode != modeFolder {
		return nil
	}
	return r.stage.files.MkdirAll(it.name, 0o700)
}

func (r *ignoreRules) copyRules(name string) error {
	info, err := r.root.Lstat(name)
	if err != nil {
		return unlessGone(name, err)
	}
	if !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return nil
	}
	src, err := openSource(r.root, item{name, ModeFile})
	if err != nil {
		return unlessGone(name, err)
	}
	defer src.Close()
	return r.stage.put(name, src)
}
