package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"autopilot/internal/actiontest"
	"autopilot/internal/state"
)

// TestCrashMatrixOnLaptop kills `autopilot` as it is about to write, rename or remove each
// file in a person's repository, on the way from a task to a commit.
func TestCrashMatrixOnLaptop(t *testing.T) {
	// Its filter starts on a thread of this process, where a call that nobody answers yet could stall every other test.
	if os.Getenv("AUTOPILOT_CRASH") == "" {
		t.Skip("run `make crash-matrix`, or set AUTOPILOT_CRASH")
	}
	t.Parallel()
	whole := &laptopCrash{T: t}
	tree := whole.play()
	for _, point := range crashSample(t, whole.points, 2) {
		t.Run(strings.ReplaceAll(point, "/", "_"), func(t *testing.T) {
			t.Parallel()
			c := &laptopCrash{T: t, target: point}
			if got := c.play(); got != tree {
				t.Errorf("it committed tree %s; with no crash it commits %s", got, tree)
			}
			if !c.killed {
				t.Skip("this run had fewer such writes")
			}
		})
	}
}

type laptopCrash struct {
	*testing.T
	target string
	repo   string
	env    []string
	points []string
	seen   map[string]int
	killed bool
}

func (c *laptopCrash) play() string {
	site := crashSite(c.T)
	dir, err := filepath.EvalSymlinks(site.Dir)
	noError(c.T, err)
	c.seen, c.repo = map[string]int{}, filepath.Join(dir, "repo")
	c.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "TMPDIR=" + filepath.Join(dir, "tmp"), "GIT_CONFIG_NOSYSTEM=1",
		"AUTOPILOT_API_KEY=" + actiontest.Key, "AUTOPILOT_PROVIDER=anthropic", "AUTOPILOT_BASE_URL=" + site.ModelURL,
	}
	for _, name := range []string{"repo", "home", "tmp"} {
		noError(c.T, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	c.git("clone", "-q", "-c", "user.name=Test", "-c", "user.email=test@example.com", site.Forge.GitDir, ".")

	// The person types whatever the state calls for, until the commit is there and the state is gone.
	saved := len(crashSteps)
	for commands := 0; ; commands++ {
		file, _ := os.ReadFile(filepath.Join(c.repo, state.PipelinePath))
		args := []string{"run", "add subtracts"}
		switch {
		case commands > 6:
			c.Fatal("the commands do not come to an end")
		case strings.Contains(string(file), `"kind": "question"`):
			args = []string{"answer", "Integers only."}
		case strings.Contains(string(file), `"kind": "approval"`):
			args = []string{"approve"}
		case file == nil && c.git("rev-list", "--count", "HEAD") != "1":
			checkSteps(c.T, site.Model, saved)
			if count, status := c.git("rev-list", "--count", "HEAD"), c.git("status", "--porcelain"); count != "2" || status != "" {
				c.Errorf("%s commits, and git status says %q", count, status)
			}
			if tasks, _ := os.ReadFile(filepath.Join(c.repo, state.TasksPath)); strings.Count(string(tasks), "- [") != 2 || strings.Contains(string(tasks), "- [ ]") {
				c.Errorf("TASKS.md:\n%s", tasks)
			}
			return c.git("rev-parse", "HEAD^{tree}")
		}
		if c.autopilot(args) {
			file, _ = os.ReadFile(filepath.Join(c.repo, state.PipelinePath))
			saved = savedSteps(c.T, file)
		}
	}
}

func (c *laptopCrash) git(args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = c.repo, c.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c *laptopCrash) autopilot(args []string) (killed bool) {
	log, err := os.Create(filepath.Join(c.repo, "..", "log"))
	noError(c.T, err)
	defer log.Close()
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.repo, c.env, log, log
	listener, err := startIntercepted(cmd)
	if listener < 0 {
		c.Skipf("this kernel does not let a process intercept its child's calls: %v", err)
	}
	defer unix.Close(listener)
	noError(c.T, err)
	var ended atomic.Bool
	var serving sync.WaitGroup
	serving.Go(func() {
		serveIntercepted(listener, &ended, func(thread uint32, call, path string) {
			_, err := os.Stat(fmt.Sprintf("/proc/%d/task/%d", cmd.Process.Pid, thread))
			if ours := err == nil; ours && c.reach(args[0]+" "+call, path) {
				_ = cmd.Process.Kill()
			}
		})
	})
	_ = cmd.Wait() // The exit code says it all.
	ended.Store(true)
	serving.Wait()
	code := cmd.ProcessState.ExitCode()
	if code > 0 && code != exitWaiting {
		text, _ := os.ReadFile(log.Name())
		c.Fatalf("autopilot %s: exit code %d\n%s", args, code, text)
	}
	c.killed = c.killed || code < 0
	return code < 0
}

// varyingName matches a name that holds a time, a hash or a random number.
var varyingName = regexp.MustCompile(`[^/]*\d[^/]*`)

// reach notes a change to a file, and reports whether it is the one to kill at.
func (c *laptopCrash) reach(call, path string) bool {
	name, inside := strings.CutPrefix(path, c.repo+"/")
	if !inside {
		return false
	}
	name = varyingName.ReplaceAllString(name, "*")
	c.seen[call+name]++
	point := fmt.Sprint(call, " ", name, " ", c.seen[call+name])
	c.points = append(c.points, point)
	return point == c.target
}

// startIntercepted starts cmd under a seccomp filter that holds each write, rename and removal
// until the listener lets it go. The listener is -1 if there can be none.
// strace can inject a signal too, but it counts calls by thread, and goroutines change threads.
func startIntercepted(cmd *exec.Cmd) (listener int, err error) {
	const load, equals, answer = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{
		{Code: load, K: 0},
		{Code: equals, K: unix.SYS_RENAMEAT, Jt: 4},
		{Code: equals, K: unix.SYS_UNLINKAT, Jt: 3},
		{Code: equals, K: unix.SYS_WRITE, Jf: 3},
		// Go's scheduler wakes itself with a write of eight bytes, and must not be held.
		{Code: load, K: 32},
		{Code: equals, K: 8, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
	}
	listener = -1
	var starting sync.WaitGroup
	starting.Go(func() {
		runtime.LockOSThread() // The filter is this thread's, and ends with it.
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return
		}
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
			uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
		if err = errno; errno == 0 {
			listener, err = int(fd), cmd.Start()
		}
	})
	starting.Wait()
	return listener, err
}

// heldCall is the kernel's struct seccomp_notif.
type heldCall struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// serveIntercepted shows each held call to see, and then lets it go.
func serveIntercepted(listener int, ended *atomic.Bool, see func(thread uint32, call, path string)) {
	for !ended.Load() {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, 20); err != nil || waiting[0].Revents&unix.POLLIN == 0 {
			continue
		}
		var held heldCall
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&held))); errno != 0 {
			continue
		}
		if call, path := held.change(); call != "" {
			see(held.thread, call, path)
		}
		goOn := struct {
			id, _    uint64
			_, flags uint32
		}{id: held.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&goOn))) // The thread may be gone.
	}
}

// change names the call and its file, unless it would change nothing.
func (h heldCall) change() (call, path string) {
	proc := fmt.Sprintf("/proc/%d/", h.thread)
	open := func(fd uint64) string {
		name := fmt.Sprint("fd/", int32(fd))
		if int32(fd) == unix.AT_FDCWD {
			name = "cwd"
		}
		name, _ = os.Readlink(proc + name)
		return name
	}
	at := func(dir, address uint64) string {
		text := make([]byte, 512)
		if memory, err := os.Open(proc + "mem"); err == nil {
			_, _ = memory.ReadAt(text, int64(address)) // It may stop short, after the name's end.
			_ = memory.Close()
		}
		if name := unix.ByteSliceToString(text); !filepath.IsAbs(name) {
			return filepath.Join(open(dir), name)
		}
		return unix.ByteSliceToString(text)
	}
	switch h.number {
	case unix.SYS_WRITE:
		return "write", open(h.args[0])
	case unix.SYS_RENAMEAT:
		return "rename", at(h.args[2], h.args[3])
	}
	path = at(h.args[0], h.args[1])
	if _, err := os.Lstat(path); err != nil {
		return "", ""
	}
	return "remove", path
}
