package forge_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"autopilot/internal/forge"
	"autopilot/internal/forge/forgetest"
	"autopilot/internal/forge/schematest"
)

const branch = "autopilot/issue-1"

var (
	ctx   = context.Background()
	alice = forge.User{Login: "alice"}
	bot   = forge.User{Login: forgetest.Bot, Bot: true}
)

// rig is a client with the job token, and a fake GitHub with issue 1.
type rig struct {
	*forge.Client
	t     *testing.T
	gh    *forgetest.Server
	slept atomic.Int64
}

func newRig(t *testing.T) *rig { return newRigWith(t, forgetest.Options{}) }

func newRigWith(t *testing.T, o forgetest.Options) *rig {
	t.Parallel()
	r := &rig{t: t, gh: schematest.NewServer(t, o)}
	r.connect(r.gh.Token, "")
	r.do("issue open alice Title Body")
	return r
}

// connect replaces the client with one that has seen nothing yet.
func (r *rig) connect(token, mergeToken string) {
	var err error
	r.Client, err = forge.New(forge.Options{
		ServerURL: r.gh.URL, APIURL: r.gh.APIURL, Repo: r.gh.Repo, Token: token, MergeToken: mergeToken,
		Sleep: func(ctx context.Context, d time.Duration) error {
			r.slept.Add(int64(d))
			return r.gh.Sleep(ctx, d)
		},
	})
	r.ok(err)
}

// do runs the fake's commands, where _ is a space inside a word, and gives the last output.
func (r *rig) do(commands ...string) (out string) {
	r.t.Helper()
	for _, command := range commands {
		words := strings.Fields(command)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "_", " ")
		}
		var err error
		out, err = r.gh.Do(words)
		r.ok(err)
	}
	return strings.TrimSpace(out)
}

// pull opens pull request 2.
func (r *rig) pull() *forge.Pull {
	r.t.Helper()
	r.do("commit " + branch + ` github-actions[bot] Work a.txt=one\ntwo\nthree\n`)
	return must(r.OpenPull(ctx, branch, r.gh.DefaultBranch, "Title", "Closes #1"))
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) equal(got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func (r *rig) is(err, want error) {
	r.t.Helper()
	if !errors.Is(err, want) {
		r.t.Errorf("got error %v, want %v", err, want)
	}
}

// fails checks that err is an E that mentions text.
func fails[E error](r *rig, err error, text string) {
	r.t.Helper()
	if e, ok := errors.AsType[E](err); !ok || !strings.Contains(e.Error(), text) {
		r.t.Errorf("got error %v, want a %T with %q", err, e, text)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }
