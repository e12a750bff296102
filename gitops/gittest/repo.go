// Package gittest makes real git repositories, and serves them with git's own HTTP server, for tests.
package gittest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Isolate gives the test an empty home and hides the machine's git configuration from the code under test.
func Isolate(t testing.TB) {
	t.Helper()
	home := t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

func environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=Tester", "GIT_AUTHOR_EMAIL=tester@example.com", "GIT_COMMITTER_NAME=Tester", "GIT_COMMITTER_EMAIL=tester@example.com",
	}
}

// Git runs git in dir and returns its output without the last line end. The test ends if git fails.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, environment(), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Init makes a repository, at a path with a space in it, whose branch main has one commit of these files.
func Init(t testing.TB, files map[string]string) (dir string) {
	t.Helper()
	parent := t.TempDir()
	dir = filepath.Join(parent, "my project")
	Git(t, parent, "init", "--quiet", "--template=", "--initial-branch=main", dir)
	Commit(t, dir, files)
	return dir
}

// Commit writes the files, commits all that has changed and returns the commit.
func Commit(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	Write(t, dir, files)
	Git(t, dir, "add", "--all")
	Git(t, dir, "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message=Change files")
	return Git(t, dir, "rev-parse", "HEAD")
}

// Write replaces whatever is at each path. Content that starts with "-> " makes a symlink to the rest,
// and content that starts with "#!" makes an executable.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := write(filepath.Join(dir, name), content); err != nil {
			t.Fatal(err)
		}
	}
}

func write(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := os.RemoveAll(name); err != nil {
		return err
	}
	if target, ok := strings.CutPrefix(content, "-> "); ok {
		return os.Symlink(target, name)
	}
	if strings.HasPrefix(content, "#!") {
		return os.WriteFile(name, []byte(content), 0o755)
	}
	return os.WriteFile(name, []byte(content), 0o644)
}
