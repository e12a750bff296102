package schematest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type object = map[string]any

// document is an OpenAPI description. Its schemas are compiled when first used.
type document struct {
	root     any
	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

const documentURL = "mem:///openapi.json"

func readDocument(path string) (*document, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	d := &document{root: spellNull(root), compiler: jsonschema.NewCompiler()}
	d.compiler.AssertFormat()
	// Bots' addresses, with "[bot]" in them, are real and break the email format.
	d.compiler.RegisterFormat(&jsonschema.Format{Name: "email", Validate: func(any) error { return nil }})
	return d, d.compiler.AddResource(documentURL, d.root)
}

// spellNull rewrites OpenAPI 3.0's "nullable" as JSON Schema.
func spellNull(v any) any {
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = spellNull(v[i])
		}
	case object:
		for key := range v {
			v[key] = spellNull(v[key])
		}
		if v["nullable"] == true {
			return object{"anyOf": []any{object{"type": "null"}, v}}
		}
	}
	return v
}

// at gives the object at a pointer, or nil, and its pointer once references are followed.
func (d *document) at(pointer string) (object, string) {
	o, _ := d.root.(object)
	for _, step := range strings.Split(pointer, "/")[1:] {
		o, _ = o[strings.ReplaceAll(step, "~1", "/")].(object)
	}
	if ref, isRef := o["$ref"].(string); isRef {
		return d.at(ref)
	}
	return o, pointer
}

// check validates JSON against the schema at a pointer.
func (d *document) check(pointer string, data []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	d.mu.Lock()
	schema, err := d.compiler.Compile(documentURL + pointer)
	d.mu.Unlock()
	if err != nil {
		return err
	}
	raw, _ := d.at(pointer)
	return errors.Join(schema.Validate(value), d.unknownFields("", value, []any{raw}))
}

// unknownFields finds fields that none of the schemas names. GitHub's schemas
// allow any extra field, so validation alone would pass a misspelt one.
func (d *document) unknownFields(path string, value any, schemas []any) error {
	branches := d.branches(schemas)
	var errs []error
	switch value := value.(type) {
	case []any:
		var items []any
		for _, schema := range branches {
			items = append(items, schema["items"])
		}
		for _, item := range value {
			errs = append(errs, d.unknownFields(path+"[]", item, items))
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			var named []any
			closed := false
			for _, schema := range branches {
				properties, _ := schema["properties"].(object)
				closed = closed || len(properties) > 0 && schema["additionalProperties"] == nil
				if properties[key] != nil {
					named = append(named, properties[key])
				}
			}
			// A label's archived_at and archived_by are required in some schemas and missing from others.
			if closed && named == nil && key != "archived_at" && key != "archived_by" {
				errs = append(errs, fmt.Errorf("unknown field %s.%s", path, key))
			}
			errs = append(errs, d.unknownFields(path+"."+key, value[key], named))
		}
	}
	return errors.Join(errs...)
}

// branches gives the schemas and all that they refer to or combine.
func (d *document) branches(schemas []any) (all []object) {
	for _, s := range schemas {
		schema, _ := s.(object)
		if ref, isRef := schema["$ref"].(string); isRef {
			schema, _ = d.at(ref)
		}
		all = append(all, schema)
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			parts, _ := schema[keyword].([]any)
			all = append(all, d.branches(parts)...)
		}
	}
	return all
}
