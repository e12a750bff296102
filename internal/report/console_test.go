package report

import (
	"io"
	"testing"
)

func TestWrap(t *testing.T) {
	console := NewConsole(io.Discard, func() int { return 21 }, false)
	for text, want := range map[string]string{
		"  short  \n\nlines":                  "  short  \n\nlines",
		"1. 소수도 지원해야 하나요 아니면":                 "1. 소수도 지원해야\n   하나요 아니면",
		"- [ ] mend add and then test it":     "- [ ] mend add and\n      then test it",
		"Then run `autopilot revise TEXT` on": "Then run\n`autopilot revise TEXT`\non",
	} {
		if got := console.Wrap(text); got != want {
			t.Errorf("Wrap(%q) = %q, want %q", text, got, want)
		}
		if got := NewConsole(io.Discard, nil, false).Wrap(text); got != text {
			t.Errorf("without a terminal, Wrap(%q) = %q", text, got)
		}
	}
}
