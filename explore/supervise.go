package explore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/search"
)

// patience is how long work may go on after its context has ended. It is a little more
// than a search gives itself for showing what it has found.
const patience = search.Grace + 250*time.Millisecond

// supervise runs work, and returns its error. Go cannot stop a goroutine, so if work is
// stuck in users' code when the context ends, it is left behind. Then stuck says so,
// with what running names as still under way.
func supervise(ctx context.Context, running func() string, work func() error) (stuck string, err error) {
	done := make(chan error, 1)
	go func() { done <- search.Parallel(1, new(atomic.Bool), func(int) error { return work() }) }()
	select {
	case err := <-done:
		return "", err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return "", err
	case <-time.After(patience):
	}
	if function := running(); function != "" {
		return interruption(ctx) + ", and " + function + " has not returned", nil
	}
	return interruption(ctx), nil
}
