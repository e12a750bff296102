// Package pipeline is the one loop behind the Action and the command line: read
// the state and the world, let Next name the steps, do them, save, repeat.
package pipeline

import (
	"context"
	"errors"
	"sync"
	"time"

	"autopilot/internal/cost"
	"autopilot/internal/guard"
	"autopilot/internal/stage"
	"autopilot/internal/state"
)

// Options is one run's surroundings.
type Options struct {
	Store  Store
	People People
	Target Target
	// Stage configures the steps. Its Log is set here, to reach the Watchers.
	Stage    stage.Options
	Watchers []Watcher
	// ID and Attempt name this run in the lease.
	ID      string
	Attempt int
	// Unattended runs block after several in a row have made no progress.
	Unattended bool
	// Until names the last stage to run. OneStage ends the run at the next stage boundary.
	Until    string
	OneStage bool
}

// Status is how a run ended.
type Status string

// The statuses.
const (
	Idle      Status = "idle"      // there is no task
	Done      Status = "done"      // the change landed
	Discarded Status = "discarded" // a person threw the work away
	Waiting   Status = "waiting"
	Stopped   Status = "stopped"
	Blocked   Status = "blocked"
	Paused    Status = "paused"   // Until was reached
	Continue  Status = "continue" // saved at a checkpoint; run again
	Busy      Status = "busy"     // another run has the task
	Failed    Status = "error"
)

// StatusOf says where a task stands. It is Continue if nothing holds it up.
func StatusOf(st *state.State) Status {
	switch {
	case st == nil:
		return Idle
	case st.Ending == state.Landed:
		return Done
	case st.Ending == state.Discarded:
		return Discarded
	case st.Wait.Blocked():
		return Blocked
	case st.Wait.Stopped():
		return Stopped
	case st.Wait != nil:
		return Waiting
	}
	return Continue
}

// Outcome is a run's result. State is the last one seen, even if it has since been deleted.
type Outcome struct {
	Status Status
	State  *state.State
	// Retry means that another run may well get further.
	Retry bool
}

// saveGrace is how long saving may go on after an interrupt. A cancelled job is killed soon after seven seconds.
const saveGrace = 6 * time.Second

type run struct {
	Options
	// saving outlives an interrupt by saveGrace.
	saving   context.Context
	deadline time.Time

	// These last as long as one lease.
	runner   *stage.Runner
	meter    *cost.Meter
	restored func() error

	entered string
	effects int
	// refusal is why landing failed, and refusedIn the world in which it did.
	refusal   *state.Wait
	refusedIn string
	ended     *state.State

	mu     sync.Mutex
	stored bool
	st     *state.State // replaced on each save, never changed in place
}

// Run works on the task until it is done or must wait. Cancelling ctx saves and returns.
func Run(ctx context.Context, o Options) (Outcome, error) {
	saving, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(saveGrace, giveUp) })()
	r := &run{Options: o, saving: saving, deadline: time.Now().Add(time.Duration(o.Stage.Settings.MaxMinutes * float64(time.Minute)))}
	r.Stage.Log = r.log

	// Each pass ends by releasing the lease, and the next looks again: a run that
	// was turned away meanwhile relies on that to have its event seen.
	for races := 0; ; {
		status, again, err := r.pass(ctx)
		if errors.Is(err, ErrOutrun) {
			if races++; races < 3 && r.entered == "" {
				continue
			}
			status, err = Busy, nil
		}
		if err == nil && again {
			continue
		}
		out := Outcome{Status: status, State: r.st, Retry: status == Continue}
		if out.State == nil {
			out.State = r.ended
		}
		if err != nil {
			out.Status = Failed
			// Only a run that could store its count of stalls may ask for another.
			out.Retry = r.waitFor(err) == nil && ctx.Err() == nil && r.stored && r.st != nil && r.st.Stalls <= maxStalls
		} else if status == "" {
			out.Status = StatusOf(out.State)
		}
		return out, err
	}
}

// Due reports whether a run would find something to do. It changes nothing.
func Due(ctx context.Context, o Options) (bool, error) {
	_, _, status, err := (&run{Options: o}).survey(ctx)
	return status == Continue, err
}

// survey reads the state and the world. The status is Continue if there is something to do.
func (r *run) survey(ctx context.Context) (w World, last Fate, status Status, err error) {
	if r.st, err = r.Store.Load(ctx); err != nil {
		return w, last, "", err
	}
	if last, err = r.holder(ctx); err != nil || last == Running {
		return w, last, Busy, err
	}
	if w, err = r.look(ctx, r.st, true); err != nil {
		return w, last, "", err
	}
	// A lease that was left behind means that the report may be behind too.
	if len(r.next(r.st, w)) > 0 || r.st != nil && r.st.Lease != nil {
		status = Continue
	}
	return w, last, status, nil
}

// pass takes the lease, if there is anything to do, and works until there is not.
func (r *run) pass(ctx context.Context) (status Status, again bool, err error) {
	w, fate, status, err := r.survey(ctx)
	if status != Continue {
		return status, false, err
	}
	if r.st != nil {
		if err := r.claim(r.st, fate); err != nil {
			return "", false, err
		}
	}
	working, stop := context.WithDeadline(ctx, r.deadline)
	defer stop()
	r.runner = stage.New(working, r.Stage)
	r.runner.Meter = r.meter
	r.restored = sync.OnceValue(func() error { return r.restore(ctx) })
	status, err = r.drive(ctx, working, w)

	// Both must fit in the few seconds that follow an interrupt.
	var closing sync.WaitGroup
	closing.Go(func() {
		if err := r.runner.Close(); err != nil {
			r.log("clean up: " + err.Error())
		}
	})
	defer closing.Wait()
	if !errors.Is(err, ErrOutrun) {
		if releasing := r.release(ctx, status, err); err == nil {
			err = releasing
		}
	}
	return status, status == "", err
}

func (r *run) next(st *state.State, w World) []Step {
	set := r.Stage.Settings
	return Next(st, w, Policy{ApprovePlan: set.ApprovePlan, PeopleMerge: set.MergeMethod == "none" && st != nil && st.Issue != nil})
}

func (r *run) log(line string) {
	line = guard.Log(r.Stage.Guard.Redact(line))
	spent := 0.0
	if r.meter != nil {
		spent = r.meter.Ledger().Total()
	}
	for _, w := range r.Watchers {
		w.Log(line, spent)
	}
}
