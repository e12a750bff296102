package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"autopilot/internal/actiontest"
	"autopilot/internal/state"
)

// TestCrashMatrixOnLaptop kills `autopilot` as it is about to write, rename or remove each
// file in a person's repository, on the way from a task to a commit.
func TestCrashMatrixOnLaptop(t *testing.T) {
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
	var status unix.WaitStatus
	// Tracing is slow, so only the command that is to be killed is traced.
	if c.target == "" || !c.killed && strings.HasPrefix(c.target, args[0]) {
		status, err = traceFileChanges(cmd, func(call, path string) bool { return c.reach(args[0]+" "+call, path) })
	} else if err = cmd.Run(); cmd.ProcessState != nil {
		status, err = unix.WaitStatus(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
	}
	if errors.Is(err, syscall.EPERM) {
		c.Skip("this machine does not let a process trace its child")
	}
	noError(c.T, err)
	if code := status.ExitStatus(); code > 0 && code != exitWaiting {
		text, _ := os.ReadFile(log.Name())
		c.Fatalf("autopilot %s: exit code %d\n%s", args, code, text)
	}
	c.killed = c.killed || status.Signaled()
	return status.Signaled()
}

// reach notes a change to a file, and reports whether it is the one to kill at.
func (c *laptopCrash) reach(call, path string) bool {
	name, inside := strings.CutPrefix(path, c.repo+"/")
	if !inside {
		return false
	}
	// Some names hold a time or a hash.
	if strings.ContainsAny(name, "0123456789") {
		name = filepath.Dir(name) + "/*"
	}
	c.seen[call+name]++
	point := fmt.Sprint(call, " ", name, " ", c.seen[call+name])
	c.points = append(c.points, point)
	return point == c.target
}

// syscallEntry is the kernel's struct ptrace_syscall_info.
type syscallEntry struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
	_      uint64
}

// traceFileChanges runs cmd, asks kill before each system call that changes a file, and kills it there if told to.
// strace can inject a signal too, but it counts calls by thread, and goroutines change threads.
func traceFileChanges(cmd *exec.Cmd, kill func(call, path string) bool) (status unix.WaitStatus, err error) {
	runtime.LockOSThread() // The tracer is a thread.
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid := cmd.Process.Pid
	defer func() { _ = cmd.Process.Release() }()
	for first := true; ; {
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil, !status.Stopped() && thread == pid:
			return status, err
		case !status.Stopped():
			continue
		case first:
			if err := unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL); err != nil {
				return 0, errors.Join(err, cmd.Process.Kill())
			}
			first = false
		}
		signal := status.StopSignal()
		switch signal {
		case unix.SIGTRAP | 0x80:
			if call, path := fileChange(thread); call != "" && kill(call, path) {
				_ = cmd.Process.Kill()
			}
			signal = 0
		case unix.SIGTRAP, unix.SIGSTOP: // The tracing's own.
			signal = 0
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // The thread may be gone.
	}
}

// fileChange names the call that a stopped thread is about to make, if it changes a file.
func fileChange(thread int) (call, path string) {
	var e syscallEntry
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(e), uintptr(unsafe.Pointer(&e)), 0, 0)
	if errno != 0 || e.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return "", ""
	}
	open := func(fd uint64) string {
		name := fmt.Sprintf("/proc/%d/fd/%d", thread, int32(fd))
		if int32(fd) == unix.AT_FDCWD {
			name = fmt.Sprintf("/proc/%d/cwd", thread)
		}
		name, _ = os.Readlink(name)
		return name
	}
	at := func(dir, address uint64) string {
		text := make([]byte, 512)
		_, _ = unix.PtracePeekData(thread, uintptr(address), text) // It may stop short, after the name's end.
		if name := unix.ByteSliceToString(text); !filepath.IsAbs(name) {
			return filepath.Join(open(dir), name)
		}
		return unix.ByteSliceToString(text)
	}
	switch e.number {
	case unix.SYS_WRITE:
		return "write", open(e.args[0])
	case unix.SYS_RENAMEAT:
		return "rename", at(e.args[2], e.args[3])
	case unix.SYS_UNLINKAT:
		path := at(e.args[0], e.args[1])
		if _, err := os.Lstat(path); err == nil {
			return "remove", path
		}
	}
	return "", ""
}
