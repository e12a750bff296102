package folder

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestScratchRemovesOnlyDeadRuns(t *testing.T) {
	parent := t.TempDir()
	live, remove, err := Scratch(parent)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = remove() }()
	dead, starting, other := filepath.Join(parent, scratchPrefix+"dead"), filepath.Join(parent, scratchPrefix+"starting"), filepath.Join(parent, "other")
	for _, file := range []string{filepath.Join(dead, scratchLock), filepath.Join(starting, "file"), filepath.Join(other, scratchLock)} {
		if err := os.Mkdir(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, removeNext, err := Scratch(parent)
	if err != nil {
		t.Fatal(err)
	}
	if err := removeNext(); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(parent, "*"))
	if want := []string{live, starting, other}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}
