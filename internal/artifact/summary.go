package artifact

import (
	"slices"
	"strings"
)

var tagLine = pattern("(?i)^[^\\pL]*?([*_`]*)(subject|commit subject|covers|no[-_ ]failing[-_ ]test|outcome|reply)([*_`]*)\\s*[:：](.*)$")

// tagOf reads a prose line of the form `TAG: value`, however it is decorated.
// The tag comes back as lower-case letters.
func tagOf(l line) (tag, value string, ok bool) {
	m := tagLine().FindStringSubmatch(l.text)
	if m == nil || !l.prose || boxLine().MatchString(l.text) {
		return "", "", false
	}
	value = strings.TrimSpace(m[4])
	if opened := m[1]; m[3] == "" { // closed after the colon, or at the line's end
		var closed bool
		if value, closed = strings.CutPrefix(value, opened); !closed {
			value = strings.TrimSuffix(value, opened)
		}
	}
	return strings.TrimPrefix(key(m[2]), "commit"), strings.TrimSpace(value), true
}

// The values of Summary.Outcome.
const (
	AlreadyDone       = "already done"
	CouldNotReproduce = "could not reproduce"
)

// Summary is a model's account of a change.
type Summary struct {
	Text    string           // without the tagged lines
	Covers  map[int][]string // tests by acceptance criterion: `COVERS: 2 | TestA, TestB`
	NoTest  string           // why no test fails first: `NO-FAILING-TEST: why`
	Outcome string           // "", AlreadyDone or CouldNotReproduce: `OUTCOME: already done`
	Replies map[int]string   // answers by review comment: `REPLY: 3 | text`
}

// ParseSummary takes the tagged lines out of an answer. One that cannot be read
// stays in the text.
func ParseSummary(answer string) Summary {
	var s Summary
	var kept []line
	lines := parse(Unwrap(answer))
	for i := 0; i < len(lines); i++ {
		tag, value, ok := tagOf(lines[i])
		end := i + 1
		for ok && (tag == "reply" || tag == "nofailingtest") && end < len(lines) && lines[end].joined && !startsOwnPart(lines[end]) {
			value += " " + strings.TrimSpace(lines[end].text)
			end++
		}
		if ok && s.add(tag, strings.TrimSpace(value)) {
			i = end - 1
		} else {
			kept = append(kept, lines[i])
		}
	}
	s.Text = join(kept)
	return s
}

var (
	numbered      = pattern(`(?i)^((?:[\s,#*&–-]|\d|ac|and|criteri(?:on|a)|comments?)+)[|:]\s*(.+)$`)
	alreadyDone   = pattern(`(?i)^\W*already[ _-](?:done|fixed|implemented)(?:\b|_)`)
	notReproduced = pattern(`(?i)^\W*(?:could[ _-]?n[o'’]t|can ?n[o'’]t|can['’]t|unable to)[ _-]reproduce`)
)

// add records one tagged line, and reports whether it could be read.
func (s *Summary) add(tag, value string) bool {
	var ids []int
	var rest string
	if m := numbered().FindStringSubmatch(value); m != nil {
		ids, rest = numbers(m[1]), m[2]
	}
	switch {
	case tag == "nofailingtest" && value != "":
		if !nothing().MatchString(value) {
			s.NoTest = value
		}
	case tag == "outcome" && alreadyDone().MatchString(value):
		s.Outcome = AlreadyDone
	case tag == "outcome" && notReproduced().MatchString(value):
		s.Outcome = CouldNotReproduce
	case tag == "covers" && ids != nil:
		for _, id := range ids {
			s.cover(id, names(strings.TrimSuffix(rest, ".")))
		}
	case tag == "reply" && ids != nil:
		if s.Replies == nil {
			s.Replies = map[int]string{}
		}
		for _, id := range ids {
			s.Replies[id] = strings.TrimSpace(s.Replies[id] + " " + rest)
		}
	default:
		return false
	}
	return true
}

func (s *Summary) cover(criterion int, tests []string) {
	for _, test := range tests {
		if s.Covers == nil {
			s.Covers = map[int][]string{}
		}
		if !slices.Contains(s.Covers[criterion], test) {
			s.Covers[criterion] = append(s.Covers[criterion], test)
		}
	}
}
