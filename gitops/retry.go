package gitops

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

const (
	attempts       = 6
	requestTimeout = time.Minute // for a request that carries little data
	longestPause   = time.Minute
	longestMessage = 4000
)

// final marks an error that another attempt would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// retry runs try until it succeeds, fails for good, or has had its attempts.
func (r *Remote) retry(ctx context.Context, try func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		asked, err := r.classify(err)
		if errors.As(err, &final{}) {
			return err
		}
		if attempt == attempts {
			return fmt.Errorf("%w (tried %d times; check the network and the server's status, then run again)", err, attempts)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(r.pause<<(attempt-1), asked), longestPause)):
		}
	}
}

// classify marks go-git's lasting errors as final, and returns the pause that the server asked for.
func (r *Remote) classify(err error) (time.Duration, error) {
	var (
		wrapper     *plumbing.UnexpectedError
		reply       *githttp.Err
		certificate *tls.CertificateVerificationError
	)
	if errors.As(err, &wrapper) {
		err = wrapper.Err
	}
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired):
		return 0, r.refusal(http.StatusUnauthorized, err.Error())
	case errors.Is(err, transport.ErrAuthorizationFailed):
		return 0, r.refusal(http.StatusForbidden, err.Error())
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return 0, r.refusal(http.StatusNotFound, err.Error())
	case errors.As(err, &certificate):
		return 0, final{err}
	case errors.As(err, &reply) && !isPassing(reply.StatusCode()):
		return 0, r.refusal(reply.StatusCode(), reply.Response.Status+": "+reply.Reason)
	case reply != nil:
		seconds, _ := strconv.Atoi(reply.Response.Header.Get("Retry-After"))
		return time.Duration(seconds) * time.Second, err
	}
	return 0, err
}

func isPassing(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// refusal is the server's words, and the usual fix for its HTTP status.
func (r *Remote) refusal(status int, words string) error {
	if r.token != "" {
		words = strings.ReplaceAll(words, r.token, "***")
	}
	words = strings.TrimSpace(strings.ToValidUTF8(words[:min(len(words), longestMessage)], ""))
	switch status {
	case http.StatusMovedPermanently:
		words += " (the repository has moved; update its URL)"
	case http.StatusUnauthorized:
		words += " (check that the token is set and has not expired)"
	case http.StatusForbidden:
		words += " (the token needs the permission `contents: write`)"
	case http.StatusNotFound:
		words += " (check the repository's name, and that the token may read it)"
	}
	return final{&RejectedError{words}}
}
