package builtin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"autopilot/internal/cost"
	"autopilot/internal/engine/provider"
)

// maxCallTime ends a stream that stays alive and never finishes.
const maxCallTime = 30 * time.Minute

// ask makes a call, and makes it again while that may help.
func (s *step) ask(ctx context.Context, q query) (r reply, err error) {
	err = s.provider.Retry(ctx, s.req.Say, func() (err error) {
		r, err = s.call(ctx, s.req.Account, q)
		return err
	})
	return r, err
}

// call makes one metered attempt. A refusal comes back as a *provider.Error,
// and any other failure after the reply began wraps provider.ErrCut.
func (b *builtin) call(ctx context.Context, account *cost.Account, q query) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, maxCallTime)
	defer cancel()
	var began io.Closer
	r, err := b.api(ctx, func(r *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		resp, err := b.provider.Call(r, body, account)
		if err == nil {
			began = resp.Body
		}
		return resp, err
	}, q)
	if began == nil {
		return r, err
	}
	began.Close() // books the usage, whatever the SDK did
	var refusal *provider.Error
	if err != nil && !errors.As(err, &refusal) {
		err = fmt.Errorf("%w: %w", provider.ErrCut, err)
	}
	return r, err
}

func overflowed(err error) bool {
	var refusal *provider.Error
	return errors.As(err, &refusal) && refusal.Overflow()
}
