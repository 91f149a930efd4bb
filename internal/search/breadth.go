package search

import (
	"errors"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
)

// The caps of a breadth-first search.
var (
	ErrStates = memo.ErrStates
	ErrDepth  = errors.New("too deep")
)

// Counts describe the levels that a search has finished.
type Counts struct {
	States, Transitions, Depth int
	Cut                        int // the steps not taken for the bound
}

// A Breadth is a breadth-first search on all workers. Which states are in each
// level does not depend on how many there are.
type Breadth struct {
	Counts
	// MaxStates and MaxDepth are caps, unless they are 0.
	MaxStates, MaxDepth int

	space   *Space
	queue   *store.Queue
	workers []*worker
	width   int // of the current level

	claimed, found, steps, cut atomic.Int64
	quit, stopped              atomic.Bool
}

type worker struct {
	lookout
	batch []store.Pair
	fresh []bool
}

// Breadth returns a search whose current level is the initial state.
func (s *Space) Breadth() *Breadth {
	s.Watch.begin("search")
	s.visited = store.NewSet(s.Watch.Memory)
	b := &Breadth{space: s, queue: store.NewQueue(s.Watch.Memory), workers: make([]*worker, s.Workers)}
	b.width = b.visit(b.worker(0), append([]store.Pair(nil), s.roots...), 0)
	s.halvesByDepth = append(s.halvesByDepth, s.layout.counts())
	b.States = b.width
	return b
}

func (b *Breadth) worker(i int) *worker {
	if b.workers[i] == nil {
		x := b.space.expander(i)
		x.following, x.sleepy = true, true
		b.workers[i] = &worker{lookout: lookout{expander: x, sightings: map[Mark]*Sighting{}}, batch: make([]store.Pair, b.space.batch)}
	}
	return b.workers[i]
}

// visit queues the states that are new at a depth, and returns how many.
func (b *Breadth) visit(w *worker, states []store.Pair, depth int) int {
	if cap(w.fresh) < len(states) {
		w.fresh = make([]bool, 2*len(states))
	}
	store.Must(b.space.visited.Add(states, store.Stamp(depth), w.fresh, &w.scratch))
	n := 0
	for i, p := range states {
		states[n] = p
		if w.fresh[i] {
			n++
		}
	}
	store.Must(b.queue.Put(states[:n]))
	return n
}

// Done reports whether every state has been judged.
func (b *Breadth) Done() bool { return b.width == 0 }

// Close ends the search, and frees its queue.
func (b *Breadth) Close() {
	b.queue.Close()
	b.space.size = b.States
}

// Level judges the current level and moves on to the next. It reports whether a
// state stopped the search instead, which may be so even if there is an error.
func (b *Breadth) Level() (stopped bool, err error) {
	b.claimed.Store(0)
	b.found.Store(0)
	b.steps.Store(0)
	b.cut.Store(0)
	if workers := min(len(b.workers), b.width/b.space.batch); workers > 1 {
		err = Parallel(workers, &b.quit, b.work)
	} else {
		err = store.Guard(func() error { return b.work(0) })
	}
	found := int(b.found.Load())
	switch {
	case err != nil || b.stopped.Load():
		return b.stopped.Load(), err
	case b.full():
		return false, ErrStates
	case found > 0 && b.Depth == b.MaxDepth && b.MaxDepth > 0:
		return false, ErrDepth
	case found > 0:
		b.Depth++
		b.space.halvesByDepth = append(b.space.halvesByDepth, b.space.layout.counts())
	}
	b.width, b.States, b.Transitions = found, b.States+found, b.Transitions+int(b.steps.Load())
	b.Cut += int(b.cut.Load())
	return false, nil
}

func (b *Breadth) full() bool { return b.MaxStates > 0 && b.States+int(b.found.Load()) > b.MaxStates }

func (b *Breadth) work(id int) error {
	w := b.worker(id)
	w.depth = b.Depth
	for !b.quit.Load() {
		n := min(len(w.batch), b.width+len(w.batch)-int(b.claimed.Add(int64(len(w.batch)))))
		if n <= 0 {
			break
		}
		b.queue.Take(w.batch[:n])
		w.expand(w.batch[:n])
		w.look()
		if w.stop {
			b.stopped.Store(true)
		}
		// After a stop or past the cap, the level is still judged to its end, so
		// that the verdict does not depend on which worker got where first.
		if !b.stopped.Load() && !b.full() {
			b.steps.Add(int64(w.steps))
			b.cut.Add(int64(len(w.cut)))
			b.found.Add(int64(b.visit(w, w.to, b.Depth+1)))
		}
	}
	return nil
}
