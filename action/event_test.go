package action

import (
	"context"
	"strings"
	"testing"

	"autopilot/internal/forge"
)

var eventCases = []struct {
	name, payload string
	issue         int // -1 for an error
}{
	{"issues", `{"issue": {"number": 7}}`, 7},
	{"issues", `{"issue": {"number": -7}}`, -1},
	{"issues", `{"issue": `, -1},
	{"issue_comment", `{"issue": {"number": 8, "pull_request": {}}}`, 7},
	{"issue_comment", `{"issue": {"number": 9, "pull_request": {}}}`, 0},
	{"pull_request_review", `{"action": "submitted", "review": {"id": 1, "commit_id": "a"},
		"pull_request": {"head": {"ref": "autopilot/issue-7", "sha": "a", "repo": {"full_name": "Acme/Widget"}}}}`, 7},
	{"pull_request", `{"pull_request": {"head": {"ref": "autopilot/issue-7", "repo": {"full_name": "carol/widget"}}}}`, 0},
	{"pull_request", `{"pull_request": {"head": {"ref": "autopilot/issue-7", "repo": null}}}`, 0},
	{"workflow_run", `{"workflow_run": {"head_branch": "autopilot/issue-7"}}`, 7},
	{"check_suite", `{"check_suite": {"head_branch": null}}`, 0},
	{"status", `{"branches": [{"name": "main"}, {"name": "autopilot/issue-7"}]}`, 7},
	{"delete", `{"ref": "autopilot/state-7"}`, 7},
	{"workflow_dispatch", `{"inputs": {"issue": " #7 "}}`, 7},
	{"workflow_dispatch", `{"inputs": {"issue": 12345678}}`, 12345678},
	{"workflow_dispatch", `{"inputs": {"issue": "seven"}}`, -1},
}

// eventIssue reads an event in a repository whose pull request 8 is issue 7's, and whose others are from forks.
func eventIssue(name, payload string) (event, int, error) {
	e, err := decodeEvent(name, strings.NewReader(payload))
	if err != nil {
		return e, 0, err
	}
	n, err := e.issue(context.Background(), "acme/widget", func(_ context.Context, n int) (*forge.Pull, error) {
		return &forge.Pull{Branch: "autopilot/issue-7", Fork: n != 8}, nil
	})
	return e, n, err
}

func TestEventNamesItsIssue(t *testing.T) {
	for _, c := range eventCases {
		if _, n, err := eventIssue(c.name, c.payload); n != max(c.issue, 0) || (err != nil) != (c.issue < 0) {
			t.Errorf("%s %s: issue %d, error %v", c.name, c.payload, n, err)
		}
	}
}

func FuzzEvent(f *testing.F) {
	for _, c := range eventCases {
		f.Add(c.name, c.payload)
	}
	f.Fuzz(func(t *testing.T, name, payload string) {
		e, n, err := eventIssue(name, payload)
		if n < 0 || n > 0 && (err != nil || name == "workflow_dispatch" && e.sweeps()) {
			t.Errorf("issue %d, error %v", n, err)
		}
		if w := e.witness(); w != nil && (name != "pull_request_review" || w.Head != e.PullRequest.Head.SHA) {
			t.Errorf("witness %+v", w)
		}
	})
}
