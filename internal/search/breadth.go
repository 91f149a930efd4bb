package search

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// ErrDepth says that there are states beyond Breadth.MaxDepth.
var ErrDepth = errors.New("too deep")

// Counts describe the levels that a search has finished.
type Counts struct {
	States, Transitions, Depth int
	Cut                        int // the steps not taken for the bound
	PutOff                     int // and those of the nodes that were not chosen
}

// add takes in some more steps.
func (c *Counts) add(more Counts) {
	c.Transitions += more.Transitions
	c.Cut += more.Cut
	c.PutOff += more.PutOff
}

// A Breadth is a breadth-first search on all workers. Which states are in each
// level does not depend on how many there are.
type Breadth struct {
	Counts
	// MaxStates and MaxDepth are caps, unless they are 0.
	MaxStates, MaxDepth int
	// Prelude is how many levels come before the initial states proper, as those do in which
	// nodes are still [lts.Starting]. The caps leave them out.
	Prelude int
	prelude Counts
	// Pause, if it is set, is asked by each worker between batches. See [ErrPaused].
	Pause func() bool

	space   *Space
	queue   *store.Queue
	workers []*worker
	width   int // of the current level, at this rank
	// elsewhere is what the other ranks have of the current level and the next.
	elsewhere struct{ Width, Found int }

	// Of the current level:
	claimed, found        atomic.Int64 // states taken from it, and put in the next
	tally                 Counts       // but for what workers still hold
	quit, stopped, paused atomic.Bool
}

type worker struct {
	lookout
	batch []store.Pair
	fresh []bool
	tally Counts // of what it has done since that was last taken

	// With ranks, of the current relay:
	bag      bag
	expanded int

	// unfinished has the states that it has taken, and whose successors it has not all visited. It is
	// kept only if the search is resumable.
	unfinished []store.Pair
}

// Breadth returns a search whose current level is the initial states.
func (s *Space) Breadth() (b *Breadth, err error) {
	defer catch(&err)
	s.Watch.Begin("search")
	s.visited = store.NewSet(s.Memory)
	b = &Breadth{space: s, queue: store.NewQueue(s.Memory), workers: make([]*worker, s.Workers)}
	b.visit(b.worker(0), s.ownRoots(), 0)
	b.width = int(b.found.Swap(0))
	b.States = len(s.roots)
	b.elsewhere.Width = b.States - b.width
	push(s.Memory, &s.halvesByDepth, s.layout.counts())
	return b, nil
}

func (b *Breadth) worker(i int) *worker {
	if b.workers[i] == nil {
		b.workers[i] = b.space.newWorker(i)
	}
	return b.workers[i]
}

func (s *Space) newWorker(i int) *worker {
	x := s.expander(i)
	x.sleepSets, x.spells = !s.Steps, s.Ranks != nil
	return &worker{expander: x, sightings: map[Mark]*Sighting{}, batch: make([]store.Pair, s.batch)}
}

// visit queues and counts the states that are new at a depth. If it fails, it has still done so for all that it has visited.
func (b *Breadth) visit(w *worker, states []store.Pair, depth int) {
	w.fresh = store.Sized(w.fresh, len(states))
	clear(w.fresh)
	err := b.space.visited.Add(states, store.Stamp(depth), w.fresh, &w.scratch)
	n := 0
	for i, p := range states {
		states[n] = p
		n += one(w.fresh[i])
	}
	b.found.Add(int64(n))
	must(b.queue.Put(states[:n]))
	must(err)
}

// started returns the workers that have had work.
func (b *Breadth) started() []*worker {
	return slices.DeleteFunc(slices.Clone(b.workers), func(w *worker) bool { return w == nil })
}

// Done reports whether every state has been judged.
func (b *Breadth) Done() bool { return b.Width() == 0 }

// Close ends the search, and frees its queue.
func (b *Breadth) Close() {
	b.queue.Close()
	b.space.counts = b.Counts
}

