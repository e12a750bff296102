package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Field describes one setting, or one key of a Service or a Price, as its tags
// give it.
type Field struct {
	Name, Default, Unset, Help string
	OneOf                      []string
	Owner                      bool // no file in a repository may set it
	Secret                     bool // never a flag, never shown
	Type                       reflect.Type

	index int
}

// Fields describes the tagged fields of Settings, Service or Price, in order.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for i := range t.NumField() {
		tag := t.Field(i).Tag
		if tag.Get("name") == "" {
			continue
		}
		fields = append(fields, Field{
			Name:    tag.Get("name"),
			Default: tag.Get("default"),
			Unset:   tag.Get("unset"),
			Help:    tag.Get("help"),
			OneOf:   strings.FieldsFunc(tag.Get("oneof"), func(r rune) bool { return r == ',' }),
			Owner:   tag.Get("scope") != "",
			Secret:  tag.Get("scope") == "secret",
			Type:    t.Field(i).Type,
			index:   i,
		})
	}
	return fields
}

// All describes every setting.
func All() []Field { return Fields(reflect.TypeFor[Settings]()) }

// Roles returns the keys that the models setting takes.
func Roles() []string { return []string{"think", "plan", "implement", "fix", "review"} }

// Flag returns the setting's flag without its dashes.
func (f Field) Flag() string { return strings.ReplaceAll(f.Name, "_", "-") }

// Variable returns the setting's environment variable.
func (f Field) Variable() string { return "AUTOPILOT_" + strings.ToUpper(f.Name) }

// Usage returns the help text followed by the allowed values and the default.
func (f Field) Usage() string {
	usage := f.Help
	if len(f.OneOf) > 0 {
		usage += " One of " + strings.Join(f.OneOf, ", ") + "."
	}
	if fallback := f.Default + f.Unset; fallback != "" {
		usage += " Default: " + fallback + "."
	}
	return usage
}

// findField returns the field that key names, in any letter case and with
// dashes or underscores.
func findField(fields []Field, key string) (Field, error) {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	name := strings.ReplaceAll(strings.ToLower(key), "-", "_")
	if i := slices.Index(names, name); i >= 0 {
		return fields[i], nil
	}
	return Field{}, fmt.Errorf("unknown key %s: the nearest valid key is %s", show(key), nearest(name, names))
}

// nearest returns the name that word is most likely a slip for.
func nearest(word string, names []string) string {
	word = word[:min(len(word), 64)]
	score := func(name string) int {
		d := distance(word, name)
		if strings.Contains(name, word) || strings.Contains(word, name) {
			return d // "token" is nearer to merge_token than to model
		}
		return 3 * d
	}
	return slices.MinFunc(names, func(a, b string) int { return score(a) - score(b) })
}

// distance counts the edits that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// show quotes text for an error message, unless it could be a key that was
// pasted in the wrong place.
func show(text string) string {
	if regexp.MustCompile(`(?s)\bsk-|\bgh[a-z]_|\bgithub_pat_|=|[[:alnum:]]{20}|.{32}`).MatchString(text) {
		return "(not shown, in case it is a secret)"
	}
	return strconv.Quote(text)
}
