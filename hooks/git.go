package hooks

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
)

// repo is a folder in a person's repository. Only the git CLI reads every kind
// of those.
type repo string

// process is a running git command.
type process struct {
	cmd    *exec.Cmd
	name   string
	stdout io.Reader
	stderr strings.Builder
}

func (r repo) start(ctx context.Context, stdin io.Reader, args ...string) (*process, error) {
	p := r.command(ctx, args...)
	p.cmd.Stdin = stdin
	return p, p.start()
}

func (r repo) command(ctx context.Context, args ...string) *process {
	// A push sends the real objects, whatever replaces them here.
	options := []string{"--no-replace-objects", "--no-literal-pathspecs"}
	p := &process{cmd: exec.CommandContext(ctx, "git", append(options, args...)...), name: args[0]}
	p.cmd.Dir, p.cmd.Stderr = string(r), &p.stderr
	// Nothing here needs the index, and git takes long to load a large one.
	p.cmd.Env = append(p.cmd.Environ(), "GIT_INDEX_FILE=.autopilot-no-index")
	return p
}

func (p *process) start() (err error) {
	if p.stdout, err = p.cmd.StdoutPipe(); err == nil {
		err = p.cmd.Start()
	}
	return p.explain(err)
}

// wait discards what is left of the output.
func (p *process) wait() error {
	_, _ = io.Copy(io.Discard, p.stdout)
	return p.explain(p.cmd.Wait())
}

func (p *process) explain(err error) error {
	if err == nil {
		return nil
	}
	if said := strings.TrimSpace(p.stderr.String()); said != "" {
		return fmt.Errorf("git %s: %w: %s", p.name, err, said)
	}
	return fmt.Errorf("git %s: %w", p.name, err)
}

// output runs git and returns what it printed, less the last line break.
func (r repo) output(ctx context.Context, stdin string, args ...string) (string, error) {
	p := r.command(ctx, args...)
	p.cmd.Stdin = strings.NewReader(stdin)
	out, err := p.cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), p.explain(err)
}

// objects reads any number of objects through one process.
type objects struct {
	*process
	questions io.WriteCloser
	answers   *bufio.Reader
}

func (r repo) objects(ctx context.Context) (*objects, error) {
	p := r.command(ctx, "cat-file", "--batch", "--follow-symlinks")
	questions, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	return &objects{p, questions, bufio.NewReader(p.stdout)}, nil
}

// read returns the id and content of the object that name names, or fs.ErrNotExist.
func (o *objects) read(name string) (id string, content []byte, err error) {
	if strings.Contains(name, "\n") {
		return "", nil, fmt.Errorf("read %q: the name holds a line break", name)
	}
	_, _ = io.WriteString(o.questions, name+"\n") // if git is gone, the read says so
	header, err := o.answers.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("read %s: %w", name, err)
	}
	fields := strings.Fields(header)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil { // "NAME missing"
		return "", nil, fs.ErrNotExist
	}
	content = make([]byte, size+1)
	if _, err := io.ReadFull(o.answers, content); err != nil {
		return "", nil, fmt.Errorf("read %s: %w", name, err)
	}
	if len(fields) != 3 { // a link that leads nowhere
		return "", nil, fs.ErrNotExist
	}
	return fields[0], content[:size], nil
}

func (o *objects) close() error {
	o.questions.Close()
	return o.wait()
}
