package forgetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
)

// obj is a JSON object.
type obj = map[string]any

// refusal is an error as GitHub words it.
type refusal struct {
	status  int
	message string
	// invalid puts the message in a "Validation Failed" list.
	invalid bool
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return &refusal{http.StatusUnprocessableEntity, fmt.Sprintf(format, args...), true}
}

var errNotFound error = &refusal{status: http.StatusNotFound, message: "Not Found"}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return http.StatusInternalServerError
}

// reply is a response that has not been sent yet, and may never be.
type reply struct {
	bytes.Buffer
	status int
	header http.Header
}

func newReply(status int) *reply { return &reply{status: status, header: http.Header{}} }

func (r *reply) Header() http.Header    { return r.header }
func (r *reply) WriteHeader(status int) { r.status = status }

func (r *reply) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	if r.Len() > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(r.Len()))
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.Bytes()) // The client may have been killed.
}

func jsonReply(status int, v any) *reply {
	r := newReply(status)
	r.header.Set("Content-Type", "application/json; charset=utf-8")
	r.Write(encode(v))
	return r
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // Only maps, lists, strings, numbers and times get here.
	}
	return data
}

func errorReply(err error) *reply {
	body := obj{"message": err.Error(), "documentation_url": "https://docs.github.com/rest"}
	if r, ok := errors.AsType[*refusal](err); ok && r.invalid {
		body["message"], body["errors"] = "Validation Failed", []obj{{"code": "custom", "message": r.message}}
	}
	return jsonReply(statusOf(err), body)
}

func redirect(url string) *reply {
	r := newReply(http.StatusFound)
	r.header.Set("Location", url)
	return r
}
