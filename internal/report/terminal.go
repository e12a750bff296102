package report

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"autopilot/internal/guard"
	"autopilot/internal/state"
)

// Summary prints where a task stands, with all that a person needs to answer it.
func (c *Console) Summary(st *state.State) {
	c.Rest()
	say := func(color, text string) {
		if text = guard.Log(strings.TrimRight(text, "\n")); color != "" {
			text = c.paint(color, text)
		}
		fmt.Fprint(c.out, "\n"+text+"\n")
	}
	switch {
	case st.Ending == state.Landed:
		say(green, fmt.Sprintf("Committed %s: %s", state.Short(st.Commit), Subject(st)))
	case st.Ending == state.Discarded:
		say("", "Discarded: "+st.Title)
	case st.Proposal.Tree == st.Work.Tree && st.Wait.Of(state.WaitApproval):
		say(bold, Subject(st))
		say("", account(st))
		say("", st.Evidence.Stat)
		headline, verified := Headline(st.Evidence)
		say(map[bool]string{true: green, false: red}[verified], headline)
		if table := evidenceTable(st); table != "" {
			say("", table)
		}
		for _, w := range Warnings(st.Evidence) {
			say(yellow, "Warning: "+strings.TrimPrefix(w.Subject+": "+w.Text, ": "))
		}
	}
	if w := st.Wait; w != nil {
		if w.Blocked() {
			say(red, "Blocked: "+w.Reason)
		} else if !w.Of(state.WaitApproval) || st.Issue != nil {
			say(bold, sentence(w.Reason))
		}
		for _, text := range []string{w.Text, w.Output} {
			if text != "" {
				say("", text)
			}
		}
		if w.Of(state.WaitPlan) {
			say("", st.Plan)
		}
	}
	say(dim, "Cost so far: "+Spent(st))
}

func evidenceTable(st *state.State) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, r := range Rows(st) {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", r.What, r.Time, r.Result)
	}
	_ = table.Flush() // It writes to memory.
	e := st.Evidence
	if e.Final.Run != nil {
		fmt.Fprintf(&text, "  $ %s\n", e.Final.Run.Command)
	}
	if untested(e) {
		text.WriteString("  No test was seen to fail without this change.\n")
	}
	if len(e.Dependencies) > 0 {
		fmt.Fprintf(&text, "  New or changed dependencies: %s\n", strings.Join(e.Dependencies, ", "))
	}
	if len(e.Criteria) > 0 {
		text.WriteString("\nThe model says that these tests cover the criteria:\n")
	}
	for _, c := range e.Criteria {
		var names []string
		for _, t := range c.Tests {
			names = append(names, t.Name)
		}
		fmt.Fprintf(&text, "  %s: %s\n", strings.TrimSuffix(c.Text, "."), cmp.Or(strings.Join(names, ", "), "not covered"))
	}
	return text.String()
}

// Advise prints what to do about the task's wait.
func (c *Console) Advise(st *state.State) {
	if st.Wait == nil {
		return
	}
	place := InTerminal
	if st.Issue != nil {
		place = OnGitHub
		if st.Proposal.URL != "" {
			fmt.Fprintln(c.out, guard.Log(st.Proposal.URL))
		}
	}
	if next := Next(st, place); next != "" {
		fmt.Fprintln(c.out, "Next: "+guard.Log(next))
	}
}

// Diff prints a unified diff, in colour if allowed.
func (c *Console) Diff(diff string) {
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			line = c.paint(bold, line)
		case strings.HasPrefix(line, "+"):
			line = c.paint(green, line)
		case strings.HasPrefix(line, "-"):
			line = c.paint(red, line)
		}
		fmt.Fprintln(c.out, line)
	}
}
