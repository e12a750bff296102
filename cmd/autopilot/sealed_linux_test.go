package main

import (
	"runtime"
	"syscall"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// TestSealedWithoutNamespaces runs stories as under Docker's default seccomp profile.
func TestSealedWithoutNamespaces(t *testing.T) {
	if version, _ := landlock.LandlockGetABIVersion(); version < 3 {
		t.Skip("without namespaces, the process workbench needs a newer Landlock")
	}
	t.Parallel()
	runSealed(t, "INPUT_WORKBENCH=process", forbidNamespaces, "escape.txtar", "no-namespaces/*.txtar")
}

// forbidNamespaces binds what the calling goroutine starts. Its thread ends with it.
func forbidNamespaces() error {
	runtime.LockOSThread()
	return seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: seccomp.Policy{
		DefaultAction: seccomp.ActionAllow,
		Syscalls: []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{{
			Name: "clone", Conditions: []seccomp.Condition{{Operation: seccomp.BitsSet, Value: syscall.CLONE_NEWNS}},
		}}}},
	}})
}
