package search

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/store"
)

// A Watch stops a search when its time or memory runs out, and reports progress.
type Watch struct {
	Context context.Context
	Memory  *store.Memory
	// Report, if set, is called now and then, by one goroutine at a time.
	Report func(phase string, states int)

	phase  string
	states atomic.Int64
	due    atomic.Int64 // since epoch
	mu     sync.Mutex

	lenient  bool
	graceEnd time.Time // zero until a lenient watch finds its context ended
}

var epoch = time.Now()

// Grace is how long a lenient watch lets work go on after its context has ended.
const Grace = 500 * time.Millisecond

// Poll stops the search if it must. It is cheap enough for every batch.
func (w *Watch) Poll() {
	if w.Context.Err() != nil {
		w.expire()
		return
	}
	now := int64(time.Since(epoch))
	if now < w.due.Load() || !w.mu.TryLock() {
		return
	}
	defer w.mu.Unlock()
	// The first call only sets the clock: a small search never pays for a check.
	if w.due.Swap(now+int64(5*time.Millisecond)) == 0 {
		return
	}
	store.Must(w.Memory.Check(0))
	if w.Report != nil {
		w.Report(w.phase, int(w.states.Load()))
	}
}

// PollContext is Poll for the context alone, and cheap enough for every handler.
func (w *Watch) PollContext() {
	if w.Context.Err() != nil {
		w.expire()
	}
}

func (w *Watch) expire() {
	if w.lenient && w.graceEnd.IsZero() {
		w.graceEnd = time.Now().Add(Grace)
	}
	if !w.lenient || time.Now().After(w.graceEnd) {
		store.Must(context.Cause(w.Context))
	}
}

// Leniently runs work on this goroutine with a little more time and memory than the
// search itself has. It is for showing what the search has found, which a cap that
// falls just then should not take away.
func (w *Watch) Leniently(work func() error) error {
	w.lenient = true
	w.Memory.Relax(true)
	defer func() {
		w.lenient = false
		w.Memory.Relax(false)
	}()
	return store.Guard(work)
}

func (w *Watch) begin(phase string) {
	w.phase = phase
	w.states.Store(0)
}

var errGoexit = errors.New("a handler or a property stopped its goroutine, as t.Fatal does: panic or return an error instead")

// Parallel runs work on so many goroutines, each under [store.Guard]. After the first
// error it sets quit, and returns that error when all have stopped.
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
			err = store.Guard(func() error { return work(i) })
		})
	}
	wg.Wait()
	if err := first.Load(); err != nil {
		return *err
	}
	return nil
}
