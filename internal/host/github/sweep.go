package github

import (
	"context"
	"errors"
	"maps"
	"slices"

	"autopilot/internal/pipeline"
)

// Unsettled lists the issues on which a run would find something to do: lost events, dead runs and merges to try again.
// It changes nothing. An issue that cannot be read is listed, so that its own run reports why.
func Unsettled(ctx context.Context, o Options) ([]int, error) {
	heads, err := o.Remote.Heads(ctx, "autopilot/state-*")
	if err != nil {
		return nil, err
	}
	labelled, err := o.Forge.LabelledIssues(ctx, o.Settings.Label)
	if err != nil {
		return nil, err
	}
	candidates := map[int]bool{}
	for branch := range heads {
		candidates[IssueOf(branch)] = true
	}
	for _, issue := range labelled {
		candidates[issue.Number] = true
	}
	delete(candidates, 0)
	var due []int
	for _, o.Number = range slices.Sorted(maps.Keys(candidates)) {
		var run pipeline.Options
		New(o).Wire(&run)
		needed, err := pipeline.Due(ctx, run)
		if ctx.Err() != nil {
			return due, ctx.Err()
		}
		if needed || err != nil && !errors.Is(err, pipeline.ErrOutrun) {
			due = append(due, o.Number)
		}
	}
	return due, nil
}
