package check

import (
	"maps"
	"slices"
	"testing/fstest"

	"autopilot/gitops"
)

// files is a tree by path. In a change, "" deletes the file.
type files map[string]string

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

// changedTo returns the changes that lay edits over f.
func (f files) changedTo(edits files) []gitops.Change {
	var changes []gitops.Change
	for _, name := range edits.names() {
		c := gitops.Change{Path: name}
		if text, ok := f[name]; ok {
			c.OldMode, c.Old = 0o100644, []byte(text)
		}
		if text := edits[name]; text != "" {
			c.Mode, c.New = 0o100644, []byte(text)
		}
		changes = append(changes, c)
	}
	return changes
}
