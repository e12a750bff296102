package guard

import (
	"reflect"
	"slices"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// newParser returns a parser of CommonMark with tables, less the given parts.
func newParser(without ...any) parser.Parser {
	keep := func(parts []util.PrioritizedValue) []util.PrioritizedValue {
		return slices.DeleteFunc(parts, func(part util.PrioritizedValue) bool {
			return slices.ContainsFunc(without, func(w any) bool { return reflect.TypeOf(w) == reflect.TypeOf(part.Value) })
		})
	}
	tables := util.Prioritized(extension.NewTableParagraphTransformer(), 200)
	return parser.NewParser(
		parser.WithBlockParsers(keep(parser.DefaultBlockParsers())...),
		parser.WithInlineParsers(keep(parser.DefaultInlineParsers())...),
		parser.WithParagraphTransformers(keep(append(parser.DefaultParagraphTransformers(), tables))...),
	)
}

// nodes parses source and returns its nodes in order, the document first.
func nodes(p parser.Parser, source string) []ast.Node {
	var all []ast.Node
	_ = ast.Walk(p.Parse(text.NewReader([]byte(source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			all = append(all, n)
		}
		return ast.WalkContinue, nil
	})
	return all
}

// extent returns the range from the first segment to the last.
func extent(segments *text.Segments) (start, end int) {
	if segments.Len() == 0 {
		return 0, 0
	}
	return segments.At(0).Start, segments.At(segments.Len() - 1).Stop
}
