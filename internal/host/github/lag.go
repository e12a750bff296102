package github

import (
	"context"
	"time"

	"autopilot/internal/forge"
)

// The waits for GitHub to catch up double from the first to the last.
const firstPause, lastPause = 250 * time.Millisecond, 8 * time.Second

// awaitPull reads the open pull request again, for a while, until it is ready. GitHub moves
// its head a moment after a push, and works out its merge only once someone has read it.
func (h *Host) awaitPull(ctx context.Context, ready func(*forge.Pull) bool) error {
	for wait := firstPause; !ready(h.pull) && wait <= lastPause; wait *= 2 {
		if err := forge.Sleep(ctx, wait); err != nil {
			return err
		}
		pull, err := h.Forge.Pull(ctx, h.pull.Number)
		if err != nil || !pull.Open {
			return err // The next look finds how it ended.
		}
		h.pull = pull
	}
	return nil
}

func mergeStateKnown(p *forge.Pull) bool { return p.MergeState != "unknown" }
