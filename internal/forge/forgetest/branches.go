package forgetest

import (
	"cmp"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Deleted, as a file's content in Commit, deletes the file.
const Deleted = "\x00deleted"

// Commit pushes a person's commit to a branch, past any rules, and gives its
// hash. A new branch starts from the default one. A file that starts with
// "#!" is executable.
func (s *Server) Commit(branch, login, message string, files map[string]string) (string, error) {
	return s.push(branch, login, message, entries(files))
}

// CommitDir is Commit with the files under dir, except .git, keeping modes and symlinks.
func (s *Server) CommitDir(branch, login, message, dir string) (string, error) {
	files := map[string]entry{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && d.Name() == ".git" {
			return fs.SkipDir
		}
		if d.IsDir() || d.Name() == ".git" {
			return nil
		}
		files[name], err = readEntry(filepath.Join(dir, name))
		return err
	})
	if err != nil {
		return "", err
	}
	return s.push(branch, login, message, files)
}

func readEntry(path string) (entry, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return entry{}, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return entry{"120000", target}, err
	}
	data, err := os.ReadFile(path)
	if info.Mode()&0o100 != 0 {
		return entry{"100755", string(data)}, err
	}
	return entry{"100644", string(data)}, err
}

func (s *Server) push(branch, login, message string, files map[string]entry) (string, error) {
	return result(s, func() (string, error) {
		if err := s.need(login, "write"); err != nil {
			return "", err
		}
		id := s.writeCommit(login, message, cmp.Or(s.branches[branch], s.branches[s.DefaultBranch]), files)
		s.setBranch(as(login), branch, id)
		return id, nil
	})
}

// ForcePush puts a branch at any revision.
func (s *Server) ForcePush(branch, login, rev string) error {
	return s.act(func() error {
		id, err := s.resolve(rev)
		if err = cmp.Or(err, s.need(login, "write")); err == nil {
			s.setBranch(as(login), branch, id)
		}
		return err
	})
}

// DeleteBranch deletes a branch, which closes its pull requests.
func (s *Server) DeleteBranch(branch, login string) error {
	return s.act(func() error {
		if s.branches[branch] == "" || branch == s.DefaultBranch {
			return refuse(http.StatusUnprocessableEntity, "Cannot delete branch %s", branch)
		}
		err := s.need(login, "write")
		if err == nil {
			s.setBranch(as(login), branch, "")
		}
		return err
	})
}

// Branches gives each branch's commit.
func (s *Server) Branches() map[string]string {
	return look(s, func() map[string]string { return maps.Clone(s.branches) })
}

// File reads a file at a revision: a branch, a hash, or "#N" for a pull request's head.
func (s *Server) File(rev, path string) (string, error) {
	return result(s, func() (string, error) {
		id, err := s.resolve(rev)
		if err != nil {
			return "", err
		}
		return s.runGit(s.GitDir, "", "cat-file", "blob", id+":"+path)
	})
}

// Git runs a git command that only reads, such as log or diff, on the repository.
func (s *Server) Git(args ...string) (string, error) {
	return result(s, func() (string, error) { return s.runGit(s.GitDir, "", args...) })
}

// setBranch moves a branch, or deletes it when id is "".
func (s *Server) setBranch(by actor, branch, id string) {
	if id == "" {
		s.git("update-ref", "-d", "refs/heads/"+branch)
	} else {
		s.git("update-ref", "refs/heads/"+branch, id)
	}
	s.branchMoved(by, branch, id)
}

// noticePush finds what git has changed in the repository.
func (s *Server) noticePush(by actor, branches []string) {
	refs := s.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
	now := map[string]string{}
	for line := range strings.Lines(refs) {
		branch, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		now[branch] = id
	}
	for _, branch := range branches {
		s.branchMoved(by, branch, now[branch])
	}
}

// branchMoved does all that follows on GitHub from a change to a branch.
func (s *Server) branchMoved(by actor, branch, id string) {
	old := s.branches[branch]
	if old == id {
		return
	}
	s.tick()
	if id == "" {
		delete(s.branches, branch)
		s.emit(by, "delete", "", 0, obj{"ref": branch, "ref_type": "branch", "pusher_type": "user"})
	} else {
		s.branches[branch] = id
	}
	if !by.job { // Its event would be dropped, and takes git's time to build.
		s.emit(by, "push", "", 0, s.pushJSON(by, branch, old, id))
	}
	for _, p := range s.pulls {
		isHead := p.Branch == branch && !p.Fork
		switch {
		case !p.Open || !isHead && p.Base != branch:
		case id == "":
			s.setPullOpen(by, p, false)
		case isHead:
			s.headMoved(by, p, id)
		default:
			p.unknownReads = s.settings.UnknownReads
		}
	}
}
