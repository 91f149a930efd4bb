package graph

import (
	"slices"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// Components finds the components among the vertices that are not excluded, which
// is all of them if excluded is nil. It returns the component of each vertex, named
// by one of its members, or None for an excluded vertex.
//
// If found is not nil, it is called for each component, after all those that the
// component can reach by edges that may recur. It gets the members, which are valid only during the call,
// and the result so far, in which these and all earlier components are set.
func (g *Graph) Components(excluded []bool, found func(members, component []uint32)) []uint32 {
	t := tarjan{
		Graph:     g,
		found:     found,
		component: slices.Repeat([]uint32{None}, g.Len()),
		low:       make([]uint32, g.Len()),
	}
	for v, out := range excluded {
		if out {
			t.low[v] = closed
		}
	}
	for v := range uint32(g.Len()) {
		if t.low[v] == 0 {
			t.search(v)
		}
	}
	return t.component
}

// tarjan is the state of Tarjan's algorithm: a depth-first search that gives each
// vertex a rank, from 1, as it enters it. A vertex is the first of a component if it
// can reach no open vertex of a lower rank.
type tarjan struct {
	*Graph
	found func(members, component []uint32)

	component []uint32 // of each vertex; None until its component is complete
	low       []uint32 // of each vertex, the lowest rank it is known to reach; 0 until entered
	open      []uint32 // the vertices that were entered and have no component, by rank
	stack     []frame  // stands in for recursion, which would go as deep as the graph
	entered   uint32   // how many vertices have a rank
}

// A frame is a vertex whose edges are being followed.
type frame struct {
	vertex uint32
	rank   uint32
	edge   uint32 // the next to look at
}

// closed is the low of a vertex that is excluded or has its component. It is above every
// rank, so an edge to such a vertex lowers nothing.
const closed = None

// search completes the components of all that a new vertex can reach.
func (t *tarjan) search(start uint32) {
	t.enter(start)
	for len(t.stack) > 0 {
		top := &t.stack[len(t.stack)-1]
		next := t.advance(top)
		if next != None {
			t.enter(next)
			continue
		}
		if t.low[top.vertex] == top.rank {
			t.complete(top.vertex)
		}
		t.stack = t.stack[:len(t.stack)-1]
	}
}

func (t *tarjan) enter(v uint32) {
	out := t.Out[v]
	prefetch.Each(t.low, t.To[out.First:out.End])
	prefetch.Each(t.Out, t.To[out.First:out.End])
	t.entered++
	t.low[v] = t.entered
	t.open = append(t.open, v)
	t.stack = append(t.stack, frame{vertex: v, rank: t.entered, edge: out.First})
}

// advance follows the edges of a frame until one leads to a vertex that is yet to be
// entered, and returns that vertex, or None after the last edge. It stays at that
// edge, so that the next call learns what the vertex turned out to reach.
func (t *tarjan) advance(f *frame) (next uint32) {
	v := f.vertex
	for e, end := f.edge, t.Out[v].End; e < end; e++ {
		w := t.To[e]
		switch {
		case w == None || t.Recurs != nil && !t.Recurs[t.Via[e]] || t.isBarred(e):
		case t.low[w] == 0:
			f.edge = e
			return w
		default:
			t.low[v] = min(t.low[v], t.low[w])
		}
	}
	return None
}

// complete makes a component of the open vertices from first on.
func (t *tarjan) complete(first uint32) {
	start := len(t.open) - 1
	for t.open[start] != first {
		start--
	}
	members := t.open[start:]
	for _, v := range members {
		t.component[v] = first
		t.low[v] = closed
	}
	if t.found != nil {
		t.found(members, t.component)
	}
	t.open = t.open[:start]
}

// staysWithin reports whether an edge from v leads to v's own component.
func (g *Graph) staysWithin(component []uint32, v, edge uint32) bool {
	return !g.isCut(edge) && !g.isBarred(edge) && component[g.To[edge]] == component[v]
}
