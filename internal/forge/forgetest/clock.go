package forgetest

import (
	"context"
	"time"
)

// Now is the Server's time. It starts at the real time and runs with it, and
// also jumps a second with every change, so that no two changes share a second.
func (s *Server) Now() time.Time { return look(s, s.now) }

// Advance moves the clock forward.
func (s *Server) Advance(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead += max(d, 0)
}

// Sleep passes d on the Server's clock and hardly any on the real one.
// Sleepers that start together wake together, as real ones would.
func (s *Server) Sleep(ctx context.Context, d time.Duration) error {
	wake := s.Now().Add(d)
	time.Sleep(time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ahead += max(wake.Sub(s.now()), 0)
	return ctx.Err()
}

func (s *Server) now() time.Time { return time.Now().Add(s.ahead).UTC() }

// tick gives the time of a change, in GitHub's whole seconds.
func (s *Server) tick() time.Time {
	s.ahead += time.Second
	return s.now().Truncate(time.Second)
}
