package forgetest

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// Limits are rate limits for each token, on the Server's clock. Zero is no limit.
type Limits struct {
	// PerHour is the primary limit. A 304 is free, and GraphQL has its own count.
	PerHour int
	// PointsPerMinute is a secondary limit, where a read costs 1 and a write 5.
	PointsPerMinute int
	// CreatesPerMinute and CreatesPerHour are the secondary limits on POSTs.
	CreatesPerMinute, CreatesPerHour int
	// Status is the answer to a request over a limit: 403 by default, or 429.
	Status int
}

// GitHubLimits are those of the job token on github.com.
func GitHubLimits() Limits {
	return Limits{PerHour: 1000, PointsPerMinute: 900, CreatesPerMinute: 80, CreatesPerHour: 500}
}

type usage struct{ rest, graphql, points, createsMinute, createsHour window }

// window counts from its first use until it ends.
type window struct {
	used int
	ends time.Time
}

// full reports whether cost would exceed limit, starting a new window if the last has ended.
func (w *window) full(now time.Time, length time.Duration, limit, cost int) bool {
	if !now.Before(w.ends) {
		*w = window{ends: now.Add(length).Truncate(time.Second)}
	}
	return limit > 0 && w.used+cost > limit
}

// limited answers a call with do, unless that would exceed a limit.
func (s *Server) limited(c *call, do func() *reply) *reply {
	u := s.usage[c.by.login]
	if u == nil {
		u = new(usage)
		s.usage[c.by.login] = u
	}
	limits, now := s.settings.Limits, s.now()
	status, primary, points, creates := cmp.Or(limits.Status, http.StatusForbidden), &u.rest, 1, 0
	if c.isGraphQL() {
		primary = &u.graphql
	}
	if c.isWrite() {
		points = 5
		if c.Method == http.MethodPost {
			creates = 1
		}
	}
	wait := func(w window) *reply { return secondaryLimit(status, int(w.ends.Sub(now)/time.Second)+1) }

	var out *reply
	s.counts.Limited++
	switch {
	case primary.full(now, time.Hour, limits.PerHour, 1):
		const text = "API rate limit exceeded for installation."
		out = errorReply(refuse(status, text))
		if c.isGraphQL() {
			out = jsonReply(http.StatusOK, obj{"errors": []obj{{"type": "RATE_LIMITED", "message": text}}})
		}
	case u.points.full(now, time.Minute, limits.PointsPerMinute, points):
		out = wait(u.points)
	case u.createsMinute.full(now, time.Minute, limits.CreatesPerMinute, creates):
		out = wait(u.createsMinute)
	case u.createsHour.full(now, time.Hour, limits.CreatesPerHour, creates):
		out = wait(u.createsHour)
	default:
		s.counts.Limited--
		if out = do(); out.status != http.StatusNotModified {
			primary.used++
		}
		u.points.used += points
		u.createsMinute.used += creates
		u.createsHour.used += creates
	}
	if limits.PerHour > 0 {
		out.header.Set("X-RateLimit-Limit", strconv.Itoa(limits.PerHour))
		out.header.Set("X-RateLimit-Remaining", strconv.Itoa(max(limits.PerHour-primary.used, 0)))
		out.header.Set("X-RateLimit-Reset", strconv.FormatInt(primary.ends.Unix(), 10))
	}
	return out
}

func secondaryLimit(status, seconds int) *reply {
	out := jsonReply(status, obj{
		"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
	})
	out.header.Set("Retry-After", strconv.Itoa(seconds))
	return out
}
