package gitops

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"
)

// checkDescends returns an error unless the commits at hand lead from commit back to old.
func (s *Store) checkDescends(commit, old plumbing.Hash) error {
	seen := map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{commit}; len(queue) > 0; queue = queue[1:] {
		if slices.Contains(queue, old) {
			return nil
		}
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		c, err := s.readCommit(queue[0])
		if isMissing(err) && queue[0] != commit {
			continue // the end of a shallow history
		}
		if err != nil {
			return err
		}
		queue = append(queue, c.ParentHashes...)
	}
	return fmt.Errorf("not a fast-forward: %s does not build on %s", commit, old)
}

// packer gathers objects for a receiver that has their parents. It compares trees and never walks
// history, so a shallow boundary does not matter to it.
type packer struct {
	store   *Store
	objects *memory.Storage
}

// packCommits packs the commits that the store made, from commit back to old.
func (s *Store) packCommits(commit, old plumbing.Hash) ([]byte, error) {
	p := packer{s, memory.NewStorage()}
	if err := p.addCommit(commit, old); err != nil {
		return nil, err
	}
	return p.encode()
}

// packTree packs what tree has and base lacks.
func (s *Store) packTree(tree, base plumbing.Hash) ([]byte, error) {
	p := packer{s, memory.NewStorage()}
	if err := p.addEntry(entry{modeFolder, tree}, []entry{{modeFolder, base}}); err != nil {
		return nil, err
	}
	return p.encode()
}

func (p packer) addCommit(hash, old plumbing.Hash) error {
	if hash == old || !p.store.isLoose(hash) || p.objects.HasEncodedObject(hash) == nil {
		return nil
	}
	commit, err := p.store.readCommit(hash)
	if err != nil {
		return err
	}
	var bases []entry
	for _, parent := range commit.ParentHashes {
		tree, err := p.store.treeOf(parent.String())
		if err != nil {
			return err
		}
		bases = append(bases, entry{modeFolder, tree})
		if err := p.addCommit(parent, old); err != nil {
			return err
		}
	}
	if err := p.addEntry(entry{modeFolder, commit.TreeHash}, bases); err != nil {
		return err
	}
	return p.add(hash)
}

// addEntry adds what e has and none of the entries at the same path in the parents has.
func (p packer) addEntry(e entry, bases []entry) error {
	if e.mode == ModeSubmodule || p.objects.HasEncodedObject(e.hash) == nil ||
		slices.ContainsFunc(bases, func(base entry) bool { return base.hash == e.hash && base.mode != ModeSubmodule }) {
		return nil
	}
	if e.mode != modeFolder {
		return p.add(e.hash)
	}
	children, err := p.store.readTree(e.hash)
	if err != nil {
		return err
	}
	before := map[string][]entry{}
	for _, base := range bases {
		entries, err := p.store.readTree(base.folder())
		if err != nil {
			return err
		}
		for name, child := range entries {
			before[name] = append(before[name], child)
		}
	}
	for name, child := range children {
		if err := p.addEntry(child, before[name]); err != nil {
			return err
		}
	}
	return p.add(e.hash)
}

func (p packer) add(hash plumbing.Hash) error {
	raw, err := p.store.objects.read(hash)
	if err == nil {
		_, err = p.objects.SetEncodedObject(newObject(raw.kind, raw.data))
	}
	return err
}

func (p packer) encode() ([]byte, error) {
	var pack bytes.Buffer
	_, err := packfile.NewEncoder(&pack, p.objects, false).Encode(slices.Collect(maps.Keys(p.objects.Objects)), 0)
	return pack.Bytes(), err
}
