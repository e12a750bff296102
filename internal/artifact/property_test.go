package artifact

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes rapid's seed. Pass -rapid.seed to try another.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawTasks(t *rapid.T) []Task {
	words := rapid.SampledFrom([]string{"add", "정렬", "`a(b)`", "(soon)", "x|y", "**b**", "[x]", "files:", "1.", "#", "a,b;", "Goal:", "<T>"})
	tasks := make([]Task, rapid.IntRange(1, MaxTasks).Draw(t, "count"))
	for i := range tasks {
		tasks[i] = Task{
			Text:  strings.Join(append(rapid.SliceOfN(words, 0, 5).Draw(t, "words"), "it"), " "),
			Files: append([]string(nil), rapid.SliceOfN(rapid.StringMatching(`[a-z_(\[*][a-z가/ ,;()_.]{0,8}[a-z)]`), 0, 3).Draw(t, "files")...),
			Done:  rapid.Bool().Draw(t, "done"),
		}
		for j, file := range tasks[i].Files {
			tasks[i].Files[j] = oneLine(file)
		}
		if i > 0 {
			tasks[i].After = append([]int(nil), rapid.SliceOfN(rapid.IntRange(1, i), 0, 2).Draw(t, "after")...)
		}
	}
	return tasks
}

func drawFile(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{"\n", "\n", "\r\n", "\r", "# a", "- [ ] b", "* [x] c", "  ", "```", "> ", "<!--", "-->", "---", "k: v", "← 현재", bom, "\xe9"})
	return strings.Join(rapid.SliceOfN(pieces, 0, 20).Draw(t, "file"), "")
}

func TestOurSectionRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file, first, second := drawFile(t), drawTasks(t), drawTasks(t)
		written := WriteTasks(file, "s", "T", first)
		if got := ReadTasks(written, "s"); !reflect.DeepEqual(got, first) {
			t.Fatalf("read %#v from %q", got, written)
		}
		if got := RemoveTasks(WriteTasks(written, "s", "U", second), "s"); got != file {
			t.Fatalf("removing left %q of %q", got, file)
		}
	})
}

func TestTickingChangesOnlyBoxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := drawFile(t)
		tasks := ReadTasks(file, "s")
		for i := range tasks {
			tasks[i].Done = true
		}
		ticked := TickTasks(file, tasks)
		if strings.ReplaceAll(ticked, "[x]", "[ ]") != strings.ReplaceAll(file, "[x]", "[ ]") {
			t.Fatalf("%q became %q", file, ticked)
		}
		if got := ReadTasks(ticked, "s"); !reflect.DeepEqual(got, tasks) {
			t.Fatalf("read %#v from %q", got, ticked)
		}
	})
}

func TestSpecsMixForms(t *testing.T) {
	forms := rapid.SampledFrom([]string{"# @\n", "#### 2. @:\n\n", "## 🎯 @\n", "@\n===\n", "@\n-----\n", "**@:** ", "**@**\n", "@: ", "@:\n"})
	blanks := rapid.SampledFrom([]string{"", "_No response_", "<!-- fill in -->", "- [ ]"})
	cases := []func(string) string{strings.ToLower, strings.ToUpper, strings.Clone}
	rapid.Check(t, func(t *rapid.T) {
		var spec string
		var want []string
		for _, name := range rapid.Permutation([]string{goal, constraints, criteria}).Draw(t, "order") {
			body := "some text"
			if rapid.Bool().Draw(t, "blank") {
				body, want = blanks.Draw(t, "placeholder"), append(want, name)
			}
			name = cases[rapid.IntRange(0, 2).Draw(t, "case")](name)
			spec += strings.Replace(forms.Draw(t, "form"), "@", name, 1) + body + "\n\n"
		}
		if got := MissingSections(spec); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("%q lacks %q, want %q", spec, got, want)
		}
	})
}
