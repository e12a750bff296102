// Command gen writes action.yml, autopilot.schema.json and docs/settings.md
// from the tags of config.Settings. Run it with `go generate ./internal/config`.
package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"autopilot/internal/config"
)

//go:embed *.tmpl
var templates embed.FS

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen REPOSITORY_ROOT")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(root string) error {
	files, err := generate()
	if err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each file's content by its path in the repository.
func generate() (map[string][]byte, error) {
	schema, err := json.MarshalIndent(fileSchema(), "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encode schema: %w", err)
	}
	files := map[string][]byte{"autopilot.schema.json": append(schema, '\n')}

	funcs := template.FuncMap{"quote": strconv.Quote, "join": strings.Join}
	t, err := template.New("").Funcs(funcs).ParseFS(templates, "*.tmpl")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"action.yml", "docs/settings.md"} {
		var out bytes.Buffer
		if err := t.ExecuteTemplate(&out, filepath.Base(name)+".tmpl", config.All()); err != nil {
			return nil, err
		}
		files[name] = out.Bytes()
	}
	return files, nil
}
