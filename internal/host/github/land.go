package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autopilot/gitops"
	"autopilot/internal/forge"
	"autopilot/internal/report"
	"autopilot/internal/state"
)

// jobAccount is who the job's own token acts as. No rule lets it past.
const jobAccount = "github-actions[bot]"

// Land merges the approved head, and no other.
func (h *Host) Land(ctx context.Context, st *state.State) (string, error) {
	rules, err := h.branchRules(ctx, st)
	if err != nil {
		return "", err
	}
	if err := h.respectRules(ctx, rules); err != nil {
		return "", err
	}
	method, err := h.method(ctx, rules)
	if err != nil {
		return "", err
	}
	commit, err := h.Forge.Merge(ctx, st.Proposal.Pull, forge.MergeRequest{
		Head: st.Work.Head, Method: method, Queue: rules.Queue,
		Title: fmt.Sprintf("%s (#%d)", report.Subject(st), st.Proposal.Pull), Message: report.CommitBody(st),
	})
	if refusal, ok := errors.AsType[*forge.Refusal](err); ok {
		return "", refused(refusal.Reason, "")
	}
	if denied, ok := errors.AsType[*forge.Denied](err); ok {
		return "", refused(denied.Cause, denied.Fix)
	}
	switch {
	case errors.Is(err, forge.ErrHeadMoved):
		return "", &state.Wait{Kind: state.WaitMerge, Reason: "The branch moved just before the merge.", Quiet: true}
	case err == nil && commit == "":
		return "", &state.Wait{Kind: state.WaitMerge, Reason: "Approved, and in the merge queue.", Quiet: true}
	}
	return commit, err
}

func refused(reason, fix string) *state.Wait {
	return &state.Wait{
		Kind: state.WaitMerge, Reason: "Approved, but GitHub refuses the merge: " + reason,
		Fix: cmp.Or(fix, "Satisfy that rule.") + " autopilot tries again at the next review, CI result or `/autopilot resume`.",
	}
}

// respectRules keeps a token that may bypass rules from doing so: GitHub would merge for it without a word.
func (h *Host) respectRules(ctx context.Context, rules forge.Rules) error {
	mergeToken := cmp.Or(h.Settings.MergeToken, h.Settings.GitHubToken)
	if rules.Queue || h.Run != 0 && h.pull.Author.Login == jobAccount && mergeToken == h.Settings.GitHubToken {
		return nil
	}
	pull := h.pull
	for pause := time.Second / 2; pull.MergeState == "unknown" && pause < 20*time.Second; pause *= 2 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		var err error
		if pull, err = h.Forge.Pull(ctx, pull.Number); err != nil {
			return err
		}
	}
	if slices.Contains([]string{"clean", "unstable", "has_hooks"}, pull.MergeState) {
		return nil
	}
	return refused(fmt.Sprintf("the pull request's state is %q, and its merge box says why.", pull.MergeState), "")
}

func (h *Host) method(ctx context.Context, rules forge.Rules) (string, error) {
	if h.Settings.MergeMethod != "" {
		return h.Settings.MergeMethod, nil
	}
	repo, err := h.Forge.Repository(ctx)
	for _, method := range repo.Methods {
		if rules.Methods == nil || slices.Contains(rules.Methods, method) {
			return method, nil
		}
	}
	return "squash", err
}

// Withdraw closes the pull request and deletes its branch. A closed pull request keeps its commits.
func (h *Host) Withdraw(ctx context.Context, _ *state.State) error {
	if h.pull != nil && h.pull.Open {
		if err := h.Forge.ClosePull(ctx, h.pull.Number); err != nil {
			return err
		}
	}
	return h.deleteBranch(ctx, h.branch())
}

// Finish closes the issue of a change that landed, and deletes its branch.
func (h *Host) Finish(ctx context.Context, st *state.State) error {
	if st == nil {
		return h.abandon(ctx)
	}
	if err := h.deleteBranch(ctx, h.carrier()); err != nil || st.Ending != state.Landed {
		return err
	}
	// A closing keyword is not to be relied on when a bot merges.
	if h.issue.Open {
		if err := h.Forge.CloseIssue(ctx, h.Number); err != nil {
			return err
		}
	}
	merged := st.Work.Head
	if h.pull != nil {
		merged = h.pull.Head
	}
	err := h.Remote.Delete(ctx, h.branch(), merged)
	if _, rejected := errors.AsType[*gitops.RejectedError](err); rejected || errors.Is(err, gitops.ErrMoved) {
		h.Log(fmt.Sprintf("%s is left in place: %v", h.branch(), err))
		return nil
	}
	return err
}

// abandon tidies up after a person deleted the state branch. An open pull request is theirs to keep.
func (h *Host) abandon(ctx context.Context) error {
	pull, err := h.Forge.FindPull(ctx, h.branch())
	if err != nil {
		return err
	}
	open := 0
	if pull != nil && pull.Open {
		open = pull.Number
	} else if err := h.deleteBranch(ctx, h.branch()); err != nil {
		return err
	}
	next := h.status
	next.End = state.Discarded
	return h.setStatus(ctx, next, report.Abandoned(next.Cost, open))
}
