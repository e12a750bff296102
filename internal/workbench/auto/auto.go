// Package auto opens the workbench that a spec asks for, or the best one at hand.
package auto

import (
	"context"
	"fmt"

	"autopilot/internal/workbench"
	"autopilot/internal/workbench/container"
	"autopilot/internal/workbench/process"
)

// Open returns a workshop of spec.Kind. For auto that is container when there
// are services; otherwise container in the Action and process elsewhere, each
// falling back on the other. It is never none unless that was asked for.
func Open(ctx context.Context, spec workbench.Spec) (workbench.Workshop, error) {
	switch spec.Kind {
	case "none":
		return process.OpenUnconfined(spec)
	case "process":
		return process.Open(ctx, spec)
	case "container":
		return container.Open(ctx, spec)
	case "auto", "":
		return openBest(ctx, spec)
	}
	return nil, fmt.Errorf("unknown workbench %q: use auto, container, process or none", spec.Kind)
}

func openBest(ctx context.Context, spec workbench.Spec) (workbench.Workshop, error) {
	if len(spec.Services) > 0 {
		shop, err := container.Open(ctx, spec)
		if err != nil {
			return nil, fmt.Errorf("services need the container workbench: %w", err)
		}
		return shop, nil
	}
	first, second := process.Open, container.Open
	if spec.InAction {
		first, second = second, first
	}
	shop, firstErr := first(ctx, spec)
	if firstErr == nil || ctx.Err() != nil {
		return shop, firstErr
	}
	shop, secondErr := second(ctx, spec)
	if secondErr != nil {
		return nil, fmt.Errorf("no workbench can confine commands here: start Docker, or accept no isolation with workbench: none\n- %w\n- %w", firstErr, secondErr)
	}
	if spec.Log != nil {
		spec.Log(fmt.Sprintf("using the %s workbench, since the other failed: %v", shop.Kind(), firstErr))
	}
	return shop, nil
}
