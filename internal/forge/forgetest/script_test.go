package forgetest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"autopilot/internal/forge/forgetest"
	"autopilot/internal/forge/schematest"
)

// TestScripts drives the fake through Do and the real git, as the product's script tests do.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			s := schematest.NewServer(env.T().(testing.TB), forgetest.Options{})
			env.Values["server"] = s
			remote := func(token string) string { return strings.Replace(s.GitURL, "//", "//x-access-token:"+token+"@", 1) }
			env.Vars = append(env.Vars, "JOB="+remote(s.Token), "PAT="+remote(s.NewToken("bob")), "OUTSIDER="+remote(s.NewToken("oscar")),
				"WRONG="+remote("wrong"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
				"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"gh": func(ts *testscript.TestScript, negated bool, args []string) {
			out, err := ts.Value("server").(*forgetest.Server).Do(args)
			if (err != nil) != negated {
				ts.Fatalf("got error %v", err)
			}
			fmt.Fprint(ts.Stdout(), out)
			fmt.Fprint(ts.Stderr(), err)
			for line := range strings.Lines(out) {
				if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); args[0] == "job" {
					ts.Setenv(key, value)
				}
			}
		}},
	})
}
