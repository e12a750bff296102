package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/examples"
)

// Faults lists what our workflow lacks, of all that the example has, to work with this label
// and the repository's CI. The set must have one of ours.
func (s Set) Faults(label string) ([]string, error) {
	var example File
	if err := yaml.Unmarshal([]byte(examples.Workflow), &example); err != nil {
		return nil, fmt.Errorf("read the example workflow: %w", err)
	}
	job, step := s.Ours.Action()
	if step == nil {
		return []string{"no step runs autopilot"}, nil
	}
	var faults []string
	if step.Uses == exampleUses {
		faults = append(faults, "`uses:` is still the example's "+exampleUses)
	}
	if strings.Contains(job.If, "label") && !strings.Contains(strings.ToLower(job.If), strings.ToLower(quoted(label))) {
		faults = append(faults, fmt.Sprintf("its `if:` does not let the label %q through", label))
	}
	// Without the other triggers it is only slower to notice things.
	for _, event := range []string{"issues", "issue_comment", "pull_request_review", "workflow_dispatch"} {
		if _, ok := s.Ours.On[event]; !ok {
			faults = append(faults, "it lacks the trigger "+event)
		}
	}
	for _, name := range s.CI() {
		if !slices.ContainsFunc(s.Ours.On["workflow_run"].Workflows, func(w string) bool { return w == "*" || w == literalPattern(name) }) {
			faults = append(faults, fmt.Sprintf("the results of %q do not wake it", name))
		}
	}
	granted := job.Permissions
	if granted == nil {
		granted = s.Ours.Permissions
	}
	exampleJob, _ := example.Action()
	needed, _ := exampleJob.Permissions.(map[string]any)
	scopes, _ := granted.(map[string]any)
	for _, scope := range slices.Sorted(maps.Keys(needed)) {
		if granted != "write-all" && scopes[scope] != "write" && scopes[scope] != needed[scope] {
			faults = append(faults, fmt.Sprintf("its job lacks the permission `%s: %s`", scope, needed[scope]))
		}
	}
	return faults, nil
}
