package forgetest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/url"
	"strings"
	"time"
)

// with adds fields to o.
func with(o, more obj) obj {
	maps.Copy(o, more)
	return o
}

// node gives o its two ids.
func node(kind string, id int64, o obj) obj {
	return with(o, obj{"id": id, "node_id": fmt.Sprint(kind, "_", id)})
}

// links gives o its url, and a NAME_url for each name. GitHub's schemas
// require many that nobody follows.
func links(self, names string, o obj) obj {
	o["url"] = self
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = self + "/" + name
	}
	return o
}

// hrefs makes a _links object.
func hrefs(self, names string) obj {
	o := obj{}
	for name := range strings.FieldsSeq(names) {
		o[name] = obj{"href": self + "/" + name}
	}
	return o
}

// idOf gives a name a lasting id.
func idOf(name string) int64 { return int64(crc32.ChecksumIEEE([]byte(name))) }

// orNull turns a zero value into JSON's null.
func orNull[T comparable](v T) any {
	var zero T
	return pick[any](v == zero, nil, v)
}

func stamp(t time.Time) any { return pick[any](t.IsZero(), nil, t.UTC().Format(time.RFC3339)) }

func each[T any](items []T, toJSON func(T) obj) []obj {
	list := []obj{}
	for _, item := range items {
		list = append(list, toJSON(item))
	}
	return list
}

// api and web give addresses under the repository.
func (s *Server) api(format string, args ...any) string {
	return s.APIURL + "/repos/" + s.Repo + fmt.Sprintf(format, args...)
}

func (s *Server) web(format string, args ...any) string {
	return s.URL + "/" + s.Repo + fmt.Sprintf(format, args...)
}

func (s *Server) userJSON(login string) obj {
	return node("U", idOf(login), links(s.APIURL+"/users/"+url.PathEscape(login),
		"avatar events followers following gists html organizations received_events repos starred subscriptions",
		obj{"login": login, "type": pick(isBot(login), "Bot", "User"), "site_admin": false, "gravatar_id": ""}))
}

// association says COLLABORATOR even for triage: it is not a permission.
func (s *Server) association(login string) string {
	return pick(s.has(login, "triage") && !isBot(login), "COLLABORATOR", "NONE")
}

func (s *Server) minimalRepositoryJSON(owner string) obj {
	name := owner + "/" + s.name
	repo := links(s.APIURL+"/repos/"+name, `archive assignees blobs branches collaborators comments commits compare contents
		contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys
		labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams trees`,
		obj{"name": s.name, "full_name": name, "owner": s.userJSON(owner), "private": false, "fork": owner != s.owner, "description": nil})
	return node("R", idOf(name), with(repo, obj{"html_url": s.URL + "/" + name}))
}

func (s *Server) repositoryJSON() obj { return s.repositoryOf(s.owner) }

// repositoryOf describes the repository, or someone's fork of it.
func (s *Server) repositoryOf(owner string) obj {
	return with(s.minimalRepositoryJSON(owner), obj{
		"default_branch": s.DefaultBranch, "visibility": "public", "topics": []string{}, "archived": false, "disabled": false,
		"clone_url": s.GitURL, "git_url": s.GitURL, "ssh_url": s.GitURL, "svn_url": s.web(""), "mirror_url": nil,
		"has_issues": true, "has_projects": false, "has_wiki": false, "has_pages": false, "has_discussions": false, "has_downloads": false,
		"forks": 0, "forks_count": 0, "open_issues": 0, "open_issues_count": 0, "watchers": 0, "watchers_count": 0, "stargazers_count": 0,
		"size": 1, "homepage": nil, "language": nil, "license": nil,
		"created_at": stamp(s.created), "updated_at": stamp(s.created), "pushed_at": stamp(s.created),
	})
}

func (c *commit) authorJSON() obj {
	return obj{"name": c.author, "email": c.email, "date": stamp(c.at)}
}

func (s *Server) gitCommitJSON(c *commit) obj {
	signed := s.signed[c.id]
	return obj{
		"author": c.authorJSON(), "committer": c.authorJSON(), "message": c.message, "url": s.api("/git/commits/%s", c.id),
		"tree": obj{"sha": c.tree, "url": s.api("/git/trees/%s", c.tree)},
		"verification": obj{
			"verified": signed, "reason": pick(signed, "valid", "unsigned"), "signature": nil, "payload": nil, "verified_at": nil,
		},
	}
}

func (s *Server) parentsJSON(c *commit) []obj {
	return each(c.parents, func(id string) obj { return links(s.api("/commits/%s", id), "html", obj{"sha": id}) })
}

func (s *Server) commitJSON(c *commit) obj {
	return links(s.api("/commits/%s", c.id), "html comments", obj{
		"sha": c.id, "node_id": "C_" + c.id, "commit": with(s.gitCommitJSON(c), obj{"comment_count": 0}),
		"author": s.userJSON(c.author), "committer": s.userJSON(c.author), "parents": s.parentsJSON(c),
	})
}

func (s *Server) headCommitJSON(id string) obj {
	c := s.commit(id)
	who := obj{"name": c.author, "email": c.email}
	return obj{"id": id, "tree_id": c.tree, "message": c.message, "timestamp": stamp(c.at), "author": who, "committer": who}
}

func (s *Server) pushJSON(by actor, branch, old, id string) obj {
	push := obj{
		"ref": "refs/heads/" + branch, "before": cmp.Or(old, noCommit), "after": cmp.Or(id, noCommit), "base_ref": nil,
		"created": old == "", "deleted": id == "", "forced": old != "" && id != "" && !s.isAncestor(old, id),
		"compare": s.web("/compare/%.12s...%.12s", old, id), "pusher": obj{"name": by.login}, "commits": []obj{}, "head_commit": nil,
	}
	if id != "" {
		head := with(s.headCommitJSON(id), obj{"distinct": true, "url": s.web("/commit/%s", id)})
		push["head_commit"], push["commits"] = head, []obj{head}
	}
	return push
}
