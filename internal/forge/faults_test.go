package forge_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"autopilot/internal/forge"
	"autopilot/internal/forge/forgetest"
)

// wholeJob makes every kind of write, and checks that each took effect once.
func (r *rig) wholeJob() {
	r.equal(must(r.Issue(ctx, 1)).Title, "Title")
	_, _, err := r.LastEdit(ctx, 1)
	r.ok(err)
	id := must(r.AddComment(ctx, 1, "Working"))
	r.ok(r.EditComment(ctx, id, "Done"))
	r.ok(r.React(ctx, id, "rocket"))
	pull := r.pull()
	r.ok(r.RequestReview(ctx, pull.Number, "alice"))
	r.do("review 2 alice approve Fine a.txt:1=Why?")
	r.ok(r.Reply(ctx, 2, must(r.ReviewComments(ctx, 2))[0].ID, "Because"))
	commit := must(r.Merge(ctx, 2, forge.MergeRequest{Head: pull.Head, Method: "squash", Title: "Fix"}))
	r.ok(r.CloseIssue(ctx, 1))

	r.equal(r.do("show comments 1"), "--- github-actions[bot]\nDone")
	r.equal(r.do("show reactions 1"), "1 github-actions[bot] rocket")
	r.equal(r.do("show pulls"), "#2 merged "+branch+": Title")
	r.equal(len(r.gh.LineComments(2)), 2)
	r.equal([]any{r.do("show log main"), r.gh.Branches()["main"], must(r.gh.Issue(1)).Open}, []any{"Fix\nInitial commit", commit, false})
}

func TestEveryFaultOnEveryWrite(t *testing.T) {
	for _, fault := range []string{"503", "cut", "lose", "lose-502", "truncate", "429", "403"} {
		t.Run(fault, func(t *testing.T) {
			r := newRig(t)
			requests := []string{
				"GET_/issues/1", "POST_/graphql", "POST_/issues/1/comments", "PATCH_/issues/comments", "/reactions",
				"/requested", "/replies", "POST_/pulls", "/merge", "PATCH_/issues/1",
			}
			for _, request := range requests {
				r.do("fail " + fault + " " + request)
			}
			r.wholeJob()
			r.equal(r.gh.Counts().Faults, len(requests))
		})
	}
}

func TestRandomFaults(t *testing.T) {
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t)
			r.do(fmt.Sprint("fail randomly 35 ", seed+1))
			r.wholeJob()
			r.equal(r.gh.Counts().Faults > 0, true)
		})
	}
}

func TestRequestBudget(t *testing.T) {
	r := newRig(t)
	r.wholeJob()
	r.equal(r.gh.Counts().Requests, 11) // one for each call
}

func TestAnEarlierCommentIsNotTheLostOne(t *testing.T) {
	r := newRig(t)
	for i, prepare := range []func(){
		func() {},                            // The client has yet to hear from GitHub.
		func() {},                            // It posted the same text a moment ago.
		func() { r.connect(r.gh.Token, "") }, // An earlier run did.
		func() { r.connect(r.gh.NewToken("bob"), "") }, // The token is a person's.
		func() { r.do("advance 1m"); r.connect(r.gh.Token, ""); must(r.Issue(ctx, 1)) },
	} {
		prepare()
		r.do("fail 503 POST", "fail lose POST")
		id := must(r.AddComment(ctx, 1, "Please approve"))
		comments := r.gh.Comments(1)
		r.equal([]any{len(comments), id}, []any{i + 1, comments[len(comments)-1].ID})
	}
}

func TestAStrangersCopyIsNotTheLostComment(t *testing.T) {
	r := newRig(t)
	var first sync.Once
	r.gh.SetHook(func(forgetest.Effect) (err error) {
		first.Do(func() { err = errors.Join(errorOf(r.gh.Comment(1, "oscar", "Status")), errors.New("cut")) })
		return err
	})
	id := must(r.AddComment(ctx, 1, "Status"))
	r.equal([]any{r.gh.Comments(1)[1].ID, r.gh.Comments(1)[1].Author}, []any{id, forgetest.Bot})
}

func TestOutageEnds(t *testing.T) {
	r := newRig(t)
	r.do("fail 503 POST -1")
	fails[error](r, errorOf(r.AddComment(ctx, 1, "Text")), "comment on #1: GitHub answers 503")
	r.equal(r.gh.Counts().Faults, 7)

	// While it cannot look for its comment, it does not post it again.
	r.do("fail clear", "fail lose POST", "fail 503 GET -1")
	fails[error](r, errorOf(r.AddComment(ctx, 1, "Text")), "503")
	r.equal(len(r.gh.Comments(1)), 1)
}

func TestRateLimits(t *testing.T) {
	for limits, wait := range map[string]time.Duration{
		"per-hour=3": time.Hour, "per-hour=3 status=429": time.Hour, "points-per-minute=16": time.Minute,
		"creates-per-minute=3 status=429": time.Minute, "creates-per-hour=3": time.Hour,
	} {
		t.Run(limits, func(t *testing.T) {
			r := newRig(t)
			r.do("limits " + limits)
			for i := range 4 {
				must(r.AddComment(ctx, 1, fmt.Sprint(i)))
			}
			r.equal([]int{len(r.gh.Comments(1)), r.gh.Counts().Limited}, []int{4, 1})
			if slept := time.Duration(r.slept.Load()); (slept - wait).Abs() > 30*time.Second {
				t.Errorf("waited %s, want about %s", slept, wait)
			}
		})
	}
}

func TestUnchangedReadsAreFreeAndGraphQLWaits(t *testing.T) {
	r := newRig(t)
	r.do("limits per-hour=2")
	for range 3 {
		must(r.Issue(ctx, 1))
	}
	r.equal(r.gh.Counts().Limited, 0)
	for range 3 {
		_, _, err := r.LastEdit(ctx, 1)
		r.ok(err)
	}
	r.equal(r.gh.Counts().Limited, 1)
}

func TestAWaitCanBeCancelled(t *testing.T) {
	r := newRig(t)
	r.do("limits per-hour=1")
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := must(forge.New(forge.Options{APIURL: r.gh.APIURL, Repo: r.gh.Repo, Token: r.gh.Token, Log: func(string) { cancel() }}))
	must(c.Issue(ctx, 1))
	r.is(errorOf(c.Repository(ctx)), context.Canceled)
}

func TestParallelWritersUnderFaultsAndLimits(t *testing.T) {
	r := newRig(t)
	r.do("limits github", "fail randomly 5 1")
	var group sync.WaitGroup
	for writer := range 10 {
		group.Go(func() {
			for i := range 15 {
				if _, err := r.AddComment(ctx, 1, fmt.Sprint(writer, "-", i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	r.equal(len(r.gh.Comments(1)), 150)
}
