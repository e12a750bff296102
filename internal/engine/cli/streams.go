package cli

import (
	"archive/tar"
	"bytes"
	"time"
)

// maxLine bounds one line of a program's output. The rest of it is dropped.
const maxLine = 8 << 20

// lines is a writer that hands over lines, each with its line end unless it was cut at maxLine.
type lines struct {
	each    func(line string)
	pending []byte
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.pending = append(l.pending, piece[:min(len(piece), maxLine-len(l.pending))]...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.flush()
		}
	}
	return len(p), nil
}

// flush hands over a last line that has no end.
func (l *lines) flush() {
	if len(l.pending) > 0 {
		l.each(string(l.pending))
		l.pending = l.pending[:0]
	}
}

// unpack starts a script whose stdin is from pack. It leaves the files in $d,
// a new folder outside the tree, so that no run finds what an earlier one left.
// Prompts and images are too large for arguments, and need no quoting this way.
const unpack = `d=$(mktemp -d "$HOME/.agent.XXXXXX") && tar -xf - -C "$d" || exit
trap 'rm -rf "$d"' EXIT
`

func pack(files map[string][]byte) ([]byte, error) {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for name, data := range files {
		if err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data)), ModTime: time.Now().Add(-time.Hour)}); err != nil {
			return nil, err
		}
		if _, err := w.Write(data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return b.Bytes(), err
}
