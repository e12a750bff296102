package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"autopilot/internal/workbench"
	"autopilot/internal/workbench/agent"
	"autopilot/internal/workbench/confine"
	"autopilot/internal/workbench/folder"
	"autopilot/internal/workbench/shop"
)

// session implements shop.Session.
type session struct {
	*driver
	room   shop.Room
	agent  *exec.Cmd
	client *agent.Client
	// movedGit is the folder that holds the tree's .git, if Start took it out.
	movedGit string
}

func (d *driver) Start(ctx context.Context, room shop.Room) (shop.Session, error) {
	if !d.confined || d.namespaces || !room.HasGit() {
		return d.start(ctx, room, d.policy(room))
	}
	// Without mounts, no part of a writable tree can be read-only, so .git moves out and leaves a link.
	outside, err := os.MkdirTemp(d.dir, "git-")
	if err != nil {
		return nil, err
	}
	inside, moved := filepath.Join(room.Dir, confine.Git), filepath.Join(outside, ".git")
	if err := errors.Join(d.Owner().Give(outside), os.Rename(inside, moved), os.Symlink(moved, inside), d.Owner().Give(inside)); err != nil {
		return nil, err
	}
	s, err := d.start(ctx, room, d.policy(room, moved))
	if err != nil {
		return nil, err
	}
	s.movedGit = outside
	return s, nil
}

func (d *driver) start(ctx context.Context, room shop.Room, policy *confine.Policy) (*session, error) {
	s := &session{driver: d, room: room, agent: exec.Command(d.self, agent.ServeArgument)}
	for _, link := range s.cacheLinks() {
		if err := errors.Join(folder.Remove(link.Target), os.Symlink(link.Source, link.Target)); err != nil {
			return nil, err
		}
	}
	setup := agent.Setup{Policy: policy, Dir: filepath.Join(d.SeenDir(), confine.Work)}
	s.agent.Env, setup.Env = d.environment(room)
	s.agent.Dir = d.dir
	s.agent.SysProcAttr = agentAttributes(d.mode, room.Network)
	var complaint workbench.Clipper
	s.agent.Stderr = &complaint
	stdin, inErr := s.agent.StdinPipe()
	stdout, outErr := s.agent.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	err := s.agent.Start()
	if err != nil {
		return nil, fmt.Errorf("start the helper: %w", err)
	}
	if s.client, err = agent.Connect(ctx, stdout, bothEnds{stdin, stdout}, setup); err != nil {
		s.wait()
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint.String()))
	}
	return s, nil
}

// bothEnds is an agent's stdin, which closes its stdout along with itself.
type bothEnds struct {
	io.WriteCloser
	stdout io.Closer
}

func (b bothEnds) Close() error { return errors.Join(b.WriteCloser.Close(), b.stdout.Close()) }

// cacheLinks are the links that stand in for mounts, with host paths as targets.
func (s *session) cacheLinks() (links []confine.Mount) {
	if s.namespaces {
		return nil
	}
	for _, mount := range s.room.Mounts {
		mount.Target = filepath.Join(s.room.Dir, confine.Home, mount.Target)
		links = append(links, mount)
	}
	return links
}

func (s *session) Run(ctx context.Context, cmd workbench.Command, secrets []string) (_ agent.Outcome, err error) {
	noLoopback := s.confined && !s.namespaces && !s.room.Network
	if cmd.Proxy != nil && noLoopback {
		return agent.Outcome{}, errors.New("this engine reaches its model through a private loopback, which this system does not allow: set workbench: container, or engine: builtin")
	}
	written := []string{filepath.Join(s.SeenDir(), confine.Work), filepath.Join(s.SeenDir(), confine.Home)}
	for _, link := range s.cacheLinks() {
		written = append(written, link.Source)
	}
	if !s.namespaces {
		leave, stageErr := s.takeStage(ctx)
		if stageErr != nil {
			return agent.Outcome{}, stageErr
		}
		defer func() { err = errors.Join(err, leave()) }()
	}
	outcome, err := s.client.Run(ctx, cmd, agent.Secrets{Env: secrets, Folders: written})
	outcome.NeedsLoopback = noLoopback && outcome.Exit != 0 && confine.SocketRefused(outcome.Output)
	return outcome, err
}

// takeStage moves the room to the one path at which every room's commands run,
// since what setup installs holds absolute paths. A link there would not do:
// programs ask the kernel for their folder, and it answers with the real one.
func (s *session) takeStage(ctx context.Context) (leave func() error, err error) {
	select {
	case s.stage <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := os.Rename(s.room.Dir, s.SeenDir()); err != nil {
		<-s.stage
		return nil, err
	}
	// This keeps Bench.Dir valid meanwhile, where the system allows links.
	_ = os.Symlink(s.SeenDir(), s.room.Dir)
	return func() error {
		defer func() { <-s.stage }()
		_ = os.Remove(s.room.Dir)
		return os.Rename(s.SeenDir(), s.room.Dir)
	}, nil
}

// Save has nothing to keep: the system is the host's.
func (s *session) Save(context.Context) (string, error) { return "", nil }

func (s *session) Close() error {
	s.client.Close()
	s.wait()
	err := folder.Remove(s.movedGit)
	for _, link := range s.cacheLinks() {
		err = errors.Join(err, os.RemoveAll(link.Target))
	}
	return err
}

// wait gives the agent time to end its command, and then ends the agent.
func (s *session) wait() {
	defer time.AfterFunc(6*time.Second, func() { _ = s.agent.Process.Kill() }).Stop()
	_ = s.agent.Wait() // how it ended has been reported by the call that it failed
}
