// Package shop keeps the layers and benches of a workshop as host folders.
// A Driver supplies what differs between workbenches: how commands are confined.
package shop

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"autopilot/internal/workbench"
	"autopilot/internal/workbench/agent"
	"autopilot/internal/workbench/confine"
	"autopilot/internal/workbench/folder"
)

// Driver starts agents.
type Driver interface {
	Kind() string
	// Owner is who commands run as; nil for the controller's own user.
	Owner() *folder.Owner
	// SeenDir is where commands see a room's folders, the same for every room.
	SeenDir() string
	// Overlays reports whether a Mount may have Lower folders.
	Overlays(ctx context.Context) (bool, error)
	Start(ctx context.Context, room Room) (Session, error)
	// Close is called after every session has been closed.
	Close() error
}

// Room is the host folder of one bench, or of a layer in the making.
type Room struct {
	Dir    string // holds confine.Work, confine.Home and confine.Temp
	Mounts []confine.Mount
	System string // what Session.Save returned for the layer beneath; "" at first

	Recipe  bool // runs a recipe's script, not a bench's commands
	Trusted bool // that script and the files are the base's
	Network bool
}

// HasGit reports whether the room is a bench whose tree has a .git folder, which commands may only read.
// A link of that name does not count: a script made it, and a mount would follow it on the host.
func (r Room) HasGit() bool {
	info, err := os.Lstat(filepath.Join(r.Dir, confine.Git))
	return !r.Recipe && err == nil && info.IsDir()
}

// Session is a running agent.
type Session interface {
	// Run runs a command. The values of secrets (K=V) stay in no file.
	Run(ctx context.Context, cmd workbench.Command, secrets []string) (agent.Outcome, error)
	// Save keeps what commands changed outside the room, and names it.
	Save(ctx context.Context) (system string, err error)
	// Close returns once every process has ended.
	Close() error
}

// TrialRoom makes an empty room under dir, in which a driver can try its
// confinement. Its home has a folder "cache", which is an overlay if asked.
func TrialRoom(dir string, owner *folder.Owner, overlay bool) (room Room, err error) {
	if room.Dir, err = os.MkdirTemp(dir, "trial-"); err != nil {
		return room, err
	}
	in := func(name string) string { return filepath.Join(room.Dir, name) }
	for _, name := range []string{confine.Work, confine.Home + "/cache", confine.Temp, "upper", "lower", "staging"} {
		err = errors.Join(err, os.MkdirAll(in(name), 0o755))
	}
	if overlay {
		room.Mounts = []confine.Mount{{Target: "cache", Source: in("upper"), Lower: []string{in("lower")}, Staging: in("staging")}}
	}
	return room, errors.Join(err, owner.GiveAll(room.Dir))
}
