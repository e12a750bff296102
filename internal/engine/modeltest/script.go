package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// block is the replies of one conversation.
type block struct {
	heading string
	replies []*reply
}

type reply struct {
	text, thinking string
	calls          []call
	delay          time.Duration
	usage          *usage // nil: from the sizes
	noUsage        bool
	stop           string // "", "length" or "refusal"
	faults         []fault
}

type call struct{ id, name, args string }

type usage struct{ input, output, cacheRead, cacheWrite int }

type fault struct {
	kind  string
	times int
	after string // the Retry-After header
}

// section is a directive with the lines below it. The name "" is a reply's text.
type section struct {
	line       int
	name, rest string
	body       []string
}

func (s section) text() string {
	body := s.body
	for len(body) > 0 && strings.TrimSpace(body[len(body)-1]) == "" {
		body = body[:len(body)-1]
	}
	return strings.Join(body, "\n")
}

// whole is the rest of the directive's line and the lines below it.
func (s section) whole() string { return strings.TrimSpace(s.rest + "\n" + s.text()) }

var (
	withBody = []string{"===", "@reply", "@shell", "@read", "@write", "@edit", "@with", "@call"}
	oneLine  = []string{"@think", "@delay", "@usage", "@stop", "@fail"}
)

func split(script string) []section {
	sections := []section{{line: 1}}
	open := 0 // the section that takes plain lines
	script = strings.ReplaceAll(strings.TrimPrefix(script, "\ufeff"), "\r\n", "\n")
	for i, line := range strings.Split(script, "\n") {
		name, rest, _ := strings.Cut(line, " ")
		known := func(name string) bool { return slices.Contains(withBody, name) || slices.Contains(oneLine, name) }
		if known(name) {
			sections = append(sections, section{line: i + 1, name: name, rest: strings.TrimSpace(rest)})
			if slices.Contains(withBody, name) {
				open = len(sections) - 1
			}
			continue
		}
		if known(strings.TrimPrefix(name, `\`)) {
			line = line[1:]
		}
		sections[open].body = append(sections[open].body, line)
	}
	return sections
}

func parseScript(script string) ([]*block, error) {
	var blocks []*block
	sections := split(script)[1:]
	for i := 0; i < len(sections); i++ {
		s := sections[i]
		if s.name == "===" {
			blocks = append(blocks, &block{heading: s.rest})
		}
		if len(blocks) == 0 {
			return nil, fmt.Errorf("script line %d: %s comes before the first === heading", s.line, s.name)
		}
		b := blocks[len(blocks)-1]
		if s.name == "===" || s.name == "@reply" {
			b.replies = append(b.replies, &reply{text: strings.TrimLeft(s.text(), "\n")})
			continue
		}
		var with *section
		if s.name == "@edit" && i+1 < len(sections) && sections[i+1].name == "@with" {
			i++
			with = &sections[i]
		}
		if err := b.replies[len(b.replies)-1].add(s, with); err != nil {
			return nil, fmt.Errorf("script line %d: %s: %w", s.line, s.name, err)
		}
	}
	return blocks, nil
}

func (r *reply) add(s section, with *section) (err error) {
	fields := strings.Fields(s.rest)
	if s.whole() == "" {
		return errors.New("needs an argument")
	}
	switch s.name {
	case "@shell":
		r.call("shell", map[string]any{"command": s.whole()})
	case "@read":
		return r.addRead(s, fields)
	case "@write":
		r.call("write", map[string]any{"path": s.rest, "content": s.text() + "\n"})
	case "@edit":
		if with == nil {
			return errors.New("needs a @with line between the old text and the new")
		}
		r.call("edit", map[string]any{"path": s.rest, "old": s.text(), "new": with.text()})
	case "@with":
		return errors.New("has no @edit before it")
	case "@call":
		name := strings.Fields(s.whole())[0]
		r.calls = append(r.calls, call{name: name, args: strings.TrimSpace(s.whole()[len(name):])})
	case "@think":
		r.thinking = s.rest
	case "@delay":
		r.delay, err = time.ParseDuration(s.rest)
	case "@usage":
		return r.addUsage(fields)
	case "@stop":
		if r.stop = s.rest; r.stop != "length" && r.stop != "refusal" {
			return errors.New("takes length or refusal")
		}
	case "@fail":
		return r.addFault(fields)
	}
	return err
}

func (r *reply) call(name string, args map[string]any) {
	r.calls = append(r.calls, call{name: name, args: encode(args)})
}

func (r *reply) addRead(s section, fields []string) error {
	if len(fields) == 0 || s.text() != "" {
		return errors.New("takes a path on its own line, and no text below")
	}
	var numbers []int
	for len(fields) > 1 && len(numbers) < 2 {
		n, err := strconv.Atoi(fields[len(fields)-1])
		if err != nil {
			break
		}
		numbers, fields = append([]int{n}, numbers...), fields[:len(fields)-1]
	}
	args := map[string]any{"path": strings.Join(fields, " ")}
	for i, n := range numbers {
		args[[]string{"offset", "limit"}[i]] = n
	}
	r.call("read", args)
	return nil
}

func (r *reply) addUsage(fields []string) (err error) {
	if r.noUsage = fields[0] == "none"; r.noUsage {
		return nil
	}
	var n [4]int
	if len(fields) != 2 && len(fields) != 4 {
		return errors.New("takes two or four numbers, or none")
	}
	for i, field := range fields {
		if n[i], err = strconv.Atoi(field); err != nil {
			return err
		}
	}
	r.usage = &usage{n[0], n[1], n[2], n[3]}
	return nil
}

func (r *reply) addFault(fields []string) (err error) {
	f := fault{kind: fields[0], times: 1, after: "0"}
	if _, ok := refusals[f.kind]; !ok && !slices.Contains([]string{"cut", "stall", "error"}, f.kind) {
		return fmt.Errorf("unknown kind %q", f.kind)
	}
	for _, option := range fields[1:] {
		if after, ok := strings.CutPrefix(option, "after="); ok {
			f.after = after
		} else if option == "always" {
			f.times = math.MaxInt
		} else if f.times, err = strconv.Atoi(strings.TrimPrefix(option, "x")); err != nil {
			return fmt.Errorf("unknown option %q", option)
		}
	}
	r.faults = append(r.faults, f)
	return nil
}

// takeFault uses up the reply's next fault. Its kind is "" when none is left.
func (r *reply) takeFault() fault {
	for i := range r.faults {
		if f := &r.faults[i]; f.times > 0 {
			f.times--
			return *f
		}
	}
	return fault{}
}

// encode writes JSON as the APIs do, with <, > and & left alone.
func encode(v any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err) // only our own maps and strings get here
	}
	return strings.TrimSuffix(b.String(), "\n")
}
