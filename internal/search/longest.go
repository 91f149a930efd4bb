package search

import (
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/store"
)

// A descent finds the most that a run can still cost from each state, and keeps one
// more than that in the state's note; a state whose note is 0 is open.
//
// It is a depth-first search over batches: to settle a batch, it first settles
// those of its successors that are open. Workers all start from the root, take
// batches in different orders, and share what they settle.
type descent struct {
	*expander
	prices []int
	quit   *atomic.Bool
	rand   *rand.Rand
	frames []*frame
	best   [maxBatch]int
	listed [4 * maxBatch]store.Note // a lossy set of the batch being put together
}

type frame struct {
	states []store.Pair
	notes  []store.Note
	edges  []edge
	ahead  []store.Note // of where each edge leads
	open   []opening
}

type opening struct {
	state store.Pair
	note  store.Note
}

// maxDescent is where a descent gives up: a cycle would lead it down for ever.
const maxDescent = 512

// Longest returns the greatest cost of any run, and such a run. That also shows
// that there is no cycle. It leaves out the shunned transitions, which neither
// may depend on. It needs a finished [Breadth], and returns nil if a run is too
// long or too dear for it; then only the [Space.Graph] can tell.
func (s *Space) Longest(prices []int, shunned []bool) (int, *graph.Lasso) {
	workers := min(s.Workers, 1+s.size/(64*s.batch))
	s.Watch.begin("most")
	var quit atomic.Bool
	store.Must(Parallel(workers, &quit, func(worker int) (err error) {
		for i := worker; i < store.Shards && err == nil; i += workers {
			s.Watch.Poll()
			err = s.visited.Freeze(i)
		}
		return err
	}))
	var note [1]store.Note
	s.visited.Locate(s.roots[:1], note[:], new(store.Scratch))
	root := []opening{{s.roots[0], note[0]}}

	descents := make([]*descent, workers)
	store.Must(Parallel(workers, &quit, func(worker int) error {
		d := &descent{expander: s.expander(worker), prices: prices, quit: &quit, rand: rand.New(rand.NewPCG(uint64(worker), 0))}
		descents[worker], d.shunned = d, shunned
		d.settle(root, 0)
		quit.Store(true)
		return nil
	}))
	if note[0].Get() == 0 {
		return 0, nil
	}
	return note[0].Get() - 1, descents[0].follow(root[0])
}

// look fills in the steps of f.states.
func (d *descent) look(f *frame) {
	d.expand(f.states)
	f.edges, d.edges, f.ahead = d.edges, f.edges, store.Sized(f.ahead, len(d.to))
	d.visited.Locate(d.to, f.ahead, &d.scratch)
}

// list puts in f the states of a batch that are still open, most of them only once.
func (d *descent) list(f *frame, batch []opening) {
	states, notes, n := store.Sized(f.states, len(batch)), store.Sized(f.notes, len(batch)), 0
	for _, o := range batch {
		listed := &d.listed[o.note.Hash()%uintptr(len(d.listed))]
		states[n], notes[n] = o.state, o.note
		n += one(*listed != o.note) & one(o.note.Get() == 0)
		*listed = o.note
	}
	for _, o := range batch {
		d.listed[o.note.Hash()%uintptr(len(d.listed))] = store.Note{}
	}
	f.states, f.notes = states[:n], notes[:n]
}

func (d *descent) settle(batch []opening, depth int) bool {
	if depth == len(d.frames) {
		d.frames = append(d.frames, &frame{})
	}
	f := d.frames[depth]
	if d.list(f, batch); len(f.states) == 0 {
		return true
	}
	if depth == maxDescent || d.quit.Load() {
		return false
	}
	d.look(f)
	f.open = store.Sized(f.open, len(f.ahead))
	open, to, n := f.open, d.to, 0
	for e, note := range f.ahead {
		open[n] = opening{to[e], note}
		n += one(note.Get() == 0)
	}
	if batches := (n + d.batch - 1) / d.batch; batches > 0 {
		offset := d.rand.IntN(batches)
		for k := range batches {
			k = (k + offset) % batches
			if !d.settle(open[k*n/batches:(k+1)*n/batches], depth+1) {
				return false
			}
		}
	}
	return d.close(f)
}

// close settles the states of f, whose successors are settled.
func (d *descent) close(f *frame) bool {
	clear(d.best[:len(f.notes)])
	prices, ahead := d.prices, f.ahead[:len(f.edges)]
	for i, e := range f.edges {
		d.best[e.from%maxBatch] = max(d.best[e.from%maxBatch], prices[e.via]+ahead[i].Get())
	}
	for i, note := range f.notes {
		if d.best[i] > math.MaxUint8 {
			return false
		}
		note.Set(byte(max(d.best[i], 1)))
	}
	return true
}

// follow returns the first run from a settled state that costs the most.
func (d *descent) follow(from opening) *graph.Lasso {
	run, f := &graph.Lasso{}, &frame{}
	for from.note.Get() > 1 {
		f.states = append(f.states[:0], from.state)
		d.look(f)
		e := 0
		for d.prices[f.edges[e].via]+f.ahead[e].Get() != from.note.Get() {
			e++
		}
		run.Stem, from = append(run.Stem, f.edges[e].via), opening{d.to[e], f.ahead[e]}
	}
	// The rest is free, and leads to an end unless a bound is in the way.
	d.shunned = nil
	for {
		if d.expand([]store.Pair{from.state}); d.ends(0) || len(d.to) == 0 {
			return run
		}
		run.Stem, from.state = append(run.Stem, d.edges[0].via), d.to[0]
	}
}
