//go:build !linux && !darwin

package confine

import (
	"fmt"
	"os/exec"
	"runtime"
)

// Enter fails: this system has no way to confine a process that we can use.
func Enter(Policy) (start func(*exec.Cmd) error, err error) {
	return nil, fmt.Errorf("processes cannot be confined on %s", runtime.GOOS)
}
