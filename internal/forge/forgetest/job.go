package forgetest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Job is a runner that is ready for its first step after the checkout.
type Job struct {
	Run     int64
	Attempt int
	Event   Event
	// Workspace is the checkout.
	Workspace               string
	OutputFile, SummaryFile string
	// Env is the runner's variables as KEY=VALUE, and the job token as
	// INPUT_GITHUB_TOKEN. It has no PATH or HOME.
	Env []string
}

// StartJob starts a run for an event, and prepares a runner in a new folder
// under dir. The run is in progress until EndRun.
func (s *Server) StartJob(e Event, dir string) (*Job, error) {
	return result(s, func() (*Job, error) { return s.prepare(s.startRun(e), dir) })
}

// RerunJob is StartJob for the next attempt of a run that has ended, with the same payload.
func (s *Server) RerunJob(id int64, dir string) (*Job, error) {
	return result(s, func() (*Job, error) {
		run, err := s.run(id)
		if err != nil {
			return nil, err
		}
		if run.conclusion() == "" {
			return nil, fmt.Errorf("run %d is still in progress", id)
		}
		run.retry()
		s.startOwnJob(run)
		return s.prepare(run, dir)
	})
}

// pullOf gives the pull request on whose trial merge an event's workflows run, or nil.
func (s *Server) pullOf(e Event) *Pull {
	if !strings.HasPrefix(e.Name, "pull_request") {
		return nil
	}
	p, _ := s.pull(e.Number)
	return p
}

func (s *Server) prepare(run *Run, dir string) (*Job, error) {
	dir, err := filepath.Abs(filepath.Join(dir, fmt.Sprintf("run-%d-%d", run.ID, len(run.Attempts))))
	if err != nil {
		return nil, err
	}
	temp := filepath.Join(dir, "_temp")
	job := &Job{
		Run: run.ID, Attempt: len(run.Attempts), Event: run.trigger, Workspace: filepath.Join(dir, s.name),
		OutputFile: filepath.Join(temp, "output"), SummaryFile: filepath.Join(temp, "summary.md"),
	}
	branchRef := "refs/heads/" + s.DefaultBranch
	ref, sha, headRef, baseRef := branchRef, run.Head, "", ""
	if p := s.pullOf(run.trigger); p != nil && p.Open && !s.conflicted(p) {
		base := s.branches[p.Base]
		ref, headRef, baseRef = fmt.Sprintf("refs/pull/%d/merge", p.Number), p.Branch, p.Base
		sha = s.commitTree(p.Author, s.mergeTree(base, p.Head), fmt.Sprintf("Merge %s into %s", p.Head, base), base, p.Head)
		s.git("update-ref", ref, sha)
	} else if p != nil {
		sha = s.branches[s.DefaultBranch]
	}
	if run.Event != "pull_request" { // GitHub sets these for that event alone.
		headRef, baseRef = "", ""
	}

	eventFile, envFile := filepath.Join(temp, "event.json"), filepath.Join(temp, "env")
	err = errors.Join(
		os.MkdirAll(temp, 0o755),
		os.WriteFile(eventFile, run.trigger.Payload, 0o644),
		os.WriteFile(envFile, nil, 0o644), os.WriteFile(job.OutputFile, nil, 0o644), os.WriteFile(job.SummaryFile, nil, 0o644),
		s.checkout(job.Workspace, pick(s.settings.CheckoutEventRef, ref, branchRef)))
	job.Env = []string{
		"CI=true", "GITHUB_ACTIONS=true", "RUNNER_OS=Linux", "RUNNER_TEMP=" + temp,
		"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.APIURL, "GITHUB_GRAPHQL_URL=" + s.GraphQLURL,
		"GITHUB_REPOSITORY=" + s.Repo, "GITHUB_REPOSITORY_OWNER=" + s.owner,
		"GITHUB_EVENT_NAME=" + run.Event, "GITHUB_EVENT_PATH=" + eventFile,
		"GITHUB_ACTOR=" + run.Actor, "GITHUB_TRIGGERING_ACTOR=" + run.Actor,
		"GITHUB_REF=" + ref, "GITHUB_REF_NAME=" + strings.SplitN(ref, "/", 3)[2], "GITHUB_SHA=" + sha,
		"GITHUB_HEAD_REF=" + headRef, "GITHUB_BASE_REF=" + baseRef,
		fmt.Sprint("GITHUB_RUN_ID=", run.ID), fmt.Sprint("GITHUB_RUN_ATTEMPT=", job.Attempt),
		fmt.Sprint("GITHUB_RUN_NUMBER=", slices.Index(s.runs, run)+1),
		"GITHUB_JOB=" + run.Name, "GITHUB_WORKFLOW=" + run.Name, "GITHUB_WORKFLOW_REF=" + s.Repo + "/" + run.Path + "@" + ref,
		"GITHUB_WORKSPACE=" + job.Workspace, "GITHUB_ENV=" + envFile,
		"GITHUB_OUTPUT=" + job.OutputFile, "GITHUB_STEP_SUMMARY=" + job.SummaryFile,
		"INPUT_GITHUB_TOKEN=" + s.Token,
	}
	return job, err
}

// Checkout makes a depth-1 checkout of a branch in dir, as actions/checkout
// does; "" is the default branch.
func (s *Server) Checkout(dir, branch string) error {
	return s.act(func() error { return s.checkout(dir, "refs/heads/"+cmp.Or(branch, s.DefaultBranch)) })
}

func (s *Server) checkout(dir, ref string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	tracking := "refs/remotes/" + pick(isBranch, "origin/"+branch, strings.TrimPrefix(ref, "refs/"))
	steps := [][]string{
		{"init", "--quiet"},
		{"remote", "add", "origin", s.URL + "/" + s.Repo},
		// Straight from the disk, so that it meets no fault and adds to no count.
		{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch", "--quiet", "--no-tags", "--depth=1", s.GitDir, "+" + ref + ":" + tracking},
		pick(isBranch, []string{"checkout", "--quiet", "-B", branch, tracking}, []string{"checkout", "--quiet", tracking}),
	}
	if s.settings.PersistCredentials {
		basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + s.Token))
		steps = append(steps, []string{"config", "http." + s.URL + "/.extraheader", "AUTHORIZATION: basic " + basic})
	}
	for _, args := range steps {
		if _, err := s.runGit(dir, "", args...); err != nil {
			return err
		}
	}
	return nil
}

// Outputs reads the step's outputs as the runner does: NAME=VALUE, or
// NAME<<END and lines up to END.
func (j *Job) Outputs() (map[string]string, error) {
	data, err := os.ReadFile(j.OutputFile)
	outputs := map[string]string{}
	for lines := strings.Split(string(data), "\n"); len(lines) > 0; lines = lines[1:] {
		name, value, plain := strings.Cut(lines[0], "=")
		if strings.Contains(name, "<<") {
			name, end, _ := strings.Cut(lines[0], "<<")
			at := slices.Index(lines[1:], end) + 1
			if at == 0 {
				return nil, fmt.Errorf("output %s lacks its closing %q", name, end)
			}
			outputs[name], lines = strings.Join(lines[1:at], "\n"), lines[at:]
		} else if plain {
			outputs[name] = value
		} else if name != "" {
			return nil, fmt.Errorf("%q is not an output", name)
		}
	}
	return outputs, err
}
