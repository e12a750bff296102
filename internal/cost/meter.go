package cost

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"sync"
)

// ErrBudget means that the cap is reached, and no further call may start.
var ErrBudget = errors.New("the budget is used up")

// ErrReserve wraps the error of a save that a call had to wait for.
var ErrReserve = errors.New("reserve budget")

// TurnsPerUSD turns the cap into one on calls that a subscription pays for.
const TurnsPerUSD = 100

// A reservation runs this far ahead of the calls in flight. More means fewer
// saves, and more lost to a crash.
const (
	aheadShare = 0.05 // of the cap
	aheadLeast = 0.10 // USD
	aheadTurns = 20
)

// grain is what rounding can take off a stored reservation. One that reached the cap still does once it is forfeit.
const grain = 1e-6

// Meter admits model calls while the cap allows. Calls that are already in
// flight may overshoot it; no others can. It is safe for concurrent use.
type Meter struct {
	save   func(context.Context) error
	saving sync.Mutex // one save at a time; Ledger never takes it

	mu       sync.Mutex
	spent    Ledger // without reservations
	limit    float64
	inFlight float64 // the estimates of the calls under way
	wanted   mark    // how far Ledger's reservation reaches
	stored   mark    // how far the stored ledger is known to reach
}

// mark is a level of total spending. Reservations are kept as marks, so that
// any later save of Ledger covers at least as much as the last one did.
type mark struct {
	usd   float64
	turns int
}

// NewMeter continues from start, whose reservation it ignores: Forfeit a dead
// run's first. A new meter holds a small reservation and counts on the caller
// to store Ledger before the first call, so that a cheap one needs no save.
// After that it calls save, which must store Ledger, before any call that the
// stored reservation does not cover. A nil save stores nothing.
func NewMeter(start Ledger, limit float64, save func(context.Context) error) *Meter {
	m := &Meter{save: save, limit: limit, spent: Ledger{Stages: map[string]Usage{}, Lost: start.Lost, Turns: start.Turns}}
	maps.Copy(m.spent.Stages, start.Stages)
	m.wanted = m.ahead(mark{m.spent.Total(), m.spent.Turns})
	// Reserve only what has paid so far: dollars, or a subscription's turns.
	if m.spent.Turns == 0 {
		m.wanted.turns = 0
	} else {
		m.wanted.usd = 0
	}
	m.stored = m.wanted
	return m
}

// ahead is the mark to reserve when need must be covered.
func (m *Meter) ahead(need mark) mark {
	usd := min(need.usd+max(aheadLeast, m.limit*aheadShare), m.limit)
	return mark{max(usd, need.usd), need.turns + aheadTurns}
}

// Ledger returns a copy of the spending, with the current reservation.
func (m *Meter) Ledger() Ledger {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.spent
	l.Stages = maps.Clone(l.Stages)
	l.Reserved = max(0, math.Round((m.wanted.usd-l.Total())*1e6)/1e6)
	l.ReservedTurns = max(0, m.wanted.turns-l.Turns)
	return l
}

// Settle drops the reservation. Call it when no call is in flight, before the
// last save of a run.
func (m *Meter) Settle() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wanted, m.stored = mark{}, mark{}
}

// SetLimit changes the cap.
func (m *Meter) SetLimit(limit float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limit = limit
}

// Account returns the account that books calls under the stage's name.
func (m *Meter) Account(stage string) *Account { return &Account{m, stage} }

// Account books one stage's calls on a Meter.
type Account struct {
	meter *Meter
	stage string
}

// Quote describes a call that is about to be made.
type Quote struct {
	// USD is the estimated cost.
	USD float64
	// Subscription counts the call as one turn, against TurnsPerUSD times the cap.
	Subscription bool
}

// Begin admits one call, or fails with ErrBudget or ErrReserve. The caller
// must call end once, with what the call used, even if the call failed.
func (a *Account) Begin(ctx context.Context, q Quote) (end func(Usage), err error) {
	m := a.meter
	covered, err := m.admit(q)
	if err != nil {
		return nil, err
	}
	end = func(u Usage) { m.book(a.stage, q, u) }
	if !covered {
		if err := m.reserve(ctx, q); err != nil {
			end(Usage{})
			return nil, fmt.Errorf("%w: %w", ErrReserve, err)
		}
	}
	return end, nil
}

func (m *Meter) admit(q Quote) (covered bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if q.Subscription {
		if most := int(math.Round(m.limit * TurnsPerUSD)); m.spent.Turns >= most {
			return false, fmt.Errorf("%w: %d of %d subscription turns taken", ErrBudget, m.spent.Turns, most)
		}
		m.spent.Turns++
	} else if total := m.spent.Total(); total >= m.limit-grain {
		return false, fmt.Errorf("%w: $%.2f of $%.2f spent", ErrBudget, total, m.limit)
	}
	m.inFlight += q.USD
	return m.covers(q), nil
}

func (m *Meter) need() mark { return mark{m.spent.Total() + m.inFlight, m.spent.Turns} }

func (m *Meter) covers(q Quote) bool {
	if q.Subscription {
		return m.need().turns <= m.stored.turns
	}
	return m.need().usd <= m.stored.usd
}

func (m *Meter) reserve(ctx context.Context, q Quote) error {
	m.saving.Lock()
	defer m.saving.Unlock()

	m.mu.Lock()
	if m.covers(q) { // a parallel call's save did it
		m.mu.Unlock()
		return nil
	}
	if next := m.ahead(m.need()); q.Subscription {
		m.wanted = mark{0, next.turns}
	} else {
		m.wanted.usd = next.usd
	}
	wanted := m.wanted
	m.mu.Unlock()

	if m.save != nil {
		if err := m.save(ctx); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stored = wanted
	return nil
}

func (m *Meter) book(stage string, q Quote, u Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight -= q.USD
	if u != (Usage{}) {
		m.spent.Stages[stage] = m.spent.Stages[stage].Add(u)
	} else if q.Subscription {
		m.spent.Turns-- // the server never took it
	}
}
