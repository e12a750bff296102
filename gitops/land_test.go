//go:build unix

package gitops

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"autopilot/gitops/gittest"
)

var project = files{
	".gitignore": "*.env\n", "edit": "1", "gone": "1", "swap": "file", "flat/x": "1", "src/a": "1", "far/b": "1", "staged": "1", "unstaged": "1",
}

// laptop is a person's repository and a change that waits for their approval.
type laptop struct {
	*Repo
	store        *Store
	parent, tree string
}

func newLaptop(t *testing.T, dir string) laptop {
	t.Helper()
	git(t, dir, "config", "user.name", "김 개발")
	git(t, dir, "config", "user.email", "kim@example.com")
	b := newBench(t, dir)
	remove(b.dir, "gone", "swap")
	gittest.Write(t, b.dir, files{"edit": "#!2", "swap/in": "2", "flat": "-> edit", "src/새 파일*": "2", "far/b": "2", "far/new": "2"})
	return laptop{must(FindRepo(t.Context(), dir)), b.store, b.head, with(b.store, must(b.Snapshot(t.Context())), files{"sample.env": "2"})}
}

func (l laptop) land(t *testing.T) (string, error) {
	return l.Land(t.Context(), l.store, l.parent, l.tree, "Fix it\n\n# Not a comment\n")
}

func (l laptop) hook(t *testing.T, name, script string) {
	gittest.Write(t, l.CommonDir, files{"hooks/" + name: "#!/bin/sh\n" + script + "\n"})
}

// busy leaves uncommitted work of every kind beside the change.
func (l laptop) busy(t *testing.T) {
	gittest.Write(t, l.Root, files{"staged": "mine", "added": "mine"})
	git(t, l.Root, "add", "staged", "added")
	gittest.Write(t, l.Root, files{"staged": "mine again", "unstaged": "mine", "untracked": "mine", "my.env": "mine"})
}

// ownWork is all that git knows of the person's uncommitted work.
func (l laptop) ownWork(t *testing.T) string {
	return git(t, l.Root, "status", "--porcelain", "--ignored", "-uall") + git(t, l.Root, "diff") + git(t, l.Root, "diff", "--cached")
}

func (l laptop) wantLanded(t *testing.T, commit, ownWork string) {
	t.Helper()
	equal(t, "HEAD", git(t, l.Root, "log", "-1", "--format=%H %P %T %an"), commit+" "+l.parent+" "+l.tree+" 김 개발")
	equal(t, "the person's work", l.ownWork(t), ownWork)
	equal(t, "files left in the git folder", must(filepath.Glob(filepath.Join(l.GitDir, "autopilot*"))), nil)
}

func TestLand(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T, dir string) string{
		"no reflog": func(t *testing.T, dir string) string {
			git(t, dir, "config", "core.logAllRefUpdates", "false")
			remove(dir, ".git/logs")
			return dir
		},
		"linked worktree with a split index": func(t *testing.T, dir string) string {
			git(t, dir, "config", "core.splitIndex", "true")
			git(t, dir, "worktree", "add", "--quiet", "-b", "topic", dir+" linked")
			return dir + " linked"
		},
		"sparse partial clone": func(t *testing.T, dir string) string {
			dir = gittest.Serve(t, dir).Clone(t, "--sparse", "--filter=blob:none")
			git(t, dir, "sparse-checkout", "set", "--sparse-index", "src")
			return dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLaptop(t, prepare(t, gittest.Init(t, project)))
			l.busy(t)
			before := l.ownWork(t)
			l.hook(t, "pre-commit", `test "$(cat edit)" = '#!2' && git diff --cached --quiet staged added && test -z "$(git ls-files --deleted)"`)
			l.hook(t, "commit-msg", `echo "Hooked: yes" >>"$1"`)

			commit := must(l.land(t))
			l.wantLanded(t, commit, before)
			equal(t, "message", must(l.store.CommitInfo(commit)).Message, "Fix it\n\n# Not a comment\nHooked: yes\n")
			_, present := onDisk(l.Root)["far/new"]
			equal(t, "far/new is checked out", present, !strings.HasPrefix(name, "sparse"))
			equal(t, "landed again", must(l.land(t)), commit)
		})
	}
}

func TestLandSigns(t *testing.T) {
	l := newLaptop(t, gittest.Init(t, project))
	gittest.Write(t, l.GitDir, files{"sign": "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho by-kim"})
	git(t, l.Root, "config", "commit.gpgSign", "true")
	git(t, l.Root, "config", "gpg.program", filepath.Join(l.GitDir, "sign"))
	if commit := git(t, l.Root, "cat-file", "commit", must(l.land(t))); !strings.Contains(commit, "\ngpgsig by-kim") {
		t.Errorf("unsigned:\n%s", commit)
	}
}

func TestRefusedLandingChangesNothing(t *testing.T) {
	l := newLaptop(t, gittest.Init(t, project))
	l.busy(t)
	before, disk := l.ownWork(t), onDisk(l.Root)
	for script, words := range map[string]string{
		"echo reformatted >edit; echo lint says no; exit 1": "lint says no",
		"git add --all": "added, staged, unstaged, untracked",
	} {
		l.hook(t, "pre-commit", script)
		_, err := l.land(t)
		if message := errorOf[*RejectedError](t, err).Message; !strings.Contains(message, words) {
			t.Errorf("got %q, want %q", message, words)
		}
		equal(t, "HEAD", git(t, l.Root, "rev-parse", "HEAD"), l.parent)
		equal(t, "the person's work", l.ownWork(t), before)
		equal(t, "files", onDisk(l.Root), disk)
	}

	l.hook(t, "pre-commit", "echo formatted >edit; git add edit")
	commit := must(l.land(t))
	equal(t, "the formatted file", git(t, l.Root, "show", commit+":edit"), "formatted")
	equal(t, "the person's work", l.ownWork(t), before)
	equal(t, "landed again", must(l.land(t)), commit)
}

