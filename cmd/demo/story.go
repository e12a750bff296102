package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"autopilot/internal/forge/forgetest"
	"autopilot/internal/host/github"
	"autopilot/internal/state"
)

const (
	issueTitle = "Slugs have stray dashes"
	issueBody  = "`Make(\"Hello, World!\")` gives `hello--world-`. I expected `hello-world`."
)

// tell plays the people's parts, and runs the Action on each event that they cause.
func (d *demo) tell(ctx context.Context) error {
	forge := d.site.Forge
	issue, err := forge.OpenIssue("carol", issueTitle, issueBody)
	if err != nil {
		return err
	}
	d.heading("1. A user opens issue #%d, %q", issue, issueTitle)
	d.quote(issueBody)

	d.heading("2. A maintainer adds the label `autopilot`, and the Action runs (its first compile takes a while)")
	if err := forge.Label(issue, "alice", "autopilot"); err != nil {
		return err
	}
	outputs, err := d.action(ctx, "issues.labeled", "waiting")
	if err != nil {
		return err
	}
	pull, _ := strconv.Atoi(outputs["pull_request"])
	if pull == 0 {
		comments := forge.Comments(issue)
		return fmt.Errorf("autopilot asks for more than the demo can answer:\n%s", comments[len(comments)-1].Body)
	}
	if err := d.showPull(issue, pull); err != nil {
		return err
	}

	d.heading("4. Someone without write access approves it, which merges nothing")
	if _, err := forge.Review(pull, "carol", forgetest.Approved, ""); err != nil {
		return err
	}
	if _, err := d.action(ctx, "pull_request_review", "waiting"); err != nil {
		return err
	}

	d.heading("5. The maintainer approves it, and it lands as one commit")
	if _, err := forge.Review(pull, "alice", forgetest.Approved, ""); err != nil {
		return err
	}
	if _, err := d.action(ctx, "pull_request_review", "done"); err != nil {
		return err
	}
	return d.showEnd(issue)
}

// action runs the binary on an event, shows its log, and checks the status that it ends with.
func (d *demo) action(ctx context.Context, kind, want string) (map[string]string, error) {
	event, ok := d.site.Forge.TakeEvent(kind)
	if !ok {
		return nil, fmt.Errorf("there is no %s event", kind)
	}
	job, err := d.site.Prepare(event, d.env...)
	if err != nil {
		return nil, err
	}
	log, err := job.Cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	job.Cmd.Stderr = job.Cmd.Stdout
	if err := job.Cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = job.Cmd.Process.Signal(os.Interrupt) })()
	lines := bufio.NewReader(log)
	for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
		d.quote(line)
	}
	if _, err := job.Wait(); err != nil {
		return nil, err
	}
	outputs, err := job.Outputs()
	if err == nil && outputs["status"] != want {
		err = fmt.Errorf("the Action ended with status %q, not %q: its log above says why", outputs["status"], want)
	}
	return outputs, err
}

func (d *demo) showPull(issue, number int) error {
	forge := d.site.Forge
	pull, err := forge.Pull(number)
	if err != nil {
		return err
	}
	tasks, err := forge.File(github.StateBranch(issue), state.TasksPath)
	if err != nil {
		return err
	}
	diff, err := forge.Git("diff", "--unified=0", pull.Base, pull.Branch)
	if err != nil {
		return err
	}
	d.heading("3. It opens pull request #%d, %q, with the spec, the tasks and the change", number, pull.Title)
	_, spec, _ := strings.Cut(pull.Body, "## Goal")
	spec, _, _ = strings.Cut(spec, "</details>")
	spec, _, _ = strings.Cut(spec, "## Notes")
	d.quote("## Goal" + spec)
	fmt.Fprintln(d.out)
	for line := range strings.Lines(tasks) {
		if strings.HasPrefix(line, "- [") {
			d.quote(line)
		}
	}
	fmt.Fprintln(d.out)
	for line := range strings.Lines(diff) {
		if name, ok := strings.CutPrefix(line, "+++ b/"); ok {
			d.quote(name)
		} else if strings.ContainsAny(line[:1], "+-") && !strings.HasPrefix(line, "--- ") {
			d.quote(strings.ReplaceAll(line, "\t", "  "))
		}
	}
	fmt.Fprintln(d.out)
	d.quote("autopilot ran the tests itself, so this is not the model's word:")
	return d.showRuns(pull.Body)
}

// showRuns prints the description's table of test runs: what ran, and the result.
func (d *demo) showRuns(body string) error {
	_, table, _ := strings.Cut(body, "\n|---")
	table, _, _ = strings.Cut(table, "\n\n")
	columns := tabwriter.NewWriter(d.out, 0, 0, 2, ' ', 0)
	for row := range strings.Lines(table) {
		if cells := strings.Split(row, " | "); len(cells) > 2 {
			fmt.Fprintf(columns, "     %s\t%s\n", strings.TrimPrefix(cells[0], "| "), cells[len(cells)-2])
		}
	}
	return columns.Flush()
}

func (d *demo) showEnd(number int) error {
	forge := d.site.Forge
	issue, err := forge.Issue(number)
	if err != nil {
		return err
	}
	log, err := forge.Git("log", "--oneline", "--decorate", "--branches")
	if err != nil {
		return err
	}
	if issue.Open || len(forge.Branches()) != 1 {
		return fmt.Errorf("the issue is still open, or a branch is left:\n%s", log)
	}
	d.quote("$ git log --oneline --branches\n" + log)
	fmt.Fprintf(d.out, "\nIssue #%d is closed, and autopilot's branches and state are gone.\nTo set it up on a repository of yours, see docs/getting-started.md.\n", number)
	return nil
}

func (d *demo) heading(format string, args ...any) { fmt.Fprintf(d.out, "\n"+format+"\n", args...) }

// quote prints text under a heading, without its empty lines.
func (d *demo) quote(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \n"); line != "" {
			fmt.Fprintln(d.out, "  ", line)
		}
	}
}
