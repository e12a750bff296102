package main

import (
	"bytes"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"autopilot/internal/actiontest"
	"autopilot/internal/engine/modeltest"
)

// laptop is a repository and a fresh home, with nothing of this machine's environment but PATH.
type laptop struct {
	dir string
	env []string
}

func (b *bench) laptop() *laptop {
	home := b.folder()
	write(home, map[string]string{".gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[safe]\ndirectory = *\n"})
	return &laptop{dir: b.folder(), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}}
}

func (b *bench) repository(files map[string]string) *laptop {
	l := b.laptop()
	write(l.dir, files)
	l.sh("git init -q && git add -A && git commit -qm 'Add the parts' && git gc -q")
	return l
}

func (l *laptop) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = l.dir, l.env
	return cmd
}

func (l *laptop) sh(script string) string {
	out, _ := timed(l.command("sh", "-ec", script), 0, nil)
	return strings.TrimSpace(out)
}

// timed runs a command that must give the exit code, and returns its output and milliseconds.
func timed(cmd *exec.Cmd, exit int, started func(pid int)) (string, float64) {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	begin := time.Now()
	check(cmd.Start())
	if started != nil {
		started(cmd.Process.Pid)
	}
	err := cmd.Wait()
	took := since(begin)
	if cmd.ProcessState.ExitCode() != exit {
		log.Panicf("%s: %v, want exit code %d\n%s", cmd, err, exit, out.String())
	}
	return out.String(), took
}

func since(begin time.Time) float64 { return float64(time.Since(begin).Microseconds()) / 1000 }

// serve starts a model for the laptop's programs.
func (l *laptop) serve(script string) (*modeltest.Server, func()) {
	model := must(modeltest.New(script))
	server := httptest.NewServer(model)
	l.env = append(l.env, "ANTHROPIC_API_KEY="+actiontest.Key, "ANTHROPIC_BASE_URL="+server.URL,
		"AUTOPILOT_PROVIDER=anthropic", "AUTOPILOT_BASE_URL="+server.URL, "AUTOPILOT_MAX_COST=100",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return model, server.Close
}

// side is one of the programs that are compared.
type side string

const (
	autopilot  side = "autopilot"
	claude     side = "Claude Code"
	claudeBare side = "Claude Code `--bare`"
)

// result is one job done by one side.
type result struct {
	requests []modeltest.Request
	// first and wall are milliseconds from the start: to the first model request, and to the end.
	first, wall float64
}

// do runs a job to its end, and checks that every edit was made.
func (b *bench) do(s side, j job, p pace, started func(pid int)) result {
	l := b.repository(j.files)
	script, args, exit, diff := j.ours(p), []string{"autopilot", "run", j.request}, 3, "autopilot diff"
	if s != autopilot {
		script, exit, diff = j.claude(p), 0, "git diff"
		args = []string{"claude", "-p", j.request, "--output-format", "stream-json", "--verbose", "--permission-mode", "dontAsk", "--allowedTools", "Read,Edit,Bash"}
	}
	if s == claudeBare {
		args = append(args, "--bare")
	}
	model, stop := l.serve(script)
	defer stop()
	var r result
	var once sync.Once
	begin := time.Now()
	model.Before = func(modeltest.Request) { once.Do(func() { r.first = since(begin) }) }
	var out string
	out, r.wall = timed(l.command(args...), exit, started)
	if made := strings.Count(l.sh(diff), "\n+limit=new"); made != j.edits() {
		log.Panicf("%s made %d edits of %d in %s\n%s", s, made, j.edits(), filepath.Base(l.dir), out)
	}
	r.requests = model.Requests()
	return r
}
