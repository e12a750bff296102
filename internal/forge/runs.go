package forge

import (
	"context"
	"fmt"
	"path"

	"github.com/google/go-github/v60/github"
)

// Run reads one attempt of a workflow run. It gives ErrNotFound for a deleted run.
// GitHub also reports a job that hit its time limit as cancelled.
func (c *Client) Run(ctx context.Context, id int64, attempt int) (Run, error) {
	run, _, err := c.api.Actions.GetWorkflowRunAttempt(ctx, c.owner, c.name, id, max(attempt, 1), nil)
	return Run{Ended: run.GetStatus() == "completed", Cancelled: run.GetConclusion() == "cancelled"},
		explain(err, fmt.Sprintf("read workflow run %d", id), readActions)
}

// Dispatch starts a workflow, named by its file's name or path, on a branch.
// A lost reply can start it twice.
func (c *Client) Dispatch(ctx context.Context, workflowFile, ref string, inputs map[string]string) error {
	event := github.CreateWorkflowDispatchEventRequest{Ref: ref, Inputs: map[string]any{}}
	for name, value := range inputs {
		event.Inputs[name] = value
	}
	file := path.Base(workflowFile)
	_, err := c.api.Actions.CreateWorkflowDispatchEventByFileName(repeatable(ctx), c.owner, c.name, file, event)
	return explain(err, "start workflow "+file, writeActions)
}

// ActionsMayOpenPulls reads "Allow GitHub Actions to create and approve pull requests". It takes an administrator's token.
func (c *Client) ActionsMayOpenPulls(ctx context.Context) (bool, error) {
	var setting struct {
		On bool `json:"can_approve_pull_request_reviews"`
	}
	_, err := c.get(ctx, "actions/permissions/workflow", &setting)
	return setting.On, explain(err, "read the Actions settings", "`administration: read`")
}
