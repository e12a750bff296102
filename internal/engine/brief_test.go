package engine

import (
	"strings"
	"testing"
)

func TestBriefNeverCutsAWord(t *testing.T) {
	for text, want := range map[string]string{
		"go  test\n./...":                        "go test ./...",
		"echo " + strings.Repeat("secret", 40):   "echo ...",
		strings.Repeat("한", 200) + " more words": "...",
	} {
		if got := Brief(text); got != want {
			t.Errorf("Brief(%q) = %q, want %q", text, got, want)
		}
	}
}
