package artifact

import (
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// Command is one `/autopilot NAME TEXT` line of a comment.
type Command struct {
	Name string // in lower case; may be unknown, or "" after a bare /autopilot
	Text string
}

var commandLine = pattern(`(?i)^` + space + `*/autopilot(?:` + space + `+([^\s\pZ:]*):?(.*))?$`)

// Commands returns the commands that start a line of a comment, outside quotes,
// code and HTML comments. The text of revise runs to the comment's end.
func Commands(comment string) []Command {
	var commands []Command
	lines := parse(comment)
	for i, l := range lines {
		m := commandLine().FindStringSubmatch(l.text)
		if m == nil || !l.prose || l.inSpan {
			continue
		}
		c := Command{Name: strings.ToLower(strings.TrimRight(m[1], ".,!")), Text: strings.TrimSpace(m[2])}
		if c.Name == "revise" {
			c.Text = join(slices.Concat([]line{{raw: c.Text, text: c.Text}}, lines[i+1:]))
			return append(commands, c)
		}
		commands = append(commands, c)
	}
	return commands
}

var imageSource = pattern(`(?is)^<img(?:\s+[^\s=]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'>]+))?)*?\s+src\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))`)

// ImageURLs returns, once each, the addresses of the Markdown and <img> images
// that a reader would see.
func ImageURLs(markdown string) []string {
	var urls []string
	source := []byte(Clean(markdown))
	walk(source, func(n ast.Node, _ bool) {
		var url string
		switch n := n.(type) {
		case *ast.Image:
			url = string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(n.Destination))))
		case *ast.RawHTML:
			if m := imageSource().FindStringSubmatch(string(n.Segments.Value(source))); m != nil {
				url = strings.TrimSpace(html.UnescapeString(m[1] + m[2] + m[3]))
			}
		}
		if url != "" && !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	})
	return urls
}
