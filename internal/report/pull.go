package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"autopilot/internal/artifact"
	"autopilot/internal/guard"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

// Pull writes the pull request's description. What autopilot measured stands apart from what the model says.
func Pull(st *state.State, page Page) string {
	return fit(func(d *doc) {
		e := st.Evidence
		headline, verified := Headline(e)
		// A change that is not verified says so before the model has a word.
		if !verified {
			d.warnings(e, headline)
		}
		// The account is short and quoted, so it can neither pass for evidence nor push the warnings out of sight.
		d.quote("**What changed and why**, in the model's words:", account(st))
		d.say("Closes #%d.", st.Issue.Number)
		if verified {
			d.warnings(e, "")
		}

		d.say("### Measured by autopilot")
		if verified {
			d.say("%s", headline)
		}
		d.evidence(st)
		if untested(e) {
			d.say("No test was seen to fail without this change.")
		}
		if len(e.Dependencies) > 0 {
			var lines []string
			for _, name := range e.Dependencies {
				lines = append(lines, "- "+d.span(name))
			}
			d.say("New or changed dependencies:\n\n%s", d.lines(lines))
		}
		d.say("<sub>%s.</sub>", d.line(e.Detected))

		d.say("### According to the model")
		d.criteria(e)
		if e.Claims.NoTest != "" {
			d.say("On tests that do not fail without the change: %s", d.line(e.Claims.NoTest))
		}
		d.review(st)
		d.fold("Spec", d.text(st.Spec))
		d.fold("Plan", d.text(approach(st.Plan)))
		d.fold("Tasks", d.tasks(st))
		d.cost(st)
		d.say("<sub>The whole spec and plan are on [%s](%s/tree/%[1]s) until this lands.</sub>", page.StateBranch, page.Repository)
	})
}

// account is what changed and why.
func account(st *state.State) string {
	parts := []string{cmp.Or(artifact.Goal(st.Spec), st.Title)}
	for _, t := range st.Tasks {
		if t.Done && t.Summary != "" && (t.Listed() || t.Kind == state.NoEdit) {
			parts = append(parts, t.Summary)
		}
	}
	return strings.Join(parts, "\n\n")
}

// approach shows a plan without boxes, since the ticked tasks follow it.
func approach(plan string) string { return strings.ReplaceAll(plan, "\n- [ ] ", "\n- ") }

// warnings writes one alert, under a headline if there is one.
func (d *doc) warnings(e state.Evidence, headline string) {
	var lines []string
	for _, w := range Warnings(e) {
		if w.Subject == "" {
			lines = append(lines, "- "+d.line(w.Text))
		} else {
			lines = append(lines, fmt.Sprintf("- %s %s", d.span(w.Subject), d.line(w.Text)))
		}
	}
	kind := "CAUTION"
	if headline == "" || strings.HasPrefix(headline, unproven) {
		kind = "WARNING"
	}
	if body := strings.TrimSpace(headline + "\n" + d.lines(lines)); body != "" {
		d.alert(kind, body)
	}
}

// evidence gives the command once, below the table, where it cannot squeeze the results.
func (d *doc) evidence(st *state.State) {
	var rows, commands []string
	for _, r := range Rows(st) {
		mark := "⚠️"
		if r.Good {
			mark = "✅"
		}
		rows = append(rows, fmt.Sprintf("| %s %s | %s | %s |", mark, r.What, d.line(r.Result), strings.ReplaceAll(r.Time, " ", "&nbsp;")))
		commands = append(commands, "$ "+r.Command)
	}
	if rows != nil {
		d.say("| Run | Result | Time |\n|---|---|--:|\n%s", strings.Join(rows, "\n"))
		d.say("%s", guard.Fence(workbench.Clip(strings.Join(slices.Compact(commands), "\n"), 100+d.room/12)))
	}
}

func (d *doc) criteria(e state.Evidence) {
	var rows []string
	for _, c := range e.Criteria {
		var tests []string
		for _, t := range c.Tests[:min(len(c.Tests), 4)] {
			name := d.span(t.Name)
			if slices.Contains(e.IdleTests, t) {
				name += " (also passes without the change)"
			}
			tests = append(tests, name)
		}
		if more := len(c.Tests) - len(tests); more > 0 {
			tests = append(tests, fmt.Sprintf("and %d more", more))
		}
		rows = append(rows, fmt.Sprintf("| %s | %s |", d.line(c.Text), cmp.Or(strings.Join(tests, ", "), "**not covered**")))
	}
	if rows != nil {
		d.say("| Acceptance criterion | Covered by (each was checked to exist) |\n|---|---|\n%s", d.lines(rows))
	}
}

func (d *doc) review(st *state.State) {
	lanes := strings.Join(st.Review.Lanes(), ", ")
	if st.Work.Theirs == st.Work.Tree {
		d.say("A person pushed to this branch. The model has not reviewed their commits.")
	} else {
		d.say("The last round of review (%s) found nothing serious.", lanes)
	}
	var lines []string
	for _, f := range st.Review.Raised {
		lines = append(lines, fmt.Sprintf("- %s, %s, %s: %s", d.line(f.Severity), d.line(f.Lane), d.span(fmt.Sprintf("%s:%d", f.File, f.Start)), d.line(f.Text)))
	}
	for _, t := range st.Tasks {
		if t.Kind == state.Findings && t.Summary != "" {
			lines = append(lines, "- Answer: "+d.line(t.Summary))
		}
	}
	d.fold(count(len(st.Review.Raised), "finding")+" from earlier rounds", d.lines(lines))
}

// StyleExamples is how many recent subjects the model sees, to follow their style.
const StyleExamples = 4

// Subject is the title of the pull request and of the commit.
func Subject(st *state.State) string {
	words := []rune(strings.Join(strings.Fields(guard.Plain(cmp.Or(st.Subject, st.Title))), " "))
	return cmp.Or(string(words[:min(len(words), 200)]), "Apply the requested change")
}

const maxCommitBody = 8000

// CommitBody is the commit's message after its subject.
func CommitBody(st *state.State) string {
	body := guard.Plain(wordwrap.WrapString(workbench.Clip(account(st), maxCommitBody), 72))
	if st.Issue != nil {
		body += fmt.Sprintf("\n\nCloses #%d", st.Issue.Number)
	}
	return body
}
