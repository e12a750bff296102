package stage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"autopilot/gitops"
	"autopilot/internal/state"
	"autopilot/internal/workbench"
)

// desk is a bench together with our own view of its files.
type desk struct {
	workbench.Bench
	site  *site
	layer workbench.Layer
	tree  *gitops.WorkTree
}

// openDesk makes a fresh desk that holds exactly the given tree, on top of what the layer installed.
func (s *site) openDesk(ctx context.Context, layer workbench.Layer, tree string) (*desk, error) {
	bench, err := layer.Open(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), s.blockOnSetting(err))
	}
	d := &desk{Bench: bench, site: s, layer: layer}
	if d.tree, err = s.Git.Attach(ctx, bench.Dir(), s.base); err == nil {
		err = d.reset(ctx, tree)
	}
	if err != nil {
		return nil, errors.Join(err, bench.Close())
	}
	return d, nil
}

// Run runs a check. One that this workbench can never pass blocks, since no repair would help.
func (d *desk) Run(ctx context.Context, c workbench.Command) (workbench.Result, error) {
	result, err := d.Bench.Run(ctx, c)
	if err != nil || !result.NeedsLoopback {
		return result, err
	}
	return result, &state.Wait{
		Kind: state.WaitBlocked, Output: "$ " + c.Script + "\n" + workbench.Clip(d.site.Guard.Redact(result.Output), outputLimit),
		Reason: "The tests need a loopback network, and the process workbench cannot have one here: this system allows no namespaces.",
		Fix:    "Use a machine with Docker and `workbench: container`, or set `verify` to tests that open no socket.",
	}
}

func (d *desk) reset(ctx context.Context, tree string) error {
	return d.Edit(func(string) error { return d.tree.Reset(ctx, tree) })
}

// loan is a desk for one conversation with the model, opened when first needed.
// Such desks are used again, for their warm caches; the checks never run on one.
type loan struct {
	site *site
	open func(context.Context) (*desk, error)
	desk shared[*desk]
}

func (s *site) lend(tree string, layer func(context.Context) (workbench.Layer, error)) *loan {
	return &loan{site: s, open: func(ctx context.Context) (*desk, error) {
		from, err := layer(ctx)
		if err != nil {
			return nil, err
		}
		if d := s.takeIdle(from); d != nil {
			if d.reset(ctx, tree) == nil {
				return d, nil
			}
			_ = d.Close() // The last model left it in a state that git cannot undo.
		}
		return s.openDesk(ctx, from, tree)
	}}
}

func (s *site) takeIdle(layer workbench.Layer) *desk {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.idle, func(d *desk) bool { return d.layer == layer })
	if i < 0 {
		return nil
	}
	d := s.idle[i]
	s.idle = slices.Delete(s.idle, i, i+1)
	return d
}

func (l *loan) get(ctx context.Context) (*desk, error) { return l.desk.get(ctx, l.site.Runner, l.open) }

func (l *loan) bench(ctx context.Context) (workbench.Bench, error) {
	d, err := l.get(ctx)
	if err != nil {
		return nil, err
	}
	return d.Bench, nil
}

func (l *loan) giveBack() {
	if d, ok := l.desk.peek(); ok {
		l.site.mu.Lock()
		defer l.site.mu.Unlock()
		l.site.idle = append(l.site.idle, d)
	}
}
