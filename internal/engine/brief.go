package engine

import "strings"

// Brief shortens a model's text to one line for Request.Log or a Fault.
func Brief(text string) string {
	const most = 160
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > most {
		return string(line[:most-3]) + "..."
	}
	return string(line)
}
