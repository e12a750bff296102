package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"autopilot/gitops"
)

// A fetcher fills in f for its package manager. It leaves Dependencies empty
// when no dependency changed.
type fetcher func(f *Fetch, changes []gitops.Change)

// Fetch says how to get the dependencies that the changes ask for, or is nil
// when no dependency changed. A manifest that does not parse is left for verify
// to report.
func (p Project) Fetch(changes []gitops.Change) *Fetch {
	if p.fetch == nil {
		return nil
	}
	// A symbolic link's content is not what a package manager would read.
	files := slices.DeleteFunc(slices.Clone(changes), func(c gitops.Change) bool {
		deletedSource := c.Mode == 0 && path.Ext(c.Path) == ".go" // its imports are no longer needed
		return c.Mode&0o170000 != 0o100000 && !deletedSource || isForeign(c.Path)
	})
	var f Fetch
	p.fetch(&f, files)
	if len(f.Dependencies) == 0 {
		return nil
	}
	f.Inputs, f.Outputs, f.Dependencies = sorted(f.Inputs), sorted(f.Outputs), sorted(f.Dependencies)
	if f.Unsafe != "" {
		// A person agrees to a script, so it must differ when the code that it would run does.
		digest := sha256.New()
		for _, c := range files {
			if slices.Contains(f.Inputs, c.Path) && path.Ext(c.Path) != ".go" && path.Base(c.Path) != "go.mod" {
				fmt.Fprintf(digest, "%q %q\n", c.Path, c.New)
			}
		}
		f.Script += fmt.Sprintf("\n# manifests %.12x", digest.Sum(nil))
	}
	return &f
}

// unsafe records the first reason to ask a person.
func (f *Fetch) unsafe(format string, args ...any) {
	if f.Unsafe == "" {
		f.Unsafe = fmt.Sprintf(format, args...)
	}
}

// depend records a dependency's new version, or that it is gone.
func (f *Fetch) depend(name, version string, gone bool) {
	if gone {
		version = "(removed)"
	}
	f.Dependencies = append(f.Dependencies, strings.TrimSpace(name+" "+version))
}

const notFromRegistry = "%s takes %s from somewhere other than the package registry"

// A table is a decoded JSON or TOML document.
type table = map[string]any

// decode reads a manifest by its file name. An empty one is an empty table.
func decode(name, text string) (table, error) {
	t := table{}
	if strings.TrimSpace(text) == "" {
		return t, nil
	}
	if path.Ext(name) == ".json" {
		return t, json.Unmarshal([]byte(text), &t)
	}
	return t, toml.Unmarshal([]byte(text), &t)
}

// lookup returns the value under keys, or the zero value if it is not a T.
func lookup[T any](value any, keys ...string) T {
	for _, key := range keys {
		t, _ := value.(table)
		value = t[key]
	}
	found, _ := value.(T)
	return found
}

// An edit is one value of a manifest that differs. Nil means absent.
type edit struct {
	keys          []string
	before, after any
}

func (e edit) key() string { return strings.Join(e.keys, ".") }

// manifestEdits compares the two sides of a manifest, down to lists and single
// values. It returns false if the new side does not parse.
func manifestEdits(c gitops.Change) ([]edit, bool) {
	before, _ := decode(c.Path, clean(c.Old))
	after, err := decode(c.Path, clean(c.New))
	if err != nil {
		return nil, false
	}
	return compareValues(nil, before, after), true
}

func compareValues(keys []string, before, after any) []edit {
	old, wasTable := before.(table)
	now, isTable := after.(table)
	var edits []edit
	if wasTable {
		before = nil
	}
	if isTable {
		after = nil
	}
	if fmt.Sprintf("%#v", before) != fmt.Sprintf("%#v", after) {
		edits = append(edits, edit{keys, before, after})
	}
	for _, key := range sorted(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))) {
		edits = append(edits, compareValues(append(slices.Clip(keys), key), old[key], now[key])...)
	}
	return edits
}

// items returns a list's items as text.
func items(value any) []string {
	list, _ := value.([]any)
	var all []string
	for _, item := range list {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

// tableDependency records an edit under a table of dependencies, as Cargo and
// Poetry write them: name = "1.0", or name = { version = "1.0", ... }.
// It returns the dependency's name and the edited field.
func (f *Fetch) tableDependency(c gitops.Change, e edit, at int) (name, field string) {
	manifest, _ := decode(c.Path, clean(c.New))
	value := lookup[any](manifest, e.keys[:at+1]...)
	f.depend(e.keys[at], lookup[string](value)+lookup[string](value, "version"), value == nil)
	return e.keys[at], strings.Join(e.keys[at+1:], ".")
}
