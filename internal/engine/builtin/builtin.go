// Package builtin is our own engine: a small tool loop on Anthropic's Messages
// API, OpenAI's Responses API or any server's chat completions.
package builtin

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"autopilot/internal/config"
	"autopilot/internal/cost"
	"autopilot/internal/engine"
	"autopilot/internal/engine/provider"
)

// api makes one streamed call. It keeps nothing between calls.
type api func(ctx context.Context, client doer, q query) (reply, error)

// query is everything that a call sends.
type query struct {
	model     string
	maxOutput int64
	system    string
	history   []message
	// brief is set for a role that mostly answers at once.
	brief bool
}

// message is the user's turn, or the model's if reply is set.
type message struct {
	results []result // these come before the text
	text    string
	images  []engine.Image
	reply   *reply
}

// reply is the model's turn.
type reply struct {
	text  string
	calls []call
	stop  stop
	// tokens is the size of the context with this reply; 0 if the API did not say.
	tokens int64
	// native is the turn as its API wants it back, thinking included. If it is
	// nil, the text alone goes back.
	native any
}

type stop int

const (
	finished stop = iota
	cutOff        // at the output limit
	refused
)

type call struct{ id, name, args string }

type result struct {
	id, text string
	failed   bool
}

// doer is the HTTP client that both SDKs take.
type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(r *http.Request) (*http.Response, error) { return d(r) }

type builtin struct {
	settings config.Settings
	provider *provider.Provider
	api      api
}

// New returns the engine. It makes no call.
func New(s config.Settings) (engine.Engine, error) { return newBuiltin(s) }

func newBuiltin(s config.Settings) (*builtin, error) {
	if err := s.CheckModel(); err != nil {
		return nil, err
	}
	p, err := provider.New(s)
	if err != nil {
		return nil, err
	}
	b := &builtin{settings: s, provider: p, api: callChat}
	switch s.Provider {
	case config.Anthropic:
		b.api = callMessages
	case config.OpenAI:
		b.api = callResponses
	}
	return b, nil
}

// models lists every role's model, each once.
func models(s config.Settings) []string {
	var names []string
	for _, role := range []engine.Role{engine.Think, engine.Plan, engine.Implement, engine.Fix, engine.Review} {
		names = append(names, provider.Model(s, role))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Ping checks the key and every role's model. It asks the API to describe the
// model, which is free. If the API refuses that, it makes a call that may
// write 16 tokens. It checks nothing for a command that has no key, or for a
// subscription's token, which only Claude Code may use.
func Ping(ctx context.Context, s config.Settings) error {
	if s.OAuth() || s.Engine == "command" && s.APIKey == "" {
		return nil
	}
	b, err := newBuiltin(s)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, model := range models(s) {
		err := b.describe(ctx, model)
		var refusal *provider.Error
		if errors.As(err, &refusal) {
			account := cost.NewMeter(cost.Ledger{}, 1, nil).Account("ping")
			_, err = b.call(ctx, account, query{model: model, maxOutput: 16, history: []message{{text: "Say OK."}}})
		}
		if err != nil {
			return provider.Explain(err)
		}
	}
	return nil
}

func (b *builtin) describe(ctx context.Context, model string) error {
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, provider.Root+"/v1/models/"+url.PathEscape(model), nil)
	if err != nil {
		return err
	}
	if b.settings.Provider == config.Anthropic {
		r.Header.Set("anthropic-version", "2023-06-01")
	}
	resp, err := b.provider.Send(r)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
