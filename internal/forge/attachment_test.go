package forge_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"autopilot/internal/forge"
)

const png = "\x89PNG\r\n\x1a\n"

func TestAttachment(t *testing.T) {
	r := newRig(t)
	read := func(address string) error {
		_, _, err := r.Attachment(ctx, address)
		return err
	}
	// The fake's storage refuses a request that brings the token.
	mediaType, data, err := r.Attachment(ctx, r.gh.Attach([]byte(png+"pixels")))
	r.equal([]any{mediaType, string(data), err}, []any{"image/png", png + "pixels", nil})

	fails[error](r, read(r.gh.Attach([]byte("<svg/>"))), "not a PNG")
	fails[error](r, read(r.gh.Attach([]byte(png+strings.Repeat("x", forge.MaxAttachment)))), "smaller image")
	r.is(read(r.gh.URL+"/user-attachments/assets/0000"), forge.ErrNotFound)

	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { t.Errorf("request for %s", req.URL) }))
	defer other.Close()
	fails[error](r, read(other.URL+"/user-attachments/assets/0000"), "not an upload")
}
