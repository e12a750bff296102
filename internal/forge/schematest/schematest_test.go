package schematest

import (
	"bytes"
	"net/url"
	"strings"
	"testing"

	"autopilot/internal/forge/forgetest"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestWrongExchangesFail(t *testing.T) {
	if !Enabled() {
		t.Skip("AUTOPILOT_OPENAPI is not set")
	}
	const (
		merge    = "PUT /repos/o/r/pulls/1/merge"
		merged   = `{"sha":"a","merged":true,"message":"m"}`
		query    = `{"query":"query($n: Int!) { repository(owner: \"o\", name: \"r\") { issue(number: $n) { lastEditedAt } } }","variables":{"n":1}}`
		answered = `{"data":{"repository":{"issue":{"lastEditedAt":null}}}}`
	)
	for _, c := range []struct {
		call, request string
		status        int
		reply, want   string
	}{
		{merge, `{"merge_method":"squash"}`, 200, merged, ""},
		{merge, `{"method":"squash"}`, 200, merged, "unknown field .method"},
		{merge, `{"merge_method":"SQUASH"}`, 200, merged, "merge_method"},
		{merge, `{}`, 200, `{"sha":"a","merged":"yes","message":"m"}`, "want boolean"},
		{merge, `{}`, 200, `{"merged":true,"message":"m"}`, "missing property 'sha'"},
		{merge, `{}`, 200, `{"sha":"a","merged":true,"message":"m","commit":"a"}`, "unknown field .commit"},
		{merge, `{}`, 201, merged, "status 201"},
		{"POST /repos/o/r/pulls/1/merge", `{}`, 200, merged, "no such operation"},
		{"GET /repos/o/r/pulls?state=all", "", 200, `[]`, ""},
		{"GET /repos/o/r/pulls?state=merged", "", 200, `[]`, "state cannot be"},
		{"GET /repos/o/r/pulls?branch=b", "", 200, `[]`, "unknown parameter branch"},
		{"POST /graphql", query, 200, answered, ""},
		{"POST /graphql", strings.Replace(query, "lastEditedAt", "editedAt", 1), 200, answered, `Cannot query field "editedAt"`},
		{"POST /graphql", strings.Replace(query, `"n":1`, `"m":1`, 1), 200, answered, "must be defined"},
		{"POST /graphql", query, 200, strings.Replace(answered, "lastEditedAt", "editedAt", 1), "lacks lastEditedAt"},
	} {
		method, address, _ := strings.Cut(c.call, " ")
		u, _ := url.Parse(address)
		wantError(t, CheckExchange(forgetest.Exchange{
			Method: method, Path: u.Path, Query: u.Query(), Request: []byte(c.request), Status: c.status, Reply: []byte(c.reply),
		}), c.want)
	}
}

func TestWrongEventsFail(t *testing.T) {
	if !Enabled() {
		t.Skip("AUTOPILOT_OPENAPI is not set")
	}
	s := NewServer(t, forgetest.Options{})
	if _, err := s.OpenIssue("alice", "Title", "Body"); err != nil {
		t.Fatal(err)
	}
	e, _ := s.TakeEvent()
	wantError(t, CheckEvent(e), "")
	e.Payload = bytes.Replace(e.Payload, []byte(`"title"`), []byte(`"subject"`), 1)
	wantError(t, CheckEvent(e), "unknown field .issue.subject")
}
