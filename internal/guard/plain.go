package guard

import "strings"

var (
	closingKeyword = lazyRegexp(`(?i)((?:\b|_)(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s\pZ:*_~\\]*?)` +
		`([*_~\[<(\\]*(?:(?:[\w.-]+/[\w.-]+)?\\?#\d|gh\\?-\d|https?://\S+/(?:issues|pull)/\d)|\[[^\]\n]*\]\(\S+/(?:issues|pull)/\d)`)
	plainMention = lazyRegexp(`(^|[^A-Za-z0-9@])@+([A-Za-z0-9])`)
	skipCI       = lazyRegexp(`(?i)\[\s*((?:skip|no)[ _-]*(?:ci|actions)|(?:ci|actions)[ _-]*skip)\s*\]`)
	// On the first line "word:" opens an ordinary subject, so only keys that
	// something acts on count there.
	trailer = lazyRegexp(`(?i)(\n[ \t]*[a-z0-9-]+|\A\s*(?:[a-z-]+-by|skip-checks|change-id|autopilot-[a-z-]+))[ \t]*:+[ \t]*([^/:\n]|/[^/\n]|(?m:$))`)
)

// keepOpen rewords "fixes #1" as "fixes issue #1", which closes nothing.
func keepOpen(text string) string {
	var edits []edit
	for _, m := range closingKeyword().FindAllStringSubmatchIndex(text, -1) {
		word := " issue "
		if strings.HasSuffix(text[:m[3]], " ") {
			word = word[1:]
		}
		edits = append(edits, edit{m[3], m[3], word})
	}
	return apply(text, edits)
}

// Plain makes text safe for a commit message or a pull request's title. It
// keeps line breaks, and leaves no mention, closing keyword, [skip ci], trailer
// or other control character.
func Plain(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(printable(text), "\t", " "))
	text = plainMention().ReplaceAllString(text, "$1$2")
	text = skipCI().ReplaceAllString(text, "($1)")
	return strings.TrimSpace(keepOpen(trailer().ReplaceAllString(text, "$1 - $2")))
}
