// Package auto opens the workbench that a spec asks for, or the best one at hand.
package auto

import (
	"context"
	"fmt"

	"autopilot/internal/workbench"
	"autopilot/internal/workbench/process"
)

// Open returns a workshop of spec.Kind.
func Open(ctx context.Context, spec workbench.Spec) (workbench.Workshop, error) {
	switch spec.Kind {
	case "none":
		return process.OpenUnconfined(spec)
	case "process", "auto", "":
		return process.Open(ctx, spec)
	}
	return nil, fmt.Errorf("unknown workbench %q: use auto, container, process or none", spec.Kind)
}
