package forgetest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Bot is the login of the job token.
const Bot = "github-actions[bot]"

// actor is who does something, and with which kind of token.
type actor struct {
	login string
	job   bool
}

var jobActor = actor{Bot, true}

func as(login string) actor { return actor{login, login == Bot} }

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

// roles are in rising order.
var roles = []string{"read", "triage", "write", "maintain", "admin"}

// SetRole gives an account a role: read (an outsider), triage, write, maintain or admin.
func (s *Server) SetRole(login, role string) error {
	if !slices.Contains(roles, role) {
		return fmt.Errorf("role %q is not one of %v", role, roles)
	}
	return s.act(func() error {
		s.roles[strings.ToLower(login)] = role
		return nil
	})
}

// NewToken gives a person's access token or, for a bot's login, an app's. Its
// activity starts workflows. An app may write all but workflow files; a
// person's token may do what their role allows.
func (s *Server) NewToken(login string) string {
	return look(s, func() string { return s.newToken(as(login)) })
}

// RevokeToken makes a token invalid.
func (s *Server) RevokeToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tokens, token)
}

func (s *Server) newToken(a actor) string {
	token := "ghp_" + (rand.Text() + rand.Text())[:36]
	if isBot(a.login) { // An app's token is its id and a JWT.
		token = "ghs_15368_" + rand.Text()
		for i := range 18 {
			token += map[int]string{1: ".", 9: "-", 14: "."}[i] + rand.Text()
		}
	}
	s.tokens[token] = a
	return token
}

// authenticate finds whose token a request bears.
func (s *Server) authenticate(r *http.Request) (actor, bool) {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if _, password, ok := r.BasicAuth(); ok {
		token = password
	}
	a, ok := s.tokens[token]
	return a, ok
}

func (s *Server) role(login string) string {
	if role, ok := s.roles[strings.ToLower(login)]; ok {
		return role
	}
	if isBot(login) {
		return "write"
	}
	return "read"
}

func (s *Server) has(login, role string) bool {
	return slices.Index(roles, s.role(login)) >= slices.Index(roles, role)
}

// need refuses an account whose role is too low.
func (s *Server) need(login, role string) error {
	if !s.has(login, role) {
		return refuse(http.StatusForbidden, "Must have %s access to repository: %s has %s.", role, login, s.role(login))
	}
	return nil
}

// permit refuses a token without a permission such as "issues=write".
func (s *Server) permit(a actor, permission string) error {
	scope, level, _ := strings.Cut(permission, "=")
	granted := s.settings.Permissions[scope]
	switch {
	case a.job && scope != "metadata" && granted != "write" && granted != level:
		return refuse(http.StatusForbidden, "Resource not accessible by integration")
	case level == "write" && !s.has(a.login, "write"):
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return nil
}
