package artifact

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestSpecForms(t *testing.T) {
	// G, C, A1 and A2 stand for the goal, the constraint and the two criteria.
	for name, spec := range map[string]string{
		"atx":             "# T\n\n## Goal\nG\n\n## Constraints\nC\n\n## Acceptance Criteria\n- A1\n- A2\n",
		"mixed levels":    "# Goal\nG\n###### Constraints\nC\n### Acceptance Criteria ###\n* A1\n* A2",
		"no space":        "##Goal\nG\n##\u00a0Constraints\nC\n##Acceptance Criteria\n+ A1\n+ A2",
		"setext":          "Goal\n====\nG\n\nConstraints\n---\nC\nAcceptance Criteria\n-------------------\n1) A1\n2) A2",
		"rules":           "## Goal\nG\n---\n## Constraints\nC\n---\n## Acceptance Criteria\n- A1\n- A2\n---\n",
		"bold":            "**Goal:** G\n**Constraints**: C\n__Acceptance Criteria__\n1. A1\n2. A2\n\n**Rollout:** later\n- soon",
		"bold after list": "**Acceptance Criteria**\n- A1\n- A2\n**Constraints** - C\n\n***Goal***\n\nG",
		"plain":           "Goal: G\nConstraints: C\nAcceptance criteria:\n- A1\n- A2\n\nNotes: more\n- and more",
		"names alone":     "Goal\nG\n\nConstraints\nC\nAcceptance Criteria\n• A1\n• A2",
		"bullets":         "- **Goal:** G\n- Constraints: C\n- **Acceptance Criteria:**\n  - A1\n  - A2\n- Owner: me",
		"numbered labels": "1. Goal: G\n2. Constraints: C\n3. Acceptance Criteria:\n   - A1\n   - A2",
		"numbered":        "## 1. Goals\nG\n## 2) Constraint\nC\n## III. Acceptance Criteria\n(1) A1\n(2) A2",
		"emoji":           "## 🎯 Goal\nG\n## :warning: Constraints ⚠️\nC\n## ✅ **Acceptance Criteria**\n- [x] A1\n- [ ] A2",
		"colons and case": "## GOAL:\nG\n## constraints :\nC\n## acceptance-criteria：\nAC1: A1\nAC2: A2",
		"text in heading": "## Goal: G\n## Constraints — C\n## Acceptance Criteria\n- A1\n- A2",
		"asides":          "## Goal (required)\nG\n## Constraints & Non-goals\nC\n## Acceptance Criteria / 수락 기준\n- A1\n- A2",
		"synonyms":        "## Objective\nG\n## Restrictions\nC\n## Definition of Done\n- A1\n- A2",
		"sub-headings":    "## Goal\nG\n## Constraints\nC\n## Acceptance Criteria\n### API\n- A1\n### CLI\n- A2\n## Rollout\n- soon",
		"bold sub-labels": "**Goal**\nG\n\n**Constraints**\nC\n\n**Acceptance Criteria**\n\n**API:**\n- A1\n\n**CLI:**\n- A2\n\n**Notes**\n- n",
		"front matter":    "---\nname: Task\ngoal: other\n---\n## Goal\nG\n## Constraints\nC\n## Acceptance Criteria\n- A1\n- A2",
		"comments":        "## Goal <!-- why -->\n<!--\n## Constraints\n-->\nG\n## Constraints\nC\n## Acceptance Criteria\n- A1 <!-- x -->\n- [ ]\n- A2",
		"html":            "<details>\n<h2>Goal</h2>\nG\n\n<b>Constraints:</b> C\n## Acceptance Criteria\n- A1\n- A2\n</details>",
		"table":           "## Goal\nG\n## Constraints\nC\n## Acceptance Criteria\n| What |\n|---|\n| A1 |\n| A2 |",
		"paragraphs":      "## Goal\nG\n## Constraints\nC\n## Acceptance Criteria\nA1\n\nA2",
		"korean":          "## 목표\nG\n## 제약 조건\nC\n## 수락 기준\n- A1\n- A2",
		"korean synonyms": "[목적]\nG\n\n**제약사항:** C\n\n### 3. 완료 조건 (Acceptance Criteria)\n① A1\n② A2",
		"korean on macOS": norm.NFD.String("목표: G\n제약: C\n인수 조건:\n- A1\n- A2"),
	} {
		for form, text := range savedForms(spec) {
			equal(t, name+", "+form, []any{MissingSections(text), Goal(text), Section(text, "constraints"), Criteria(text)},
				[]any{[]string(nil), "G", "C", []string{"A1", "A2"}})
		}
	}
}

