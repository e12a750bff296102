package confine

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const baseProfile = `(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

const networkProfile = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

// Enter returns the function that starts a command under the policy, through
// sandbox-exec. The command's SysProcAttr must be set.
func Enter(p Policy) (start func(*exec.Cmd) error, err error) {
	var profile strings.Builder
	profile.WriteString(baseProfile)
	if p.Network {
		profile.WriteString(networkProfile)
	}
	// Paths go in as parameters, so that none can be read as profile text.
	args := []string{"/usr/bin/sandbox-exec"}
	allow := func(operations, path string) {
		name := fmt.Sprint("P", len(args))
		args = append(args, "-D", name+"="+path)
		fmt.Fprintf(&profile, "(allow %s (subpath (param %q)))\n", operations, name)
	}
	for _, path := range p.Readable {
		allow("file-read* file-map-executable", path)
	}
	const all = "file-read* file-write* file-map-executable"
	for _, name := range []string{Work, Home, Temp} {
		allow(all, filepath.Join(p.SeenDir, name))
		// A bench that could swap its folder for a link would mislead the controller.
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal (param %q)))\n", fmt.Sprint("P", len(args)-2))
	}
	for _, mount := range p.Mounts {
		allow(all, mount.Source)
	}
	args = append(args, "-p", profile.String())
	return func(cmd *exec.Cmd) error {
		if p.User != nil {
			cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(p.User.UID), Gid: uint32(p.User.GID)}
		}
		cmd.Args = append(append(args[:len(args):len(args)], cmd.Path), cmd.Args[1:]...)
		cmd.Path = args[0]
		return cmd.Start()
	}, nil
}
