package forgetest

import (
	"fmt"
	"slices"
)

// Event is a webhook delivery.
type Event struct {
	// ID counts from 1.
	ID int
	// Name is GITHUB_EVENT_NAME. Action is "" for events that have none.
	Name, Action, Sender string
	// Number is the issue or pull request, or 0.
	Number  int
	Payload []byte
}

// String is like "issues.labeled" or "push".
func (e Event) String() string {
	if e.Action == "" {
		return e.Name
	}
	return e.Name + "." + e.Action
}

func (e Event) matches(kinds []string) bool {
	return len(kinds) == 0 || slices.Contains(kinds, e.Name) || slices.Contains(kinds, e.String())
}

// Events gives the events that are waiting, oldest first.
func (s *Server) Events() []Event {
	return look(s, func() []Event { return slices.Clone(s.queue) })
}

// History gives every event so far, taken or not.
func (s *Server) History() []Event {
	return look(s, func() []Event { return slices.Clone(s.history) })
}

// TakeEvent removes the oldest waiting event of one of the kinds, such as
// "issues" or "issues.labeled", or of any kind if none is named.
func (s *Server) TakeEvent(kinds ...string) (Event, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.queue, func(e Event) bool { return e.matches(kinds) })
	if i < 0 {
		return Event{}, false
	}
	e := s.queue[i]
	s.queue, s.lastTaken = slices.Delete(s.queue, i, i+1), e.ID
	return e, true
}

// DropEvents loses every waiting event of the kinds, or all if none is named.
func (s *Server) DropEvents(kinds ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.DeleteFunc(s.queue, func(e Event) bool { return e.matches(kinds) })
}

// Replay queues an event again, with its old payload; id 0 is the one last taken.
func (s *Server) Replay(id int) error {
	return s.act(func() error {
		if id == 0 {
			id = s.lastTaken
		}
		if id < 1 || id > len(s.history) {
			return fmt.Errorf("there is no event %d to replay", id)
		}
		s.queue = append(s.queue, s.history[id-1])
		return nil
	})
}

// Schedule queues the event of a workflow's timer.
func (s *Server) Schedule() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(as("alice"), "schedule", "", 0, obj{"schedule": "17 */6 * * *"})
}

// emit queues an event, unless the job token caused it: that starts no
// workflow, but for a dispatch.
func (s *Server) emit(by actor, name, action string, number int, payload obj) {
	if by.job && name != "workflow_dispatch" {
		return
	}
	payload["repository"], payload["sender"] = s.repositoryJSON(), s.userJSON(by.login)
	if action != "" {
		payload["action"] = action
	}
	e := Event{len(s.history) + 1, name, action, by.login, number, encode(payload)}
	s.history, s.queue = append(s.history, e), append(s.queue, e)
}

// emitIssue queues an event about an issue, or about the pull request that it stands for.
func (s *Server) emitIssue(by actor, action string, i *Issue, payload obj) {
	if i.pull != nil {
		s.emitPull(by, action, i.pull, payload)
		return
	}
	payload["issue"] = s.issueJSON(i)
	s.emit(by, "issues", action, i.Number, payload)
}

// emitPull queues a pull_request event. Its workflows run on the trial merge,
// so an open pull request with a conflict has none.
func (s *Server) emitPull(by actor, action string, p *Pull, payload obj) {
	if !by.job && !s.conflicted(p) {
		payload["number"], payload["pull_request"] = p.Number, s.fullPullJSON(p, false)
		s.emit(by, "pull_request", action, p.Number, payload)
	}
}

// emitReview queues an event about a review or its comments, which a conflict also drops.
func (s *Server) emitReview(by actor, name, action string, p *Pull, payload obj) {
	if !by.job && !s.conflicted(p) {
		payload["pull_request"] = s.pullJSON(p)
		s.emit(by, name, action, p.Number, payload)
	}
}
