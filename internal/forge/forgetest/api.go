package forgetest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Exchange is an API request and its reply.
type Exchange struct {
	Method string
	// Path is escaped, and starts at the API's root.
	Path           string
	Query          url.Values
	Request, Reply []byte
	Status         int
}

// Counts are totals since the start, or since ResetCounts.
type Counts struct {
	// Requests are all API requests. Of those, NotModified were answered 304,
	// Limited met a rate limit, and Writes were writes that reached the repository.
	Requests, NotModified, Limited, Writes int
	Pushes                                 int
	// Faults is how many requests, git's too, were spoiled.
	Faults int
}

// Counts gives the totals.
func (s *Server) Counts() Counts { return look(s, func() Counts { return s.counts }) }

// Requests names each API request in order, as "GET /issues/1".
func (s *Server) Requests() []string {
	return look(s, func() []string { return slices.Clone(s.log) })
}

// ResetCounts starts Counts and Requests anew.
func (s *Server) ResetCounts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts, s.log = Counts{}, nil
}

// call is an API request.
type call struct {
	*http.Request
	by   actor
	body []byte
}

func (c *call) isGraphQL() bool { return c.URL.Path == "/graphql" }

func (c *call) isWrite() bool {
	if c.isGraphQL() {
		return bytes.Contains(c.body, []byte(`"mutation`))
	}
	return c.Method != http.MethodGet && c.URL.Path != "/markdown"
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

// id reads a number in the path; anything else gives 0, which names nothing.
func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return id
}

func (c *call) number() int { return int(c.id("n")) }

func (c *call) decode(v any) error {
	if json.Unmarshal(c.body, v) != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	return nil
}

// route is an operation under /repos/OWNER/NAME.
type route struct {
	pattern, permission string
	handle              func(*call) (*reply, error)
}

func (s *Server) apiHandler(root string) http.Handler {
	mux := http.NewServeMux()
	for _, r := range slices.Concat(s.issueRoutes(), s.pullRoutes(), s.repositoryRoutes(), s.ciRoutes()) {
		method, path, _ := strings.Cut(r.pattern, " ")
		mux.Handle(method+" /repos/"+s.Repo+path, s.operation(r))
	}
	mux.Handle("POST /graphql", s.operation(route{"", "metadata=read", s.graphql}))
	mux.Handle("POST /markdown", s.operation(route{"", "contents=read", s.renderMarkdown}))
	mux.Handle("/", s.operation(route{"", "metadata=read", func(*call) (*reply, error) { return nil, errNotFound }}))
	return http.StripPrefix(root, mux)
}

func (s *Server) operation(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client has gone.
		}
		c := &call{Request: r, body: body}
		name := r.Method + " " + cmp.Or(strings.TrimPrefix(r.URL.Path, "/repos/"+s.Repo), "/")
		s.mu.Lock()
		s.counts.Requests++
		s.log = append(s.log, name)
		s.mu.Unlock()

		s.deliver(w, name, c.isWrite(), func() *reply {
			out, err := result(s, func() (*reply, error) {
				var ok bool
				if c.by, ok = s.authenticate(r); !ok {
					return nil, refuse(http.StatusUnauthorized, "Bad credentials")
				}
				return s.limited(c, func() *reply { return s.answer(c, route) }), nil
			})
			if err != nil {
				out = errorReply(err)
			}
			if s.observe != nil {
				s.observe(Exchange{r.Method, r.URL.EscapedPath(), r.URL.Query(), body, out.Bytes(), out.status})
			}
			return out
		})
	}
}

func (s *Server) answer(c *call, route route) *reply {
	if err := s.permit(c.by, route.permission); err != nil {
		return errorReply(err)
	}
	if c.isWrite() {
		s.counts.Writes++
	}
	out, err := route.handle(c)
	if err != nil {
		return errorReply(err)
	}
	if c.Method == http.MethodGet && out.status == http.StatusOK {
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(out.Bytes()))
		if c.Header.Get("If-None-Match") == etag {
			s.counts.NotModified++
			out = newReply(http.StatusNotModified)
		}
		out.header.Set("ETag", etag)
	}
	return out
}

func ok(v any) (*reply, error)      { return jsonReply(http.StatusOK, v), nil }
func created(v any) (*reply, error) { return jsonReply(http.StatusCreated, v), nil }

// page answers with the page of items that c asks for.
func page[T any](s *Server, c *call, items []T, toJSON func(*T) obj) (*reply, error) {
	return pageIn(s, c, items, toJSON, func(list []obj) any { return list })
}

// pageIn is page for a list that comes inside an object.
func pageIn[T any](s *Server, c *call, items []T, toJSON func(*T) obj, wrap func([]obj) any) (*reply, error) {
	size, _ := strconv.Atoi(c.query("per_page"))
	n, _ := strconv.Atoi(c.query("page"))
	size, n = min(cmp.Or(max(size, 0), 30), 100), max(n, 1)
	list := []obj{}
	for i := (n - 1) * size; i < min(n*size, len(items)); i++ {
		list = append(list, toJSON(&items[i]))
	}
	out := jsonReply(http.StatusOK, wrap(list))
	link := func(n int, rel string) string {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(n))
		return fmt.Sprintf(`<%s%s?%s>; rel="%s"`, s.APIURL, c.URL.EscapedPath(), query.Encode(), rel)
	}
	var links []string
	if last := (len(items) + size - 1) / size; n < last {
		links = append(links, link(n+1, "next"), link(last, "last"))
	}
	if n > 1 {
		links = append(links, link(n-1, "prev"), link(1, "first"))
	}
	if links != nil {
		out.header.Set("Link", strings.Join(links, ", "))
	}
	return out, nil
}
