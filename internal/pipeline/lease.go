package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autopilot/internal/cost"
	"autopilot/internal/state"
)

const (
	leaseLife = 10 * time.Minute
	maxStalls = 3
)

// holder says what became of the run that last held the lease.
func (r *run) holder(ctx context.Context) (Fate, error) {
	if r.st == nil || r.st.Lease == nil || r.st.Lease.Run == r.ID {
		return Ended, nil // A re-run has the same id, and starts only once its last attempt is over.
	}
	fate, err := r.Store.Fate(ctx, *r.st.Lease)
	if fate == Running && time.Now().After(r.st.Lease.Expires) {
		fate = Ended
	}
	return fate, err
}

// claim takes the lease on a state.
func (r *run) claim(st *state.State, last Fate) error {
	r.meter = cost.NewMeter(st.Spend.Forfeit(), st.Cap(r.Stage.Settings.MaxCost), func(context.Context) error { return r.fence() })
	r.mu.Lock()
	r.st = st
	r.mu.Unlock()
	return r.update(func(st *state.State) error {
		switch {
		case st.Wait.Holds() || st.Ending != "":
		case last == Cancelled:
			st.Await(state.Wait{Kind: state.WaitStopped, Reason: "The run was cancelled.", Quiet: true})
		case r.Unattended && st.Stalls >= maxStalls:
			st.Await(state.Wait{
				Kind: state.WaitBlocked, Reason: fmt.Sprintf("%d runs in a row made no progress. The last one ended like this:", maxStalls),
				Output: st.StallCause, Fix: "See the workflow's log and mend the cause.",
			})
		}
		// A run counts as stalled until it shows otherwise, since a dead one cannot say so.
		st.Stalls++
		st.StallCause = "its job died during " + st.Stage
		st.Lease = &state.Lease{Run: r.ID, Attempt: r.Attempt}
		return nil
	})
}

// release reports and gives up the lease, recording why the run ended.
func (r *run) release(ctx context.Context, status Status, failure error) error {
	if r.st == nil {
		return nil
	}
	r.meter.Settle()
	interrupted := ctx.Err() != nil
	finish := func(st *state.State) error {
		st.Spend = r.meter.Ledger()
		switch {
		case interrupted:
			// The lease stays, expired, so that the next run can ask whether a person cancelled this one.
			st.StallCause = "it was interrupted"
			st.Lease.Expires = time.Now()
			return nil
		case failure != nil:
			st.StallCause = r.Stage.Guard.Redact(failure.Error())
		case status == Continue && !r.OneStage:
			st.StallCause = "it reached max_minutes before a step of " + st.Stage + " could end"
		default:
			st.Stalls, st.StallCause = 0, ""
		}
		st.Lease = nil
		return nil
	}
	if interrupted {
		// With seconds left, the state matters more than the report.
		if err := r.save(finish, false); err != nil {
			return err
		}
		return r.People.Show(r.saving, r.st, true)
	}
	// The report goes first: if that is cut short, the lease left behind has the next run repeat it.
	final, err := r.st.Clone()
	if err == nil {
		err = errors.Join(finish(final), r.People.Show(r.saving, final, true))
	}
	if err != nil && failure == nil {
		return errors.Join(err, r.save(func(st *state.State) error {
			st.StallCause, st.Lease.Expires = r.Stage.Guard.Redact(err.Error()), time.Now()
			return nil
		}, false))
	}
	return r.save(finish, false)
}

// fence proves that this run still holds the lease, and renews it. It goes before each outside effect.
func (r *run) fence() error { return r.update(func(*state.State) error { return nil }) }

// progress saves an update that gets the task further.
func (r *run) progress(u state.Update) error {
	return r.update(func(st *state.State) error {
		err := u(st)
		st.Stalls = 0
		return err
	})
}

func (r *run) update(u state.Update) error { return r.save(u, true) }

func (r *run) save(u state.Update, renew bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	next, err := r.st.Clone()
	if err != nil {
		return err
	}
	if err := u(next); err != nil {
		return err
	}
	if was, now := r.st.Work, &next.Work; now.Tree != was.Tree || now.Base != was.Base {
		patch, err := r.Stage.Git.Patch(r.saving, now.Base, now.Tree)
		if err != nil {
			return err
		}
		now.Patch = state.NewPatch(patch)
	}
	r.meter.SetLimit(next.Cap(r.Stage.Settings.MaxCost))
	next.Version, next.UpdatedAt, next.Spend = state.Version, time.Now().Truncate(time.Second), r.meter.Ledger()
	if renew {
		next.Lease.Expires = next.UpdatedAt.Add(leaseLife)
	}
	// Even if this save fails, the next one carries the step's paid result.
	r.st = next
	if err := r.Store.Save(r.saving, next); err != nil {
		return err
	}
	r.stored = true
	for _, w := range r.Watchers {
		w.Saved(next)
	}
	return nil
}

func (r *run) current() *state.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.st
}

// restore rebuilds the saved work in this run's object store.
func (r *run) restore(ctx context.Context) error {
	st := r.current()
	for _, commit := range []string{st.Work.Base, st.Work.Head} {
		if commit == "" {
			continue
		}
		if err := r.Target.Fetch(ctx, commit); err != nil {
			return fmt.Errorf("fetch %s, which the saved work builds on: %w", state.Short(commit), err)
		}
	}
	if _, err := Rebuild(ctx, r.Stage.Git, st); err != nil {
		return err
	}
	return r.Stage.Git.Ignore(st.Evidence.Litter)
}
