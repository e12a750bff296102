package forgetest

import (
	"fmt"
	"net/http"
	"strings"
)

// Attach uploads a file, as dropping it on a comment does, and gives its
// address. As in a private repository, reading it takes a token.
func (s *Server) Attach(data []byte) string {
	return look(s, func() string {
		id := fmt.Sprintf("0a1b2c3d-0000-4000-8000-%012x", s.newID())
		s.uploads[id] = data
		return s.URL + "/user-attachments/assets/" + id
	})
}

func (s *Server) serveAttachment(w http.ResponseWriter, r *http.Request) {
	look(s, func() *reply {
		if _, known := s.authenticate(r); !known {
			return errorReply(errNotFound)
		}
		return redirect(s.storageURL + "/" + r.PathValue("id"))
	}).send(w)
}

// serveStorage stands for the other company's host where GitHub keeps uploads
// and logs. Like that, it refuses a request that brings a token along.
func (s *Server) serveStorage(w http.ResponseWriter, r *http.Request) {
	data := look(s, func() []byte { return s.uploads[strings.TrimPrefix(r.URL.Path, "/")] })
	switch {
	case r.Header.Get("Authorization") != "":
		http.Error(w, "Only one auth mechanism allowed", http.StatusBadRequest)
	case data == nil:
		http.NotFound(w, r)
	default:
		_, _ = w.Write(data)
	}
}
