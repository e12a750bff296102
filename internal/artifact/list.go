package artifact

import (
	"strings"
	"unicode"
)

// A bullet is the first line of a list item, in Markdown's forms or in those
// that people paste from elsewhere.
type bullet struct {
	indent   int
	numbered bool
	box      string // the checkbox as written, or ""
	text     string
}

const (
	space      = `[\s\pZ]`
	bulletMark = `[-*+–—•◦▪‣·●○]`
	serial     = `(?:AC|Q)[- ]?\d+`
	numberMark = `(?:\d{1,3}(?:\.\d+)*[.)]|\(\d{1,3}\)|[a-z][.)]|[①-⑳]|` + serial + `[.):]|\*\*` + serial + `(?:[.):]\*\*|\*\*[.):]))`
	checkbox   = `\[(?:` + space + `*|` + space + `?[xX✓✔~/>]` + space + `?)\]|[☐☑☒]`
)

var (
	boxLine    = pattern(`^` + space + `*(?:` + bulletMark + `|(` + numberMark + `))?` + space + `*(` + checkbox + `)(?:` + space + `+(.*)|([^(\[:].*)|)$`)
	bulletLine = pattern(`^` + space + `*(?:` + bulletMark + `|(` + numberMark + `))()(?:` + space + `+(.*)|())$`)
)

func bulletOf(l line) (bullet, bool) {
	if !l.prose || l.heading > 0 {
		return bullet{}, false
	}
	m := boxLine().FindStringSubmatch(l.text)
	if m == nil {
		m = bulletLine().FindStringSubmatch(l.text)
	}
	if m == nil {
		return bullet{}, false
	}
	return bullet{indent: indent(l.text), numbered: m[1] != "", box: m[2], text: m[3] + m[4]}, true
}

func (b bullet) ticked() bool { return strings.ContainsAny(b.box, "xX✓✔☑☒") }

func indent(text string) int {
	lead := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace))]
	return len([]rune(lead)) + 3*strings.Count(lead, "\t")
}

// underBullet counts the lines of rest that belong to the list item which first
// opens: wrapped lines, and whatever is indented beneath it.
func underBullet(first line, rest []line) int {
	count := 0
	for i, l := range rest {
		if strings.TrimSpace(l.text) == "" {
			continue
		}
		_, opens := bulletOf(l)
		if indent(l.text) < indent(first.text)+2 && (opens || !l.joined || startsOwnPart(l)) {
			break
		}
		count = i + 1
	}
	return count
}

// startsOwnPart reports whether a line that Markdown would join to the list
// item above it was meant to stand alone.
func startsOwnPart(l line) bool {
	_, labelled := labelOf(l)
	_, _, tagged := tagOf(l)
	return labelled || tagged || closingTag().MatchString(l.text)
}

var closingTag = pattern(`^\s*</\w+>\s*$`)

// flatten returns lines as one line, with semicolons between nested bullets.
func flatten(lines []line) string {
	var text strings.Builder
	for _, l := range lines {
		words := content(l)
		if words == "" {
			continue
		}
		if _, opens := bulletOf(l); opens && text.Len() > 0 && !strings.ContainsAny(text.String()[text.Len()-1:], ".:;?!") {
			text.WriteString(";")
		}
		text.WriteString(" " + words)
	}
	return oneLine(text.String())
}

var tableRule = pattern(`^[\s|:]*-[\s|:-]*$`)

// items returns the entries of a section, each on one line: its list items or
// table rows, or else its paragraphs.
func items(body []line) []string {
	var listed, paragraphs []string
	for i := 0; i < len(body); i++ {
		l, start := body[i], i
		_, opens := bulletOf(l)
		found, labelled := labelOf(l)
		switch {
		case opens:
			i += underBullet(l, body[i+1:])
			listed = append(listed, flatten(body[start:i+1]))
		case asksAt(l):
			for i+1 < len(body) && !asksAt(body[i+1]) {
				i++
			}
			question := strings.Trim(found.title, "*_")
			question = strings.TrimPrefix(question, listNumber().FindString(question))
			listed = append(listed, oneLine(question+" "+flatten(body[start+1:i+1])))
		case l.prose && strings.HasPrefix(strings.TrimSpace(l.text), "|"):
			if header := i+1 < len(body) && tableRule().MatchString(body[i+1].text); !header {
				listed = append(listed, oneLine(strings.Trim(content(l), "|")))
			}
		case content(l) != "" && (!labelled || found.rest != ""):
			for i+1 < len(body) && continues(body[i], body[i+1]) {
				i++
			}
			paragraphs = append(paragraphs, flatten(body[start:i+1]))
		}
	}
	if listed = said(listed); listed != nil {
		return listed
	}
	return said(paragraphs)
}

var listNumber = pattern(`^` + numberMark)

// asksAt reports whether l is a question written as a heading or in bold.
func asksAt(l line) bool {
	found, ok := labelOf(l)
	return ok && strings.HasSuffix(strings.TrimRight(found.title, "*_"), "?")
}

// continues reports whether next is the same entry as l: a line that ends a
// sentence ends an entry.
func continues(l, next line) bool {
	_, opens := bulletOf(next)
	words := content(l)
	return next.joined && !opens && words != "" && !strings.ContainsAny(words[len(words)-1:], ".?") &&
		!strings.HasPrefix(strings.TrimSpace(next.text), "|")
}

func said(entries []string) []string {
	var kept []string
	for _, entry := range entries {
		if !nothing().MatchString(entry) {
			kept = append(kept, entry)
		}
	}
	return kept
}
