package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"autopilot/internal/cost"
)

// typicalOutput is the tokens of output that a call is expected to cost.
const typicalOutput = 1000

// Call is Send for a model call with this body. The account must admit it
// first, and is charged when the response's body is closed: for the usage that
// the API reported, else for an estimate.
func (p *Provider) Call(r *http.Request, body []byte, account *cost.Account) (*http.Response, error) {
	price := p.Describe(gjson.GetBytes(body, "model").Str).Price
	if p.settings.OAuth() {
		price = cost.Price{}
	}
	t := &tally{sent: estimateTokens(body)}
	end, err := account.Begin(r.Context(), cost.Quote{
		USD:          price.Of(cost.Usage{CacheWrite: t.sent, Output: typicalOutput}),
		Subscription: p.settings.OAuth(),
	})
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(r.Context())
	watchdog := time.AfterFunc(p.Stall, func() { cancel(fmt.Errorf("the model was silent for %s", p.Stall)) })
	var delivered atomic.Bool
	r = r.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) { delivered.Store(info.Err == nil) },
	}))
	r.Body, r.GetBody, r.ContentLength = io.NopCloser(bytes.NewReader(body)), nil, int64(len(body))

	resp, err := p.Send(r)
	finish := sync.OnceFunc(func() {
		watchdog.Stop()
		cancel(nil)
		// An error status is free. A request that got no answer may not be.
		var refusal *Error
		if err == nil || delivered.Load() && !errors.As(err, &refusal) {
			end(t.usage(price))
		} else {
			end(cost.Usage{})
		}
	})
	if err != nil {
		finish()
		return nil, err
	}
	t.streamed = strings.Contains(resp.Header.Get("Content-Type"), "event-stream")
	resp.Body = &watched{resp.Body, finish, func(chunk []byte) {
		watchdog.Reset(p.Stall)
		t.write(chunk)
	}}
	return resp, nil
}

// watched is a body that shows what is read from it.
type watched struct {
	io.ReadCloser
	closed func()
	see    func([]byte)
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.see(p[:n])
	return n, err
}

func (w *watched) Close() error {
	defer w.closed()
	return w.ReadCloser.Close()
}
