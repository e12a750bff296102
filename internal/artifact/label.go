package artifact

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

const (
	goal        = "Goal"
	constraints = "Constraints"
	criteria    = "Acceptance Criteria"
	questions   = "Questions"
	taskList    = "Tasks"
	split       = "Split"
)

// sectionNames maps each key to the section that it names.
var sectionNames = sync.OnceValue(func() map[string]string {
	known := map[string]string{}
	for name, synonyms := range map[string]string{
		goal:        "goal, goals, objective, objectives, purpose, 목표, 목적",
		constraints: "constraints, constraint, restrictions, technical constraints, 제약 조건, 제약, 제약 사항, 제한 사항, 제한 조건",
		criteria: "acceptance criteria, acceptance criterion, acceptance, acceptance tests, success criteria, definition of done, done when, " +
			"수락 기준, 수락 조건, 수용 기준, 수용 조건, 인수 기준, 인수 조건, 완료 기준, 완료 조건, 성공 기준, 승인 기준, 검수 기준, 합격 기준",
		questions: "questions, clarifying questions, clarification questions, 질문, 질문 사항, 확인 질문",
		split:     "split, proposed split, suggested split, 분할, 분할 제안",
		taskList:  "tasks, task list, 작업, 작업 목록, 태스크, 할 일",
		// Usual sections that have no meaning here, each under its own key.
		"": "spec, specification, plan, summary, overview, description, background, context, additional context, problem, notes, " +
			"scope, out of scope, non-goals, assumptions, risks, open questions, references, steps to reproduce, expected behavior, " +
			"expected behaviour, actual behavior, actual behaviour, what happened, 명세, 계획, 요약, 개요, 설명, 배경, 참고, 비고, 범위, 비목표",
	} {
		for synonym := range strings.SplitSeq(synonyms, ",") {
			known[key(synonym)] = cmp.Or(name, key(synonym))
		}
	}
	return known
})

func isSpecSection(name string) bool { return name == goal || name == constraints || name == criteria }

func isAnswerSection(name string) bool { return name == questions || name == split || name == taskList }

var (
	htmlTag   = pattern(`(?i)</?(?:h[1-6]|b|i|u|strong|em|p|summary|details|br|a)(?:\s[^<>]*)?/?>`)
	shortcode = pattern(`(?:^|\s):[a-z0-9_+-]+:`)
	numbering = pattern(`^[^\pL]*(?:(?:[ivx]+|[a-z가나다라마])[.)]\s|ℹ)?`)
	aside     = pattern(`\s*[(/|&,{\[].*| (?:and|for|및) .*`)
)

// key reduces a section's name to its letters: "2. 🎯 Goals (목표)" gives "goals".
func key(name string) string {
	name = numbering().ReplaceAllString(fold(name), "")
	return strings.Join(strings.FieldsFunc(aside().ReplaceAllString(name, ""), notWord), "")
}

// sectionName returns the section that a title names: its usual name if it has
// one, and else its key.
func sectionName(title string) (name string, known bool) {
	k := key(title)
	if name, known = sectionNames()[k]; known {
		return name, true
	}
	return k, false
}

func isSectionName(title string) bool {
	_, known := sectionName(title)
	return known
}

// Ranks of labels, below the six of headings.
const (
	labelRank  = 7 // **Goal:** or Goal:
	bulletRank = 8 // - Goal:
)

// A label is a line that may open a section.
type label struct {
	rank   int
	listed bool   // it starts with a bullet or a number
	name   string // from sectionName
	known  bool
	title  string // the whole line without a heading's marks
	rest   string // text after the name, on the same line
}

var (
	atxMarks  = pattern(`^\s*#{1,6}[\s\pZ]*|\s+#+\s*$`)
	boldLabel = pattern(`^[^\pL*_]*(?:\*{2,3}|__)([^*_]+?)(?:(?:[:：]\s*(?:\*{2,3}|__)|(?:\*{2,3}|__)(?:\s*\([^()]*\))?\s*(?:[:：]|[-–—]\s|$))\s*(.*))$`)
	colon     = pattern(`^([^:：]*)(?:[:：][*_]*(?:[\s\pZ]+|$)|[:：])(.*)$`)
	dash      = pattern(`^(.*?)\s[-–—]\s(.*)$`)
)

// labelOf reads a heading, a bold label, or a plain line that starts with a section's name.
func labelOf(l line) (label, bool) {
	if !l.prose || l.inSpan || !hasWord(l.text) {
		return label{}, false
	}
	written, rank := l.text, labelRank
	if b, ok := bulletOf(l); ok {
		if b.box != "" {
			return label{}, false
		}
		if written = b.text; b.indent > 0 || !b.numbered {
			rank = bulletRank
		}
	}
	if l.heading > 0 {
		rank = l.heading
	}
	title := strings.TrimSpace(atxMarks().ReplaceAllString(written, ""))
	bare := strings.TrimSpace(shortcode().ReplaceAllString(htmlTag().ReplaceAllString(title, ""), ""))
	bare = strings.TrimSpace(currentMark().ReplaceAllString(bare, ""))

	name, rest, marked := bare, "", l.heading > 0
	if m := boldLabel().FindStringSubmatch(bare); m != nil {
		name, rest, marked = m[1], m[2], true
	}
	separators := []func() *regexp.Regexp{colon}
	if marked {
		separators = append(separators, dash)
	}
	for _, separator := range separators {
		if m := separator().FindStringSubmatch(name); m != nil && isSectionName(m[1]) {
			name, rest = m[1], m[2]+" "+rest
		}
	}
	found := label{rank: rank, listed: written != l.text, title: title, rest: strings.TrimSpace(rest)}
	found.name, found.known = sectionName(name)

	switch {
	case l.heading > 0:
		return found, true
	case rank == bulletRank || found.listed && !isSpecSection(found.name):
		return found, isSpecSection(found.name) && (marked || name != bare)
	case marked:
		return found, true
	case !found.known || strings.ContainsAny(name, "`,"):
		return label{}, false
	case name != bare: // with a colon
		return found, !isAnswerSection(found.name) || found.rest == ""
	}
	// A name alone on its line, and not a wrapped sentence's last word.
	return found, !aside().MatchString(strings.Trim(name, "[]")) && !strings.HasSuffix(name, ".") && (!l.joined || name != strings.ToLower(name) || !isASCII(name))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}
