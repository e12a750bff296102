// Package cost prices model calls and keeps their sum under a cap, over
// parallel calls and across crashes.
package cost

import (
	"maps"
	"slices"
)

// Usage is what some model calls consumed. Input leaves out the tokens that
// were read from or written to the cache.
type Usage struct {
	Calls      int     `json:"calls"`
	Input      int64   `json:"input,omitempty"`
	CacheRead  int64   `json:"cache_read,omitempty"`
	CacheWrite int64   `json:"cache_write,omitempty"`
	Output     int64   `json:"output,omitempty"`
	USD        float64 `json:"usd"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Calls:      u.Calls + v.Calls,
		Input:      u.Input + v.Input,
		CacheRead:  u.CacheRead + v.CacheRead,
		CacheWrite: u.CacheWrite + v.CacheWrite,
		Output:     u.Output + v.Output,
		USD:        u.USD + v.USD,
	}
}

// Ledger is the stored record of one issue's spending.
type Ledger struct {
	Stages map[string]Usage `json:"stages,omitempty"`
	// Lost is what dead runs had reserved. It counts as spent.
	Lost float64 `json:"lost,omitempty"`
	// Reserved is what a live run may spend before it saves again.
	Reserved float64 `json:"reserved,omitempty"`
	// Turns counts the calls that a subscription paid for, and ReservedTurns
	// is to it what Reserved is to dollars.
	Turns         int `json:"turns,omitempty"`
	ReservedTurns int `json:"reserved_turns,omitempty"`
}

// Total is the dollars spent, lost reservations included.
func (l Ledger) Total() float64 {
	total := l.Lost
	// In a fixed order, so that the same ledger always rounds to the same sum.
	for _, stage := range slices.Sorted(maps.Keys(l.Stages)) {
		total += l.Stages[stage].USD
	}
	return total
}

// Forfeit returns the ledger of a run that died: nobody knows how much of its
// reservation it used, so all of it counts as spent.
func (l Ledger) Forfeit() Ledger {
	return Ledger{Stages: maps.Clone(l.Stages), Lost: l.Lost + l.Reserved, Turns: l.Turns + l.ReservedTurns}
}