func TestLandNamesOverlaps(t *testing.T) {
	l := newLaptop(t, gittest.Init(t, project))
	git(t, l.Root, "update-index", "--assume-unchanged", "far/b")
	gittest.Write(t, l.Root, files{"gone": "staged"})
	git(t, l.Root, "add", "gone")
	remove(l.Root, "swap")
	gittest.Write(t, l.Root, files{"gone": "1", "edit": "mine", "far/b": "mine", "far/new/x": "mine", "sample.env": "mine", "flat/my.env": "mine", "src/fine": "mine"})
	before, disk := l.ownWork(t), onDisk(l.Root)

	_, err := l.land(t)
	equal(t, "paths", errorOf[*OverlapError](t, err).Paths, []string{"edit", "far/b", "far/new/x", "flat/my.env", "gone", "sample.env", "swap"})
	equal(t, "the person's work", l.ownWork(t), before)
	equal(t, "files", onDisk(l.Root), disk)
}

func TestLandOnAMovedOrMergingBranch(t *testing.T) {
	l := newLaptop(t, gittest.Init(t, project))
	gittest.Write(t, l.GitDir, files{"MERGE_HEAD": l.parent + "\n"})
	if _, err := l.land(t); err == nil || !strings.Contains(err.Error(), "under way") {
		t.Errorf("got %v", err)
	}
	remove(l.GitDir, "MERGE_HEAD")
	gittest.Commit(t, l.Root, files{"other": "1"})
	_, err := l.land(t)
	wantError(t, err, ErrMoved)
	equal(t, "status", l.ownWork(t), "")
}

// killedIn lands in a process of its own, which the hook kills together with its git.
func (l laptop) killedIn(t *testing.T, hook string) {
	t.Helper()
	l.hook(t, hook, `kill -9 $LANDING_PROCESS $PPID`)
	cmd := exec.Command(os.Args[0], "-test.run=^TestLandAfterAKill$")
	cmd.Env = append(os.Environ(), "LANDING="+strings.Join([]string{l.Root, filepath.Dir(l.store.dir), l.parent, l.tree}, "\n"))
	if out, err := cmd.CombinedOutput(); err == nil || cmd.ProcessState.Exited() {
		t.Fatalf("the process was not killed: %v\n%s", err, out)
	}
	remove(l.CommonDir, "hooks")
}

func TestLandAfterAKill(t *testing.T) {
	if args := strings.Split(os.Getenv("LANDING"), "\n"); len(args) == 4 {
		t.Setenv("LANDING_PROCESS", strconv.Itoa(os.Getpid()))
		must(laptop{must(FindRepo(t.Context(), args[0])), must(Open(t.Context(), args[0], args[1])), args[2], args[3]}.land(t))
		return
	}
	for _, hook := range []string{"pre-commit", "post-commit"} {
		t.Run(hook, func(t *testing.T) {
			l := newLaptop(t, gittest.Init(t, project))
			l.busy(t)
			before := l.ownWork(t)
			l.killedIn(t, hook)
			l.wantLanded(t, must(l.land(t)), before)
		})
	}
	t.Run("then edited", func(t *testing.T) {
		l := newLaptop(t, gittest.Init(t, project))
		l.killedIn(t, "pre-commit")
		gittest.Write(t, l.Root, files{"edit": "mine", "gone": "mine", "swap/mine": "mine"})
		_, err := l.land(t)
		equal(t, "paths", errorOf[*OverlapError](t, err).Paths, []string{"edit", "gone", "swap", "swap/mine"})
		disk := onDisk(l.Root)
		equal(t, "files", []string{disk["edit"], disk["gone"], disk["swap/mine"], disk["far/b"]}, []string{"mine", "mine", "mine", "1"})
	})
}

func TestRepo(t *testing.T) {
	gittest.Isolate(t)
	dir, ctx := gittest.Init(t, files{"src/a": "1"}), t.Context()
	git(t, dir, "commit", "--quiet", "--allow-empty", "--message=fix: 둘째")
	t.Setenv("GIT_DIR", t.TempDir()) // as inside a hook
	repo := must(FindRepo(ctx, filepath.Join(dir, "src")))
	equal(t, "root", repo.Root, must(filepath.EvalSymlinks(dir)))

	commit, branch, err := repo.Head(ctx)
	check(err)
	equal(t, "head", commit+" "+branch, git(t, dir, "rev-parse", "HEAD")+" main")
	equal(t, "subjects", must(repo.Subjects(ctx, 5)), []string{"fix: 둘째", "Change files"})
	equal(t, "tracked", []bool{must(repo.Tracked(ctx, "src/a")), must(repo.Tracked(ctx, "src/*"))}, []bool{true, false})

	if _, err := repo.RemoteURL(ctx); err == nil {
		t.Error("found a remote")
	}
	for _, name := range []string{"fork", "origin"} {
		git(t, dir, "remote", "add", name, "https://example.com/"+name)
		equal(t, "remote", must(repo.RemoteURL(ctx)), "https://example.com/"+name)
	}

	gittest.Write(t, dir, files{".git/info/exclude": "/.state/\r\nlast", ".state/x": "", "[a] b": "", "src/[a] b": ""})
	check(repo.Exclude(".state/", "[a] b"))
	check(repo.Exclude("[a] b"))
	equal(t, "exclude", onDisk(repo.GitDir)["info/exclude"], "/.state/\r\nlast\n/\\[a]\\ b\n")
	equal(t, "status", git(t, dir, "status", "--porcelain"), `?? "src/[a] b"`)
}
