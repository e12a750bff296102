// Package schematest checks traffic with the fake GitHub against GitHub's own
// descriptions of its API, so that client and fake cannot agree on a mistake.
// scripts/openapi.sh installs those; AUTOPILOT_OPENAPI names their folder.
package schematest

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"autopilot/internal/forge/forgetest"
)

// Enabled reports whether the descriptions are installed.
func Enabled() bool { return os.Getenv("AUTOPILOT_OPENAPI") != "" }

// NewServer starts a fake GitHub for the length of a test. If Enabled, the
// test fails on any request, reply or event that the descriptions do not allow.
func NewServer(t testing.TB, o forgetest.Options) *forgetest.Server {
	t.Helper()
	if Enabled() {
		o.Observe = func(e forgetest.Exchange) {
			if err := CheckExchange(e); err != nil {
				t.Errorf("%s %s: %v", e.Method, e.Path, err)
			}
		}
	}
	s, err := forgetest.New(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		if !Enabled() {
			return
		}
		for _, e := range s.History() {
			if err := CheckEvent(e); err != nil {
				t.Errorf("event %s: %v", e, err)
			}
		}
	})
	return s
}

type descriptions struct {
	rest, webhooks *document
	operations     []operation
	graphql        *ast.Schema
}

var load = sync.OnceValues(func() (*descriptions, error) {
	dir := os.Getenv("AUTOPILOT_OPENAPI")
	rest, restErr := readDocument(filepath.Join(dir, "rest.json"))
	webhooks, webhooksErr := readDocument(filepath.Join(dir, "webhooks.json"))
	text, graphqlErr := os.ReadFile(filepath.Join(dir, "schema.graphql"))
	if err := errors.Join(restErr, webhooksErr, graphqlErr); err != nil {
		return nil, errors.Join(err, errors.New("run scripts/openapi.sh on the folder in AUTOPILOT_OPENAPI, an absolute path"))
	}
	// GitHub deprecates fields that an interface still has, which the parser refuses.
	text = regexp.MustCompile(`@deprecated\(\s*reason:\s*"(?:[^"\\]|\\.)*"\s*\)`).ReplaceAll(text, nil)
	graphql, err := gqlparser.LoadSchema(&ast.Source{Input: string(text)})
	return &descriptions{rest, webhooks, operations(rest), graphql}, err
})

// CheckExchange checks a request and its reply.
func CheckExchange(e forgetest.Exchange) error {
	d, err := load()
	if err != nil {
		return err
	}
	if e.Path == "/graphql" {
		return d.checkGraphQL(e)
	}
	return d.checkREST(e)
}

// CheckEvent checks a webhook's payload.
func CheckEvent(e forgetest.Event) error {
	d, err := load()
	if err != nil {
		return err
	}
	if e.Name == "schedule" { // It is no webhook, and has no description.
		return nil
	}
	name := strings.NewReplacer("_", "-", ".", "-").Replace(e.String())
	return d.webhooks.check("#/components/schemas/webhook-"+name, e.Payload)
}
