// Package stage does the work of think, plan and build. Each step reads a
// state and returns an update; saving and publishing are the caller's job.
// A step that needs a person returns a *state.Wait as its error.
package stage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"autopilot/gitops"
	"autopilot/internal/config"
	"autopilot/internal/cost"
	"autopilot/internal/engine"
	"autopilot/internal/engine/builtin"
	"autopilot/internal/engine/cli"
	"autopilot/internal/guard"
	"autopilot/internal/state"
)

// Options is what a Runner works with.
type Options struct {
	Settings config.Settings
	Git      *gitops.Store
	// Guard redacts everything that enters the state.
	Guard *guard.Guard
	// Scratch holds the work trees. Cache keeps downloads between runs, and may be empty.
	Scratch, Cache string
	// Checkout is the repository's folder, which no workbench may see.
	Checkout string
	InAction bool
	// Images fetches the pictures that a text links to. It may be nil.
	Images func(ctx context.Context, text string) []engine.Image
	// Subjects returns recent commit subjects of the base branch, as examples of its style.
	Subjects func(ctx context.Context, st *state.State) ([]string, error)
	Log      func(line string)
	// DraftEvery is how often a running task's edits are saved. Zero means 45 seconds.
	DraftEvery time.Duration
}

// Runner runs steps, several at a time if asked. It starts nothing until a step needs it.
type Runner struct {
	Options
	// Meter pays for model calls. It must be set before a step that makes one.
	Meter *cost.Meter

	// Set-up is shared by steps, so it lives as long as the Runner and not as long as the step that began it.
	life    context.Context
	end     context.CancelFunc
	pending sync.WaitGroup
	engine  func() (engine.Engine, error)

	mu    sync.Mutex
	sites map[string]*site
}

// New returns a Runner. Close it to remove its workbenches.
func New(ctx context.Context, o Options) *Runner {
	if o.DraftEvery == 0 {
		o.DraftEvery = 45 * time.Second
	}
	r := &Runner{Options: o, sites: map[string]*site{}}
	r.life, r.end = context.WithCancel(ctx)
	r.engine = sync.OnceValues(func() (engine.Engine, error) {
		if err := o.Settings.CheckModel(); err != nil {
			return nil, &engine.Fault{Cause: err.Error()}
		}
		r.stateUnknownPrices()
		if o.Settings.Engine == "builtin" {
			return builtin.New(o.Settings)
		}
		return cli.New(o.Settings)
	})
	return r
}

// stateUnknownPrices says which of the chosen models are charged at a guess.
func (r *Runner) stateUnknownPrices() {
	set := r.Settings
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Values(set.Models)), set.Model)))) {
		if m := cost.Lookup(name, cost.Price(set.Price)); name != "" && !m.Known && !set.OAuth() {
			r.Log(fmt.Sprintf("%s has no known price, so a million tokens count as $%g in and $%g out; set `price` to correct that", name, m.Price.Input, m.Price.Output))
		}
	}
}

// Close stops any set-up and removes every workbench.
func (r *Runner) Close() error {
	r.end()
	r.pending.Wait()
	var errs []error
	for _, s := range r.sites {
		if shop, ok := s.shop.peek(); ok {
			errs = append(errs, shop.Close())
		}
	}
	return errors.Join(errs...)
}

func (r *Runner) commandLimit() time.Duration {
	return time.Duration(r.Settings.CommandMinutes * float64(time.Minute))
}
