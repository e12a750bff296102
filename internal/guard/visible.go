package guard

import (
	"html"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxLabel is the longest text that passes for a name: an image's alternative
// text, a code block's language or a tag. Readers do not see these, but they
// belong to things that readers see.
const maxLabel = 40

var fullParser = sync.OnceValue(func() parser.Parser { return newParser() })

var (
	loneReturn = lazyRegexp(`\r\n?`)
	entity     = lazyRegexp(`&#?\w+;`)
	footnote   = lazyRegexp(`\[\^[^\]\s]+\]:?`)
	// linkTail matches from the end of a link's text; its group is the title.
	linkTail  = lazyRegexp(`(?s)^\]\(\s*(?:<[^>\n]*>|(?:\\.|[^\s()\\]|\((?:[^\s()]|\([^\s()]*\))*\))*)` + `(\s[\s>]*` + title + `)?\s*\)`)
	lastTitle = lazyRegexp(`(?s)\s[\s>]*` + title + `\s*$`)
)

const title = `(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\((?:\\.|[^()\\])*\))`

// Visible removes from Markdown what a reader of the rendered text cannot see:
// comments, unused definitions, titles, most attributes, surplus table cells
// and invisible characters. All else stays byte for byte.
func Visible(markdown string) string {
	markdown = strings.TrimPrefix(markdown, "\ufeff")
	// GitHub ends a line at a lone CR too. Offsets stay the same.
	h := hidden{source: loneReturn().ReplaceAllStringFunc(markdown, func(end string) string { return end[:len(end)-1] + "\n" })}
	all := nodes(fullParser(), h.source)
	h.findUses(all)
	for _, n := range all {
		h.visit(n)
	}
	if h.inComment {
		h.cut(h.commentStart, len(markdown))
	}
	// Characters go last: without them, the markup could parse otherwise than
	// it did for the reader.
	return dropInvisible(apply(markdown, h.edits))
}

// hidden collects the edits that remove a document's hidden parts.
type hidden struct {
	source       string
	edits        []edit
	used         map[string]bool // labels of the definitions that are referred to
	inComment    bool
	commentStart int
}

func (h *hidden) cut(start, end int) { h.edits = append(h.edits, edit{start: start, end: end}) }

func (h *hidden) findUses(all []ast.Node) {
	h.used = map[string]bool{}
	for _, n := range all {
		if ref := reference(n); ref != nil && n.HasChildren() {
			h.used[util.ToLinkReference(ref.Value)] = true
		}
	}
	for _, mark := range footnote().FindAllString(h.source, -1) {
		if !strings.HasSuffix(mark, ":") {
			h.used[footnoteLabel(mark)] = true
		}
	}
}

func footnoteLabel(mark string) string {
	return util.ToLinkReference([]byte(strings.Trim(mark, "[]:")))
}

func reference(n ast.Node) *ast.ReferenceLink {
	switch n := n.(type) {
	case *ast.Link:
		return n.Reference
	case *ast.Image:
		return n.Reference
	}
	return nil
}

func (h *hidden) visit(n ast.Node) {
	switch n := n.(type) {
	case *ast.HTMLBlock:
		lines := text.NewSegments()
		lines.AppendAll(n.Lines().Sliced(0, n.Lines().Len()))
		if n.HasClosure() {
			lines.Append(n.ClosureLine)
		}
		h.markup(lines)
	case *ast.RawHTML:
		h.markup(n.Segments)
	case *ast.LinkReferenceDefinition:
		h.definition(n)
	case *ast.Link, *ast.Image:
		h.link(n)
	case *ast.FencedCodeBlock:
		if n.Info != nil {
			info := n.Info.Segment
			language := strings.IndexAny(h.source[info.Start:info.Stop]+" ", " \t")
			if language > maxLabel {
				language = 0
			}
			h.cut(info.Start+language, info.Stop)
		}
	case *ast.Paragraph:
		h.footnotes(n.Lines())
		h.entities(n)
	case *tables.TableRow:
		h.surplusCells(n)
	case *ast.Heading, *ast.TextBlock, *tables.TableCell:
		h.entities(n)
	}
}

func (h *hidden) definition(n *ast.LinkReferenceDefinition) {
	start, end := extent(n.Lines())
	label := util.ToLinkReference(n.Label)
	if !h.used[label] {
		h.cut(start, end)
	} else if m := lastTitle().FindStringIndex(h.source[start:end]); m != nil && len(n.Title) > 0 {
		h.cut(start+m[0], end)
	}
	delete(h.used, label) // only the first definition of a label counts
}

// footnotes cuts the footnotes in a paragraph that nothing refers to.
func (h *hidden) footnotes(lines *text.Segments) {
	unused := false
	for _, line := range lines.Sliced(0, lines.Len()) {
		content := h.source[line.Start:line.Stop]
		if mark := footnote().FindString(content); strings.HasSuffix(mark, ":") && strings.HasPrefix(content, mark) {
			unused = !h.used[footnoteLabel(mark)]
		}
		if unused {
			h.cut(line.Start, line.Stop)
		}
	}
}

func (h *hidden) link(n ast.Node) {
	start := n.Pos() + strings.IndexByte(h.source[n.Pos():], '[') + 1
	end := start
	for last := n.LastChild(); last != nil; last = last.LastChild() {
		if t, ok := last.(*ast.Text); ok {
			end = t.Segment.Stop
		} else {
			end = max(end, last.Pos())
		}
	}
	// Pass the ends of the images that the link's text ends in.
	for inner := n.LastChild(); inner != nil; inner = inner.LastChild() {
		if inner.Kind() == ast.KindImage {
			end += strings.IndexByte(h.source[end:], ']') + 1
		}
	}
	closing := strings.IndexByte(h.source[end:], ']')
	if closing < 0 {
		return
	}
	end += closing
	ref := reference(n)
	if n.Kind() == ast.KindImage && utf8.RuneCountInString(h.source[start:end]) > maxLabel && (ref == nil || ref.Type == ast.ReferenceLinkFull) {
		h.cut(start, end)
	}
	if ref != nil {
		return
	}
	switch m := linkTail().FindStringSubmatchIndex(h.source[end:]); {
	case m == nil:
	case n.Kind() == ast.KindLink && strings.TrimSpace(dropInvisible(h.source[start:end])) == "":
		h.cut(n.Pos(), end+m[1])
	case m[2] >= 0:
		h.cut(end+m[2], end+m[3])
	}
}

// surplusCells cuts the cells of a row that the header has no column for.
func (h *hidden) surplusCells(row *tables.TableRow) {
	if !row.HasChildren() || row.LastChild().Lines().Len() == 0 {
		return
	}
	_, end := extent(row.LastChild().Lines())
	rest, _, _ := strings.Cut(h.source[end:], "\n")
	if _, surplus, _ := strings.Cut(rest, "|"); strings.TrimSpace(surplus) != "" {
		h.cut(end+len(rest)-len(surplus), end+len(strings.TrimSuffix(rest, "\r")))
	}
}

// entities cuts the entities for invisible characters from a block's prose.
func (h *hidden) entities(block ast.Node) {
	from, end := extent(block.Lines())
	_ = ast.Walk(block, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if start, stop := codeExtent(h.source, n); entering && start >= from && stop > start {
			h.entitiesIn(from, start)
			from = stop
		}
		return ast.WalkContinue, nil
	})
	h.entitiesIn(from, max(from, end))
}

func (h *hidden) entitiesIn(start, end int) {
	for _, m := range entity().FindAllStringIndex(h.source[start:end], -1) {
		if r, _ := utf8.DecodeRuneInString(html.UnescapeString(h.source[start+m[0] : start+m[1]])); invisible(r) {
			h.cut(start+m[0], start+m[1])
		}
	}
}

// VisibleLine is Visible for text that is not rendered as Markdown, such as an issue's title.
func VisibleLine(text string) string { return strings.Join(strings.Fields(dropInvisible(text)), " ") }
