package builtin

import (
	"strings"
	"testing"

	"autopilot/internal/config"
	"autopilot/internal/engine/enginetest"
)

func TestReplaceOnce(t *testing.T) {
	for _, c := range []struct{ name, text, old, new, want string }{
		{"plain", "a\nb\nc\n", "b", "x\ny", "a\nx\ny\nc\n"},
		{"CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"},
		{"CRLF, one line becomes two", "a\r\nb", "b", "x\ny", "a\r\nx\r\ny"},
		{"CRLF, old starts and ends at a line's end", "a\r\nb\r\nc", "\nb\n", "\n", "a\r\nc"},
		{"mixed ends stay", "a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"},
		{"BOM and Latin-1 stay", "\ufeff\xe9 b", "b", "한", "\ufeff\xe9 한"},
		{"twice", "x\ny\nx\n", "x", "z", "lines 1 and 3"},
		{"overlapping", "aaa", "aa", "b", "more than once"},
		{"spacing", "a\nif x {\n\tgo()\n}\n", "if x {\n    go()\n}", "z", "lines 2-4:\nif x {\n\tgo()\n}"},
		{"absent", "a\n", "zzz", "y", "Read the file again"},
		{"empty", "a\n", "", "y", "use write"},
	} {
		got, err := replaceOnce(c.text, c.old, c.new)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func FuzzReplaceOnce(f *testing.F) {
	f.Add("a\r\nb\nc", "a\nb", "x\n")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		got, err := replaceOnce(text, old, replacement)
		strip := strings.NewReplacer("\r", "").Replace
		if err == nil && strip(got) != strip(strings.Replace(toLF(text), old, replacement, 1)) {
			t.Errorf("got %q", got)
		}
	})
}

func TestReadAndWrite(t *testing.T) {
	r := enginetest.New(t, config.Anthropic, "")
	r.Files = map[string]string{"dos": "a\r\nb\r\nc\r\n", "binary": "a\x00", "empty": "", "long": strings.Repeat("0123456789012345678\n", 1900)}
	bench, err := r.Request.Bench(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path          string
		offset, limit int
		numbered      bool
		want          string
	}{
		{"dos", 0, 0, false, "a\nb\nc\n"},
		{"dos", 2, 1, true, "2\tb\n[lines 2-2 of 3]"},
		{"dos", 9, 0, false, "only 3 lines"},
		{"binary", 0, 0, false, "binary file of 2 bytes"},
		{"empty", 0, 0, false, "empty or blank]"},
		{"long", 0, 0, false, "[lines 1-1400 of 1900]"},
	} {
		got, err := readFile(bench, c.path, c.offset, c.limit, c.numbered)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%+v: got %.80q", c, got)
		}
	}
	if err := writeFile(bench, "dos", "x\ny\n"); err != nil || r.File("dos") != "x\r\ny\r\n" {
		t.Errorf("got %q, %v", r.File("dos"), err)
	}
}
