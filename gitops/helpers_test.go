package gitops

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"autopilot/gitops/gittest"
)

type files = map[string]string

var git = gittest.Git

// must ends the test, with a stack that names the line, if a step that is not under test fails.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func errorOf[E error](t testing.TB, err error) E {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got error %v, want a %T", err, found)
	}
	return found
}

func openStore(t testing.TB, checkout string) (s *Store, head string) {
	t.Helper()
	gittest.Isolate(t)
	s = must(Open(t.Context(), checkout, filepath.Join(t.TempDir(), "scratch space")))
	t.Cleanup(s.Close)
	return s, git(t, checkout, "rev-parse", "HEAD")
}

// bench is a work tree made from a repository's HEAD.
type bench struct {
	*WorkTree
	head string
}

func newBench(t testing.TB, checkout string) bench {
	t.Helper()
	s, head := openStore(t, checkout)
	dir := filepath.Join(t.TempDir(), "work tree")
	check(s.Checkout(t.Context(), head, dir))
	return bench{must(s.Attach(t.Context(), dir, head)), head}
}

// changes takes a snapshot and returns the new content of each changed path, or "deleted".
func (b bench) changes(t testing.TB) files {
	t.Helper()
	got := files{}
	for _, change := range must(b.store.Changes(b.head, must(b.Snapshot(t.Context())))) {
		if got[change.Path] = string(change.New); change.Mode == 0 {
			got[change.Path] = "deleted"
		}
	}
	return got
}

func with(s *Store, onto string, add files) string {
	return must(s.WithFiles(onto, bytesOf(add)))
}

func commitOn(s *Store, parent string, add files) string {
	return must(s.Commit(with(s, parent, add), []string{parent}, "Change files\n"))
}

func bytesOf(text files) map[string][]byte {
	data := map[string][]byte{}
	for name, content := range text {
		data[name] = []byte(content)
	}
	return data
}

// onDisk reads a folder, but for its own .git, in the form that gittest.Write takes.
func onDisk(dir string) files {
	got := files{}
	check(filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		check(err)
		switch rel := filepath.ToSlash(must(filepath.Rel(dir, name))); {
		case rel == ".git" && e.IsDir():
			return fs.SkipDir
		case rel == ".git" || e.IsDir():
		case e.Type() == fs.ModeSymlink:
			got[rel] = "-> " + must(os.Readlink(name))
		case e.Type().IsRegular():
			got[rel] = string(must(os.ReadFile(name)))
		default:
			got[rel] = "special"
		}
		return nil
	}))
	return got
}

func remove(dir string, names ...string) {
	for _, name := range names {
		check(os.RemoveAll(filepath.Join(dir, name)))
	}
}

func connect(s *Store, server *gittest.Server) *Remote {
	remote := s.Remote(server.URL, server.Token)
	remote.pause = time.Millisecond
	return remote
}
