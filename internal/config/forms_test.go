package config

import (
	"math"
	"strings"
	"testing"
)

// typed loads one value as an input, a variable and a flag, which must agree.
func typed(t *testing.T, name, value string) Settings {
	t.Helper()
	s := given{env: env{"INPUT_" + strings.ToUpper(name): value}}.must(t)
	equal(t, "variable "+value, given{env: env{"AUTOPILOT_" + strings.ToUpper(name): value}}.must(t), s)
	equal(t, "flag "+value, given{flags: []string{"--" + strings.ReplaceAll(name, "_", "-"), value}}.must(t), s)
	return s
}

func TestListForms(t *testing.T) {
	want := []string{"my docs/", "*.{js,ts}", "[Mm]akefile"}
	for _, value := range []string{
		"my docs/, *.{js,ts},[Mm]akefile,",
		"# generated\r\nmy docs/\r\n\r\n*.{js,ts} # all\r\n[Mm]akefile\r\n",
		"- my docs/\n- *.{js,ts}\n- [Mm]akefile",
		"- my docs/\n- '*.{js,ts}'\n- \"[Mm]akefile\"",
		`[my docs/, "*.{js,ts}", "[Mm]akefile"]`,
	} {
		equal(t, value, typed(t, "protect", value).Protect, want)
	}
	equal(t, "a class first", typed(t, "protect", "[Mm]akefile").Protect, want[2:])
	equal(t, "unquoted star", typed(t, "protect", "[*.lock, a]").Protect, []string{"*.lock", "a"})
	equal(t, "names", typed(t, "pass_env", "A B,C").PassEnv, []string{"A", "B", "C"})
	equal(t, "repeated", given{flags: []string{"--protect=a,b", "--protect=c"}}.must(t).Protect, []string{"a", "b", "c"})
	equal(t, "file", given{repo: "protect:\n- 'a,b'\n-\n- c"}.must(t).Protect, []string{"a,b", "c"})
}

func TestMapForms(t *testing.T) {
	want := env{"GO": "1.20", "DSN": "host=a,port=5", "EMPTY": ""}
	for _, value := range []string{
		"GO=1.20,DSN=host=a,port=5, EMPTY=",
		"GO=1.20\r\n# db\r\nexport DSN='host=a,port=5'\r\nEMPTY=\r\n",
		"GO: 1.20\nDSN: host=a,port=5\nEMPTY:",
		"- GO=1.20\n- DSN=host=a,port=5\n- EMPTY=",
		`{"GO": 1.20, "DSN": "host=a,port=5", "EMPTY": ""}`,
	} {
		equal(t, value, typed(t, "env", value).Env, want)
	}
	equal(t, "quoted comma", typed(t, "env", `DN="CN=a,OU=b",B=c: d #e`).Env, env{"DN": "CN=a,OU=b", "B": "c: d #e"})
	equal(t, "lines keep commas", typed(t, "env", "DN=CN=a,OU=b\nB=c").Env, env{"DN": "CN=a,OU=b", "B": "c"})
	equal(t, "repeated", given{flags: []string{"--env=A=1", "--env=B=2"}}.must(t).Env, env{"A": "1", "B": "2"})
	for _, value := range []string{"think=a:7b,Review=b", "think: a:7b, review: b"} {
		equal(t, value, typed(t, "models", value).Models, env{"think": "a:7b", "review": "b"})
	}
}

func TestPriceForms(t *testing.T) {
	for _, value := range []string{"3, 15, 0.3", "[3, 15, 0.3]", "input=$3,output=15,cache-read=.3", "input: 3\noutput: 15\ncache_read: 0.3\ncache_write: 0"} {
		equal(t, value, typed(t, "price", value).Price, Price{Input: 3, Output: 15, CacheRead: 0.3})
	}
}

func TestServiceForms(t *testing.T) {
	for _, value := range []string{
		"- image: postgres:16\n  port: 5432\n  env: {A: b}",
		"image: postgres:16\nport: '5432'\nenv: [A=b]",
		"db:\n  image: postgres:16\n  port: 5432\n  env:\n    A: b",
		"image=postgres:16,port=5432,env=A=b",
	} {
		equal(t, value, typed(t, "services", value).Services, []Service{{Image: "postgres:16", Port: 5432, Env: env{"A": "b"}}})
	}
	for _, value := range []string{"postgres:16, redis", "- postgres:16\n- image: redis"} {
		equal(t, value, typed(t, "services", value).Services, []Service{{Image: "postgres:16"}, {Image: "redis"}})
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("max_cost: 2\nservices:\n- &a {image: a, env: [A=b]}\n- *a\nprice: [1, 2]\nprotect: a, b")
	f.Add("A='b,c', D=e")
	f.Fuzz(func(t *testing.T, value string) {
		s, err := Load(Sources{RepoFile: []byte(value)})
		if err == nil && (s.MaxCost <= 0 || math.IsNaN(s.MaxCost) || s.Network || s.Workbench != "auto" || s.BaseURL != "" || len(s.Secrets()) > 0) {
			t.Errorf("a repository's file gave %+v", s)
		}
		for _, field := range All() {
			if err := new(Settings).set(field, text(value)); err != nil && !strings.HasPrefix(err.Error(), field.Name+": ") {
				t.Errorf("the error does not name %s: %v", field.Name, err)
			}
		}
	})
}
