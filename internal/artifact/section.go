package artifact

import (
	"slices"
	"strings"
)

// A section is a label and the lines under it.
type section struct {
	label
	start, end int    // line numbers: the label's, and one past the last
	body       []line // the first is the label's rest, if it has one
}

// sections returns every section of lines in order. They may nest.
func sections(lines []line) []section {
	var all []section
	for i, l := range lines {
		if found, ok := labelOf(l); ok {
			all = append(all, section{label: found, start: i, end: len(lines)})
		}
	}
	// "2. Goal: ..." opens a section only in a text that is laid out that way.
	if slices.ContainsFunc(all, func(s section) bool { return isSpecSection(s.name) && !s.listed }) {
		for i := range all {
			if all[i].listed {
				all[i].rank = bulletRank
			}
		}
	}
	for i := range all {
		s := &all[i]
		grouped := false // its text is under bold sub-headings
		for j, next := range all[i+1:] {
			if j == 0 && s.known {
				grouped = s.rest == "" && next.rest == "" && !hasContent(lines[s.start+1:next.start])
			}
			if s.endsAt(next.label, grouped) {
				s.end = next.start
				break
			}
		}
		s.body = lines[s.start+1 : s.end]
		if s.rank == bulletRank {
			s.body = s.body[:underBullet(lines[s.start], s.body)]
			s.end = s.start + 1 + len(s.body)
		}
		if s.rest != "" {
			s.body = slices.Concat([]line{{number: s.start, raw: s.rest, text: s.rest, prose: true}}, s.body)
		}
	}
	return all
}

func (s section) endsAt(next label, grouped bool) bool {
	switch {
	case next.rank == bulletRank:
		return s.rank == bulletRank
	case isSpecSection(s.name) && (isSpecSection(next.name) || isAnswerSection(next.name)):
		return true // at any rank: people mix their heading levels
	case s.rank == labelRank && next.rank == labelRank:
		return next.known || !grouped
	}
	return next.rank <= s.rank
}

var placeholder = pattern(`(?i)^[^\pL\pN]*(?:no response|tbd|todo|미정)[^\pL\pN]*$`)

// content returns the words of a line, without its bullet and checkbox. It is
// "" for a heading, a rule or what a blank form holds.
func content(l line) string {
	if !l.prose && !l.literal || l.heading > 0 {
		return ""
	}
	words := l.text
	if b, ok := bulletOf(l); ok {
		words = b.text
	}
	if shown := htmlTag().ReplaceAllString(words, ""); !hasWord(shown) || placeholder().MatchString(shown) {
		return ""
	}
	return strings.TrimSpace(words)
}

func hasContent(lines []line) bool {
	return slices.ContainsFunc(lines, func(l line) bool { return content(l) != "" })
}

// filled reports whether a section says something. "None" is an answer only
// for Constraints.
func (s section) filled() bool {
	return slices.ContainsFunc(s.body, func(l line) bool {
		words := content(l)
		return words != "" && (s.name == constraints || !nothing().MatchString(words))
	})
}

// find returns the sections of that name that say something, without those
// that lie within another of them.
func find(all []section, name string) []section {
	name, _ = sectionName(name)
	var found []section
	for _, s := range all {
		if s.name == name && s.filled() && (found == nil || s.start >= found[len(found)-1].end) {
			found = append(found, s)
		}
	}
	// A bullet that starts with the name is only text where a real section has it.
	if slices.ContainsFunc(found, func(s section) bool { return s.rank < bulletRank }) {
		return slices.DeleteFunc(found, func(s section) bool { return s.rank == bulletRank })
	}
	return found
}

// Section returns the body under a heading or label such as "Questions" or
// "Split". It is "" if there is none, or if it holds only a placeholder.
func Section(text, name string) string {
	var bodies []string
	for _, s := range find(sections(parse(text)), name) {
		bodies = append(bodies, join(trimRules(s.body)))
	}
	return strings.Join(bodies, "\n\n")
}

var ruleOrBlank = pattern(`^[\s*_=-]*$`)

// trimRules drops a heading's underline and the rule before the next section.
func trimRules(body []line) []line {
	spare := func(l line) bool { return !l.literal && ruleOrBlank().MatchString(l.text) }
	for len(body) > 0 && spare(body[0]) {
		body = body[1:]
	}
	for len(body) > 0 && spare(body[len(body)-1]) {
		body = body[:len(body)-1]
	}
	return body
}
