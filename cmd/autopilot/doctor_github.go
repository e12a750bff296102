package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"autopilot/internal/forge"
	"autopilot/internal/host/github"
	"autopilot/internal/preflight"
)

// checkGitHub makes the checks that the Action makes before it spends, and those that take a person's token.
func (d *doctor) checkGitHub(cmd *cobra.Command) {
	if d.settings.GitHubToken == "" {
		d.note("github", "not checked: run `GITHUB_TOKEN=$(gh auth token) autopilot doctor`")
		return
	}
	at, err := d.address(cmd)
	if err != nil {
		d.note("github", "not checked: %v", err)
		return
	}
	ctx := cmd.Context()
	repo, err := github.Connect(ctx, at, d.git, d.sources(cmd.Flags()), d.log)
	if errors.Is(err, forge.ErrNotFound) {
		err = problem("GitHub has no "+at.Name+", or hides it from the token", "check the remote, and give the token access to the repository")
	}
	var tip string
	if err == nil {
		tip, err = repo.Tip(ctx)
	}
	if err != nil {
		d.judge("github", err, "")
		return
	}
	target := preflight.Target{Forge: repo.Forge, Branch: repo.DefaultBranch, Tip: tip, MergeMethod: d.settings.MergeMethod}
	d.judge("token", target.Rights(ctx), "it may open pull requests and read CI results in %s", at.Name)
	if d.workflows.Ours != nil {
		d.checkActions(ctx, repo)
	}
	d.judge("rules", target.Method(ctx), "an approved change can be merged into %s", repo.DefaultBranch)
	if rules, err := repo.Forge.Rules(ctx, repo.DefaultBranch); err == nil { // Method has reported any error.
		d.explainRules(rules)
	}
}

func (d *doctor) checkActions(ctx context.Context, repo *github.Repository) {
	allowed, err := repo.Forge.ActionsMayOpenPulls(ctx)
	if err != nil {
		d.note("github", "only an administrator can see whether Actions may open pull requests (%v)", err)
		return
	}
	if !allowed {
		err = problem("GitHub Actions may not open pull requests in this repository", allowPulls)
	}
	// With a token of its own, the workflow does not act as GitHub Actions.
	if step := d.workflows.Step(); step == nil || step.With["github_token"] == "" {
		d.judge("github", err, "Actions may open pull requests")
	}
}

// explainRules says what a merge will wait for, beyond one approval.
func (d *doctor) explainRules(rules forge.Rules) {
	if rules.Approvals > 1 {
		d.note("rules", "a merge needs %d approvals", rules.Approvals)
	}
	if len(rules.Checks) > 0 {
		d.note("rules", "a merge needs %s; GitHub holds the workflows of a pull request that Actions opened until a maintainer starts them",
			strings.Join(rules.Checks, ", "))
	}
	if rules.Queue {
		d.note("rules", "approved changes go through the merge queue")
	}
}
