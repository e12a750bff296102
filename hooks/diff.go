package hooks

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"autopilot/internal/guard/leaks"
)

// additions calls visit with each run of lines that the commits add, and with
// no text for each file that they write. Of a merge it takes what no parent
// has. Calls for different commits may be concurrent.
func (r repo) additions(ctx context.Context, ids []string, visit func(leaks.Fragment)) error {
	// Diffing is most of a long push's time, so each core takes a share.
	const minShare, maxWorkers = 32, 8
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(ids, max(minShare, len(ids)/min(runtime.GOMAXPROCS(0), maxWorkers)+1)) {
		group.Go(func() error { return r.diff(ctx, share, visit) })
	}
	return group.Wait()
}

func (r repo) diff(ctx context.Context, ids []string, visit func(leaks.Fragment)) error {
	// Plumbing, so that no setting changes the format; --text, so that no
	// attribute or NUL byte hides a file.
	p, err := r.start(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"),
		"diff-tree", "--stdin", "-r", "--root", "--cc", "--raw", "--patch", "--unified=0", "--text",
		"--find-renames", "--diff-filter=d", "--", ":(top)")
	if err != nil {
		return err
	}
	d := diffReader{visit: visit}
	readErr := d.read(p.stdout)
	if err := p.wait(); err != nil {
		return err
	}
	for _, f := range d.unread {
		if f.Text, err = r.output(ctx, "", "cat-file", "blob", f.Commit+":"+f.Path); err != nil {
			return err
		}
		visit(f)
	}
	return readErr
}

// diffReader follows the output of git diff-tree.
type diffReader struct {
	visit        func(leaks.Fragment)
	commit, path string
	parents      int // the columns of +, - and space in the hunk; 0 outside one
	line         int // the number of the next line in the new file
	added        []byte
	addedLines   int
	unread       []leaks.Fragment // binary files of merges, where git ignores --text
}

func (d *diffReader) read(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil // unlike bufio.ScanLines, keeps CR and LF
		}
		return 0, nil, nil
	})
	for lines.Scan() {
		line := lines.Bytes()
		if d.parents > 0 && len(line) > d.parents && strings.IndexByte(`+- \`, line[0]) >= 0 {
			d.content(line[:d.parents], line[d.parents:])
		} else {
			d.flush()
			d.header(string(line[:len(line)-1]))
		}
	}
	d.flush()
	return lines.Err()
}

func (d *diffReader) content(marks, text []byte) {
	switch {
	case marks[0] == '\\' || bytes.IndexByte(marks, '-') >= 0:
		return
	case bytes.IndexByte(marks, ' ') >= 0:
		d.flush()
	default:
		d.added = append(d.added, text...)
		d.addedLines++
	}
	d.line++
}

func (d *diffReader) flush() {
	if d.addedLines > 0 {
		d.visit(leaks.Fragment{Text: string(d.added), Path: d.path, Commit: d.commit, Line: d.line - d.addedLines})
	}
	d.added, d.addedLines = d.added[:0], 0
}

func (d *diffReader) header(line string) {
	switch {
	case strings.HasPrefix(line, "@@"): // "@@ -1,2 +3,4 @@", and one more @ for each further parent
		d.parents = len(line) - len(strings.TrimLeft(line, "@")) - 1
		_, after, _ := strings.Cut(line, "+")
		d.line, _ = strconv.Atoi(after[:strings.IndexAny(after+" ", ", ")])
	case strings.HasPrefix(line, "diff "):
		d.parents, d.path = 0, ""
		if name, ok := strings.CutPrefix(line, "diff --cc "); ok {
			d.path = unquote(name)
		}
	case strings.HasPrefix(line, "+++ "):
		d.path = strings.TrimPrefix(unquote(strings.TrimSuffix(line[len("+++ "):], "\t")), "b/")
	case strings.HasPrefix(line, "Binary files ") && d.path != "":
		d.unread = append(d.unread, leaks.Fragment{Path: d.path, Commit: d.commit, Line: 1})
	case strings.HasPrefix(line, ":"): // modes, ids, status and paths, the new one last
		d.visit(leaks.Fragment{Path: unquote(line[strings.LastIndexByte(line, '\t')+1:]), Commit: d.commit})
	case isID(line):
		d.parents, d.commit = 0, line
	}
}

// unquote reads a path as git prints it, in C's quotes if it is unusual.
func unquote(path string) string {
	if !strings.HasPrefix(path, `"`) {
		return path
	}
	if plain, err := strconv.Unquote(path); err == nil {
		return plain
	}
	return path
}
