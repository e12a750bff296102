package gittest

import (
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Server serves one bare repository on loopback through `git http-backend`.
type Server struct {
	URL   string
	Dir   string // the bare repository
	Token string // the password that every request needs

	mu        sync.Mutex
	requests  int
	intercept Interceptor
}

// An Interceptor answers a request in place of git, and may pass it on.
type Interceptor func(w http.ResponseWriter, r *http.Request, git http.Handler)

// Serve serves a bare copy of the repository at source until the test ends. Like GitHub, it allows
// partial clones and fetching a commit by its hash.
func Serve(t testing.TB, source string) *Server {
	t.Helper()
	root := t.TempDir()
	s := &Server{Dir: filepath.Join(root, "repo.git"), Token: "token-of-" + filepath.Base(root)}
	Git(t, root, "clone", "--quiet", "--bare", "--template=", "-c", "http.receivePack=true", "-c", "receive.fsckObjects=true",
		"-c", "receive.autoGC=false", "-c", "uploadPack.allowFilter=true", "-c", "uploadPack.allowAnySHA1InWant=true", source, s.Dir)
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	git := &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Dir: root, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(environment(), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests++
		intercept := s.intercept
		s.mu.Unlock()
		switch _, password, _ := r.BasicAuth(); {
		case password != s.Token:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		case intercept != nil:
			intercept(w, r, git)
		default:
			git.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/repo.git"
	return s
}

// Clone clones the repository, with options such as --depth=1, and returns the new folder.
func (s *Server) Clone(t testing.TB, options ...string) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "my clone")
	Git(t, s.Dir, append([]string{"clone", "--quiet", "--template=", "file://" + s.Dir, dir}, options...)...)
	return dir
}

// Intercept hands all later requests to f, or to git again when f is nil.
func (s *Server) Intercept(f Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Requests returns the number of requests since it was last called.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.requests
	s.requests = 0
	return n
}

// First applies f to the first n requests with this method, and lets git answer all others.
func First(n int, method string, f Interceptor) Interceptor {
	turns := make(chan struct{}, n)
	return func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if r.Method == method {
			select {
			case turns <- struct{}{}:
				f(w, r, git)
				return
			default:
			}
		}
		git.ServeHTTP(w, r)
	}
}

// Status answers with an HTTP error.
func Status(code int) Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, http.StatusText(code), code)
	}
}

// LoseReply lets git do what was asked, then cuts the connection.
func LoseReply(_ http.ResponseWriter, r *http.Request, git http.Handler) {
	git.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
