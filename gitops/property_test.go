package gitops

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autopilot/gitops/gittest"
)

var seeds = flag.Uint64("seeds", 3, "how many random histories to compare with git")

// Few names, so that files, folders and symlinks keep taking each other's place.
var (
	randomNames = []string{"a", "a.b", "a-", "한글 파일", "-x", ":(top)", "q\"uo\\te", "new\nline", "*", "tab\t ", "x.log", "w.bat"}
	randomRules = map[string][]string{
		".gitignore":     {"*.log\n", "a/\n", "/a.b\n!x.log\n", "a/*\n!a/a\n", "**/한글*\r\n"},
		".gitattributes": {"* -diff\n", "*.bat whitespace=error\n"},
	}
	randomContents = []string{"", "one\n", "one\ntwo", "crlf\r\nlines\r\n", "\x00\x01\xff", "#!/bin/sh\n", "-> a", "-> ../none", "trailing \n\n", "-- a\n++ b\n\\ c\n"}
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// randomEdit makes the same random change in each folder.
func randomEdit(t *testing.T, r *rand.Rand, dirs ...string) {
	var parts []string
	for range r.IntN(3) {
		parts = append(parts, pick(r, randomNames[:5]))
	}
	name, content, other := pick(r, randomNames), pick(r, randomContents), pick(r, randomNames)
	action := r.IntN(10)
	if action == 0 {
		name = pick(r, []string{".gitignore", ".gitignore", ".gitattributes"})
		content = pick(r, randomRules[name])
	}
	for _, dir := range dirs {
		folder := dir
		for _, part := range parts {
			folder = filepath.Join(folder, part)
			if info, err := os.Lstat(folder); err == nil && !info.IsDir() {
				remove(folder, ".")
			}
		}
		target := filepath.Join(folder, name)
		info, err := os.Lstat(target)
		switch {
		case action == 1:
			remove(folder, name)
		case action == 2 && err == nil && other != name:
			remove(folder, other)
			check(os.Rename(target, filepath.Join(folder, other)))
		case action == 3 && err == nil && info.Mode().IsRegular():
			check(os.Chmod(target, info.Mode()^0o111))
		default:
			gittest.Write(t, folder, files{name: content})
		}
	}
}

func TestSnapshotPatchApplyAndResetAgreeWithGit(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			twin := gittest.Init(t, nil)
			b := newBench(t, twin)
			s, trees := b.store, []string{must(b.store.TreeOf(b.head))}
			for range 8 {
				for range 12 {
					randomEdit(t, r, twin, b.dir)
				}
				git(t, twin, "add", "--all")
				tree := must(b.Snapshot(t.Context()))
				equal(t, "snapshot", tree, git(t, twin, "write-tree"))

				from := pick(r, trees)
				trees = append(trees, tree)
				equal(t, "patched", must(s.Apply(t.Context(), from, must(s.Patch(t.Context(), from, tree)))), tree)
				var paths []string
				for _, change := range must(s.Changes(from, tree)) {
					paths = append(paths, change.Path)
				}
				listed := strings.FieldsFunc(git(t, twin, "diff-tree", "-r", "-z", "--name-only", from, tree), func(c rune) bool { return c == 0 })
				equal(t, "changed paths", paths, slices.Sorted(slices.Values(listed)))
				equal(t, "overlaid", must(s.Overlay(from, tree, paths)), tree)

				if r.IntN(3) == 0 {
					randomEdit(t, r, twin, b.dir)
					check(b.Reset(t.Context(), from))
					git(t, twin, "read-tree", "--reset", "-u", from)
					for git(t, twin, "clean", "-d", "--force") != "" {
					}
					equal(t, "files after the reset", onDisk(b.dir), onDisk(twin))
				}
			}
		})
	}
}
