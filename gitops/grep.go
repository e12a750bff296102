package gitops

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// Match is a line that Grep found.
type Match struct {
	Path string
	Line int
	Text string
}

// Grep finds the lines of a rev's text files that hold one of the words, at most perFile in each.
func (s *Store) Grep(ctx context.Context, rev string, words []string, perFile int) ([]Match, error) {
	tree, err := s.wholeTree(ctx, rev)
	if err != nil {
		return nil, fmt.Errorf("grep: %w", err)
	}
	args := []string{"grep", "-z", "-n", "-I", "--word-regexp", "--fixed-strings", "--max-count=" + strconv.Itoa(perFile)}
	for _, word := range words {
		args = append(args, "-e", word)
	}
	out, err := s.git.run(ctx, nil, append(args, tree.String(), "--")...)
	if saidNo(err) {
		return nil, nil
	}
	var matches []Match
	for line := range strings.Lines(string(out)) {
		if fields := strings.SplitN(line, "\x00", 3); len(fields) == 3 {
			number, _ := strconv.Atoi(fields[1])
			matches = append(matches, Match{strings.TrimPrefix(fields[0], tree.String()+":"), number, strings.TrimSpace(fields[2])})
		}
	}
	return matches, err
}
