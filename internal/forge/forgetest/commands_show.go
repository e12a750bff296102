package forgetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (s *Server) showCommands() []command {
	return []command{
		{"show issue N", `"#1 open by alice: TITLE", "labels: A,B", the body`, func(a args) (any, error) {
			i, err := s.Issue(a.n(0))
			return fmt.Sprintf("#%d %s by %s: %s\nlabels: %s\n%s", i.Number, i.state(), i.Author, i.Title, strings.Join(i.Labels, ","), i.Body), err
		}},
		{"show comments N", `each as "--- LOGIN" and its text`, func(a args) (any, error) {
			return list(s.Comments(a.n(0)), func(m Comment) string { return "--- " + m.Author + "\n" + m.Body })
		}},
		{"show comment N INDEX", "its text", func(a args) (any, error) {
			m, err := nth(s.Comments(a.n(0)), a.n(1))
			return m.Body, err
		}},
		{"show reactions N", `each as "INDEX LOGIN CONTENT"`, func(a args) (any, error) {
			var all []string
			for i, m := range s.Comments(a.n(0)) {
				for _, r := range m.Reactions {
					all = append(all, fmt.Sprint(i+1, " ", r.Login, " ", r.Content))
				}
			}
			return all, nil
		}},
		{"show pulls", `each as "#2 STATE BRANCH: TITLE"; open, queued, merged or closed`, func(args) (any, error) { return list(s.Pulls(), pullLine) }},
		{"show pull N", `that line, "head: HASH", "reviewers: A,B", "merged by: LOGIN", the body`, func(a args) (any, error) {
			p, err := s.Pull(a.n(0))
			return []string{pullLine(p), "head: " + p.Head, "reviewers: " + strings.Join(p.Reviewers, ","), "merged by: " + p.MergedBy, p.Body}, err
		}},
		{"show reviews N", `each as "LOGIN STATE HASH"`, func(a args) (any, error) {
			return list(s.Reviews(a.n(0)), func(r Review) string { return r.Author + " " + r.State + " " + r.Commit })
		}},
		{"show threads N", `each as "--- LOGIN on PATH:LINE" or "--- LOGIN replies on PATH:LINE", and its text`, func(a args) (any, error) {
			return list(s.LineComments(a.n(0)), func(m LineComment) string {
				return fmt.Sprintf("--- %s%s on %s:%d\n%s", m.Author, pick(m.ReplyTo == 0, "", " replies"), m.Path, m.Line, m.Body)
			})
		}},
		{"show branches", "their names", func(args) (any, error) { return slices.Sorted(maps.Keys(s.Branches())), nil }},
		{"show files REV", "their paths", func(a args) (any, error) { return s.Git("ls-tree", "-r", "--name-only", a[0]) }},
		{"show file REV PATH", "", func(a args) (any, error) { return s.File(a[0], a[1]) }},
		{"show log REV", "the subjects, newest first", func(a args) (any, error) { return s.Git("log", "--format=%s", a[0], "--") }},
		{"show events", `those waiting, as "ID KIND N SENDER"`, func(args) (any, error) {
			return list(s.Events(), func(e Event) string { return fmt.Sprintf("%d %s %d %s", e.ID, e, e.Number, e.Sender) })
		}},
		{"show runs", `each as "ID NAME EVENT CONCLUSION"`, func(args) (any, error) {
			return list(s.Runs(), func(r Run) string {
				return fmt.Sprintf("%d %s %s %s", r.ID, r.Name, r.Event, pick(r.conclusion() == "", "in_progress", r.conclusion()))
			})
		}},
		{"show counts", `"requests=9 not-modified=2 limited=0 writes=3 pushes=1 faults=0"`, func(args) (any, error) {
			c := s.Counts()
			return fmt.Sprintf("requests=%d not-modified=%d limited=%d writes=%d pushes=%d faults=%d",
				c.Requests, c.NotModified, c.Limited, c.Writes, c.Pushes, c.Faults), nil
		}},
		{"show requests", `each as "GET /issues/1"`, func(args) (any, error) { return s.Requests(), nil }},
		{"git ARG...", "any git command that only reads", func(a args) (any, error) { return s.Git(a...) }},
		{"help", "", func(args) (any, error) { return Help(), nil }},
	}
}

func list[T any](items []T, line func(T) string) (any, error) {
	var all []string
	for _, item := range items {
		all = append(all, line(item))
	}
	return all, nil
}

func pullLine(p Pull) string {
	return fmt.Sprintf("#%d %s %s: %s", p.Number, pick(p.Merged, "merged", pick(p.Queued, "queued", p.state())), p.Branch, p.Title)
}
