package report

import (
	"regexp"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
)

// widestProse is the longest line that is still easy to read.
const widestProse = 100

var (
	// lineLead is a line's indent and list mark, which its later lines hang under.
	lineLead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:[-*] (?:\[.\] )?|\d+(?:\. |  ))?`) })
	// lineWord keeps a command in backticks in one piece, so that it can be copied.
	lineWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:`[^`]+`|\\S)+\\s*") })
)

// Wrap breaks lines at spaces to fit the terminal, if there is one. It counts cells, of which a Korean letter takes two.
func (c *Console) Wrap(text string) string {
	if c.width == nil {
		return text
	}
	limit := min(c.width()-1, widestProse)
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		lead := lineLead().FindString(line)
		row := lead
		for i, word := range lineWord().FindAllString(line[len(lead):], -1) {
			if i > 0 && runewidth.StringWidth(row+strings.TrimSpace(word)) > limit {
				lines = append(lines, strings.TrimRight(row, " "))
				row = strings.Repeat(" ", len(lead))
			}
			row += word
		}
		lines = append(lines, row)
	}
	return strings.Join(lines, "\n")
}
