package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autopilot/internal/check"
	"autopilot/internal/state"
)

// Headline is the checks' result in a sentence, and whether the change may be called verified.
func Headline(e state.Evidence) (text string, verified bool) {
	switch run := e.Final.Run; {
	case run == nil:
		return "Not tested: no check was found for this project. Set verify to its test command.", false
	case slices.ContainsFunc(e.Warnings, func(w check.Warning) bool { return w.Voids }):
		return "Not verified: the change edits what verify runs, so a pass proves little.", false
	case e.Final.Verdict == check.SameFailures:
		return "Not green: verify was already failing on the base. By test name, the change adds no failure.", false
	case !run.OK():
		return "Not verified: verify was already failing on the base, and its output does not show whether the change adds a failure.", false
	}
	return "Verified: the checks pass on a clean checkout.", true
}

// Warning is something that a reviewer should look at first.
type Warning struct{ Subject, Text string }

// Warnings lists what autopilot found that weakens the evidence.
func Warnings(e state.Evidence) []Warning {
	var all []Warning
	for _, w := range e.Warnings {
		all = append(all, Warning{w.Path, w.Text})
	}
	for _, t := range e.IdleTests {
		all = append(all, Warning{t.Name, "also passes without the change"})
	}
	if e.Before.Run != nil && e.Before.Run.OK() && len(e.IdleTests) == 0 {
		all = append(all, Warning{"", "The changed tests also pass without the change."})
	}
	if base, run := e.Base.Run, e.Final.Run; base != nil && run != nil && run.Ran < base.Ran {
		all = append(all, Warning{"", fmt.Sprintf("Fewer tests ran than on the base: %d, against %d.", run.Ran, base.Ran)})
	}
	if run := e.Final.Run; run != nil && run.Flaky {
		all = append(all, Warning{strings.Join(run.FlakyTests, ", "), "flaky: failed once, then passed on a rerun"})
	}
	for _, c := range e.Criteria {
		for _, name := range c.Missing {
			all = append(all, Warning{name, "was named by the model as a test, but does not exist"})
		}
	}
	return all
}

// Row is one run of the checks.
type Row struct{ What, Command, Result, Time string }

// Rows lists what autopilot ran.
func Rows(st *state.State) []Row {
	e := st.Evidence
	var rows []Row
	add := func(what string, m state.Measure, result string) {
		if m.Run != nil {
			rows = append(rows, Row{what, m.Run.Command, cmp.Or(result, outcome(*m.Run)), fmt.Sprintf("%.1f s", m.Run.Seconds)})
		}
	}
	add("Base "+state.Short(e.Base.Of), e.Base, "")
	before := ""
	switch run := e.Before.Run; {
	case run == nil:
	case e.Before.Verdict == check.Fail && len(run.Broken) > 0 && len(run.Failed) == 0:
		before = "do not build without the change"
	case e.Before.Verdict == check.Fail:
		before = "as they should, " + outcome(*run)
	}
	add("The change's tests on the base's code", e.Before, before)
	add("The change, on a clean checkout", e.Final, "")
	if e.Trial.From == st.Work.Tree {
		add("The change merged with "+state.Short(e.Trial.Base), e.Trial.Measure, "")
	}
	return rows
}

func outcome(run check.Run) string {
	switch {
	case run.TimedOut:
		return "timed out"
	case run.OK():
		text := "passed"
		if run.Flaky {
			text += " on a rerun (flaky)"
		}
		if run.Passed > 0 {
			text += ": " + count(run.Passed, "test")
		}
		return text
	case len(run.Failed) == 0:
		return fmt.Sprintf("failed with exit code %d", run.Exit)
	}
	shown := run.Failed[:min(len(run.Failed), 5)]
	text := "failed: " + strings.Join(shown, ", ")
	if more := len(run.Failed) + run.Unnamed - len(shown); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// untested reports whether the change comes with no test that was seen to fail without it.
func untested(e state.Evidence) bool { return e.Final.Run != nil && e.Before.Run == nil }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
