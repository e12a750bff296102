package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"autopilot/internal/engine/modeltest"
)

// testdata/recovery/README.md describes these words.
func init() {
	scriptCommands["hold"] = cmdHoldRun
	scriptCommands["unhold"] = cmdUnholdRun
	scriptCommands["restart-job"] = cmdRestartJob
	scriptCommands["chatter"] = func(ts *testscript.TestScript, _ bool, args []string) {
		count, err := strconv.Atoi(args[1])
		ts.Check(err)
		for range count {
			_, err := storyOf(ts).site.Forge.Do([]string{"comment", args[0], "dave", "+1"})
			ts.Check(err)
		}
	}
	scriptCommands["source-file"] = func(ts *testscript.TestScript, _ bool, args []string) {
		data, err := os.ReadFile(filepath.Join("../..", args[0]))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o644))
	}
}

// TestSlowRecovery runs the stories that wait for a real clock or move tens of megabytes.
func TestSlowRecovery(t *testing.T) {
	if os.Getenv("AUTOPILOT_SLOW") == "" {
		t.Skip("set AUTOPILOT_SLOW=1")
	}
	common, err := txtar.ParseFile("testdata/common.txtar")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/recovery/slow", Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error { return setUp(env, common) },
	})
}

// heldRuns maps a story to the function that lets its held run go on, and waits for it.
var heldRuns sync.Map

func cmdHoldRun(ts *testscript.TestScript, _ bool, args []string) {
	s := storyOf(ts)
	event, ok := s.site.Forge.TakeEvent(args[1:]...)
	if !ok {
		ts.Fatalf("no %v event is waiting", args[1:])
	}
	job, err := s.site.Prepare(event, slices.DeleteFunc(environment(ts), func(pair string) bool { return !strings.HasPrefix(pair, "INPUT_") })...)
	ts.Check(err)

	reached, resume, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
	first := make(chan struct{}, 1)
	first <- struct{}{}
	before := s.site.Model.Before
	s.site.Model.Before = func(r modeltest.Request) {
		if strings.Contains(fmt.Sprintf("%s turn %d", r.Step, r.Turn), args[0]) {
			select {
			case <-first:
				close(reached)
				<-resume
			default:
			}
		}
		before(r)
	}
	var log bytes.Buffer
	job.Cmd.Stdout, job.Cmd.Stderr = &log, &log
	ts.Check(job.Cmd.Start())
	var code int
	go func() { defer close(ended); code, err = job.Wait() }()
	letGo := sync.OnceFunc(func() { close(resume) })
	ts.Defer(func() { _ = job.Cmd.Process.Kill(); letGo(); <-ended })
	select {
	case <-reached:
	case <-ended:
		ts.Fatalf("the run ended before %s:\n%s", args[0], &log)
	}
	heldRuns.Store(s, func(kill bool) int {
		if kill {
			ts.Check(job.Cmd.Process.Kill())
		}
		letGo()
		<-ended
		ts.Check(err)
		outputs, err := job.Outputs()
		ts.Check(err)
		fmt.Fprintf(ts.Stdout(), "%soutput status=%s\n", &log, outputs["status"])
		return code
	})
}

func cmdUnholdRun(ts *testscript.TestScript, _ bool, args []string) {
	finish, _ := heldRuns.LoadAndDelete(storyOf(ts))
	if code := finish.(func(bool) int)(slices.Contains(args, "kill")); code > 0 {
		ts.Fatalf("exit code %d", code)
	}
}

// cmdRestartJob runs the example workflow's restart job for the last run, with a gh that calls the fake.
func cmdRestartJob(ts *testscript.TestScript, _ bool, _ []string) {
	s := storyOf(ts)
	data, err := os.ReadFile("../../examples/autopilot.yml")
	ts.Check(err)
	var workflow struct {
		Name string
		Jobs struct {
			Restart struct {
				If    string
				Steps []struct{ Run string }
			}
		}
	}
	ts.Check(yaml.Unmarshal(data, &workflow))
	job := workflow.Jobs.Restart
	// The stories and the crash matrix act this condition out.
	if want := "failure() && needs.autopilot.outputs.status == '' && !inputs.died"; job.If != want {
		ts.Fatalf("the restart job runs if %q; the tests assume %q", job.If, want)
	}
	step := exec.Command("sh", "-ec", `gh() { printf '%s\n' "$@"; }; `+job.Steps[0].Run)
	step.Env = []string{fmt.Sprint("GITHUB_RUN_ID=", s.lastRun), "GITHUB_REPOSITORY=" + s.site.Forge.Repo, "GITHUB_WORKFLOW=" + workflow.Name}
	out, err := step.Output()
	ts.Check(err)
	words, inputs := strings.Split(string(out), "\n"), map[string]string{}
	if !strings.HasPrefix(string(out), "workflow\nrun\nautopilot") {
		ts.Fatalf("the restart job runs gh %q", words)
	}
	for i, word := range words {
		if word == "--field" {
			name, value, _ := strings.Cut(words[i+1], "=")
			inputs[name] = value
		}
	}
	ts.Check(s.site.Forge.Dispatch("alice", inputs))
}
