package search

import (
	"math"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
)

// A walk is a breadth-first search on one goroutine that remembers the way to
// each state. It takes steps in the model's order, so what it finds first does
// not depend on how states were numbered.
type walk struct {
	*expander
	mem    *store.Memory
	index  *store.Interner[[1]uint64]
	visits []visit

	spareEdges []edge
	spareTo    []store.Pair
}

type visit struct {
	state       store.Pair
	parent, via uint32
}

func (s *Space) newWalk(phase string) *walk {
	s.Watch.begin(phase)
	mem := s.Watch.Memory
	return &walk{expander: s.expander(0), mem: mem, index: store.NewInterner[[1]uint64](mem, math.MaxInt32)}
}

func (w *walk) close() {
	w.index.Close()
	store.Free(w.mem, w.visits)
}

func push[T any](mem *store.Memory, s *[]T, item T) {
	if len(*s) == cap(*s) {
		if len(*s) > math.MaxInt32 {
			store.Must(store.ErrFull)
		}
		var err error
		*s, err = store.Grow(mem, *s, 64)
		store.Must(err)
	}
	*s = append(*s, item)
}

// run walks from the roots. It calls reach for each visit, with its place i in
// the batch, until that returns true; then it returns the visit, or else None.
// It calls admit for each step, with the number of the state that it leads to,
// and visits that state if admit returns true.
func (w *walk) run(roots []store.Pair, reach func(at uint32, i int) bool, admit func(at, via, to uint32, fresh bool) bool) uint32 {
	var keys [][1]uint64
	var ids []uint32
	number := func(states []store.Pair) {
		keys, ids = keys[:0], store.Sized(ids, len(states))
		for _, p := range states {
			keys = append(keys, [1]uint64{uint64(p & stateMask)})
		}
		store.Must(w.index.Intern(keys, ids, &w.scratch))
	}
	number(roots)
	for _, root := range roots {
		push(w.mem, &w.visits, visit{root, graph.None, memo.None})
	}
	var batch []store.Pair
	for start := 0; start < len(w.visits); start += len(batch) {
		batch = batch[:0]
		for _, v := range w.visits[start:min(start+w.batch, len(w.visits))] {
			batch = append(batch, v.state)
		}
		w.expand(batch)
		w.sortByState()
		known := uint32(w.index.Len())
		number(w.to)
		e := 0
		for i := range batch {
			at := uint32(start + i)
			if reach(at, i) {
				return at
			}
			for ; e < len(w.edges) && int(w.edges[e].from) == i; e++ {
				fresh := ids[e] == known
				if fresh {
					known++
				}
				if admit(at, w.edges[e].via, ids[e], fresh) {
					push(w.mem, &w.visits, visit{w.to[e], at, w.edges[e].via})
				}
			}
		}
	}
	return graph.None
}

// sortByState puts the steps in the order of the states that they leave, and then
// of their nodes, which is how a reader would try them.
func (w *walk) sortByState() {
	var next [maxBatch + 1]int
	for _, e := range w.edges {
		next[e.from+1]++
	}
	for i := range w.states {
		next[i+1] += next[i]
	}
	edges, to := store.Sized(w.spareEdges, len(w.edges)), store.Sized(w.spareTo, len(w.to))
	// The expander lists the nodes from the highest down.
	for end := len(w.edges); end > 0; {
		node, start := w.Memo.Transition(w.edges[end-1].via).Node, end-1
		for start > 0 && w.Memo.Transition(w.edges[start-1].via).Node == node {
			start--
		}
		for i, e := range w.edges[start:end] {
			edges[next[e.from]], to[next[e.from]] = e, w.to[start+i]
			next[e.from]++
		}
		end = start
	}
	w.spareEdges, w.spareTo, w.edges, w.to = w.edges, w.to, edges, to
	slices.SortStableFunc(w.cut, func(a, b edge) int { return int(a.from) - int(b.from) })
}

func (w *walk) pathTo(at uint32) *graph.Lasso {
	var path []uint32
	for v := w.visits[at]; v.parent != graph.None; v = w.visits[v.parent] {
		path = append(path, v.via)
	}
	slices.Reverse(path)
	return &graph.Lasso{Stem: path}
}

// Forget frees the set of visited states, which Runs, Visited and Longest need.
func (s *Space) Forget() { s.visited.Close() }

// Graph returns every state and step. It calls label with each state, in the order
// of their numbers, and says whether a run ends there and whether it may rest.
func (s *Space) Graph(label func(state []uint32, ends, rests bool)) (g *graph.Graph) {
	w := s.newWalk("cycles")
	defer w.close()
	g = &graph.Graph{}
	edge := func(via, to uint32) {
		push(w.mem, &g.To, to)
		push(w.mem, &g.Via, via)
	}
	w.run(s.roots[:1],
		func(_ uint32, i int) bool {
			push(w.mem, &g.First, uint32(len(g.To)))
			label(w.packer.row(i), w.ends(i), w.rests(i))
			for ; len(w.cut) > 0 && int(w.cut[0].from) == i; w.cut = w.cut[1:] {
				edge(w.cut[0].via, graph.None)
			}
			return false
		},
		func(_, via, to uint32, fresh bool) bool {
			edge(via, to)
			return fresh
		})
	push(w.mem, &g.First, uint32(len(g.To)))
	const analysis = 64 // bytes a state, at most, that package graph takes from the heap
	store.Must(w.mem.Check(analysis * int64(g.Len())))
	return g
}
