package main

import "golang.org/x/sys/unix"

// discardTyped drops the terminal's unread input.
func discardTyped() { _ = unix.IoctlSetInt(unix.Stdin, unix.TCFLSH, unix.TCIFLUSH) }
