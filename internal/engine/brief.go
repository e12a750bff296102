package engine

import "strings"

// Brief shortens a model's text to one line for Request.Log or a Fault.
// It cuts between words, since the caller could not recognise a part of a secret to redact it.
func Brief(text string) string {
	const most = 160
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > most {
		kept := string(line[:most-3])
		return kept[:strings.LastIndexByte(kept, ' ')+1] + "..."
	}
	return string(line)
}
