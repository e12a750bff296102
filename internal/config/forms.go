package config

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// This file turns the forms in which people type a list or a map into the YAML
// node that a settings file would give.

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func sequence(values []string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, v := range values {
		n.Content = append(n.Content, text(v))
	}
	return n
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func empty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Tag == "!!null" || strings.TrimSpace(n.Value) == "")
}

var looksLikeYAML = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\s*#.*\n)*\s*(?:[\[{]|-\s|[\w.-]+:(?:\s|$))`)
})

// structured returns the list or mapping that a scalar spells in YAML, or else n.
func structured(n *yaml.Node) *yaml.Node {
	n = resolve(n)
	if n.Kind != yaml.ScalarNode || !looksLikeYAML().MatchString(n.Value) {
		return n
	}
	// A second document is how the decoder shows text left over, as in [Mm]akefile.
	var doc, rest yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(n.Value))
	if decoder.Decode(&doc) != nil || !errors.Is(decoder.Decode(&rest), io.EOF) {
		return n
	}
	forgetLines(&doc)
	return doc.Content[0]
}

// forgetLines drops line numbers that count from the start of a value and not
// of a file.
func forgetLines(n *yaml.Node) {
	n.Line = 0
	for _, child := range n.Content {
		forgetLines(child)
	}
}

// lines returns the lines of a value without bullets, blanks and comments.
func lines(value string) []string {
	var kept []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "- "))
		if line != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}

// splitCommas cuts line at each comma outside quotes and braces where cut
// accepts what follows.
func splitCommas(line string, cut func(rest string) bool) []string {
	var parts []string
	var quote rune
	start, depth := 0, 0
	for i, r := range line {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case (r == '"' || r == '\'') && (i == 0 || strings.IndexByte(" ,=", line[i-1]) >= 0):
			quote = r
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == ',' && depth <= 0 && cut(line[i+1:]):
			parts = append(parts, strings.TrimSpace(line[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(line[start:]))
}

func unquote(s string) string {
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && strings.IndexByte(s[1:], s[0]) == len(s)-2 {
		return s[1 : len(s)-1]
	}
	return s
}

// items reads a list typed as lines or with commas.
func items(value string) []string {
	value = strings.TrimSpace(value)
	if strings.HasPrefix(value, "[") && strings.IndexByte(value, ']') == len(value)-1 {
		value = value[1 : len(value)-1] // a YAML list, but for an unquoted *
	}
	var all []string
	for _, line := range lines(value) {
		line, _, _ = strings.Cut(line, " #")
		for _, item := range splitCommas(line, func(string) bool { return true }) {
			if item = unquote(item); item != "" {
				all = append(all, item)
			}
		}
	}
	return all
}

var pairStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:export\s+)?([\w.-]+)\s*(?:=|:\s|:$)`)
})

// pairs reads KEY=value lines. A single line may hold several pairs with commas
// between; in DSN=host=a,port=5 the lower case shows that there is only one.
func pairs(value string) (*yaml.Node, error) {
	all := lines(value)
	if len(all) == 1 {
		first := pairStart().FindStringSubmatch(all[0])
		all = splitCommas(all[0], func(rest string) bool {
			next := pairStart().FindStringSubmatch(rest)
			return first != nil && next != nil && (upper(next[1]) || !upper(first[1]))
		})
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, pair := range all {
		m := pairStart().FindStringSubmatch(pair)
		if m == nil {
			return nil, errors.New("expected KEY=value pairs, one on each line, or a YAML mapping")
		}
		n.Content = append(n.Content, text(m[1]), text(unquote(strings.TrimSpace(pair[len(m[0]):]))))
	}
	return n, nil
}

func upper(s string) bool { return s == strings.ToUpper(s) }

// mapping returns n as one mapping: n is one already, or pairs, or a list of either.
func mapping(n *yaml.Node) (*yaml.Node, error) {
	n = structured(n)
	parts := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		parts = n.Content
	}
	all := &yaml.Node{Kind: yaml.MappingNode}
	for _, written := range parts {
		part := structured(written)
		switch part.Kind {
		case yaml.ScalarNode:
			var err error
			if part, err = pairs(part.Value); err != nil {
				return nil, at(written, err)
			}
		case yaml.SequenceNode:
			return nil, at(written, errors.New("expected KEY=value, not a list within a list"))
		}
		all.Content = append(all.Content, part.Content...)
	}
	return all, nil
}
