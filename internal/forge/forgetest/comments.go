package forgetest

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Comment is a comment in the conversation of an issue or pull request.
type Comment struct {
	ID               int64
	Issue            int
	Author, Body     string
	Created, Updated time.Time
	Reactions        []Reaction
}

// Reaction is an emoji on a comment.
type Reaction struct{ Login, Content string }

// Comment posts a comment on an issue or pull request and gives its id.
func (s *Server) Comment(n int, login, body string) (int64, error) {
	return result(s, func() (int64, error) {
		m, err := s.addComment(as(login), n, body)
		if err != nil {
			return 0, err
		}
		return m.ID, nil
	})
}

func checkComment(body string) error {
	if strings.TrimSpace(body) == "" {
		return invalid("Body cannot be blank")
	}
	return checkSize("", body)
}

func (s *Server) addComment(by actor, n int, body string) (*Comment, error) {
	i, err := s.issue(n)
	if err = cmp.Or(err, checkComment(body)); err != nil {
		return nil, err
	}
	i.updated = s.tick()
	m := &Comment{ID: s.newID(), Issue: n, Author: by.login, Body: body, Created: i.updated, Updated: i.updated}
	s.comments = append(s.comments, m)
	s.emitComment(by, "created", m, obj{})
	return m, nil
}

// comment finds a comment that login may change: their own, or any for a writer.
func (s *Server) comment(id int64, login string) (*Comment, error) {
	at := slices.IndexFunc(s.comments, func(m *Comment) bool { return m.ID == id })
	if at < 0 {
		return nil, errNotFound
	}
	if m := s.comments[at]; m.Author == login {
		return m, nil
	}
	return s.comments[at], s.need(login, "write")
}

// EditComment replaces a comment's text.
func (s *Server) EditComment(id int64, login, body string) error {
	return s.act(func() error {
		m, err := s.comment(id, login)
		if err != nil {
			return err
		}
		return s.editComment(as(login), m, body)
	})
}

func (s *Server) editComment(by actor, m *Comment, body string) error {
	if err := checkComment(body); err != nil {
		return err
	}
	changes := obj{"body": obj{"from": m.Body}}
	m.Body, m.Updated = body, s.tick()
	s.emitComment(by, "edited", m, obj{"changes": changes})
	return nil
}

// DeleteComment deletes a comment.
func (s *Server) DeleteComment(id int64, login string) error {
	return s.act(func() error {
		m, err := s.comment(id, login)
		if err != nil {
			return err
		}
		s.tick()
		s.comments = slices.DeleteFunc(s.comments, func(other *Comment) bool { return other == m })
		s.emitComment(as(login), "deleted", m, obj{})
		return nil
	})
}

// Comments gives the conversation of an issue or pull request, oldest first.
func (s *Server) Comments(n int) []Comment {
	return look(s, func() []Comment { return s.commentsOn(n) })
}

func (s *Server) commentsOn(n int) []Comment {
	return copies(s.comments, func(m *Comment) bool { return m.Issue == n })
}

func (s *Server) emitComment(by actor, action string, m *Comment, payload obj) {
	payload["issue"], payload["comment"] = s.issueJSON(s.issues[m.Issue-1]), s.commentJSON(m)
	s.emit(by, "issue_comment", action, m.Issue, payload)
}
