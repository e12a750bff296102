package artifact

import (
	"slices"
	"strconv"
	"strings"
)

// Task is one checkbox of a plan: `- [ ] text (files: a.go, b.go) (after: 1, 2)`.
type Task struct {
	Text  string   `json:"text"`
	Files []string `json:"files,omitempty"`
	After []int    `json:"after,omitempty"` // tasks that it builds on, from 1
	Done  bool     `json:"done,omitempty"`
}

var plainFile = pattern(`^[\pL\pN./][\pL\pN_./@+-]*$`)

// String returns the task's checkbox line, which reads back as the same task.
func (t Task) String() string {
	box := "- [ ] "
	if t.Done {
		box = "- [x] "
	}
	var files, after []string
	for _, file := range t.Files {
		if !plainFile().MatchString(file) || nothing().MatchString(file) {
			file = "`" + file + "`"
		}
		files = append(files, file)
	}
	for _, n := range t.After {
		after = append(after, strconv.Itoa(n))
	}
	return box + oneLine(t.Text+group("files", files)+group("after", after))
}

func group(name string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return " (" + name + ": " + strings.Join(values, ", ") + ")"
}

// A placedTask is a task with the lines that it was read from.
type placedTask struct {
	Task
	lines []line
}

// tasksIn reads every checkbox. What is nested under an open task is part of
// it, while an open checkbox under a ticked one is still to be done.
func tasksIn(lines []line) []placedTask {
	var tasks []placedTask
	for i := 0; i < len(lines); i++ {
		b, ok := bulletOf(lines[i])
		if !ok || b.box == "" {
			continue
		}
		own := lines[i : i+1+underBullet(lines[i], lines[i+1:])]
		if open := slices.IndexFunc(own, isOpenBox); b.ticked() && open > 0 {
			own = own[:open]
		}
		i += len(own) - 1
		if task := readTask(own); hasWord(task.Text) {
			task.Done = b.ticked()
			tasks = append(tasks, placedTask{task, own})
		}
	}
	return tasks
}

func isOpenBox(l line) bool {
	b, ok := bulletOf(l)
	return ok && b.box != "" && !b.ticked()
}

const groupName = `[*_]*(files?|파일|after|depends on)[*_]*\s*:(?:\*\*\s)?`

var (
	groupLine   = pattern(`(?i)^` + groupName)
	groupStart  = pattern(`(?i)\(\s*` + groupName)
	secondGroup = pattern("(?i)`[^`]*`|[;,]\\s*" + groupName)
	afterList   = pattern(`(?i)^(?:[\s,;&#.–-]|\d|tasks?|and|none)*$`)
	numberRange = pattern(`(\d+)(?:\s*[-–]\s*(\d{1,2})\b)?`)
)

func readTask(lines []line) Task {
	var t Task
	var kept []line
	for i, l := range lines {
		words := content(l)
		if m := groupLine().FindStringSubmatch(words); i == 0 || m == nil || !t.add(m[1], words[len(m[0]):]) {
			kept = append(kept, l)
		}
	}
	t.Text = flatten(kept)
	for t.takeGroup() {
	}
	return t
}

// takeGroup moves the first (files: ...) or (after: ...) out of the text.
func (t *Task) takeGroup() bool {
	for _, m := range groupStart().FindAllStringSubmatchIndex(t.Text, -1) {
		before := t.Text[:m[0]]
		body, after, closed := cutAtParenthesis(t.Text[m[1]:])
		inCode := strings.Count(before, "`")%2 == 1 && strings.Count(after, "`")%2 == 1
		if closed && !inCode && t.add(t.Text[m[2]:m[3]], body) {
			if after = strings.TrimSpace(after); !hasWord(after) && !strings.Contains(after, "(") {
				after = ""
			}
			if !strings.HasPrefix(after, ";") && !strings.HasPrefix(after, ".") {
				after = " " + after
			}
			t.Text = strings.TrimSpace(strings.TrimSpace(before) + after)
			return true
		}
	}
	return false
}

// cutAtParenthesis cuts text at the ) that closes a group. A name such as
// app/(shop)/page.tsx has its own.
func cutAtParenthesis(text string) (body, after string, found bool) {
	depth, code := 0, false
	for i, r := range text {
		switch {
		case r == '`':
			code = !code
		case code:
		case r == '(':
			depth++
		case r == ')' && depth == 0:
			return text[:i], text[i+1:], true
		case r == ')':
			depth--
		}
	}
	return "", "", false
}

var fileNote = pattern("`[^`]*`|\\s+\\([^()`]*\\)")

// add records a group that may hold the other, as in (files: a.go; after: 1).
// It changes nothing and reports false if some of the body is only prose.
func (t *Task) add(name, body string) bool {
	next, start := *t, 0
	for _, m := range secondGroup().FindAllStringSubmatchIndex(body, -1) {
		if m[2] < 0 {
			continue // a name in backticks
		}
		if !next.addValues(name, body[start:m[0]]) {
			return false
		}
		name, start = body[m[2]:m[3]], m[1]
	}
	if !next.addValues(name, body[start:]) {
		return false
	}
	*t = next
	return true
}

func (t *Task) addValues(name, body string) bool {
	if name = strings.ToLower(name); name != "after" && name != "depends on" {
		// In "a.go (new)", the note is not part of the name.
		t.Files = append(t.Files, names(fileNote().ReplaceAllStringFunc(body, func(m string) string {
			if m[0] == '`' {
				return m
			}
			return ""
		}))...)
		return true
	}
	if !afterList().MatchString(body) {
		return false
	}
	t.After = append(t.After, numbers(body)...)
	return true
}

// numbers reads "1, 3-5" as 1, 3, 4 and 5.
func numbers(text string) []int {
	var all []int
	for _, m := range numberRange().FindAllStringSubmatch(text, -1) {
		first, _ := strconv.Atoi(m[1]) // too large gives the largest int, which no list has
		last, _ := strconv.Atoi(m[2])
		all = append(all, first)
		for n := first; n < last; n++ {
			all = append(all, n+1)
		}
	}
	return all
}
