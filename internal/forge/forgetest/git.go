package forgetest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

type gitError struct{ text string }

func (e *gitError) Error() string { return e.text }

// gitEnv keeps the machine's own git configuration out.
func (s *Server) gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
}

// runGit runs git in dir and gives its exact output.
func (s *Server) runGit(dir, stdin string, args ...string) (string, error) {
	cmd := exec.Command(s.gitPath, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, s.gitEnv(), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), &gitError{fmt.Sprintf("git %s: %v: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))}
	}
	return string(out), nil
}

// try runs git on the repository, where failure is an answer.
func (s *Server) try(args ...string) (string, bool) {
	out, err := s.runGit(s.GitDir, "", args...)
	return strings.TrimSpace(out), err == nil
}

// git runs a command that must work; see act.
func (s *Server) git(args ...string) string { return s.feed("", args...) }

func (s *Server) feed(stdin string, args ...string) string {
	out, err := s.runGit(s.GitDir, stdin, args...)
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(out)
}

const repositoryConfig = `[core]
	repositoryformatversion = 0
	bare = true
	fsync = none
	quotepath = false
[uploadpack]
	allowReachableSHA1InWant = true
	allowFilter = true
	hideRefs = refs/scratch
[receive]
	autogc = false
	fsckObjects = true
	hideRefs = refs/pull
	hideRefs = refs/scratch
[fastimport]
	unpackLimit = 0
[gc]
	auto = 0
`

func (s *Server) initRepository(files map[string]string) (err error) {
	if s.gitPath, err = exec.LookPath("git"); err != nil {
		return err
	}
	for _, dir := range []string{"objects", "refs", "hooks"} {
		if err := os.MkdirAll(filepath.Join(s.GitDir, dir), 0o755); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(s.GitDir, "config"), []byte(repositoryConfig), 0o644); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.GitDir, "HEAD"), []byte("ref: refs/heads/"+s.DefaultBranch+"\n"), 0o644); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.GitDir, "hooks", "pre-receive"), []byte(preReceive), 0o755); err != nil {
		return err
	}
	first := s.writeCommit("alice", "Initial commit", "", entries(files))
	s.git("update-ref", "refs/heads/"+s.DefaultBranch, first)
	s.branches[s.DefaultBranch] = first
	return nil
}

// entry is a file to commit; mode "" deletes it.
type entry struct{ mode, data string }

func entries(files map[string]string) map[string]entry {
	all := map[string]entry{}
	for path, data := range files {
		switch {
		case data == Deleted:
			all[path] = entry{}
		case strings.HasPrefix(data, "#!"):
			all[path] = entry{"100755", data}
		default:
			all[path] = entry{"100644", data}
		}
	}
	return all
}

func (s *Server) identity(login string) string {
	return fmt.Sprintf("%s <%s@users.noreply.github.com> %d +0000", login, login, s.tick().Unix())
}

// writeCommit makes a person's commit, which counts as signed, on no branch.
func (s *Server) writeCommit(login, message, parent string, files map[string]entry) string {
	var b strings.Builder
	fmt.Fprintf(&b, "commit refs/scratch/new\nmark :1\ncommitter %s\ndata %d\n%s\n", s.identity(login), len(message)+1, message)
	if parent != "" {
		fmt.Fprintf(&b, "from %s\n", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if f := files[path]; f.mode == "" {
			fmt.Fprintf(&b, "D \"%s\"\n", quote.Replace(path))
		} else {
			fmt.Fprintf(&b, "M %s inline \"%s\"\ndata %d\n%s\n", f.mode, quote.Replace(path), len(f.data), f.data)
		}
	}
	id := s.feed(b.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force")
	s.signed[id] = true
	return id
}

// commitTree makes a commit as GitHub does on someone's behalf, signed.
func (s *Server) commitTree(login, tree, message string, parents ...string) string {
	text := "tree " + tree + "\n"
	for _, parent := range parents {
		text += "parent " + parent + "\n"
	}
	text += fmt.Sprintf("author %s\ncommitter GitHub <noreply@github.com> %d +0000\n\n%s\n",
		s.identity(login), s.now().Unix(), strings.TrimSpace(message))
	id := s.feed(text, "hash-object", "-t", "commit", "-w", "--stdin")
	s.signed[id] = true
	return id
}

type commit struct {
	id, tree, author, email, message string
	parents                          []string
	at                               time.Time
}

// gitLog lists the commits that git log's arguments select.
func (s *Server) gitLog(args ...string) []commit {
	var list []commit
	out := s.git(slices.Concat([]string{"log", "-z", "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%B"}, args, []string{"--"})...)
	for record := range strings.SplitSeq(out, "\x00") {
		if f := strings.SplitN(record, "\n", 7); len(f) == 7 {
			seconds, _ := strconv.ParseInt(f[5], 10, 64)
			c := commit{f[0], f[1], f[3], f[4], strings.TrimSpace(f[6]), strings.Fields(f[2]), time.Unix(seconds, 0).UTC()}
			s.commits[c.id] = c
			list = append(list, c)
		}
	}
	return list
}

func (s *Server) commit(id string) commit {
	if c, ok := s.commits[id]; ok {
		return c
	}
	return s.gitLog("-1", id)[0]
}

// resolve finds the commit of a branch, a hash, a revision such as main~1, or
// "#N" for the head of a pull request.
func (s *Server) resolve(rev string) (string, error) {
	if id, ok := s.branches[rev]; ok {
		return id, nil
	}
	if _, ok := s.commits[rev]; ok {
		return rev, nil
	}
	if n, ok := strings.CutPrefix(rev, "#"); ok {
		rev = "refs/pull/" + n + "/head"
	}
	id, ok := s.try("rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if !ok {
		return "", refuse(404, "No commit found for SHA: %s", rev)
	}
	return id, nil
}

func (s *Server) isAncestor(old, tip string) bool {
	_, ok := s.try("merge-base", "--is-ancestor", old, tip)
	return ok
}

// mergeTree gives the tree of a merge, or "" on a conflict.
func (s *Server) mergeTree(ours, theirs string) string {
	key := [2]string{ours, theirs}
	if _, known := s.merges[key]; !known {
		tree, ok := s.try("merge-tree", "--write-tree", ours, theirs)
		if !ok {
			tree = ""
		}
		s.merges[key] = tree
	}
	return s.merges[key]
}

// rebase replays head's own commits on base; it gives "" on a conflict.
func (s *Server) rebase(base, head string) string {
	for _, c := range s.gitLog("--reverse", "--no-merges", base+".."+head) {
		// A stand-in with c's parent makes that parent the base of the merge.
		tree := s.mergeTree(s.commitTree(c.author, s.commit(base).tree, "stand-in", c.parents...), c.id)
		if tree == "" {
			return ""
		}
		base = s.commitTree(c.author, tree, c.message, base)
	}
	return base
}
