package gitops

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Who Store.Commit commits as.
const (
	BotName  = "github-actions[bot]"
	BotEmail = "41898282+github-actions[bot]@users.noreply.github.com"
)

// TreeOf returns the tree of a commit, or the tree itself.
func (s *Store) TreeOf(rev string) (string, error) {
	return hexOf(s.treeOf(rev))
}

// CommitInfo reads a commit. Its parents need not be present.
func (s *Store) CommitInfo(commit string) (CommitInfo, error) {
	hash, err := parseHash(commit)
	if err != nil {
		return CommitInfo{}, err
	}
	c, err := s.readCommit(hash)
	if err != nil {
		return CommitInfo{}, err
	}
	info := CommitInfo{Tree: c.TreeHash.String(), Message: c.Message}
	for _, parent := range c.ParentHashes {
		info.Parents = append(info.Parents, parent.String())
	}
	return info, nil
}

// Commit makes a commit as github-actions[bot]. It moves no branch.
func (s *Store) Commit(tree string, parents []string, message string) (string, error) {
	if strings.ContainsRune(message, 0) {
		return "", errors.New("commit: the message holds a NUL character")
	}
	root, err := s.treeOf(tree)
	if err != nil {
		return "", fmt.Errorf("commit: %w", err)
	}
	bot := object.Signature{Name: BotName, Email: BotEmail, When: time.Now().UTC()}
	commit := &object.Commit{Author: bot, Committer: bot, Message: message, TreeHash: root}
	for _, parent := range parents {
		hash, err := parseHash(parent)
		if err != nil {
			return "", fmt.Errorf("commit: %w", err)
		}
		commit.ParentHashes = append(commit.ParentHashes, hash)
	}
	return hexOf(s.encode(commit))
}

// parseHash also keeps anything but a hash out of git's arguments.
func parseHash(text string) (plumbing.Hash, error) {
	if !plumbing.IsHash(text) {
		return plumbing.ZeroHash, fmt.Errorf("%q is not a full commit or tree hash", text)
	}
	return plumbing.NewHash(text), nil
}

func hexOf(hash plumbing.Hash, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return hash.String(), nil
}

func (s *Store) treeOf(rev string) (plumbing.Hash, error) {
	hash, err := parseHash(rev)
	if err != nil {
		return hash, err
	}
	info, err := s.objects.stat(hash)
	if err != nil || info.kind == plumbing.TreeObject {
		return hash, err
	}
	commit, err := s.readCommit(hash)
	if err != nil {
		return hash, err
	}
	return commit.TreeHash, nil
}

func (s *Store) readCommit(hash plumbing.Hash) (*object.Commit, error) {
	commit := &object.Commit{}
	return commit, s.decode(hash, commit)
}

func (s *Store) decode(hash plumbing.Hash, into object.Object) error {
	raw, err := s.objects.read(hash)
	if err != nil {
		return err
	}
	if raw.kind != into.Type() {
		return fmt.Errorf("object %s is a %s, not a %s", hash, raw.kind, into.Type())
	}
	return into.Decode(newObject(raw.kind, raw.data))
}

func (s *Store) encode(from object.Object) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := from.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return s.write(encoded)
}

func newObject(kind plumbing.ObjectType, data []byte) plumbing.EncodedObject {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(kind)
	_, _ = encoded.Write(data) // appends to a slice
	return encoded
}

func (s *Store) writeBlob(data []byte) (plumbing.Hash, error) {
	return s.write(newObject(plumbing.BlobObject, data))
}

// write saves a loose object. Each call has its own storage, which is cheap and not safe to share.
func (s *Store) write(encoded plumbing.EncodedObject) (plumbing.Hash, error) {
	if s.isLoose(encoded.Hash()) {
		return encoded.Hash(), nil
	}
	hash, err := filesystem.NewStorage(osfs.New(s.dir), cache.NewObjectLRU(0)).SetEncodedObject(encoded)
	if err != nil {
		return hash, fmt.Errorf("write %s: %w", encoded.Type(), err)
	}
	return hash, nil
}

// isLoose reports whether the store wrote the object itself. What it borrows is elsewhere, and what
// Fetch brings is packed.
func (s *Store) isLoose(hash plumbing.Hash) bool {
	name := hash.String()
	_, err := os.Stat(filepath.Join(s.objectDir(), name[:2], name[2:]))
	return err == nil
}
