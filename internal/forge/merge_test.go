package forge_test

import (
	"testing"

	"autopilot/internal/forge"
	"autopilot/internal/forge/forgetest"
)

func TestMerge(t *testing.T) {
	r := newRig(t)
	request := forge.MergeRequest{Head: r.pull().Head, Method: "squash", Title: "Fix it"}
	// GitHub first says that the base was modified.
	r.do("commit main bob Moved b=b", "event drop")
	r.is(errorOf(r.Merge(ctx, 2, request)), forge.ErrBaseMoved)
	commit := must(r.Merge(ctx, 2, request))
	r.equal(commit, r.gh.Branches()["main"])
	r.equal(r.do("git log -1 --format=%B main"), "Fix it") // An empty message does not bring back the default.
	r.equal(r.do("show files main"), "README.md\na.txt\nb")
	pull := must(r.FindPull(ctx, branch))
	r.equal([]any{pull.Merged, pull.Open, pull.MergeCommit}, []any{true, false, commit})
	r.equal([]any{must(r.Issue(ctx, 1)).Open, r.do("show events")}, []any{true, ""})
}

func TestMergeToken(t *testing.T) {
	r := newRig(t)
	r.connect(r.gh.Token, r.gh.NewToken("deployer[bot]"))
	pull := r.pull()
	must(r.Merge(ctx, 2, forge.MergeRequest{Head: pull.Head, Method: "merge"}))
	_, deploys := r.gh.TakeEvent("push")
	r.equal([]any{pull.Author, must(r.gh.Pull(2)).MergedBy, deploys}, []any{bot, "deployer[bot]", true})
}

func TestMergeRefused(t *testing.T) {
	r := newRig(t)
	request := forge.MergeRequest{Head: r.pull().Head, Method: "squash"}
	for rules, reason := range map[string]string{
		"approvals=2": "At least 2 approving reviews", "approvals=1 classic": "At least 1 approving review", "code-owners=bob": "code owner",
		"checks=test": `"test" is expected`, "methods=rebase": "Squash merges are not allowed", "queue": "merge queue",
	} {
		r.do("rules " + rules)
		fails[*forge.Refusal](r, errorOf(r.Merge(ctx, 2, request)), reason)
	}
	r.do("rules", "commit main bob Clash a.txt=other")
	fails[*forge.Refusal](r, errorOf(r.Merge(ctx, 2, request)), "not mergeable")
	r.do("commit " + branch + " bob Agree a.txt=other")
	r.is(errorOf(r.Merge(ctx, 2, request)), forge.ErrHeadMoved)
	fails[error](r, errorOf(r.Merge(ctx, 2, forge.MergeRequest{})), "no approved commit")
	r.equal(must(r.gh.Pull(2)).Merged, false)
}

func TestMergeQueue(t *testing.T) {
	r := newRig(t)
	request := forge.MergeRequest{Head: r.pull().Head, Queue: true}
	r.do("rules queue approvals=1")
	fails[*forge.Refusal](r, errorOf(r.Merge(ctx, 2, request)), "approving review")
	r.is(errorOf(r.Merge(ctx, 2, forge.MergeRequest{Head: r.gh.Branches()["main"], Queue: true})), forge.ErrHeadMoved)

	r.do("review 2 alice approve")
	r.equal(must(r.Merge(ctx, 2, request)), "")
	r.equal(must(r.Merge(ctx, 2, request)), "")
	r.do("queue fail")
	r.equal(must(r.gh.Pull(2)).Queued, false)
	r.is(errorOf(r.Merge(ctx, 2, forge.MergeRequest{Head: request.Head, Queue: true, Queued: true})), forge.ErrDequeued)

	r.gh.SetHook(func(e forgetest.Effect) error {
		if e.After {
			return forge.ErrNotFound // Any error loses the reply.
		}
		return nil
	})
	r.equal(must(r.Merge(ctx, 2, request)), "")
	r.do("queue run")
	r.equal(must(r.Merge(ctx, 2, request)), r.gh.Branches()["main"])
}
