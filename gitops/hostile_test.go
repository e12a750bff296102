//go:build unix

package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"autopilot/gitops/gittest"
)

func TestPlantedRepositoriesGainNothing(t *testing.T) {
	b := newBench(t, gittest.Init(t, files{"src/a": "1"}))
	outside := t.TempDir()
	touch := "touch " + filepath.Join(outside, "ran")
	for _, folder := range []string{".", "src", "nested"} {
		git(t, b.dir, "init", "--quiet", "--template=", folder)
		gittest.Write(t, filepath.Join(b.dir, folder, ".git"), files{
			"config":                  fmt.Sprintf("[core]\nfsmonitor = %s\n[filter \"x\"]\nclean = %[1]s\n", touch),
			"info/attributes":         "* filter=x\n",
			"info/exclude":            "*\n",
			"hooks/post-index-change": "#!/bin/sh\n" + touch,
		})
	}
	gittest.Write(t, b.dir, files{"src/a": "2", "nested/b": "3", "linked/.git": "gitdir: " + outside})

	equal(t, "changes", b.changes(t), files{"src/a": "2", "nested/b": "3"})
	check(b.Reset(t.Context(), b.head))
	equal(t, "files after the reset", onDisk(b.dir), files{"src/a": "1"})
	equal(t, "files outside", onDisk(outside), files{})
}

func TestFIFOsBlockNothing(t *testing.T) {
	base := files{"a": "1", ".gitignore": "x\n", "src/b": "2"}
	b := newBench(t, gittest.Init(t, base))
	remove(b.dir, "a", ".gitignore", ".git/HEAD")
	gittest.Write(t, b.dir, files{"new/c": "3", "src/b": "4"})
	for _, name := range []string{"a", ".gitignore", ".gitattributes", ".git/HEAD", "src/.gitattributes", "new/.gitignore", "new/.git"} {
		check(syscall.Mkfifo(filepath.Join(b.dir, name), 0o644))
	}
	equal(t, "changes", b.changes(t), files{"a": "deleted", ".gitignore": "deleted", "new/c": "3", "src/b": "4"})
	root := must(os.OpenRoot(b.dir))
	defer root.Close()
	check(eachItem(t.Context(), root, "a", nil)) // as if it had been a folder when it was listed
	check(b.Reset(t.Context(), b.head))
	equal(t, "files after the reset", onDisk(b.dir), base)
}

func TestSymlinksLeadNowhere(t *testing.T) {
	base := files{"src/a": "1", "b": "2"}
	b := newBench(t, gittest.Init(t, base))
	outside := t.TempDir()
	private := files{"a": "private", "rules": "*\n"}
	gittest.Write(t, outside, private)
	plant := files{"src": "-> " + outside, "b": "-> " + outside + "/a", ".gitignore": "-> " + outside + "/rules"}

	gittest.Write(t, b.dir, plant)
	check(b.Reset(t.Context(), with(b.store, b.head, files{"src/new": "3"})))
	gittest.Write(t, b.dir, plant)
	check(b.Reset(t.Context(), b.head))
	equal(t, "files after the reset", onDisk(b.dir), base)
	equal(t, "files outside", onDisk(outside), private)

	gittest.Write(t, b.dir, plant)
	equal(t, "changes", b.changes(t), files{"src": outside, "src/a": "deleted", "b": outside + "/a", ".gitignore": outside + "/rules"})
}

func TestSnapshotWhileACommandWrites(t *testing.T) {
	source := gittest.Init(t, files{"swap/a": "1", "grow": "", "flip": ""})
	b := newBench(t, source)
	outside := t.TempDir()
	gittest.Write(t, outside, files{"a": "private"})

	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			check(os.WriteFile(filepath.Join(b.dir, "grow"), []byte(strings.Repeat("x", i%5000)), 0o644))
			remove(b.dir, "swap", "flip", "tmp")
			switch i % 3 {
			case 0:
				gittest.Write(t, b.dir, files{"swap": "-> " + outside, "flip": "-> " + outside + "/a", "tmp/deep/x": "x"})
			case 1:
				gittest.Write(t, b.dir, files{"swap/a": "2", "flip": "file", "tmp": "x"})
			default:
				gittest.Write(t, b.dir, files{"flip/below": "x"})
				check(syscall.Mkfifo(filepath.Join(b.dir, "swap"), 0o644))
			}
		}
	})
	for range 40 {
		for name, content := range b.changes(t) {
			if content == "private" {
				t.Fatalf("%s was read from outside the work tree", name)
			}
		}
	}
	stop()
	writer.Wait()
	git(t, b.dir, "add", "--all")
	equal(t, "the last snapshot", must(b.Snapshot(t.Context())), git(t, b.dir, "write-tree"))
}

func TestFoldersOfOtherUsers(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can give files away")
	}
	give := func(dir string, uid int) {
		check(filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error { return os.Lchown(name, uid, uid) }))
	}
	source := gittest.Init(t, files{"a": "1"})
	head := gittest.Commit(t, source, files{"a": "2"})
	server := gittest.Serve(t, source)
	checkout := server.Clone(t, "--depth=1")
	moved := gittest.Commit(t, source, files{"b": "1"})
	git(t, source, "push", "--quiet", server.Dir, "main")
	give(checkout, 54321)

	gittest.Isolate(t)
	s := must(Open(t.Context(), checkout, t.TempDir()))
	defer s.Close()
	dir := t.TempDir()
	check(s.Checkout(t.Context(), head, dir))
	gittest.Write(t, dir, files{"a": "3", "new": ""})
	give(dir, 54322)
	tree := must(must(s.Attach(t.Context(), dir, head)).Snapshot(t.Context()))
	remote := connect(s, server)
	check(remote.Fetch(t.Context(), moved))
	check(remote.Push(t.Context(), "work", "", must(s.Commit(tree, []string{head}, "Work\n"))))
	equal(t, "pushed", git(t, server.Dir, "show", "work:a"), "3")
}
