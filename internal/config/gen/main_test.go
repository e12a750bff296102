package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"go.yaml.in/yaml/v3"

	"autopilot/internal/config"
)

func generated(t *testing.T) map[string][]byte {
	t.Helper()
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestFilesAreCurrent(t *testing.T) {
	for name, want := range generated(t) {
		got, err := os.ReadFile(filepath.Join("../../..", name))
		// A release names its image.
		got = regexp.MustCompile(`image: docker://\S+`).ReplaceAll(got, []byte("image: Dockerfile"))
		if err != nil || !bytes.Equal(lf(got), lf(want)) {
			t.Errorf("%s is stale: run `go generate ./internal/config` (read error: %v)", name, err)
		}
	}
}

func lf(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

func TestOnlyTheTokenInputHasADefault(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Description, Default string }
	}
	if err := yaml.Unmarshal(generated(t)["action.yml"], &action); err != nil {
		t.Fatal(err)
	}
	for _, f := range config.All() {
		if input := action.Inputs[f.Name]; input.Description == "" || (input.Default != "") != (f.Name == "github_token") {
			t.Errorf("input %s is %+v", f.Name, input)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	example := regexp.MustCompile("# .github/autopilot.yml[^`]*").Find(generated(t)["docs/settings.md"])
	s, err := config.Load(config.Sources{RepoFile: example})
	if err != nil || len(s.Services) != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}