// Level judges the current level and moves on to the next. It reports whether a
// state stopped the search instead, which may be so even if there is an error.
func (b *Breadth) Level() (stopped bool, err error) {
	inPrelude := b.Depth < b.Prelude
	if inPrelude {
		b.prelude.States = b.States
	}
	s := b.space
	// This must not fail at one rank after the others have moved on.
	s.halvesByDepth, err = store.Grow(s.Memory, s.halvesByDepth, 1)
	workers := max(1, min(len(b.workers), b.width/s.batch))
	if s.Ranks != nil {
		err = b.workTogether(workers, err)
	} else if err == nil {
		err = b.workAlone(workers)
	}
	s.System.Tidy()
	found := b.foundInAll()
	switch {
	case err != nil || b.stopped.Load():
		return b.stopped.Load(), err
	case b.paused.Swap(false):
		return false, ErrPaused
	case b.full():
		return false, lts.ErrStates
	case found > 0 && b.Depth == b.Prelude+b.MaxDepth && b.MaxDepth > 0:
		return false, ErrDepth
	case found > 0:
		s.halvesByDepth = append(s.halvesByDepth, s.layout.counts())
		b.Depth++
	}
	b.width = int(b.found.Swap(0))
	b.elsewhere.Width, b.elsewhere.Found = b.elsewhere.Found, 0
	b.States += found
	b.add(b.tally)
	b.tally = Counts{}
	b.claimed.Store(0)
	if inPrelude {
		b.prelude = Counts{States: b.States - found, Transitions: b.Transitions, Depth: b.Depth}
	}
	return false, nil
}

// Width returns the states in the current level.
func (b *Breadth) Width() int { return b.width + b.elsewhere.Width }

// Proper returns the counts without the prelude.
func (b *Breadth) Proper() Counts {
	return Counts{b.States - b.prelude.States, b.Transitions - b.prelude.Transitions, b.Depth - b.prelude.Depth, b.Cut, b.PutOff}
}

func (b *Breadth) full() bool {
	return b.MaxStates > 0 && b.Proper().States+b.foundInAll() > b.MaxStates
}

func (b *Breadth) foundInAll() int { return int(b.found.Load()) + b.elsewhere.Found }

// workAlone does a level on so many workers.
func (b *Breadth) workAlone(workers int) (err error) {
	if workers > 1 {
		err = limit.Parallel(workers, &b.quit, b.work)
	} else {
		err = b.work(0)
	}
	b.tally.add(b.takeTally())
	return err
}

func (b *Breadth) work(id int) (err error) {
	defer catch(&err)
	for w := b.worker(id); b.expandNext(w); {
		if b.isVisiting() {
			b.visit(w, w.to, b.Depth+1)
			w.tally.add(w.counts())
			w.unfinished = w.unfinished[:0]
		}
	}
	return nil
}

// expandNext has a worker expand and judge one more batch, and reports whether it has.
func (b *Breadth) expandNext(w *worker) bool {
	if b.quit.Load() || b.pauses() {
		return false
	}
	taken := int(b.claimed.Add(int64(len(w.batch)))) - len(w.batch)
	if taken >= b.width {
		return false
	}
	batch := w.batch[:min(len(w.batch), b.width-taken)]
	b.queue.Take(batch)
	if b.space.Resumable {
		w.unfinished = append(w.unfinished, batch...)
	}
	b.judge(w, batch)
	return true
}

func (b *Breadth) judge(w *worker, batch []store.Pair) {
	w.depth = b.Depth
	w.expand(batch)
	w.look()
	if w.stop {
		b.stopped.Store(true)
	}
}

// judgeAgain shows a worker's judge some rows, which are of states in the current level. With its
// mover, a state has the steps that it had, and so teaches the system nothing more.
func (b *Breadth) judgeAgain(w *worker, rows []uint32) {
	s := b.space
	for some := range slices.Chunk(rows, s.batch*s.rowWidth()) {
		batch := w.batch[:len(some)/s.rowWidth()]
		w.packer.enter(some, batch)
		b.judge(w, batch)
	}
}

// isVisiting is false after a stop, or past the cap. The level is then still judged to its end, so
// that the verdict does not depend on which worker got where first.
func (b *Breadth) isVisiting() bool { return !b.stopped.Load() && !b.full() }

// takeTally returns the sum of the workers' tallies, and empties those and their bags.
func (b *Breadth) takeTally() (sum Counts) {
	for _, w := range b.workers {
		if w != nil {
			sum.add(w.tally)
			w.tally, w.bag.rows = Counts{}, w.bag.rows[:0]
		}
	}
	return sum
}

// pauses reports whether the workers are to pause. They do not after a stop, since the level must be judged to its end.
func (b *Breadth) pauses() bool {
	if b.Pause != nil && !b.stopped.Load() && (b.paused.Load() || b.Pause()) {
		b.paused.Store(true)
		return true
	}
	return false
}
