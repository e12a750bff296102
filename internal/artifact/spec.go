package artifact

import (
	"slices"
	"strings"
)

// MissingSections returns those of "Goal", "Constraints" and "Acceptance
// Criteria" that spec lacks or leaves blank. A valid spec gives none.
func MissingSections(spec string) []string {
	all := sections(parse(spec))
	var missing []string
	for _, name := range []string{goal, constraints, criteria} {
		if find(all, name) == nil {
			missing = append(missing, name)
		}
	}
	return missing
}

// Goal returns the body of the spec's Goal section.
func Goal(spec string) string { return Section(spec, goal) }

// Criteria returns the spec's acceptance criteria in order, each on one line.
func Criteria(spec string) []string { return sectionItems(spec, criteria) }

// Questions returns the items of an answer's Questions section, five at most.
func Questions(answer string) []string {
	all := sectionItems(Unwrap(answer), questions)
	return all[:min(len(all), 5)]
}

func sectionItems(text, name string) []string {
	var all []string
	for _, s := range find(sections(parse(text)), name) {
		all = append(all, items(s.body)...)
	}
	return all
}

const maxTitle = 72

// Title returns the first heading that is not a section's name or a part of a
// spec's section, or else the first line of prose. It is one line of at most 72
// characters, and "" if text has no words.
func Title(text string) string {
	lines := parse(text)
	title := titleHeading(lines)
	if title == "" {
		title = firstWords(lines)
	}
	title = oneLine(htmlTag().ReplaceAllString(title, ""))
	if inner := unwrapInline(title); strings.HasPrefix(title, "**") {
		title = inner
	}
	if len([]rune(title)) > maxTitle {
		return shorten(title, maxTitle-1, " ") + "…"
	}
	return title
}

var titlePrefix = pattern(`^(?:spec|specification|plan|명세|계획)$`)

func titleHeading(lines []line) string {
	within := 0 // the end of the last section of a spec
	for _, s := range sections(lines) {
		switch {
		case isSpecSection(s.name):
			within = max(within, s.end)
		case s.rank >= labelRank || s.start < within:
		case s.rest != "" && titlePrefix().MatchString(s.name):
			return s.rest
		case !s.known || s.rest != "" || s.rank == 1 && aside().MatchString(s.title):
			return s.title
		}
	}
	return ""
}

func firstWords(lines []line) string {
	for _, l := range lines {
		words := content(l)
		if found, ok := labelOf(l); ok && found.known {
			words = found.rest
		}
		if l.prose && words != "" {
			return words
		}
	}
	if i := slices.IndexFunc(lines, func(l line) bool { return content(l) != "" && l.literal }); i >= 0 {
		return strings.TrimLeft(lines[i].text, "> ")
	}
	return ""
}
