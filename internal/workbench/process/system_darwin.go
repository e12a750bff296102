package process

import "syscall"

// modes has the one way to confine: sandbox-exec.
func modes() []mode { return []mode{{}} }

func landlockVersion() int { return 0 }

// agentAttributes detaches the agent from the terminal, whose Ctrl-C is the controller's to handle.
func agentAttributes(mode, bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
