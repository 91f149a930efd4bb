package search

import (
	"math"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A walk is a breadth-first search on one goroutine that numbers the states, and remembers
// the way to each. It takes steps in the model's order, so what it finds first does not
// depend on how cells were numbered.
type walk struct {
	*expander
	index  *store.Interner[[1]uint64]
	visits []visit

	keys    [][1]uint64
	numbers []uint32 // of the states last passed to number
}

// A visit is a state, with the visit and the transition that led to it.
type visit struct {
	state       store.Pair
	parent, via uint32
}

func (s *Space) newWalk(phase string) *walk {
	s.Watch.Begin(phase)
	return &walk{expander: s.expander(0), index: store.NewInterner[[1]uint64](s.Memory, math.MaxInt32)}
}

func (w *walk) close() {
	w.index.Close()
	store.Free(w.Memory, w.visits)
}

func push[T any](mem *store.Memory, s *[]T, item T) {
	var err error
	*s, err = store.Append(mem, *s, item)
	must(err)
}

// number sets w.numbers for some states. New ones are numbered in their order.
func (w *walk) number(states []store.Pair) {
	w.keys = w.keys[:0]
	for _, p := range states {
		w.keys = append(w.keys, [1]uint64{uint64(p & stateMask)})
	}
	w.numbers = store.Sized(w.numbers, len(states))
	must(w.index.Intern(w.keys, w.numbers, &w.scratch))
}

// A guide steers a walk.
type guide struct {
	// reach is called for each visit, with its place in the batch. It returns true to end
	// the walk there.
	reach func(at uint32, i int) (done bool)
	// admit is called for each step from that visit, with the number of the state that it
	// leads to. It returns true to visit that state.
	admit func(at, via, to uint32, fresh bool) bool
}

// run walks from the initial states, and returns the visit that ends it, or else None.
func (w *walk) run(g guide) uint32 {
	w.number(w.roots)
	for _, root := range w.roots {
		push(w.Memory, &w.visits, visit{root, graph.None, lts.None})
	}
	var batch []store.Pair
	for start := 0; start < len(w.visits); start += len(batch) {
		batch = batch[:0]
		for _, v := range w.visits[start:min(start+w.batch, len(w.visits))] {
			batch = append(batch, v.state)
		}
		w.expand(batch)
		w.sortByState()
		if at := w.runBatch(uint32(start), g); at != graph.None {
			return at
		}
	}
	return graph.None
}

// runBatch shows the guide the batch just expanded, which starts at a visit.
func (w *walk) runBatch(start uint32, g guide) uint32 {
	known := uint32(w.index.Len())
	w.number(w.to)
	e := 0
	for i := range w.states {
		at := start + uint32(i)
		if g.reach(at, i) {
			return at
		}
		for ; e < len(w.edges) && int(w.edges[e].from) == i; e++ {
			fresh := w.numbers[e] == known
			known += uint32(one(fresh))
			if g.admit(at, w.edges[e].via, w.numbers[e], fresh) {
				push(w.Memory, &w.visits, visit{w.to[e], at, w.edges[e].via})
			}
		}
	}
	return graph.None
}

func (w *walk) pathTo(at uint32) *graph.Lasso {
	var path []uint32
	for v := w.visits[at]; v.parent != graph.None; v = w.visits[v.parent] {
		path = append(path, v.via)
	}
	slices.Reverse(path)
	return &graph.Lasso{Stem: path}
}
