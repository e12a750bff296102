package artifact

import (
	"strings"
	"testing"
)

func TestWriteTasks(t *testing.T) {
	const ours = "<!-- autopilot:begin sort -->\n## Sort dates\n\n- [ ] Sort (files: a.go)\n\n<!-- autopilot:end sort -->\n"
	tasks := []Task{{Text: "Sort", Files: []string{"a.go"}}}
	for theirs, want := range map[string]string{
		"":                       ours,
		"# Mine\n- [ ] x\n":      "# Mine\n- [ ] x\n\n" + ours,
		"a\nno line end":         "a\nno line end\n" + ours,
		"```\nunclosed\n":        ours + "```\nunclosed\n",
		"```\n" + ours + "```\n": "```\n" + ours + "```\n\n" + ours,
	} {
		wants := savedForms(want)
		for form, file := range savedForms(theirs) {
			got := WriteTasks(file, "sort", "Sort\ndates", tasks)
			if theirs != "" {
				equal(t, theirs+", "+form, got, wants[form])
			}
			equal(t, "text of "+theirs+", "+form, Clean(got), want)
			equal(t, "read "+theirs+", "+form, ReadTasks(got, "sort"), tasks)
			equal(t, "remove "+theirs+", "+form, RemoveTasks(got, "sort"), file)
		}
	}
}

func TestWriteTasksKeepsLaterEdits(t *testing.T) {
	file := WriteTasks(WriteTasks("mine", "a", "A", []Task{{Text: "one"}}), "b", "B", []Task{{Text: "two"}}) + "later\n"
	ticked := WriteTasks(file, "a", "A", []Task{{Text: "one", Done: true}})
	equal(t, "rewrite", ticked, strings.Replace(file, "[ ] one", "[x] one", 1))
	equal(t, "remove", RemoveTasks(RemoveTasks(ticked, "b"), "a"), "mine\nlater\n")

	noEnd := strings.Replace(file, sectionMark("end", "b"), "", 1)
	equal(t, "without the last mark", ReadTasks(noEnd, "b"), []Task{{Text: "two"}})
	if got := RemoveTasks(noEnd, "b"); !strings.HasSuffix(got, "later\n") || strings.Contains(got, "two") {
		t.Errorf("remove without the last mark: %q", got)
	}
}

func TestReadTasksOfOthers(t *testing.T) {
	for file, want := range map[string][]Task{
		"# A\n- [X] a\n# B\n1. [ ] b (after: 1, 5)":                                   {{Text: "a", Done: true}, {Text: "b", After: []int{1}}},
		"## A\n- [ ] a\n## B ← 현재\n- [ ] b\n### B2\n- [ ] c\n## C\n- [ ] d":           {{Text: "b"}, {Text: "c"}},
		"´← 현재´ marks it.\n\n**A**\n- [ ] a\n\n**B** ← 현재\n- [ ] b\n\n**C**\n- [ ] c": {{Text: "b"}},
		"## A\n- [ ] a\n## B\n<- 현재\n- [ ] b":                                         {{Text: "b"}},
		"- [x] a\n  - [x] b\n  - [ ] c":                                               {{Text: "a; b", Done: true}, {Text: "c"}},
		"nothing to do":                                                               nil,
	} {
		for form, text := range savedForms(md(file)) {
			equal(t, file+", "+form, ReadTasks(text, "slug"), want)
		}
	}
}

func TestTickTasks(t *testing.T) {
	const file = "## Old\n- [ ] same\n## Now ← 현재\n*  [%] same  \n   - [%] part [ ]\n* [ ] twice\n* [%] twice\n\n```\n- [ ] same\n```"
	wants := savedForms(strings.ReplaceAll(file, "%", "x"))
	for form, text := range savedForms(strings.ReplaceAll(file, "%", " ")) {
		tasks := ReadTasks(text, "slug")
		tasks[0].Done, tasks[2].Done = true, true
		equal(t, form, TickTasks(text, tasks), wants[form])
	}
}
