package cost

import (
	"strings"
	"testing"
)

func TestLookup(t *testing.T) {
	for _, c := range []struct {
		name      string
		set, want Price
		known     bool
	}{
		{"Claude-Haiku-4-5-20251001", Price{}, Price{1, 5, 0.1, 1.25}, true},
		{"gpt-5-2025-08-07", Price{}, Price{1.25, 10, 0.125, 1.25}, true},
		{"claude-haiku", Price{}, Price{15, 75, 1.5, 18.75}, false},
		{"", Price{}, Price{15, 75, 1.5, 18.75}, false},
		{"#", Price{}, Price{15, 75, 1.5, 18.75}, false},
		{"gpt-5", Price{Input: 4, Output: 8}, Price{4, 8, 4, 5}, true},
	} {
		if got := Lookup(c.name, c.set); got.Price != c.want || got.Known != c.known {
			t.Errorf("%q: got %+v", c.name, got)
		}
	}
}

func TestNoRowIsFree(t *testing.T) {
	for row := range strings.Lines(table) {
		name, _, _ := strings.Cut(row, " ")
		m := Lookup(name, Price{})
		if p := m.Price; name != "#" && (!m.Known || min(p.Input, p.Output, p.CacheRead, p.CacheWrite) <= 0 || min(m.Window, m.MaxOutput) <= 0) {
			t.Errorf("%s: %+v", name, m)
		}
	}
}
