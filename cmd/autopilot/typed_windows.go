package main

import "golang.org/x/sys/windows"

// discardTyped drops the terminal's unread input.
func discardTyped() { _ = windows.FlushConsoleInputBuffer(windows.Stdin) }
