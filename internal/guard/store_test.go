package guard

import (
	"os/exec"
	"strings"
	"testing"

	"autopilot/gitops"
)

func TestLinksInAStoredBase(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `git init -q; mkdir -p .github/workflows ci; echo a > ci/main.yml
		ln -s ../../ci/main.yml .github/workflows/ci.yml; git add .; git write-tree`)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	tree, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	store, err := gitops.Open(t.Context(), dir, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	base, err := store.FS(strings.TrimSpace(string(tree)))
	if err != nil {
		t.Fatal(err)
	}
	g, err := New(Options{Base: base})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, g, "reaches the protected path .github/workflows/ci.yml", modify("ci/main.yml", "a\n", "b\n"))
	expect(t, g, "", add("ci/other.yml", "b\n"))
}
