package forgetest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
)

// Effect is an API write or a git push, on its way in or out.
type Effect struct {
	// Name is like "POST /issues/1/comments", "POST /graphql" or "push autopilot/state-1".
	Name string
	// After is true once it has been carried out; the reply is still unsent.
	After bool
}

// SetHook has hook called before and after every Effect; nil removes it. It
// may call the Server. If it gives an error, the connection is cut there.
func (s *Server) SetHook(hook func(Effect) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// The kinds of Fault.
const (
	// Unavailable answers 503 and does nothing.
	Unavailable = "503"
	// Cut closes the connection and does nothing.
	Cut = "cut"
	// Lose carries the request out and closes the connection.
	Lose = "lose"
	// Lose502 carries the request out and answers 502.
	Lose502 = "lose-502"
	// Truncate carries the request out and sends half of the reply.
	Truncate = "truncate"
	// Limit429 and Limit403 answer as the secondary rate limit does, with a wait of one second.
	Limit429 = "429"
	Limit403 = "403"
)

var faultKinds = []string{Unavailable, Cut, Lose, Lose502, Truncate, Limit429, Limit403}

// Fault spoils the next requests whose names hold Match.
type Fault struct {
	Kind string
	// Match is part of a name such as "GET /pulls/2", "push autopilot/issue-1"
	// or "fetch" (every other git request). "" matches all.
	Match string
	// Times is how many requests it spoils: one if 0, all if negative.
	Times int
}

// Fail adds a fault.
func (s *Server) Fail(f Fault) error {
	if !slices.Contains(faultKinds, f.Kind) {
		return fmt.Errorf("fault %q is not one of %v", f.Kind, faultKinds)
	}
	return s.act(func() error {
		s.faults = append(s.faults, &f)
		return nil
	})
}

type chance struct {
	share float64
	dice  *rand.Rand
}

// FailRandomly answers a share (0 to 1) of all requests, git's too, with a
// 5xx. Half of those are carried out first.
func (s *Server) FailRandomly(share float64, seed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chance = chance{share, rand.New(rand.NewPCG(seed, 0))}
}

// ClearFaults ends what Fail and FailRandomly began.
func (s *Server) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults, s.chance = nil, chance{}
}

// nextFault gives the kind of fault that a request meets, or "".
func (s *Server) nextFault(name string) string {
	for i, f := range s.faults {
		if strings.Contains(name, f.Match) {
			if f.Times == 0 || f.Times == 1 {
				s.faults = slices.Delete(s.faults, i, i+1)
			}
			f.Times--
			s.counts.Faults++
			return f.Kind
		}
	}
	if s.chance.share > 0 && s.chance.dice.Float64() < s.chance.share {
		s.counts.Faults++
		return []string{Unavailable, Lose502}[s.chance.dice.IntN(2)]
	}
	return ""
}

// deliver answers a request with what do gives, as far as faults and the hook allow.
func (s *Server) deliver(w http.ResponseWriter, name string, isEffect bool, do func() *reply) {
	s.mu.Lock()
	fault, hook := s.nextFault(name), s.hook
	s.mu.Unlock()
	tell := func(after bool) {
		if isEffect && hook != nil && hook(Effect{name, after}) != nil {
			panic(http.ErrAbortHandler)
		}
	}

	var out *reply
	switch fault {
	case Cut:
		panic(http.ErrAbortHandler)
	case Unavailable:
		out = errorReply(refuse(http.StatusServiceUnavailable, "No server is currently available to service your request."))
	case Limit429:
		out = secondaryLimit(http.StatusTooManyRequests, 1)
	case Limit403:
		out = secondaryLimit(http.StatusForbidden, 1)
	default:
		tell(false)
		out = do()
		tell(true)
	}
	w.Header().Set("Date", s.Now().Format(http.TimeFormat))
	switch fault {
	case Lose:
		panic(http.ErrAbortHandler)
	case Lose502:
		out = errorReply(refuse(http.StatusBadGateway, "Server Error"))
	case Truncate:
		w.Header().Set("Content-Length", fmt.Sprint(out.Len()+1))
		w.WriteHeader(out.status)
		_, _ = w.Write(out.Bytes()[:out.Len()/2])
		return
	}
	out.send(w)
}
