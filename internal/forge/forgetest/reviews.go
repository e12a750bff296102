package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The states of a Review.
const (
	Approved         = "APPROVED"
	ChangesRequested = "CHANGES_REQUESTED"
	Commented        = "COMMENTED"
	Dismissed        = "DISMISSED"
)

// Review is a submitted review.
type Review struct {
	ID                  int64
	Pull                int
	Author, State, Body string
	// Commit is what the API reports, which can move; Seen is what the reviewer saw.
	Commit, Seen string
	At           time.Time
}

// LineComment is a comment on a pull request's diff. A new one needs only
// Path, Line and Body, and StartLine if it spans lines.
type LineComment struct {
	Path            string
	StartLine, Line int
	Body            string

	ID, Review, ReplyTo int64
	Pull                int
	Author              string

	commit, blob, hunk string
	at                 time.Time
}

// Review submits a review of a pull request's head and gives its id. Anyone may review.
func (s *Server) Review(n int, login, state, body string, comments ...LineComment) (int64, error) {
	return s.ReviewAt(n, fmt.Sprint("#", n), login, state, body, comments...)
}

// ReviewAt is Review from a page that was loaded when the head was at rev.
func (s *Server) ReviewAt(n int, rev, login, state, body string, comments ...LineComment) (id int64, err error) {
	err = s.onPull(n, login, "read", func(p *Pull) error {
		seen, err := s.resolve(rev)
		if err = cmp.Or(err, checkSize("", body)); err != nil {
			return err
		}
		switch {
		case !slices.Contains([]string{Approved, ChangesRequested, Commented}, state):
			return invalid("%q is not a review state", state)
		case login == p.Author && state != Commented:
			return invalid("Can not %s your own pull request", pick(state == Approved, "approve", "request changes on"))
		}
		comments = slices.Clone(comments)
		for i := range comments {
			if err := s.anchor(&comments[i], seen); err != nil {
				return err
			}
		}
		p.unknownReads = 0 // Opening the page made GitHub work out the merge.
		p.Reviewers = slices.DeleteFunc(slices.Clone(p.Reviewers), func(r string) bool { return r == login })
		id = s.addReview(as(login), p, Review{State: state, Body: body, Seen: seen}, comments...)
		return nil
	})
	return id, err
}

// anchor ties a new comment to lines of a commit.
func (s *Server) anchor(m *LineComment, commit string) error {
	blob, found := s.try("rev-parse", "--verify", commit+":"+m.Path)
	if !found {
		return invalid("Path %s could not be resolved", m.Path)
	}
	text, err := s.runGit(s.GitDir, "", "cat-file", "blob", blob)
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if err != nil || m.Line < 1 || m.Line > len(lines) || m.StartLine < 0 || m.StartLine > m.Line {
		return invalid("Line %d could not be resolved", m.Line)
	}
	// Like GitHub's, the hunk ends at the line commented on.
	from := max(cmp.Or(m.StartLine, m.Line)-4, 0)
	m.hunk = fmt.Sprintf("@@ -%d,0 +%d,%d @@\n+%s", from, from+1, m.Line-from, strings.Join(lines[from:m.Line], "\n+"))
	m.commit, m.blob = commit, blob
	return checkComment(m.Body)
}

func (s *Server) addReview(by actor, p *Pull, r Review, comments ...LineComment) int64 {
	r.ID, r.Pull, r.Author, r.Commit, r.At = s.newID(), p.Number, by.login, r.Seen, s.tick()
	s.reviews, p.updated = append(s.reviews, &r), r.At
	s.emitReview(by, "pull_request_review", "submitted", p, obj{"review": s.reviewEventJSON(&r)})
	for _, m := range comments {
		m.ID, m.Review, m.Pull, m.Author, m.at = s.newID(), r.ID, p.Number, by.login, r.At
		s.lineComments = append(s.lineComments, &m)
		s.emitReview(by, "pull_request_review_comment", "created", p, obj{"comment": with(obj{"line": nil}, s.lineCommentJSON(&m))})
	}
	return r.ID
}

// Reply answers the thread that a line comment started, and gives the reply's id.
func (s *Server) Reply(n int, commentID int64, login, body string) (id int64, err error) {
	err = s.onPull(n, login, "read", func(p *Pull) error {
		m, err := s.reply(as(login), p, commentID, body)
		if err == nil {
			id = m.ID
		}
		return err
	})
	return id, err
}

// reply also makes an empty review, as GitHub does to hold each reply.
func (s *Server) reply(by actor, p *Pull, commentID int64, body string) (*LineComment, error) {
	at := slices.IndexFunc(s.lineComments, func(m *LineComment) bool { return m.ID == commentID && m.Pull == p.Number && m.ReplyTo == 0 })
	if at < 0 {
		return nil, refuse(http.StatusNotFound, "Parent comment not found")
	}
	if err := checkComment(body); err != nil {
		return nil, err
	}
	m := *s.lineComments[at]
	m.ReplyTo, m.Body = commentID, body
	s.addReview(by, p, Review{State: Commented, Seen: p.Head}, m)
	return s.lineComments[len(s.lineComments)-1], nil
}

// Dismiss has login dismiss a reviewer's standing verdict.
func (s *Server) Dismiss(n int, login, reviewer string) error {
	return s.onPull(n, login, "write", func(p *Pull) error {
		r := s.verdicts(p)[reviewer]
		if r == nil || r.State == Dismissed {
			return invalid("%s has no review to dismiss", reviewer)
		}
		s.dismiss(as(login), p, r)
		return nil
	})
}

func (s *Server) dismiss(by actor, p *Pull, r *Review) {
	r.State, p.updated = Dismissed, s.tick()
	s.emitReview(by, "pull_request_review", "dismissed", p, obj{"review": s.reviewEventJSON(r)})
}

// verdicts gives each reviewer's latest review that is more than a remark.
func (s *Server) verdicts(p *Pull) map[string]*Review {
	latest := map[string]*Review{}
	for _, r := range s.reviews {
		if r.Pull == p.Number && r.State != Commented {
			latest[r.Author] = r
		}
	}
	return latest
}

// carryApprovals decides what becomes of approvals when the head moves on from
// old. If the diff is alike GitHub rewrites their commit; if not, a rule may dismiss them.
func (s *Server) carryApprovals(by actor, p *Pull, old string) {
	diff := func(head string) string {
		out, _ := s.try("diff", "--raw", "--no-abbrev", s.branches[p.Base]+"..."+head)
		return out
	}
	for _, r := range s.reviews {
		switch {
		case r.Pull != p.Number || r.State != Approved:
		case s.settings.MoveApprovals || diff(old) == diff(p.Head):
			r.Commit = pick(r.Commit == old, p.Head, r.Commit)
		case s.rulesFor(p.Base).DismissStale:
			s.dismiss(by, p, r)
		}
	}
}

// Reviews gives a pull request's reviews, oldest first.
func (s *Server) Reviews(n int) []Review {
	return look(s, func() []Review { return s.reviewsOn(n) })
}

func (s *Server) reviewsOn(n int) []Review {
	return copies(s.reviews, func(r *Review) bool { return r.Pull == n })
}

// LineComments gives the comments and replies on a pull request's diff, oldest first.
func (s *Server) LineComments(n int) []LineComment {
	return look(s, func() []LineComment { return s.lineCommentsOn(n) })
}

func (s *Server) lineCommentsOn(n int) []LineComment {
	return copies(s.lineComments, func(m *LineComment) bool { return m.Pull == n })
}
