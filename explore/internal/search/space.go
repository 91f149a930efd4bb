// Package search explores the states that a cache describes. It knows nothing of
// the types of nodes and messages.
package search

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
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
	// Wide makes room for more cells, after ErrNarrow.
	Wide bool
}

// ErrNarrow says that a node has more cells than a packed state has room for.
var ErrNarrow = errors.New("too many cells")

// Batch is the most states that a worker expands at once. Tests lower it, so that
// small systems too are shared among workers.
var Batch = 512

// A Space names each state by a pair of numbers: those of its two halves, each a
// few cells packed into words.
type Space struct {
	Config
	halves  [2]*store.Interner
	split   int // the words in the first half
	words   int
	fields  []field // of each cell
	roots   []store.Pair
	visited *store.Set
	batch   int
}

// A field is where a cell lies in the words of a state.
type field struct {
	mask        uint32
	word, shift uint16
}

func (f field) get(state []uint64) uint32 { return uint32(state[f.word]>>(f.shift&63)) & f.mask }

func (f field) set(state []uint64, cell uint32) {
	if cell > f.mask {
		panic(errNarrow)
	}
	state[f.word] = state[f.word]&^(uint64(f.mask)<<(f.shift&63)) | uint64(cell)<<(f.shift&63)
}

var errNarrow = &abort{ErrNarrow}

// New returns the space of cfg.Memo. Like every function here, it must be called
// under [Guard].
func New(cfg Config) *Space {
	length := len(cfg.Memo.Roots[0])
	perWord := 3
	if cfg.Wide || length <= 4 {
		perWord = 2
	}
	s := &Space{Config: cfg, batch: max(1, min(Batch, 1<<15/(length*length)))}
	for h, cells := range []int{length / 2, length - length/2} {
		for i := range cells {
			s.fields = append(s.fields, field{1<<(64/perWord) - 1, uint16(s.words + i/perWord), uint16(i % perWord * (64 / perWord))})
		}
		width := max(1, (cells+perWord-1)/perWord)
		s.halves[h] = store.NewInterner(cfg.Watch.Memory, width, 1<<store.PairBits-1)
		s.split, s.words = s.words, s.words+width
	}
	for _, root := range cfg.Memo.Roots {
		state, ids := make([]uint64, s.words), make([]uint32, 2)
		for i, cell := range root {
			s.fields[i].set(state, cell)
		}
		must(s.halves[0].Intern(state[:s.split], ids[:1], new(store.Scratch)))
		must(s.halves[1].Intern(state[s.split:], ids[1:], new(store.Scratch)))
		s.roots = append(s.roots, store.MakePair(ids[0], ids[1]))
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
	must(context.Cause(w.Context))
	now := int64(time.Since(epoch))
	if due := w.due.Load(); now < due || !w.mu.TryLock() {
		return
	}
	defer w.mu.Unlock()
	// The first call only sets the clock: a small search never pays for a check.
	if w.due.Swap(now+int64(5*time.Millisecond)) == 0 {
		return
	}
	must(w.Memory.Check(0))
	if w.Report != nil {
		w.Report(w.phase, int(w.states.Load()))
	}
}

func (w *Watch) begin(phase string) {
	w.phase = phase
	w.states.Store(0)
}

// abort carries an error up from the inner loops, which have no time for them.
type abort struct{ error }

func must(err error) {
	if err != nil {
		panic(&abort{err})
	}
}

// Guard runs f, and returns the error that stopped it, if any. That may be a
// panic in user code.
func Guard(f func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *abort:
			err = r.error
		default:
			err = fmt.Errorf("panic: %v\n\n%s", r, debug.Stack())
		}
	}()
	return f()
}

// Parallel runs work on so many goroutines, each under [Guard]. After the first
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
			err = Guard(func() error { return work(i) })
		})
	}
	wg.Wait()
	if err := first.Load(); err != nil {
		return *err
	}
	return nil
}
