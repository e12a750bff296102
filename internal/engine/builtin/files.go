package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"autopilot/internal/workbench"
)

const (
	readLines = 2000
	maxLine   = 2000 // bytes
)

// The model sees and writes LF only. These functions keep a file's CRLFs.
func toLF(text string) string   { return strings.ReplaceAll(text, "\r\n", "\n") }
func toCRLF(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }

func readText(bench workbench.Bench, path string) (string, error) {
	data, err := bench.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist; find files with git ls-files", path)
	case err != nil:
		return "", err
	case bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0:
		return "", fmt.Errorf("%s is a binary file of %d bytes", path, len(data))
	}
	return string(data), nil
}

func readFile(bench workbench.Bench, path string, offset, limit int, numbered bool) (string, error) {
	text, err := readText(bench, path)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(text) == "" {
		return "[the file is empty or blank]", nil
	}
	lines := slices.Collect(strings.Lines(toLF(text)))
	first := max(offset, 1)
	if first > len(lines) {
		return "", fmt.Errorf("%s has only %d lines", path, len(lines))
	}
	if limit <= 0 {
		limit = readLines
	}
	var b strings.Builder
	next := first
	for ; next <= len(lines) && next-first < limit && b.Len() < workbench.MaxOutput-maxLine; next++ {
		if numbered {
			fmt.Fprintf(&b, "%d\t", next)
		}
		b.WriteString(workbench.Clip(lines[next-1], maxLine))
	}
	if first > 1 || next <= len(lines) {
		fmt.Fprintf(&b, "[lines %d-%d of %d]", first, next-1, len(lines))
	}
	return b.String(), nil
}

func writeFile(bench workbench.Bench, path, content string) error {
	if old, err := bench.ReadFile(path); err == nil && 2*bytes.Count(old, []byte("\r\n")) > bytes.Count(old, []byte("\n")) {
		content = toCRLF(content)
	}
	return bench.WriteFile(path, []byte(content))
}

func editFile(bench workbench.Bench, path, old, replacement string) error {
	text, err := readText(bench, path)
	if err != nil {
		return err
	}
	if text, err = replaceOnce(text, toLF(old), toLF(replacement)); err != nil {
		return fmt.Errorf("%s is unchanged: %w", path, err)
	}
	return bench.WriteFile(path, []byte(text))
}

// replaceOnce matches as if text had LF line ends, and keeps every other byte.
func replaceOnce(text, old, replacement string) (string, error) {
	plain := toLF(text)
	at := strings.Index(plain, old)
	switch {
	case old == "":
		return "", errors.New("old is empty; use write to replace a whole file")
	case old == replacement:
		return "", errors.New("old and new are the same")
	case at < 0:
		return "", errors.New("old is not in it. " + nearest(plain, old))
	case strings.Contains(plain[at+1:], old):
		return "", fmt.Errorf("old matches more than once, first at lines %d and %d; add lines around it",
			lineAt(plain, at), lineAt(plain, at+1+strings.Index(plain[at+1:], old)))
	}
	start := skip(text, 0, at)
	end := skip(text, start, len(old))
	// New lines end like the line where the match starts, or else like the one before.
	eol := strings.LastIndexByte(text, '\n')
	if i := strings.IndexByte(text[start:], '\n'); i >= 0 {
		eol = start + i
	}
	if eol > 0 && text[eol-1] == '\r' {
		replacement = toCRLF(replacement)
	}
	return text[:start] + replacement + text[end:], nil
}

// skip moves n bytes on from i, counting CRLF as one.
func skip(text string, i, n int) int {
	for range n {
		if strings.HasPrefix(text[i:], "\r\n") {
			i++
		}
		i++
	}
	return i
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

// nearest shows the place with the most lines in common with old, spacing
// aside, which saves the model a turn to read it.
func nearest(text, old string) string {
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), "") }
	wanted := map[string]int{} // a line of old, and where it is in old
	oldLines := strings.Split(strings.Trim(old, "\n"), "\n")
	for i, line := range slices.Backward(oldLines) {
		if line = squeeze(line); len(line) > 1 {
			wanted[line] = i
		}
	}
	lines := strings.Split(text, "\n")
	votes, best := map[int]int{}, -1
	for n, line := range lines {
		if i, ok := wanted[squeeze(line)]; ok {
			start := max(0, n-i)
			if votes[start]++; votes[start] > votes[best] {
				best = start
			}
		}
	}
	if best < 0 {
		return "Read the file again and copy the text exactly."
	}
	end := min(len(lines), best+len(oldLines))
	return fmt.Sprintf("The closest text is at lines %d-%d:\n%s", best+1, end, strings.Join(lines[best:end], "\n"))
}
