package stage

import (
	"context"
	"errors"
	"strings"

	"autopilot/internal/check"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

// supply is a layer that has a tree's dependencies.
type supply struct {
	layer workbench.Layer
	// locked is a tree with the manifests and lockfiles as the fetch left them.
	locked string
	// failure is the failed fetch. The layer is then the base's.
	failure *check.Run
}

// supplied returns a layer for the tree, and the tree with its lockfiles brought up to date.
func (s *site) supplied(ctx context.Context, st *state.State, tree string) (supply, error) {
	ready, err := s.readyLayer(ctx)
	if err != nil {
		return supply{}, err
	}
	fetch, inputs, err := s.fetchFor(tree)
	if err != nil || fetch == nil {
		return supply{layer: ready, locked: tree}, err
	}
	if key := state.Digest(append([]string{fetch.Unsafe, fetch.Script}, fetch.Dependencies...)...); fetch.Unsafe != "" && key != st.FetchAllowed {
		return supply{}, &state.Wait{
			Kind: state.WaitDependency, Key: key, Output: s.Guard.Redact(strings.Join(fetch.Dependencies, "\n") + "\n$ " + fetch.Script),
			Reason: s.Guard.Redact("The change needs a download that could run code with a network: " + fetch.Unsafe),
		}
	}
	slot := s.slot(inputs+fetch.Script, new(shared[supply]))
	got, err := slot.get(ctx, s.Runner, func(ctx context.Context) (supply, error) { return s.fetch(ctx, ready, fetch, inputs) })
	if err != nil || got.failure != nil {
		return supply{layer: ready, locked: tree, failure: got.failure}, err
	}
	if got.locked, err = s.Git.Overlay(tree, got.locked, fetch.Outputs); err != nil {
		return supply{}, err
	}
	// The locked tree needs no second fetch.
	if again, inputs, err := s.fetchFor(got.locked); err == nil && again != nil {
		s.slot(inputs+again.Script, slot)
	}
	return got, nil
}

// fetchFor returns what a tree needs fetched, and the only files that the fetch may see.
func (s *site) fetchFor(tree string) (fetch *check.Fetch, inputs string, err error) {
	changes, err := s.Git.Changes(s.base, tree)
	if err != nil {
		return nil, "", err
	}
	if fetch = s.project.Fetch(changes); fetch == nil {
		return nil, "", nil
	}
	inputs, err = s.Git.Overlay(s.base, tree, fetch.Inputs)
	return fetch, inputs, err
}

func (s *site) slot(key string, fresh *shared[supply]) *shared[supply] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.supplies[key] == nil {
		s.supplies[key] = fresh
	}
	return s.supplies[key]
}

func (s *site) fetch(ctx context.Context, ready workbench.Layer, fetch *check.Fetch, inputs string) (supply, error) {
	s.Log("fetch: " + strings.Join(fetch.Dependencies, ", "))
	layer, result, err := s.extend(ctx, workbench.Recipe{From: ready, Script: fetch.Script, Fill: func(dir string) error {
		tree, err := s.Git.Attach(ctx, dir, s.base)
		if err != nil {
			return err
		}
		return tree.Reset(ctx, inputs)
	}})
	if err != nil {
		return supply{}, err
	}
	if layer == nil {
		return supply{failure: &check.Run{
			Command: fetch.Script, Exit: result.Exit, TimedOut: result.TimedOut, Output: workbench.Clip(result.Output, outputLimit),
		}}, nil
	}
	tree, err := s.Git.Attach(ctx, layer.Dir(), inputs)
	if err != nil {
		return supply{}, err
	}
	locked, err := tree.Snapshot(ctx)
	return supply{layer: layer, locked: locked}, err
}

// workLayer gives the model the best layer that there is without asking anyone.
func (s *site) workLayer(st *state.State) func(context.Context) (workbench.Layer, error) {
	return func(ctx context.Context) (workbench.Layer, error) {
		got, err := s.supplied(ctx, st, st.Work.Tree)
		if wait, ok := errors.AsType[*state.Wait](err); ok && wait.Of(state.WaitDependency) {
			return s.readyLayer(ctx)
		}
		return got.layer, err
	}
}
