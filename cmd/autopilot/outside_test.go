package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"
)

// TestOutsideServer runs a task on a server and a model that we did not write. The model
// may fail the task. The run must still end in time, say so truthfully, and count what the server counted.
func TestOutsideServer(t *testing.T) {
	server, err := url.Parse(os.Getenv("AUTOPILOT_TEST_SERVER"))
	if err != nil || server.Host == "" {
		t.Skip("run `make local-model`")
	}
	var mu sync.Mutex
	var replies []*bytes.Buffer
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ModifyResponse = func(r *http.Response) error {
		mu.Lock()
		defer mu.Unlock()
		replies = append(replies, new(bytes.Buffer))
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(r.Body, replies[len(replies)-1]), r.Body}
		return nil
	}
	witness := httptest.NewServer(proxy)
	defer witness.Close()

	dir := t.TempDir()
	common, err := txtar.ParseFile("testdata/common.txtar")
	if err == nil {
		err = txtar.Write(common, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	sh := func(script string) (string, int) {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = filepath.Join(dir, "project")
		cmd.Env = []string{
			"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"),
			"AUTOPILOT_BASE_URL=" + witness.URL + "/v1", "AUTOPILOT_MODEL=" + os.Getenv("AUTOPILOT_TEST_MODEL"), "AUTOPILOT_MAX_MINUTES=10",
		}
		out, _ := cmd.CombinedOutput()
		t.Logf("$ %s\n%s", script, out)
		return string(out), cmd.ProcessState.ExitCode()
	}
	sh("git init -q && git add -A && git commit -qm 'Add calc'")
	out, exit := sh(`autopilot run "$(cat ../bug.md)"`)
	if !slices.Contains([]int{exitWaiting, exitBlocked, exitContinue}, exit) {
		t.Errorf("exit code %d", exit)
	}
	status, _ := sh("autopilot status --json")
	if strings.Contains(out, "Verified") {
		if _, exit := sh("autopilot diff | git apply && make test"); exit != 0 {
			t.Error("the change was called verified, but fails its checks")
		}
	}

	witness.Close() // It waits for the last reply.
	var served, counted [2]int64
	for _, reply := range replies {
		var last gjson.Result
		for line := range strings.Lines(reply.String()) {
			if usage := gjson.Get(strings.TrimPrefix(line, "data: "), "usage"); usage.IsObject() {
				last = usage
			}
		}
		served[0] += last.Get("prompt_tokens").Int()
		served[1] += last.Get("completion_tokens").Int()
	}
	for _, stage := range gjson.Get(status, "cost_by_stage").Map() {
		counted[0] += stage.Get("input").Int() + stage.Get("cache_read").Int()
		counted[1] += stage.Get("output").Int()
	}
	t.Logf("%d calls; tokens in and out: the server says %v, autopilot %v", len(replies), served, counted)
	// A call that max_minutes cut short has no usage, and is charged by an estimate.
	if served[0] == 0 || exit != exitContinue && counted != served || counted[0] < served[0] || counted[1] < served[1] {
		t.Error("the usage differs")
	}
}
