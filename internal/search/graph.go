package search

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A Labeller is shown each state of a graph, with its vertex and the flags of its cells.
type Labeller func(vertex uint32, state []uint32, flags lts.Flags)

// Graph returns every state and step of a finished [Breadth], and then forgets the visited
// set. Each worker shows its share of the states to a labeller of its own. No other rank has a part in it.
//
// A vertex is the number that the visited set gives a state, so no second table is needed.
func (s *Space) Graph(newLabeller func() Labeller) (g *graph.Graph, err error) {
	defer catch(&err)
	defer s.Forget()
	edges := s.counts.Transitions + s.counts.Cut
	if int64(edges) >= math.MaxUint32 {
		return nil, store.ErrFull
	}
	if s.Ranks != nil {
		s.gather()
	}
	s.Watch.Begin("cycles")
	g = &graph.Graph{Out: alloc[graph.Span](s.Memory, s.counts.States), To: alloc[uint32](s.Memory, edges), Via: alloc[uint32](s.Memory, edges)}
	must(s.freeze())
	numbering := s.visited.Number()
	g.Roots = make([]uint32, len(s.roots))
	numbering.Find(s.roots, g.Roots, new(store.Scratch))

	var claimed, written atomic.Uint32 // chunks, and edges
	s.parallel(func(worker int, quit *atomic.Bool) {
		l := &lister{expander: s.expander(worker), graph: g, numbering: numbering, written: &written, label: newLabeller()}
		for index := claimed.Add(1) - 1; int(index) < numbering.Chunks() && !quit.Load(); index = claimed.Add(1) - 1 {
			l.listChunk(int(index))
		}
	})
	return g, s.Memory.Check(analysisBytes * int64(g.Len()))
}

// analysisBytes is the most that package graph takes from the heap for each state.
const analysisBytes = 48

// GraphBytes returns about how much memory the graph of a search takes, with its analysis.
func GraphBytes(c Counts) int64 {
	const vertexBytes, edgeBytes = 8, 8
	return (vertexBytes+analysisBytes)*int64(c.States) + edgeBytes*int64(c.Transitions+c.Cut)
}

func alloc[T any](mem *store.Memory, n int) []T {
	block, err := store.Alloc[T](mem, n)
	must(err)
	return block[:n]
}

// A lister writes one worker's share of a graph.
type lister struct {
	*expander
	graph     *graph.Graph
	numbering *store.Numbering
	written   *atomic.Uint32 // the edges that all listers have made room for
	label     Labeller

	chunk   []store.Pair
	targets []uint32
}

func (l *lister) listChunk(index int) {
	var vertex uint32
	l.chunk, vertex = l.numbering.Read(l.chunk[:0], index)
	for batch := range slices.Chunk(l.chunk, l.batch) {
		l.expand(batch)
		l.sortByState()
		l.targets = store.Sized(l.targets, len(l.to))
		l.numbering.Find(l.to, l.targets, &l.scratch)
		l.write(vertex)
		vertex += uint32(len(batch))
	}
}

// write adds the batch just expanded to the graph, from a vertex on.
func (l *lister) write(vertex uint32) {
	g, cut, count := l.graph, l.cut, uint32(len(l.edges)+len(l.cut))
	next := l.written.Add(count) - count
	add := func(via, to uint32) {
		g.Via[next] = via
		g.To[next] = to
		next++
	}
	e := 0
	for i := range l.states {
		first := next
		for ; len(cut) > 0 && int(cut[0].from) == i; cut = cut[1:] {
			add(cut[0].via, graph.None)
		}
		for ; e < len(l.edges) && int(l.edges[e].from) == i; e++ {
			add(l.edges[e].via, l.targets[e])
		}
		g.Out[vertex] = graph.Span{First: first, End: next}
		l.label(vertex, l.packer.row(i), l.facts[i].flags)
		vertex++
	}
}
