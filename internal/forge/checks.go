package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

// workflowRun is decoded here because go-github's type lacks the path.
type workflowRun struct {
	ID                                    int64
	Suite                                 int64  `json:"check_suite_id"`
	URL                                   string `json:"html_url"`
	Name, Path, Event, Status, Conclusion string
}

// file is the workflow's path, without the ref that GitHub may append.
func (r workflowRun) file() string {
	file, _, _ := strings.Cut(r.Path, "@")
	return file
}

// Checks lists the latest result of each check on a commit, by name. A workflow
// run that has no jobs, being held, queued or unable to start, counts as one check.
// The list includes the caller's own job if a review started it.
func (c *Client) Checks(ctx context.Context, commit string) ([]Check, error) {
	jobs, err := pages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		list, resp, err := c.api.Checks.ListCheckRunsForRef(ctx, c.owner, c.name, commit, &github.ListCheckRunsOptions{ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return list.CheckRuns, resp, nil
	})
	if err != nil {
		return nil, explain(err, "read check runs", readChecks)
	}
	runs, err := pages(func(page github.ListOptions) ([]workflowRun, *github.Response, error) {
		var list struct {
			Runs []workflowRun `json:"workflow_runs"`
		}
		resp, err := c.get(ctx, "actions/runs?head_sha="+url.QueryEscape(commit)+"&"+pageQuery(page), &list)
		return list.Runs, resp, err
	})
	if err != nil {
		return nil, explain(err, "read workflow runs", readActions)
	}
	statuses, err := pages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, resp, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, resp, nil
	})
	if err != nil {
		return nil, explain(err, "read commit statuses", readStatuses)
	}

	checks := latestChecks(jobs, runs)
	for _, s := range statuses {
		checks = append(checks, Check{Name: s.GetContext(), State: stateOf("", s.GetState()), URL: s.GetTargetURL(), Summary: s.GetDescription()})
	}
	slices.SortStableFunc(checks, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	return checks, nil
}

// latestChecks joins check runs to their workflow runs, and drops what a later one has replaced.
func latestChecks(jobs []*github.CheckRun, runs []workflowRun) []Check {
	slices.SortFunc(jobs, func(a, b *github.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	slices.SortFunc(runs, func(a, b workflowRun) int { return cmp.Compare(b.ID, a.ID) })
	seen := map[string]bool{}
	first := func(key ...any) bool {
		k := fmt.Sprintln(key...)
		defer func() { seen[k] = true }()
		return !seen[k]
	}
	bySuite, replaced := map[int64]workflowRun{}, map[int64]bool{}
	for _, run := range runs {
		bySuite[run.Suite] = run
		replaced[run.ID] = !first("run", run.file(), run.Event)
	}

	var checks []Check
	hasJobs := map[int64]bool{}
	for _, job := range jobs {
		run := bySuite[job.GetCheckSuite().GetID()]
		if replaced[run.ID] || !first("job", job.GetApp().GetID(), run.ID, job.GetName()) {
			continue
		}
		check := Check{
			Name: job.GetName(), State: stateOf(job.GetStatus(), job.GetConclusion()), URL: job.GetHTMLURL(),
			Summary: strings.TrimSpace(job.GetOutput().GetTitle() + "\n" + job.GetOutput().GetSummary()),
		}
		if run.ID != 0 {
			check.Run, check.Job, check.Workflow = run.ID, job.GetID(), run.file() // A job has its check run's id.
			hasJobs[run.ID] = true
		}
		checks = append(checks, check)
	}
	for _, run := range runs {
		if state := stateOf(run.Status, run.Conclusion); !replaced[run.ID] && !hasJobs[run.ID] && state != Passed {
			checks = append(checks, Check{Name: run.Name, State: state, URL: run.URL, Run: run.ID, Workflow: run.file()})
		}
	}
	return checks
}

func stateOf(status, conclusion string) string {
	switch {
	case status == "waiting", status == "action_required", conclusion == "action_required":
		return Held
	case conclusion == "", conclusion == "pending":
		return Pending
	case conclusion == "success", conclusion == "neutral", conclusion == "skipped":
		return Passed
	}
	return Failed
}
