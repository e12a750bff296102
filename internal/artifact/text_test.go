package artifact

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// md lets a raw string hold backticks, written as ´.
func md(text string) string { return strings.ReplaceAll(text, "´", "`") }

// savedForms returns a text as different editors save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	return map[string]string{"lf": text, "bom crlf": bom + crlf, "cr": strings.ReplaceAll(text, "\n", "\r"), "utf-16": utf16}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func TestClean(t *testing.T) {
	for form, text := range savedForms("목표\n\nb\n") {
		equal(t, form, Clean(text), "목표\n\nb\n")
	}
	equal(t, "not UTF-8", Clean("caf\xe9"), "caf\ufffd")
}

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{
		"Add `--json` to List!":        "add-json-to-list",
		"Don't crash":                  "dont-crash",
		"인증 시스템 추가":                    "인증-시스템-추가",
		norm.NFD.String("인증 추가"):       "인증-추가",
		"../../etc/passwd":             "etc-passwd",
		"⚠️ fix":                       "fix",
		"🎉":                            "task",
		"":                             "task",
		"NUL":                          "nul-task",
		strings.Repeat("a", 99):        strings.Repeat("a", 40),
		strings.Repeat("sixsix ", 100): "sixsix-sixsix-sixsix-sixsix-sixsix",
	} {
		equal(t, title, Slug(title), want)
	}
}

func TestUnwrap(t *testing.T) {
	for answer, want := range map[string]string{
		"´´´\nCLEAN\n´´´":                           "CLEAN\n",
		"\n´´´Markdown\r\n# A\r\n´´´\r\n":           "# A\n",
		"~~~md\na\n~~~":                             "a\n",
		"´´´markdown\na\n´´´go\nb\n´´´\nc\n´´´":     "a\n´´´go\nb\n´´´\nc\n",
		"´´´markdown\na\n´´´\nb\n´´´\n´´´":          "a\n´´´\nb\n´´´\n",
		"´´´´\na\n´´´\nb\n´´´\n´´´´":                "a\n´´´\nb\n´´´\n",
		"´´´\na\n´´´\nbetween\n´´´\nb\n´´´":         "",
		"´´´md\na\n´´´\nbetween\n´´´md\nb\n´´´":     "",
		"´´´go\npackage a\n´´´":                     "",
		"An example:\n´´´markdown\n# Goal\n´´´":     "",
		"´´´markdown\na fence that is never closed": "",
	} {
		if want == "" {
			want = answer
		}
		equal(t, answer, Unwrap(md(answer)), md(want))
	}
}

func TestProgress(t *testing.T) {
	p := Progress{Completed: []string{"think", "plan\n## Remaining"}, InProgress: []string{"task 1"}, Context: []string{"spec: a.md"}}
	equal(t, "progress.md", p.String(), "# Progress\n\n## Completed\n\n- think\n- plan ## Remaining\n\n## In Progress\n\n- task 1\n\n"+
		"## Remaining\n\nNothing.\n\n## Context for Restart\n\n- spec: a.md\n")
}
