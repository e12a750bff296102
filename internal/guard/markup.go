package guard

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/text"
)

var (
	// htmlToken matches as a browser reads: a comment, something that it takes
	// for one, or a tag with its name and attributes as groups.
	htmlToken     = lazyRegexp(`(?s)<!--(?:-?>|.*?(?:--!?>|$))|<(?:[!?]|/[^A-Za-z>])[^>]*>?|</?([A-Za-z][^\s/>]*)((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>?`)
	htmlAttribute = lazyRegexp(`\s*([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?`)
)

// markup cuts the hidden parts of a piece of raw HTML.
func (h *hidden) markup(lines *text.Segments) {
	start, end := extent(lines)
	// Blank out the marks of the quotes and lists that the lines stand in.
	blanked := bytes.Repeat([]byte{' '}, end-start)
	for _, line := range lines.Sliced(0, lines.Len()) {
		copy(blanked[line.Start-start:], h.source[line.Start:line.Stop])
	}
	source := string(blanked)
	if h.inComment {
		_, rest, closed := strings.Cut(source, "-->")
		if !closed {
			return
		}
		h.inComment, source, start = false, rest, end-len(rest)
		h.cut(h.commentStart, start)
	}
	h.entitiesIn(start, end)
	for _, m := range htmlToken().FindAllStringSubmatchIndex(source, -1) {
		token := source[m[0]:m[1]]
		switch {
		case strings.HasPrefix(token, "<!--") && !strings.HasSuffix(token, "->") && !strings.HasSuffix(token, "--!>"):
			h.inComment, h.commentStart = true, start+m[0]
		case m[2] < 0 || m[3]-m[2] > maxLabel:
			h.cut(start+m[0], start+m[1])
		case !isShownAsText(source[m[2]:m[3]]):
			h.attributes(source[m[4]:m[5]], start+m[4])
		}
	}
}

// isShownAsText reports whether GitHub prints the tag instead of obeying it.
func isShownAsText(tag string) bool {
	return slices.Contains([]string{"title", "textarea", "style", "xmp", "iframe", "noembed", "noframes", "script", "plaintext"}, strings.ToLower(tag))
}

// attributes keeps those that say where a link or image leads and how it looks.
func (h *hidden) attributes(source string, offset int) {
	for _, m := range htmlAttribute().FindAllStringSubmatchIndex(source, -1) {
		value := ""
		if m[4] >= 0 {
			value = strings.Trim(source[m[4]:m[5]], `"'`)
		}
		keep := false
		switch strings.ToLower(source[m[2]:m[3]]) {
		case "src", "href":
			keep = !strings.ContainsAny(value, " \t\n")
		case "alt":
			keep = utf8.RuneCountInString(value) <= maxLabel
		case "width", "height", "align", "open", "colspan", "rowspan", "start":
			keep = len(value) <= len("justify")
		}
		if !keep {
			h.cut(offset+m[0], offset+m[1])
		}
	}
}
