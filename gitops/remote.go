package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

const (
	branchPrefix = "refs/heads/"
	tokenUser    = "x-access-token"
)

// Remote is a repository served over HTTP. Its methods retry server errors, rate limits and cut
// connections. A refusal is a *RejectedError.
type Remote struct {
	store      *Store
	url, token string
	pause      time.Duration // before the first retry

	mu     sync.Mutex
	pusher *pusher // nil until the first push
}

// Remote returns the repository at an http or https URL. The token may be empty.
func (s *Store) Remote(url, token string) *Remote {
	return &Remote{store: s, url: strings.TrimRight(url, "/"), token: token, pause: 250 * time.Millisecond}
}

// Heads returns the commits of the named branches in one request. A name that ends in * is a prefix.
// A branch that does not exist has no key.
func (r *Remote) Heads(ctx context.Context, branches ...string) (map[string]string, error) {
	var refs *packp.AdvRefs
	err := r.retry(ctx, func(ctx context.Context) (err error) {
		_, refs, err = r.advertise(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list branches: %w", err)
	}
	heads := map[string]string{}
	for ref, hash := range refs.References {
		name, isBranch := strings.CutPrefix(ref, branchPrefix)
		if isBranch && slices.ContainsFunc(branches, func(want string) bool {
			prefix, isPrefix := strings.CutSuffix(want, "*")
			return name == want || isPrefix && strings.HasPrefix(name, prefix)
		}) {
			heads[name] = hash.String()
		}
	}
	return heads, nil
}

// advertise asks for the remote's refs, and returns a session to download from.
func (r *Remote) advertise(ctx context.Context) (transport.UploadPackSession, *packp.AdvRefs, error) {
	endpoint, err := r.endpoint()
	if err != nil {
		return nil, nil, err
	}
	session, err := githttp.DefaultClient.NewUploadPackSession(endpoint, r.auth())
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	refs, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return session, packp.NewAdvRefs(), nil
	}
	return session, refs, err
}

// head returns the zero hash for a branch that does not exist.
func (r *Remote) head(ctx context.Context, ref plumbing.ReferenceName) (plumbing.Hash, error) {
	_, refs, err := r.advertise(ctx)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	return refs.References[ref.String()], nil
}

func (r *Remote) endpoint() (*transport.Endpoint, error) {
	endpoint, err := transport.NewEndpoint(r.url)
	if err != nil || endpoint.Protocol != "http" && endpoint.Protocol != "https" || endpoint.User != "" || endpoint.Password != "" {
		// The URL may hold a password, so it is not quoted.
		return nil, final{errors.New("the remote must be an http or https URL without a user or password")}
	}
	return endpoint, nil
}

func (r *Remote) auth() transport.AuthMethod {
	if r.token == "" {
		return nil
	}
	return &githttp.BasicAuth{Username: tokenUser, Password: r.token}
}

func branchRef(branch string) (plumbing.ReferenceName, error) {
	ref := plumbing.ReferenceName(branchPrefix + branch)
	if ref.Validate() != nil {
		return "", fmt.Errorf("%q is not a valid branch name", branch)
	}
	return ref, nil
}
