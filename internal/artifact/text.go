// Package artifact reads and writes the pipeline's texts: specs, plans,
// TASKS.md, model answers and people's comments. It does no I/O.
package artifact

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const bom = "\ufeff"

// Clean returns text as UTF-8 with no byte order mark and with LF line ends.
func Clean(text string) string {
	// Neither decoder fails: what is not UTF-8 becomes U+FFFD.
	text, _, _ = transform.String(xunicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	text = strings.TrimLeft(strings.ToValidUTF8(text, "\ufffd"), bom)
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

var windowsDevice = pattern(`^(?:con|prn|aux|nul|com\d|lpt\d)$`)

// Slug returns a short name for title that is safe in a file name on every
// system. Letters of any script stay. It is never empty.
func Slug(title string) string {
	words := strings.FieldsFunc(fold(strings.NewReplacer("'", "", "’", "").Replace(title)), func(r rune) bool {
		return !isWord(r) && !unicode.IsMark(r) || unicode.Is(unicode.Variation_Selector, r)
	})
	slug := shorten(strings.Join(words, "-"), 40, "-")
	switch {
	case !hasWord(slug):
		return "task"
	case windowsDevice().MatchString(slug):
		return slug + "-task"
	}
	return slug
}

// shorten cuts text to at most limit runes, at a separator if one is near the end.
func shorten(text string, limit int, separator string) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	head := string(runes[:limit+1])
	if i := strings.LastIndex(head, separator); i > len(head)/2 {
		return head[:i]
	}
	return strings.TrimSuffix(string(runes[:limit]), separator)
}

var fenceLine = pattern("^(`{3,}|~{3,})[ \t]*([^`]*)$")

// Unwrap drops a code fence that a model put around its whole answer.
func Unwrap(answer string) string {
	answer = Clean(answer)
	lines := strings.Split(strings.TrimSpace(answer), "\n")
	open := fenceLine().FindStringSubmatch(lines[0])
	if open == nil || len(lines) < 2 {
		return answer
	}
	fence, language := open[1], fold(strings.TrimSpace(open[2]))
	markdown := language == "markdown" || language == "md"
	last := strings.TrimSpace(lines[len(lines)-1])
	if !markdown && language != "" && language != "text" && language != "plaintext" ||
		!strings.HasPrefix(last, fence) || strings.Trim(last, fence[:1]) != "" {
		return answer
	}
	// Models nest fences of one length, so the inner ones are paired by hand.
	body, inside := lines[1:len(lines)-1], false
	for _, l := range body {
		if m := fenceLine().FindStringSubmatch(strings.TrimSpace(l)); m != nil && strings.HasPrefix(m[1], fence) {
			bare := m[2] == ""
			if inside && !bare || !inside && bare && !markdown {
				return answer // several blocks, and no wrapper
			}
			inside = !inside
		}
	}
	if inside {
		return answer
	}
	return strings.Join(body, "\n") + "\n"
}

// pattern compiles a regular expression on first use, which keeps start-up fast.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// fold also joins the decomposed Korean that macOS produces.
func fold(text string) string { return strings.ToLower(norm.NFKC.String(text)) }

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func notWord(r rune) bool { return !isWord(r) }

func hasWord(text string) bool { return strings.ContainsFunc(text, isWord) }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// unwrapInline drops bold, code or quote marks that enclose the whole of text.
func unwrapInline(text string) string {
	text = strings.TrimSpace(text)
	for _, mark := range []string{"**", "`", `"`} {
		inner, opened := strings.CutPrefix(text, mark)
		if inner, closed := strings.CutSuffix(inner, mark); opened && closed && !strings.Contains(inner, mark) {
			text = strings.TrimSpace(inner)
		}
	}
	return text
}

var (
	listEntry = pattern("(?:`[^`]*`|[^,;])+")
	quoted    = pattern("`([^`]+)`")
	nothing   = pattern(`(?i)^[^\pL\pN]*(?:none|nothing|n/?a|not (?:needed|applicable)|no (?:open |further )?questions|없음|없습니다|해당 ?없음)?[^\pL\pN]*$`)
)

// names reads a list of files or tests: with commas, in backticks or both.
func names(list string) []string {
	var all []string
	for _, entry := range listEntry().FindAllString(list, -1) {
		spans := quoted().FindAllStringSubmatch(entry, -1)
		for _, span := range spans {
			if name := strings.TrimSpace(span[1]); name != "" {
				all = append(all, name)
			}
		}
		if spans == nil && !nothing().MatchString(entry) {
			all = append(all, unwrapInline(strings.ReplaceAll(strings.TrimPrefix(strings.TrimSpace(entry), "and "), "`", "")))
		}
	}
	return all
}
