package artifact

import (
	"errors"
	"fmt"
	"slices"
)

// MaxTasks is the most open tasks that a plan may have.
const MaxTasks = 7

// ErrTooManyTasks means that the work should be split.
var ErrTooManyTasks = errors.New("the plan has too many tasks")

// Plan is what the pipeline needs of a plan's text.
type Plan struct {
	Subject string // for the commit; "" if the plan has no `Subject:` line
	Tasks   []Task
}

// ParsePlan reads the checkboxes under a Tasks heading or, without one, in the
// whole text. Its errors tell a model what to change. With ErrTooManyTasks it
// also returns the plan.
func ParsePlan(text string) (Plan, error) {
	lines := parse(Unwrap(text))
	var plan Plan
	for _, l := range lines {
		if tag, value, ok := tagOf(l); ok && tag == "subject" && plan.Subject == "" {
			plan.Subject = oneLine(unwrapInline(value))
		}
	}
	var placed []placedTask
	for _, s := range find(sections(lines), taskList) {
		if s.rank < labelRank {
			placed = append(placed, tasksIn(s.body)...)
		}
	}
	if placed == nil {
		placed = tasksIn(lines)
	}
	open := 0
	for _, t := range placed {
		plan.Tasks = append(plan.Tasks, t.Task)
		if !t.Done {
			open++
		}
	}
	switch {
	case open == 0:
		return Plan{}, fmt.Errorf("the plan has no open task: write 1 to %d lines of the form `- [ ] what to do (files: a.go, b.go)`, outside code blocks", MaxTasks)
	case open > MaxTasks:
		return plan, fmt.Errorf("%w: it has %d and the limit is %d, so join related tasks or propose a split", ErrTooManyTasks, open, MaxTasks)
	}
	for i, t := range plan.Tasks {
		if bad := slices.IndexFunc(t.After, notBefore(i+1)); bad >= 0 {
			return Plan{}, fmt.Errorf("task %d has (after: %d), which is not an earlier task: tasks count from 1, so reorder them or correct the number", i+1, t.After[bad])
		}
	}
	return plan, nil
}

func notBefore(task int) func(int) bool {
	return func(n int) bool { return n < 1 || n >= task }
}
