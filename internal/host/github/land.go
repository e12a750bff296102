package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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
	queued := "queued " + st.Work.Head
	commit, err := h.merge(ctx, st, forge.MergeRequest{
		Head: st.Work.Head, Method: method, Queue: rules.Queue, Queued: st.Wait != nil && st.Wait.Key == queued,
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
		return "", &state.Wait{Kind: state.WaitMerge, Reason: "The branch moved just before the merge.", Fix: tryAgain, Quiet: true}
	case errors.Is(err, forge.ErrBaseMoved):
		return "", &state.Wait{Kind: state.WaitMerge, Reason: "The base branch moved just before the merge.", Fix: tryAgain, Key: state.BaseMoved}
	case errors.Is(err, forge.ErrDequeued):
		return "", &state.Wait{
			Kind: state.WaitMerge, Reason: "The pull request was taken out of the merge queue.", Key: queued,
			Fix: "Its timeline says why. Comment `/autopilot resume` to queue it again, or `/autopilot revise` with what to change.",
		}
	case err == nil && commit == "":
		return "", &state.Wait{Kind: state.WaitMerge, Reason: "Approved, and in the merge queue.", Key: queued, Quiet: true}
	}
	return commit, err
}

const tryAgain = "Comment `/autopilot resume` to try again."

// merge tries again while GitHub catches up with the base that we know. A newer base is untested, and ends the tries.
func (h *Host) merge(ctx context.Context, st *state.State, request forge.MergeRequest) (string, error) {
	for wait := firstPause; ; wait *= 2 {
		commit, err := h.Forge.Merge(ctx, st.Proposal.Pull, request)
		if !errors.Is(err, forge.ErrBaseMoved) || wait > lastPause {
			return commit, err
		}
		if err := pause(ctx, wait); err != nil {
			return "", err
		}
		base := st.Work.Branch
		if now, failure := h.Remote.Heads(ctx, base); failure != nil || now[base] != h.heads[base] {
			return "", cmp.Or(failure, err)
		}
	}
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
	if err := h.awaitMergeState(ctx); err != nil || slices.Contains([]string{"clean", "unstable", "has_hooks"}, h.pull.MergeState) {
		return err
	}
	return refused(fmt.Sprintf("the pull request's state is %q, and its merge box says why.", h.pull.MergeState), "")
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
