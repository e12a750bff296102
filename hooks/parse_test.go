package hooks

import (
	"strings"
	"testing"

	"autopilot/internal/guard/leaks"
)

func FuzzReadUpdates(f *testing.F) {
	f.Add("HEAD@{1 day ago} " + strings.Repeat("a", 40) + " refs/heads/main " + strings.Repeat("0", 40) + "\r\n\n")
	f.Add("a --all b --all\n")
	f.Fuzz(func(t *testing.T, input string) {
		updates, _ := readUpdates(strings.NewReader(input))
		for _, u := range updates {
			if u.new != "" && !isID(u.new) || u.old != "" && !isID(u.old) {
				t.Errorf("%+v would reach git as something other than ids", u)
			}
		}
	})
}

func FuzzDiffReader(f *testing.F) {
	f.Add("++ b/other\n@@ -1 +1 @@\ndiff --cc x\r", "@@@ \n:\n+++ \"\n")
	f.Fuzz(func(t *testing.T, text, noise string) {
		var got leaks.Fragment
		d := diffReader{visit: func(f leaks.Fragment) { got = f }}
		diff := noise + "\ndiff --git a/f b/f\n+++ b/f\n@@ -1 +7,2 @@ +9\n-old\n\\ No newline\n+" + strings.ReplaceAll(text, "\n", "\n+") + "\n"
		if err := d.read(strings.NewReader(diff)); err != nil || got.Text != text+"\n" || got.Path != "f" || got.Line != 7 {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
