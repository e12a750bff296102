package artifact

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// ReadTasks returns the tasks of a TASKS.md: those of our section for slug or,
// if there is none, of the section marked `← 현재`, or else of the whole file.
// A task's After keeps only earlier tasks.
func ReadTasks(file, slug string) []Task {
	lines := parse(file)
	if start, end, ok := ourSection(lines, slug); ok {
		lines = lines[start:end]
	} else {
		lines = currentPart(lines)
	}
	var tasks []Task
	for i, t := range tasksIn(lines) {
		if t.After = slices.DeleteFunc(t.After, notBefore(i+1)); len(t.After) == 0 {
			t.After = nil
		}
		tasks = append(tasks, t.Task)
	}
	return tasks
}

// WriteTasks adds our section for slug to a TASKS.md, or rewrites it. Every
// other byte stays.
func WriteTasks(file, slug, title string, tasks []Task) string {
	return edit(file, func(raw []string, lines []line) []string {
		eol := lineEnd(raw)
		ours := []string{sectionMark("begin", slug), "## " + cmp.Or(oneLine(title), oneLine(slug)), ""}
		for _, t := range tasks {
			ours = append(ours, t.String())
		}
		ours = append(ours, "", sectionMark("end", slug))
		block := strings.Join(ours, eol) + eol

		if start, end, ok := ourSection(lines, slug); ok {
			return slices.Replace(raw, start, end, block)
		}
		if theirs := strings.Join(raw, ""); theirs != "" {
			if _, _, ok := ourSection(parse(theirs+eol+block), slug); ok {
				return []string{theirs, eol, block}
			}
		}
		// The file is empty, or ends in an unclosed code block that would swallow the section.
		return slices.Insert(raw, 0, block)
	})
}

// RemoveTasks undoes WriteTasks. A file that held nothing else becomes "".
func RemoveTasks(file, slug string) string {
	return edit(file, func(raw []string, lines []line) []string {
		start, end, ok := ourSection(lines, slug)
		if !ok {
			return raw
		}
		// Take back the line end that WriteTasks put first, unless two lines would run together.
		if start > 0 && (lines[start-1].raw == "" || strings.Join(raw[end:], "") == "") {
			raw[start-1] = strings.TrimRight(raw[start-1], "\r\n")
		}
		return slices.Delete(raw, start, end)
	})
}

// TickTasks ticks the done tasks, in place, in a TASKS.md that has no section
// of ours. It finds them by their text in the part that ReadTasks reads.
func TickTasks(file string, tasks []Task) string {
	return edit(file, func(raw []string, lines []line) []string {
		left := slices.Clone(tasks)
		for _, there := range tasksIn(currentPart(lines)) {
			i := slices.IndexFunc(left, func(t Task) bool { return t.Text == there.Text })
			if i < 0 {
				continue
			}
			for _, l := range there.lines {
				if left[i].Done && isOpenBox(l) {
					raw[l.number] = tick(raw[l.number], l)
				}
			}
			left = slices.Delete(left, i, i+1)
		}
		return raw
	})
}

// tick returns raw, which is l as written, with its checkbox ticked.
func tick(raw string, l line) string {
	b, _ := bulletOf(l)
	ticked := "[x]"
	if b.box == "☐" {
		ticked = "☑"
	}
	shown := max(strings.LastIndex(raw, l.text), 0) // past a comment that comes first
	return raw[:shown] + strings.Replace(raw[shown:], b.box, ticked, 1)
}

func sectionMark(edge, slug string) string {
	return "<!-- autopilot:" + edge + " " + strings.ReplaceAll(oneLine(slug), ">", "") + " -->"
}

// ourSection returns the range of lines from our first mark through our last.
func ourSection(lines []line, slug string) (start, end int, found bool) {
	is := func(edge string) func(line) bool {
		mark := sectionMark(edge, slug)
		return func(l line) bool { return l.prose && strings.EqualFold(oneLine(l.raw), oneLine(mark)) }
	}
	if start = slices.IndexFunc(lines, is("begin")); start < 0 {
		return 0, 0, false
	}
	if length := slices.IndexFunc(lines[start:], is("end")); length >= 0 {
		return start, start + length + 1, true
	}
	// Someone deleted the last mark: claim no more than our heading and list.
	end = start + 1
	for i, l := range lines[end:] {
		if b, _ := bulletOf(l); b.box != "" || i == 0 && l.heading > 0 {
			end = l.number + 1
		} else if strings.TrimSpace(l.raw) != "" {
			break
		}
	}
	return start, end, true
}

var currentMark = pattern("(?:←|<-+|⬅\ufe0f?)" + space + "*(?i:현재|current)[^`]*$")

// currentPart returns the section that is marked as current, or else all lines.
// A mark on a heading counts before one in the text under a heading.
func currentPart(lines []line) []line {
	marked := func(l line) bool { return l.prose && currentMark().MatchString(fold(l.text)) }
	all := slices.DeleteFunc(sections(lines), func(s section) bool { return s.rank == bulletRank })
	for _, s := range all {
		if marked(lines[s.start]) {
			return lines[s.start:s.end]
		}
	}
	if at := slices.IndexFunc(lines, marked); at >= 0 {
		for _, s := range slices.Backward(all) {
			if s.start < at && at < s.end && tasksIn(s.body) != nil {
				return lines[s.start:s.end]
			}
		}
	}
	return lines
}

var rawLine = pattern(`[^\r\n]*(?:\r\n|\r|\n)`)

// edit gives change the file's lines as written, each with its line end, and as
// parsed. It keeps the file's encoding and byte order mark.
func edit(file string, change func(raw []string, lines []line) []string) string {
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if body, ok := strings.CutPrefix(file, mark); ok {
			// Neither direction fails: a broken character becomes U+FFFD.
			utf16 := unicode.UTF16(order, unicode.IgnoreBOM)
			body, _ = utf16.NewDecoder().String(body)
			body, _ = utf16.NewEncoder().String(edit(body, change))
			return mark + body
		}
	}
	body := strings.TrimLeft(file, bom)
	raw := rawLine().FindAllString(body, -1)
	raw = append(raw, body[strings.LastIndexAny(body, "\r\n")+1:])
	return file[:len(file)-len(body)] + strings.Join(change(raw, parse(file)), "")
}

// lineEnd returns the last line end that a file uses.
func lineEnd(raw []string) string {
	if len(raw) < 2 {
		return "\n"
	}
	last := raw[len(raw)-2]
	eol := last[len(strings.TrimRight(last, "\r\n")):]
	if eol == "\r" && strings.Contains(strings.Join(raw, ""), "\n") {
		return "\r\n" // a lone CR could join an LF that follows it
	}
	return eol
}