func TestMissingSections(t *testing.T) {
	const whole, all = "## Goal\nG\n## Constraints\nC\n## Acceptance Criteria\nA\n", "Goal,Constraints,Acceptance Criteria"
	for spec, want := range map[string]string{
		"":                           all,
		"´´´\n" + whole + "´´´":      all,
		"<!--\n" + whole + "-->":     all,
		"<pre>\n" + whole + "</pre>": all,
		"> " + strings.ReplaceAll(whole, "\n", "\n> "):                                        all,
		"    " + strings.ReplaceAll(whole, "\n", "\n    "):                                    all,
		"# Goal\n## Constraints\n### Acceptance Criteria\n#### API":                           all,
		"## Non-goals\na\n## Goals page is slow\nb\n## Database constraints fail\nc":          all,
		"It misses our\ngoal\nand the\nconstraints.\nAcceptance criteria are\nunclear":        all,
		"### Goal\n\nG\n\n### Constraints\n\n_No response_\n\n### Acceptance Criteria\n\n- A": "Constraints",
		"## Goal\nTBD\n## Constraints\nNone\n## Acceptance Criteria\nN/A":                     "Goal,Acceptance Criteria",
		"## Goal\nG\n## Constraints\n-\n## Acceptance Criteria\n<!-- list -->\n- [ ]\n1. ...": "Constraints,Acceptance Criteria",
		"## Goal\n[//]: # (say why)\n## Constraints\n´´´text\n´´´\n## Acceptance Criteria\nA": "Goal,Constraints",
		"**Goal:** G\n**Constraints:**\n**Notes:** n\n**Acceptance Criteria:** A":             "Constraints",
		"## Goal\n> G\n## Constraints\n없음\n## Acceptance Criteria\n´´´\nmake test\n´´´":       "",
	} {
		equal(t, spec, strings.Join(MissingSections(md(spec)), ","), want)
	}
}

func TestCriteriaKeepTheirParts(t *testing.T) {
	spec := "## Acceptance Criteria\nAll of these:\n\n1. sorts by\ndate\n   - newest first\n   - ties by name\n2. Goal: stays a criterion\n\n´´´\n- not one\n´´´\n"
	equal(t, "criteria", Criteria(md(spec)), []string{"sorts by date; newest first; ties by name", "Goal: stays a criterion"})
	equal(t, "goal", Goal("## Goal\nG\n"+md(spec)), "G")
}

func TestSection(t *testing.T) {
	for text, want := range map[string]string{
		"Too big.\n## Proposed split\n1. a\n### Why\n´´´\n## b\n´´´\n## End\nc": "1. a\n### Why\n´´´\n## b\n´´´",
		"**Split:**\n- a":        "- a",
		"## Split\nNot needed.":  "",
		"- [ ] Split: the file":  "",
		"Split: the file in two": "",
	} {
		equal(t, text, Section(md(text), "Split"), md(want))
	}
	equal(t, "any name", Section("## Roll-out\nslowly\n## Notes\nn", "rollout"), "slowly")
}

func TestQuestions(t *testing.T) {
	for answer, want := range map[string][]string{
		"## Questions\nI need to know:\n1. Which\n   file?\n2. Why?":   {"Which file?", "Why?"},
		"´´´md\n**Questions for you:**\nWhich?\nWhy?\n´´´":             {"Which?", "Why?"},
		"## Questions\n### 1. Which?\nI suggest:\n- a\n\n**Q2: Why?**": {"Which? I suggest: a", "Why?"},
		"## 질문\n- 1?\n- 2?\n- 3?\n- 4?\n- 5?\n- 6?":                    {"1?", "2?", "3?", "4?", "5?"},
		"## Goal\nG\n## Questions\n- None.":                            nil,
		"## Goal\nG\n## Open questions\n- Later?":                      nil,
	} {
		equal(t, answer, Questions(md(answer)), want)
	}
}

func TestTitle(t *testing.T) {
	for text, want := range map[string]string{
		"intro\n# Add ´--json´\n## Goal\nG":               "Add ´--json´",
		"---\nname: x\n---\n# Spec: Sort dates":           "Sort dates",
		"# Plan for the new importer\nx":                  "Plan for the new importer",
		"### Goal\n\nSort dates.\n#### Detail\nx":         "Sort dates.",
		"### Description\n\n_No response_\n\n- **Sort**":  "Sort",
		"<!-- # no -->\n´´´\n# no\n´´´\n**Goal:** 날짜  정렬": "날짜 정렬",
		"Fix\tthe \x1b typo\nin the README":               "Fix the typo",
		"´´´\npanic: nil\n´´´":                            "panic: nil",
		strings.Repeat("word ", 50):                       strings.Repeat("word ", 13) + "word…",
		"#12 first\n#\u00a0Sort":                          "Sort",
		"\x1b[32m# Sort\x1b[0m":                           "Sort",
		"\n---\n":                                         "",
	} {
		equal(t, text, Title(md(text)), md(want))
	}
}
