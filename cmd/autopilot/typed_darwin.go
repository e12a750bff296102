package main

import "golang.org/x/sys/unix"

// discardTyped drops the terminal's unread input.
func discardTyped() { _ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCFLUSH, unix.TCIFLUSH) }
