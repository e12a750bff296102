package report

import "os/exec"

// ownGroup does nothing: Windows has no process groups to signal.
func ownGroup(*exec.Cmd) {}
