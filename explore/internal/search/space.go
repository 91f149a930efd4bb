// Package search explores the states that a cache describes. It knows nothing of
// the types of nodes and messages.
package search

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/explore/internal/cache"
	"github.com/canvassmc/canvass/explore/internal/store"
)

// A Judge evaluates the properties for one goroutine. A state is a cell for each
// node.
type Judge interface {
	// Stops reports whether the search must stop at a state, and whether the
	// answer holds for all states with the same nodes.
	Stops(state []uint32, end bool) (stop, nodesOnly bool)
	// Within reports whether a state is within the bound on whole states.
	Within(state []uint32) bool
}

// Config sets up a Space.
type Config struct {
	Memo     *cache.Memo
	Watch    *Watch
	NewJudge func() Judge
	Workers  int
	// Bounded says that Judge.Within must be asked.
	Bounded bool
}

// Batch is the most states that a worker expands at once. Tests lower it, so that
// small systems too are shared among workers.
var Batch = maxBatch

// A Space names each state by a pair of numbers: those of its two halves, each a
// few cells packed into words.
type Space struct {
	Config
	fields    []field // of each cell
	newPacker func(*expander) packer
	expanders []*expander // of each worker
	roots     []store.Pair
	visited   *store.Set
	size      int // of visited
	batch     int
}

// New returns the space of cfg.Memo. Like every function here, it must be called
// under [store.Guard].
func New(cfg Config) *Space {
	length, perWord := len(cfg.Memo.Roots[0]), 64/cfg.Memo.CellBits
	s := &Space{Config: cfg, expanders: make([]*expander, cfg.Workers), batch: max(1, min(Batch, 1<<17/(length*length)))}
	switch words := (length + 2*perWord - 1) / (2 * perWord); {
	case words == 1:
		pack[[1]uint64](s, perWord)
	case words == 2:
		pack[[2]uint64](s, perWord)
	case words <= 4:
		pack[[4]uint64](s, perWord)
	case words <= 32:
		pack[[32]uint64](s, perWord)
	default:
		pack[[1025]uint64](s, perWord)
	}
	return s
}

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
}

var epoch = time.Now()

// Poll stops the search if it must. It is cheap enough for every batch.
func (w *Watch) Poll() {
	store.Must(context.Cause(w.Context))
	now := int64(time.Since(epoch))
	if due := w.due.Load(); now < due || !w.mu.TryLock() {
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

func (w *Watch) begin(phase string) {
	w.phase = phase
	w.states.Store(0)
}

// Parallel runs work on so many goroutines, each under [store.Guard]. After the first
// error it sets quit, and returns that error when all have stopped.
func Parallel(workers int, quit *atomic.Bool, work func(worker int) error) error {
	var wg sync.WaitGroup
	var first atomic.Pointer[error]
	for i := range workers {
		wg.Go(func() {
			err := errors.New("a handler or a property stopped its goroutine, as t.Fatal does: panic or return an error instead")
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
