package artifact

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A line is one line of Markdown with what the parser knows about it. The
// readers in this package look for structure in prose lines alone.
type line struct {
	number  int    // from 0
	raw     string // as written
	text    string // without HTML comments and front matter
	prose   bool   // in a paragraph or heading, and not in a quote
	literal bool   // the content of a code block or a quote
	joined  bool   // continues the paragraph of the line above
	inSpan  bool   // starts within inline code
	heading int    // 1 to 6, or 0
}

var markdownParser = sync.OnceValue(func() parser.Parser {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		if p := block.Value.(parser.BlockParser); p == parser.NewHTMLBlockParser() {
			blocks[i] = util.Prioritized(opaqueHTML{p}, block.Priority)
		}
	}
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
})

// opaqueHTML makes HTML blocks only of comments, code and quotes, so that a
// wrapper such as <details> or <plan> does not hide the Markdown in it.
type opaqueHTML struct{ parser.BlockParser }

var opaqueTag = pattern(`(?i)^\s*<(?:!--|(?:pre|code|blockquote|script|style|textarea)[\s>])`)

func (p opaqueHTML) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if first, _ := reader.PeekLine(); !opaqueTag().Match(first) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// walk calls visit with each node of source, and whether it is in a quote.
func walk(source []byte, visit func(n ast.Node, quoted bool)) {
	quotes := 0
	// The callback returns no error, so Walk returns none.
	_ = ast.Walk(markdownParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch {
		case n.Kind() == ast.KindBlockquote && entering:
			quotes++
		case n.Kind() == ast.KindBlockquote:
			quotes--
		case entering:
			visit(n, quotes > 0)
		}
		return ast.WalkContinue, nil
	})
}

var (
	frontMatter = pattern(`(?s)^(?:---[ \t]*\n(?:#[^\n]*\n)*[\w-]+:.*?\n(?:---|\.\.\.)|\+\+\+\n.*?\n\+\+\+)[ \t]*(?:\n|$)`)
	colourCode  = pattern(`\x1b\[[\d;]*m`) // from text saved out of a terminal
	// A heading with no space, or a no-break one, after its marks. "#12" and "#tag" are not.
	looseHeading = pattern(`^(?:(#{1,6})\p{Zs}+|(#{2,6}))\pL`)
	htmlComment  = pattern(`(?s)<!--(?:-?>|.*?(?:-->|$))`)
)

// A marker records on the lines what the parser found at offsets of source.
type marker struct {
	source []byte
	hidden []bool // by offset
	starts []int  // each line's offset
	lines  []line
}

// parse returns the lines of markdown, which may have any line ends.
func parse(markdown string) []line {
	markdown = colourCode().ReplaceAllString(Clean(markdown), "")
	m := marker{source: []byte(markdown), hidden: make([]bool, len(markdown))}
	offset := 0
	for i, raw := range strings.Split(markdown, "\n") {
		m.starts = append(m.starts, offset)
		m.lines = append(m.lines, line{number: i, raw: raw})
		offset += len(raw) + 1
	}
	for i := range len(frontMatter().FindString(markdown)) {
		if m.hidden[i] = true; m.source[i] != '\n' {
			m.source[i] = ' '
		}
	}
	walk(m.source, m.visit)
	for i, start := range m.starts {
		l := &m.lines[i]
		shown := make([]byte, 0, len(l.raw))
		for j := range len(l.raw) {
			if !m.hidden[start+j] {
				shown = append(shown, l.raw[j])
			}
		}
		l.text = string(shown)
		if marks := looseHeading().FindStringSubmatch(l.text); marks != nil && l.prose && !l.inSpan {
			l.heading, l.joined = len(marks[1]+marks[2]), false
		}
	}
	return m.lines
}

func (m *marker) lineAt(offset int) *line {
	i, _ := slices.BinarySearch(m.starts, offset+1)
	return &m.lines[i-1]
}

func (m *marker) hide(start, stop int) {
	for i := start; i < stop; i++ {
		m.hidden[i] = true
	}
}

func (m *marker) visit(n ast.Node, quoted bool) {
	switch n := n.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		m.markBlock(n, quoted)
	case *ast.Heading:
		m.markBlock(n, quoted)
		if count := n.Lines().Len(); count > 0 && !quoted {
			m.markHeading(m.lineAt(n.Lines().At(count-1).Start), n.Level)
		}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		m.markBlock(n, true)
	case *ast.HTMLBlock:
		m.markHTML(n, quoted)
	case *ast.LinkReferenceDefinition:
		// [//]: # (text) is Markdown's own way to write a comment.
		if lines := n.Lines(); lines.Len() > 0 && (string(n.Destination) == "#" || len(n.Destination) == 0) {
			m.hide(lines.At(0).Start, lines.At(lines.Len()-1).Stop)
		}
	case *ast.RawHTML:
		if first := n.Segments.At(0); bytes.HasPrefix(m.source[first.Start:], []byte("<!--")) {
			m.hide(first.Start, n.Segments.At(n.Segments.Len()-1).Stop)
		}
	case *ast.CodeSpan:
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			if t, ok := child.(*ast.Text); ok && m.lineAt(t.Segment.Start) != m.lineAt(n.Pos()) {
				m.lineAt(t.Segment.Start).inSpan = true
			}
		}
	}
}

func (m *marker) markBlock(n ast.Node, literal bool) {
	for i := range n.Lines().Len() {
		l := m.lineAt(n.Lines().At(i).Start)
		l.prose, l.literal, l.joined = !literal, literal, i > 0
	}
}

var atxStart = pattern(`^[^\pL]*#\s`)

// markHeading leaves a sentence above a plain --- as prose: its writer meant a rule.
func (m *marker) markHeading(l *line, level int) {
	if !atxStart().MatchString(l.raw) && l.number+1 < len(m.lines) &&
		strings.TrimSpace(m.lines[l.number+1].raw) == "---" && !isSectionName(l.raw) {
		return
	}
	l.heading, l.joined = level, false
}

func (m *marker) markHTML(n *ast.HTMLBlock, quoted bool) {
	start, stop := n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop
	if n.HasClosure() {
		stop = n.ClosureLine.Stop
	}
	for _, comment := range htmlComment().FindAllIndex(m.source[start:stop], -1) {
		m.hide(start+comment[0], start+comment[1])
	}
	literal := quoted || n.HTMLBlockType != ast.HTMLBlockType2
	for i := m.lineAt(start).number; i <= m.lineAt(stop-1).number; i++ {
		m.lines[i].prose, m.lines[i].literal = !literal, literal
	}
}

// join returns what a reader sees of lines, without the blank lines around them.
func join(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		blank := strings.TrimSpace(l.text) == ""
		if !blank || b.Len() > 0 && l.text == l.raw {
			b.WriteString(l.text + "\n")
		}
	}
	return strings.TrimRight(b.String(), " \t\n")
}
