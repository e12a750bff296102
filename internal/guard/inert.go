package guard

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
)

// gap is a zero-width space: it breaks a pattern for GitHub, not for the reader.
const gap = "&#8203;"

// inertParser reads text as it will be read once its HTML and its link
// definitions are escaped.
var inertParser = sync.OnceValue(func() parser.Parser {
	return newParser(parser.NewHTMLBlockParser(), parser.NewRawHTMLParser(), parser.LinkReferenceParagraphTransformer)
})

var (
	// active matches what acts in prose, and the harmless forms that hold it.
	active  = lazyRegexp(`\\[\\<&]|<https?://[^\s<>` + "`" + `]*>|<[A-Za-z/!?]|&#?\w+;|!\[|\]:|[A-Za-z0-9]?@+[A-Za-z0-9]|(?i:(?:^|[\s\pZ])/autopilot)`)
	bareURL = lazyRegexp(`(?i)(?:://|www\.)[^\s<]*$`)
	// GitHub's parser stops counting at 80 backticks in a span and 255 marks in a fence.
	longRun     = lazyRegexp("(`{64})`+|(~{200})~+")
	blockMarker = lazyRegexp(`^(?:#{1,6}(?: |$)|[-+*](?: |$)|>|~~~|[-*_= ]+$|\[[ xX]\]|\d+[.)](?: |$))`)
	looseMark   = lazyRegexp("\\\\.?|[`|]")
)

func postable(text string) string { return longRun().ReplaceAllString(printable(text), "$1$2") }

func oneLine(text string) string { return strings.Join(strings.Fields(postable(text)), " ") }

// Inert makes Markdown safe to post as blocks of its own: it has no mention,
// closing keyword, image, raw HTML, /autopilot command or unclosed fence. Code
// stays as it is.
func Inert(markdown string) string {
	// An indented first line could continue a list that stands before it.
	return settle(strings.TrimLeft(postable(markdown), " \t\n"), Fence, func(text string) string {
		return outsideCode(closeFence(text), defuse)
	})
}

// Inline makes text one inert line, safe in a table cell or a list item.
func Inline(text string) string {
	// After a word, nothing in the line can open a block.
	const word = "x "
	line := settle(oneLine(text), Span, func(line string) string {
		return outsideCode(word+line, func(prose string) string { return escapeLoose(defuse(prose)) })[len(word):]
	})
	line = strings.ReplaceAll(strings.ReplaceAll(line, `\|`, "|"), "|", `\|`)
	if blockMarker().MatchString(line) {
		digits := len(line) - len(strings.TrimLeft(line, "0123456789"))
		line = line[:digits] + `\` + line[digits:]
	}
	return line
}

// Span returns text as a code span on one line, safe in a table cell.
func Span(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(postable(text), "\n", " "), "|", `\|`)
	marks := strings.Repeat("`", longestBackticks(text)+1)
	if text == "" {
		text = " "
	} else if text[0] == '`' || text[len(text)-1] == '`' {
		text = " " + text + " "
	}
	return marks + text + marks
}

// Fence returns text as a code block, with no line break after it.
func Fence(text string) string {
	text = strings.TrimRight(postable(text), "\n")
	marks := strings.Repeat("`", max(3, longestBackticks(text)+1))
	return marks + "\n" + text + "\n" + marks
}

func longestBackticks(text string) int {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

// settle repeats step until it changes nothing, because an escape can move the
// border between code and prose. Text that does not settle is quoted whole.
func settle(text string, quote, step func(string) string) string {
	current := text
	for range 8 {
		next := step(current)
		if next == current {
			return current
		}
		current = next
	}
	return quote(text)
}

// closeFence ends a code block that would swallow what follows the text.
func closeFence(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return text
	}
	open, ok := nodes(inertParser(), text+"\n\nx")[0].LastChild().(*ast.FencedCodeBlock)
	if !ok {
		return text
	}
	line := text[open.Pos():]
	line = line[max(0, strings.IndexAny(line, "`~")):]
	return strings.TrimSuffix(text, "\n") + "\n" + line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
}

// outsideCode passes each stretch of text between code through change.
func outsideCode(text string, change func(string) string) string {
	var out strings.Builder
	done := 0
	for _, n := range nodes(inertParser(), text) {
		start, end := codeExtent(text, n)
		if start < done || start == end {
			continue
		}
		prose := text[done:start]
		out.WriteString(change(prose))
		if n.Kind() == ast.KindCodeSpan && bareURL().MatchString(prose) {
			out.WriteByte(' ') // GitHub would take the opening backtick for part of the URL
		}
		// A span's next line could open an HTML block or be a command.
		for line := n.FirstChild(); line != nil && line.NextSibling() != nil; line = line.NextSibling() {
			out.WriteString(strings.TrimSuffix(text[start:line.(*ast.Text).Segment.Stop], "\n") + " ")
			start = line.NextSibling().(*ast.Text).Segment.Start
		}
		out.WriteString(text[start:end])
		done = end
	}
	return out.String() + change(text[done:])
}

// codeExtent returns the range of a code span with its backticks, or of a code
// block's lines. For other nodes the range is empty.
func codeExtent(text string, n ast.Node) (start, end int) {
	switch n.Kind() {
	case ast.KindCodeBlock, ast.KindFencedCodeBlock:
		return extent(n.Lines())
	case ast.KindCodeSpan:
		if last, ok := n.LastChild().(*ast.Text); ok {
			rest := text[last.Segment.Stop:]
			rest = strings.TrimLeft(rest[max(0, strings.IndexByte(rest, '`')):], "`")
			return n.Pos(), len(text) - len(rest)
		}
	}
	return 0, 0
}

func defuse(prose string) string {
	prose = keepOpen(prose)
	var edits []edit
	for _, m := range active().FindAllStringIndex(prose, -1) {
		start, found := m[0], prose[m[0]:m[1]]
		switch first := found[0]; {
		case first == '\\' || first == '<' && strings.HasSuffix(found, ">"):
		case first == '<':
			edits = append(edits, edit{start, start + 1, "&lt;"})
		case first == '&':
			// Any other entity could spell a mention or a keyword.
			if !strings.Contains(gap+"&lt;&gt;&amp;&quot;&nbsp;", found) {
				edits = append(edits, edit{start, start + 1, "&amp;"})
			}
		case first == ']':
			edits = append(edits, edit{start + 1, start + 1, `\`})
		case strings.Contains(found, "@"):
			isAddress := first != '@' && strings.Count(found, "@") == 1
			inURL := strings.HasSuffix(prose[:start], "/") && isLinked(prose[max(0, start-200):start])
			if !isAddress && !inURL {
				edits = append(edits, edit{m[1] - 1, m[1] - 1, gap})
			}
		default: // an image or a command
			at := start + strings.IndexAny(found, "!/") + 1
			edits = append(edits, edit{at, at, gap})
		}
	}
	return apply(prose, edits)
}

var linkedURL = lazyRegexp(`[\s(]https?://[a-z0-9-]+(?:\.[a-z0-9-]+)+/[\w./-]*$`)

// isLinked reports whether text ends inside a URL that GitHub turns into a link.
func isLinked(text string) bool { return linkedURL().MatchString(text) }

// escapeLoose escapes the marks that would pair with those of a neighbouring text.
func escapeLoose(prose string) string {
	return looseMark().ReplaceAllStringFunc(prose, func(mark string) string {
		if len(mark) > 1 {
			return mark
		}
		return `\` + mark
	})
}
