package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/mattn/go-runewidth"

	"autopilot/internal/guard"
	"autopilot/internal/state"
)

// Summary prints where a task stands, with all that a person needs to answer it.
func (c *Console) Summary(st *state.State) {
	c.Rest()
	// Prose is wrapped to the window. A block keeps its lines.
	block := func(text string) {
		if text = strings.TrimRight(text, "\n"); text != "" {
			fmt.Fprint(c.out, "\n"+guard.Log(text)+"\n")
		}
	}
	say := func(color, text string) {
		if text = strings.TrimRight(text, "\n"); text != "" {
			fmt.Fprint(c.out, "\n"+c.paint(color, c.Wrap(guard.Log(text)))+"\n")
		}
	}
	switch {
	case st.Ending == state.Landed:
		say(green, fmt.Sprintf("Committed %s: %s", state.Short(st.Commit), Subject(st)))
	case st.Ending == state.Discarded:
		say("", "Discarded: "+st.Title)
	case st.Proposal.Tree == st.Work.Tree && st.Wait.Of(state.WaitApproval):
		say(bold, Subject(st))
		say("", account(st))
		block(st.Evidence.Stat)
		headline, verified := Headline(st.Evidence)
		say(map[bool]string{true: green, false: red}[verified], headline)
		block(c.checks(st))
		say("", claims(st.Evidence))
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
		say("", w.Text)
		block(w.Output)
		if w.Of(state.WaitPlan) {
			// The tasks may have been edited since the plan listed them.
			tasks := ""
			for _, t := range st.Listed() {
				tasks += t.String() + "\n"
			}
			say("", taskLine().ReplaceAllString(st.Plan, ""))
			say("", tasks)
		}
	}
	if st.Ending != "" {
		say(dim, "Cost: "+Spent(st))
	} else {
		say(dim, "Cost so far: "+Spent(st))
	}
}

// Say prints a message to the person.
func (c *Console) Say(text string) {
	c.Rest()
	fmt.Fprintln(c.out, c.Wrap(guard.Log(text)))
}

var taskLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^- \[ \] .*\n?`) })

// checks lists what autopilot ran: in a table, if the window is wide enough.
func (c *Console) checks(st *state.State) string {
	var text, stacked strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, r := range Rows(st) {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", r.What, r.Time, r.Result)
		fmt.Fprintf(&stacked, "  %s\n    %s (%s)\n", r.What, r.Result, r.Time)
	}
	_ = table.Flush() // It writes to memory.
	tooWide := func(line string) bool { return c.width != nil && runewidth.StringWidth(line) > c.width() }
	if slices.ContainsFunc(strings.Split(text.String(), "\n"), tooWide) {
		text.Reset()
		text.WriteString(stacked.String())
	}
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
	return text.String()
}

func claims(e state.Evidence) string {
	var text strings.Builder
	if len(e.Criteria) > 0 {
		text.WriteString("The model says that these tests cover the criteria:\n")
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
		c.Say("Next: " + next)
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
