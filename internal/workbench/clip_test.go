package workbench

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipKeepsBothEndsAndCounts(t *testing.T) {
	text := "first " + strings.Repeat("가", 200_000) + " last"
	var streamed Clipper
	for rest := text; rest != ""; rest = rest[min(1000, len(rest)):] {
		fmt.Fprint(&streamed, rest[:min(1000, len(rest))])
	}
	got := Clip(text, MaxOutput)
	if streamed.String() != got {
		t.Error("Clipper and Clip disagree")
	}
	head, rest, _ := strings.Cut(got, "\n")
	note, tail, _ := strings.Cut(rest, "\n")
	if !strings.HasPrefix(head, "first ") || !strings.HasSuffix(tail, " last") {
		t.Errorf("an end is missing: %.20q, %.20q", head, tail)
	}
	if want := fmt.Sprintf("[... %d bytes cut ...]", len(text)-len(head)-len(tail)); note != want {
		t.Errorf("note = %q, want %q", note, want)
	}
}

func TestClipCutsNoWord(t *testing.T) {
	const word = "0123456789"
	for limit := 100; limit < 140; limit++ {
		got := Clip(strings.Repeat(word+" ", 50), limit)
		head, rest, _ := strings.Cut(got, "\n")
		_, tail, _ := strings.Cut(rest, "\n")
		if strings.TrimSpace(strings.ReplaceAll(head+" "+tail, word, "")) != "" {
			t.Errorf("limit %d: %q", limit, got)
		}
	}
}

func FuzzClip(f *testing.F) {
	f.Add("short", 100)
	f.Add("\xff\xfe broken", 5)
	f.Add(strings.Repeat("한글", 40), 50)
	f.Add("text", -1)
	f.Fuzz(func(t *testing.T, text string, limit int) {
		limit %= 1 << 20
		got := Clip(text, limit)
		if len(got) > max(limit, 0) || !utf8.ValidString(got) {
			t.Fatalf("Clip(%q, %d) = %q", text, limit, got)
		}
		if utf8.ValidString(text) && len(text) <= limit && got != text {
			t.Fatalf("Clip changed %q, which fits", text)
		}
	})
}
