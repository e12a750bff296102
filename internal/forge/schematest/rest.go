package schematest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"autopilot/internal/forge/forgetest"
)

type operation struct {
	method, pointer string
	path            *regexp.Regexp
	literal         int               // length of the path without its parameters
	query           map[string]object // schemas by name
}

// operations lists those that concern a repository, the most exact paths first.
func operations(d *document) (all []operation) {
	paths, _ := d.at("#/paths")
	placeholder := regexp.MustCompile(`\{[^}]+\}`)
	for path, methods := range paths {
		if !strings.HasPrefix(path, "/repos/") && path != "/markdown" {
			continue
		}
		for method, body := range methods.(object) {
			op := operation{
				method: strings.ToUpper(method), pointer: "#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + method,
				literal: len(placeholder.ReplaceAllString(path, "")), query: map[string]object{},
			}
			pattern := path
			parameters, _ := body.(object)["parameters"].([]any)
			for _, p := range d.branches(parameters) {
				if name := p["name"].(string); p["in"] == "query" {
					op.query[name] = p["schema"].(object)
				} else if p["x-multi-segment"] == true {
					pattern = strings.Replace(pattern, "{"+name+"}", ".+", 1)
				}
			}
			op.path = regexp.MustCompile("^" + placeholder.ReplaceAllString(pattern, "[^/]+") + "$")
			all = append(all, op)
		}
	}
	slices.SortFunc(all, func(a, b operation) int { return cmp.Compare(b.literal, a.literal) })
	return all
}

const jsonSchema = "/content/application~1json/schema"

func (d *descriptions) checkREST(e forgetest.Exchange) error {
	at := slices.IndexFunc(d.operations, func(op operation) bool { return op.method == e.Method && op.path.MatchString(e.Path) })
	if at < 0 {
		return errors.New("no such operation")
	}
	op := d.operations[at]
	var errs []error
	for name := range e.Query {
		errs = append(errs, checkParameter(name, e.Query.Get(name), op.query[name]))
	}
	if body, pointer := d.rest.at(op.pointer + "/requestBody"); len(e.Request) > 0 || body["required"] == true {
		errs = append(errs, d.rest.check(pointer+jsonSchema, e.Request))
	}

	response, pointer := d.rest.at(op.pointer + "/responses/" + strconv.Itoa(e.Status))
	content, _ := response["content"].(object)
	switch {
	case content["text/html"] != nil:
	case content != nil:
		errs = append(errs, d.rest.check(pointer+jsonSchema, e.Reply))
	case e.Status >= http.StatusBadRequest: // Errors common to all operations are not listed with each.
		errs = append(errs, d.rest.check("#/components/schemas/validation-error", e.Reply))
	case response == nil && e.Status != http.StatusNotModified, len(e.Reply) > 0:
		errs = append(errs, fmt.Errorf("no such reply with status %d", e.Status))
	}
	return errors.Join(errs...)
}

func checkParameter(name, value string, schema object) error {
	allowed, _ := schema["enum"].([]any)
	_, notNumber := strconv.Atoi(value)
	switch {
	case schema == nil:
		return fmt.Errorf("unknown parameter %s", name)
	case allowed != nil && !slices.Contains(allowed, any(value)), schema["type"] == "integer" && notNumber != nil:
		return fmt.Errorf("parameter %s cannot be %q", name, value)
	}
	return nil
}
