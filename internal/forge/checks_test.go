package forge_test

import (
	"fmt"
	"strings"
	"testing"

	"autopilot/internal/forge"
	"autopilot/internal/forge/forgetest"
)

func TestChecks(t *testing.T) {
	r := newRig(t)
	r.equal(len(must(r.Checks(ctx, r.gh.Branches()["main"]))), 0) // The combined status says pending.
	r.do("set ci=test")
	head := r.pull().Head
	after := func(commands ...string) (states []string) {
		r.do(commands...)
		for _, c := range must(r.Checks(ctx, head)) {
			states = append(states, strings.Join(strings.Fields(fmt.Sprintln(c.Name, c.State, c.Workflow, c.Summary)), " "))
		}
		return states
	}
	const ci = " .github/workflows/ci.yml"
	r.equal(after(), []string{"CI held" + ci})
	r.equal(after("release "+branch+" bob"), []string{"test pending" + ci})
	r.equal(after("ci "+branch+" test failed want_1,_got_2", "status "+branch+" jenkins pending", "check "+branch+" scan failed Two_alerts"),
		[]string{"jenkins pending", "scan failed Two alerts", "test failed" + ci})

	failed := must(r.Checks(ctx, head))[2]
	r.equal(failed.Run, r.gh.Runs()[0].ID)
	r.equal(must(r.JobLog(ctx, failed.Job)), "##[group]Run test\n##[endgroup]\nwant 1, got 2\n##[error]Process completed with exit code 1.")
	r.is(errorOf(r.JobLog(ctx, 1)), forge.ErrNotFound)

	r.equal(after("ci "+branch+" test passed", "status "+branch+" jenkins passed", "check "+branch+" scan passed"),
		[]string{"jenkins passed", "scan passed", "test passed" + ci})

	// A review's own run shows too, and the next one replaces it.
	for range 2 {
		r.do("review 2 alice approve")
		e, _ := r.gh.TakeEvent("pull_request_review")
		run := r.gh.StartRun(e)
		r.equal(after()[:2], []string{"autopilot pending .github/workflows/autopilot.yml", "jenkins passed"})
		r.ok(r.gh.EndRun(run, "cancelled"))
	}
}

func TestLongJobLog(t *testing.T) {
	r := newRig(t)
	noise := strings.Repeat("ok  \texample.com/package\t0.01s\n", 5000)
	log := noise + "\x1b[31m--- FAIL: TestSum\x1b[0m\n    want 1, got 2\n" + strings.Repeat("가", 100_000) + "\n" + noise + "last line"
	r.ok(r.gh.ReportCI("main", forgetest.CI{Name: "test", State: forgetest.Failed, Log: log}))
	text := must(r.JobLog(ctx, must(r.Checks(ctx, r.gh.Branches()["main"]))[0].Job))
	for _, want := range []string{"Run test\n", "\n--- FAIL: TestSum\n    want 1, got 2\n", "lines left out]", "last line\n"} {
		if !strings.Contains(text, want) || len(text) > 17<<10 {
			t.Errorf("want %q in a short excerpt; got %d bytes: %.2000s", want, len(text), text)
		}
	}
}

func TestRuns(t *testing.T) {
	r := newRig(t)
	r.do("event drop")
	r.ok(r.Dispatch(ctx, ".github/workflows/autopilot.yml", "main", map[string]string{"issue": "1"}))
	r.is(r.Dispatch(ctx, "absent.yml", "main", nil), forge.ErrNotFound)
	e, _ := r.gh.TakeEvent()
	r.equal(strings.Contains(string(e.Payload), `"inputs":{"issue":"1"}`), true)

	id := r.gh.StartRun(e)
	r.equal(must(r.Run(ctx, id, 1)), forge.Run{})
	r.do("run cancel last", "job rerun last "+t.TempDir())
	r.equal(must(r.Run(ctx, id, 1)), forge.Run{Ended: true, Cancelled: true})
	r.equal(must(r.Run(ctx, id, 2)), forge.Run{})
	r.do("run end last failure")
	r.equal(must(r.Run(ctx, id, 2)), forge.Run{Ended: true})
	r.is(errorOf(r.Run(ctx, id, 3)), forge.ErrNotFound)
}
