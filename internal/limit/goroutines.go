package limit

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// Guard runs work, and turns a panic in it into an error.
func Guard(work func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n\n%s", r, debug.Stack())
		}
	}()
	return work()
}

var errGoexit = errors.New("a handler or a property stopped its goroutine, as t.Fatal does: panic or return an error instead")

// Parallel runs work on so many goroutines, each under [Guard]. After the first error it
// sets quit, and returns that error when all have stopped.
func Parallel(workers int, quit *atomic.Bool, work func(worker int) error) error {
	var wg sync.WaitGroup
	var first atomic.Pointer[error]
	for i := range workers {
		wg.Go(func() {
			err := errGoexit
			defer func() {
				if err != nil {
					first.CompareAndSwap(nil, &err)
					quit.Store(true)
				}
			}()
			err = Guard(func() error { return work(i) })
		})
	}
	wg.Wait()
	if err := first.Load(); err != nil {
		return *err
	}
	return nil
}

// patience is how long work may go on after its context has ended. It is a little more
// than a lenient watch allows.
const patience = grace + 250*time.Millisecond

// Supervise runs work, and returns its error. Go cannot stop a goroutine, so if work is
// stuck in users' code when the context ends, it is left behind. Then stuck says so,
// with the function that running names as still under way.
func Supervise(ctx context.Context, running func() string, work func() error) (stuck string, err error) {
	done := make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() { done <- err }()
		err = Guard(work)
	}()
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
		return Interruption(ctx) + ", and " + function + " has not returned", nil
	}
	return Interruption(ctx), nil
}
