package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// UserFile returns the path of the user's settings on every system:
// autopilot/config.yml in XDG_CONFIG_HOME or ~/.config. It is "" without a home.
func UserFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "autopilot", "config.yml")
}

// SaveUser sets values in the user's file and keeps its other keys and its
// comments. An empty value removes its key. Afterwards only the user can read
// the file. An invalid value or a damaged file changes nothing.
func SaveUser(path string, values map[string]string) error {
	if path == "" {
		return errors.New("save settings: there is no home folder: set HOME or XDG_CONFIG_HOME")
	}
	old, err := readOptional(path)
	if err != nil {
		return err
	}
	data, err := withValues(old, values)
	if err != nil {
		return fmt.Errorf("save settings: %w", inFile(path, err))
	}
	if err := writePrivate(path, data); err != nil {
		return fmt.Errorf("save settings: %w", err)
	}
	return nil
}

func withValues(old []byte, values map[string]string) ([]byte, error) {
	doc, err := parseFile(old)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if doc == nil {
		doc = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
		// The parser keeps no comments from a file without keys.
		for line := range bytes.Lines(plainText(old)) {
			if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("#")) {
				fmt.Fprintf(&out, "%s\n", line)
			}
		}
	}
	root := doc.Content[0]
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := put(root, key, values[key]); err != nil {
			return nil, err
		}
	}
	root.Style = 0 // an empty mapping was written as {}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// put checks a value and sets, replaces or removes its key in a mapping.
func put(root *yaml.Node, key, value string) error {
	fields := All()
	f, err := findField(fields, key)
	if err != nil {
		return err
	}
	n := text(value)
	if err := new(Settings).set(f, n); err != nil {
		return err
	}
	if kind := f.Type.Kind(); kind == reflect.Bool || kind == reflect.Float64 {
		n.Tag = "" // written without quotes
	}
	for i := 0; i < len(root.Content); i += 2 {
		if there, _ := findField(fields, root.Content[i].Value); there.Name != f.Name {
			continue
		}
		if empty(n) {
			above := root.Content[i].HeadComment
			root.Content = slices.Delete(root.Content, i, i+2)
			heir := root
			if i < len(root.Content) {
				heir = root.Content[i]
			}
			heir.HeadComment = strings.TrimSpace(above + "\n" + heir.HeadComment)
			return nil
		}
		was := root.Content[i+1]
		n.Anchor, n.HeadComment, n.LineComment, n.FootComment = was.Anchor, was.HeadComment, was.LineComment, was.FootComment
		root.Content[i+1] = n
		return nil
	}
	if !empty(n) {
		root.Content = append(root.Content, text(f.Name), n)
	}
	return nil
}

// writePrivate replaces a file in one step, so that a crash cannot lose the key
// in it and no other user can ever read it.
func writePrivate(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // keep a link into a dotfiles folder
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".config-*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
