package artifact

import (
	"errors"
	"strings"
	"testing"
)

func TestPlanForms(t *testing.T) {
	want := []Task{{Text: "Parse it", Files: []string{"a.go", "b.go"}}, {Text: "Print it", Files: []string{"c.go"}, After: []int{1}}}
	for name, plan := range map[string]string{
		"plain":        "- [ ] Parse it (files: a.go, b.go)\n- [ ] Print it (files: c.go) (after: 1)",
		"other order":  "* [ ] Parse it (Files: ´a.go´, ´b.go´).\n+ [ ] Print it (after: task 1) (file: c.go)",
		"numbered":     "1. [ ] Parse it (files: ´a.go´ and ´b.go´) (after: none)\n2) [] Print it (files: c.go; after: 1)",
		"pasted":       "• [ ] Parse it (files: a.go (new), b.go)\n-[\u00a0]Print it (depends on: #1) (files: c.go)",
		"wrapped":      "- [ ] Parse\n  it (files: a.go,\n  b.go)\n\n- [ ] Print it\n(files: c.go) (after: 1)\n\nThat is all.",
		"own lines":    "- [ ] Parse it\n  - **Files:** ´a.go´, ´b.go´\n- [ ] Print it\n  Files: c.go\n  After: 1",
		"fenced":       "´´´markdown\n- [ ] Parse it (files: a.go, b.go)\n- [ ] Print it (files: c.go) (after: 1)\n´´´",
		"tagged":       "<plan>\n- [ ] Parse it (files: a.go, b.go)\n- [ ] Print it (files: c.go) (after: 1)\n</plan>",
		"not tasks":    "´´´\n- [ ] code\n´´´\n> - [ ] quote\n\n<!--\n- [ ] comment\n-->\n- [x](link)\n- [ ]\n- [ ] Parse it (files: a.go, b.go)\n- [ ] Print it (files: c.go) (after: 1)",
		"tasks header": "## Tasks\n- [ ] Parse it (files: a.go, b.go)\n- [ ] Print it (files: c.go) (after: 1)\n## Acceptance Criteria\n- [ ] it works",
	} {
		for form, text := range savedForms(md(plan)) {
			got, err := ParsePlan(text)
			equal(t, name+", "+form, []any{got.Tasks, err}, []any{want, nil})
		}
	}
}

func TestTaskDetails(t *testing.T) {
	for text, want := range map[string]Task{
		"- [ ] Add it (files: app/(shop)/[id].tsx, __init__.py, my file.md)": {Text: "Add it", Files: []string{"app/(shop)/[id].tsx", "__init__.py", "my file.md"}},
		"- [ ] Read ´(files: x)´ groups (after: the rest)":                   {Text: "Read ´(files: x)´ groups (after: the rest)"},
		"- [ ] Add it (files: a.go)\n  - [ ] test\n  - [ ] code":             {Text: "Add it; test; code", Files: []string{"a.go"}},
		"- [ ] Add it\nSubject: Add":                                         {Text: "Add it"},
	} {
		want.Text = md(want.Text)
		got, err := ParsePlan(md(text))
		equal(t, text, []any{got.Tasks, err}, []any{[]Task{want}, nil})
	}
}

func TestPlanSubject(t *testing.T) {
	for _, written := range []string{"Subject: fix: sort *.go", "**Subject:** ´fix: sort *.go´", "- **subject**: \"fix: sort *.go\"", "## Subject: fix: sort *.go", "**Subject: fix: sort *.go**"} {
		got, err := ParsePlan(md("´´´\nSubject: no\n´´´\n" + written + "\n- [ ] a"))
		equal(t, written, []any{got.Subject, err}, []any{"fix: sort *.go", nil})
	}
}

func TestPlanErrors(t *testing.T) {
	for plan, want := range map[string]string{
		"1. no checkbox":                    "no open task",
		"- [x] done":                        "no open task",
		"- [ ] a (after: 2)\n- [ ] b":       "task 1 has (after: 2)",
		"- [ ] a\n- [ ] b (after: 1-2)":     "task 2 has (after: 2)",
		"- [ ] a\n- [ ] b (after: 0)":       "task 2 has (after: 0)",
		strings.Repeat("- [ ] a task\n", 8): "it has 8 and the limit is 7",
	} {
		_, err := ParsePlan(plan)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrTooManyTasks) != strings.Contains(want, "limit") {
			t.Errorf("%q: got %v, want %q", plan, err, want)
		}
	}
	if _, err := ParsePlan("- [x] done\n" + strings.Repeat("- [ ] a task\n", 7)); err != nil {
		t.Errorf("seven open tasks: %v", err)
	}
}
