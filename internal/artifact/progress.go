package artifact

import "strings"

// Progress is what a fresh context needs in order to carry on.
type Progress struct {
	Completed, InProgress, Remaining, Context []string
}

// String returns progress.md. Each entry is one bullet on one line, so no entry
// can add a section.
func (p Progress) String() string {
	var b strings.Builder
	b.WriteString("# Progress\n")
	write := func(heading string, entries []string) {
		b.WriteString("\n## " + heading + "\n\n")
		if len(entries) == 0 {
			b.WriteString("Nothing.\n")
		}
		for _, entry := range entries {
			b.WriteString("- " + oneLine(entry) + "\n")
		}
	}
	write("Completed", p.Completed)
	write("In Progress", p.InProgress)
	write("Remaining", p.Remaining)
	write("Context for Restart", p.Context)
	return b.String()
}
