package forge

import "errors"

var (
	// ErrNotFound means that GitHub has no such thing, or hides it from the token.
	ErrNotFound = errors.New("not found on GitHub")
	// ErrHeadMoved means that a branch is no longer at the expected commit.
	ErrHeadMoved = errors.New("the branch has moved")
)

// Denied is a refusal that only a change of token or settings will mend.
// It is returned as a *Denied.
type Denied struct{ Cause, Fix string }

func (d *Denied) Error() string { return d.Cause + ": " + d.Fix }

// Refusal is GitHub's answer that a pull request cannot be merged as things stand.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return "GitHub refuses the merge: " + r.Reason }
