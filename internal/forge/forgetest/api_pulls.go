package forgetest

import (
	"slices"
	"strings"
)

func (s *Server) pullRoutes() []route {
	const read, write = "pull-requests=read", "pull-requests=write"
	return []route{
		{"GET /pulls", read, s.listPulls},
		{"POST /pulls", write, s.postPull},
		{"GET /pulls/{n}", read, s.withPull(s.getPull)},
		{"PATCH /pulls/{n}", write, s.withPull(s.patchPull)},
		{"PUT /pulls/{n}/merge", "contents=write", s.withPull(s.putMerge)},
		{"POST /pulls/{n}/requested_reviewers", write, s.withPull(s.postReviewers)},
		{"GET /pulls/{n}/reviews", read, s.withPull(func(c *call, p *Pull) (*reply, error) {
			return page(s, c, s.reviewsOn(p.Number), s.reviewJSON)
		})},
		{"GET /pulls/{n}/comments", read, s.withPull(func(c *call, p *Pull) (*reply, error) {
			return page(s, c, s.lineCommentsOn(p.Number), s.lineCommentJSON)
		})},
		{"POST /pulls/{n}/comments/{id}/replies", write, s.withPull(s.postReply)},
	}
}

func (s *Server) withPull(handle func(*call, *Pull) (*reply, error)) func(*call) (*reply, error) {
	return func(c *call) (*reply, error) {
		p, err := s.pull(c.number())
		if err != nil {
			return nil, err
		}
		return handle(c, p)
	}
}

func (s *Server) headOwner(p *Pull) string { return pick(p.Fork, p.Author, s.owner) }

func (s *Server) listPulls(c *call) (*reply, error) {
	head := c.query("head")
	pulls := copies(s.pulls, func(p *Pull) bool {
		// GitHub ignores a head that lacks its owner.
		return c.inState(&p.Issue) && (!strings.Contains(head, ":") || head == s.headOwner(p)+":"+p.Branch)
	})
	slices.Reverse(pulls)
	return page(s, c, pulls, s.pullJSON)
}

func (s *Server) postPull(c *call) (*reply, error) {
	var in struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	branch := strings.TrimPrefix(in.Head, s.owner+":")
	p := &Pull{Issue: Issue{Title: in.Title, Body: in.Body}, Branch: branch, Base: in.Base, Head: s.branches[branch], Draft: in.Draft}
	if err := s.openPull(c.by, p); err != nil {
		return nil, err
	}
	return created(s.fullPullJSON(p, false))
}

func (s *Server) getPull(_ *call, p *Pull) (*reply, error) {
	if p.staleReads > 0 {
		p.staleReads--
		stale := *p
		stale.Head = p.staleHead
		return ok(s.fullPullJSON(&stale, false))
	}
	known := p.unknownReads == 0
	p.unknownReads = max(p.unknownReads-1, 0)
	return ok(s.fullPullJSON(p, known))
}

func (s *Server) patchPull(c *call, p *Pull) (*reply, error) {
	if err := s.patch(c, &p.Issue); err != nil {
		return nil, err
	}
	return ok(s.fullPullJSON(p, p.unknownReads == 0))
}

func (s *Server) putMerge(c *call, p *Pull) (*reply, error) {
	var in mergeRequest
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	if err := s.merge(c.by, p, in); err != nil {
		return nil, err
	}
	return ok(obj{"sha": p.MergeCommit, "merged": true, "message": "Pull Request successfully merged"})
}

func (s *Server) postReviewers(c *call, p *Pull) (*reply, error) {
	var in struct{ Reviewers []string }
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	for _, login := range in.Reviewers {
		if err := s.requestReview(c.by, p, login); err != nil {
			return nil, err
		}
	}
	return created(s.pullJSON(p))
}

func (s *Server) postReply(c *call, p *Pull) (*reply, error) {
	var in struct{ Body string }
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	m, err := s.reply(c.by, p, c.id("id"), in.Body)
	if err != nil {
		return nil, err
	}
	return created(s.lineCommentJSON(m))
}
