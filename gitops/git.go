package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cli says where, and in which environment, the git program runs. All of the package's processes
// start here.
type cli struct {
	dir    string
	env    []string
	config []string // key=value; these are arguments, so never a secret
}

// isolatedGit runs git without the machine's or the user's configuration.
func isolatedGit(dir string) cli {
	env := append(inherit("PATH", "SYSTEMROOT", "TMPDIR", "TEMP"),
		"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0")
	return cli{dir: dir, env: env, config: []string{"safe.directory=*"}}
}

// personalGit runs git as the user would, but for the variables with which an enclosing git
// command would point it at another repository.
func personalGit(dir string) cli {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		switch name, _, _ := strings.Cut(variable, "="); name {
		case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES":
			return true
		}
		return false
	})
	return cli{dir: dir, env: env}
}

func inherit(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (c cli) withEnv(env ...string) cli {
	c.env = slices.Concat(c.env, env)
	return c
}

func (c cli) withConfig(config ...string) cli {
	c.config = slices.Concat(c.config, config)
	return c
}

func (c cli) command(ctx context.Context, args ...string) *exec.Cmd {
	var all []string
	for _, setting := range c.config {
		all = append(all, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(all, args...)...)
	cmd.Dir, cmd.Env = c.dir, c.env
	// Git removes its lock files on SIGTERM. It is killed if that has not ended it within the delay.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	return cmd
}

// run returns git's standard output, even when git fails.
func (c cli) run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook may leave a child that holds the pipes
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &exit):
		return stdout.Bytes(), &exitError{args[0], exit.ExitCode(), cmp.Or(strings.TrimSpace(stderr.String()), exit.Error())}
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w; install git 2.38 or newer", err)
	}
	return nil, fmt.Errorf("git %s: %w", args[0], err)
}

// text is run for commands without input; it drops the last line end.
func (c cli) text(ctx context.Context, args ...string) (string, error) {
	out, err := c.run(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

type exitError struct {
	command string
	code    int
	stderr  string
}

func (e *exitError) Error() string { return "git " + e.command + ": " + e.stderr }

// saidNo reports exit status 1, with which many git commands answer "no" or "none".
func saidNo(err error) bool {
	var exit *exitError
	return errors.As(err, &exit) && exit.code == 1
}

func checkVersion(ctx context.Context, git cli) error {
	version, err := git.text(ctx, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return fmt.Errorf("found %q; install git 2.38 or newer", version)
	}
	return nil
}

// joinNUL and splitNUL write and read git's -z lists, in which any file name is safe.
func joinNUL(items []string) []byte {
	var list []byte
	for _, item := range items {
		list = append(append(list, item...), 0)
	}
	return list
}

func splitNUL(list []byte) []string {
	if len(list) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(list), "\x00"), "\x00")
}
