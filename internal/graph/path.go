package graph

import (
	"slices"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A path leads from one vertex to another, which is the same if it has no edges.
type path struct {
	start, end uint32
	edges      []uint32
}

// A position is a vertex, and whether the path to it leaves a goal owed there.
type position struct {
	vertex uint32
	owed   bool
}

// number returns a different number for each position, below twice the vertices.
func (p position) number() uint {
	if p.owed {
		return 2*uint(p.vertex) + 1
	}
	return 2 * uint(p.vertex)
}

// A visit is a position that a breadth-first search has reached.
type visit struct {
	position
	parent uint32 // the index of the visit that it was reached from; None for a start
	edge   uint32 // from there
}

// breadthFirst returns a shortest path from one of the starts to a position that is
// wanted, if there is one. It asks wanted once about each position that it reaches.
// For an edge that is not cut, follow says whether the goal is owed after it, and
// whether it may be taken at all.
func (g *Graph) breadthFirst(starts []position, follow func(from position, edge uint32) (owed, ok bool), wanted func(position) bool) (path, bool) {
	seen := make([]bool, 2*g.Len())
	visits := make([]visit, 0, g.Len())
	for _, start := range starts {
		seen[start.number()] = true
		visits = append(visits, visit{position: start, parent: None, edge: None})
	}
	for i := 0; i < len(visits); i++ {
		if i%prefetch.Stride == 0 {
			g.prefetch(visits[i:])
		}
		at := visits[i].position
		if wanted(at) {
			return pathTo(visits, visits[i]), true
		}
		for e := g.Out[at.vertex].First; e < g.Out[at.vertex].End; e++ {
			if g.isCut(e) {
				continue
			}
			owed, ok := follow(at, e)
			next := position{vertex: g.To[e], owed: owed}
			if ok && !seen[next.number()] {
				seen[next.number()] = true
				visits = append(visits, visit{position: next, parent: uint32(i), edge: e})
			}
		}
	}
	return path{}, false
}

// prefetch starts to fetch what a search will need after the first stride of some visits:
// the edges of the second stride, and where those of the third are.
func (g *Graph) prefetch(visits []visit) {
	var edges, vertices [prefetch.Stride]uint32
	if len(visits) < 3*prefetch.Stride {
		return
	}
	for i := range prefetch.Stride {
		edges[i] = g.Out[visits[prefetch.Stride+i].vertex].First
		vertices[i] = visits[2*prefetch.Stride+i].vertex
	}
	prefetch.Each(g.To, edges[:])
	prefetch.Each(g.Out, vertices[:])
}

// pathTo returns the path by which a search came to one of its visits.
func pathTo(visits []visit, last visit) path {
	var edges []uint32
	at := last
	for at.parent != None {
		edges = append(edges, at.edge)
		at = visits[at.parent]
	}
	slices.Reverse(edges)
	return path{start: at.vertex, end: last.vertex, edges: edges}
}

// shortestPath returns a shortest path of allowed edges from one of the starts to a
// vertex that is wanted, if there is one. It never asks allowed about a cut edge.
func (g *Graph) shortestPath(starts []uint32, allowed func(from, edge uint32) bool, wanted func(v uint32) bool) (path, bool) {
	positions := make([]position, len(starts))
	for i, v := range starts {
		positions[i].vertex = v
	}
	follow := func(from position, edge uint32) (owed, ok bool) { return false, allowed(from.vertex, edge) }
	return g.breadthFirst(positions, follow, func(p position) bool { return wanted(p.vertex) })
}

// pathWithin returns a shortest path from start to a wanted vertex of the same
// component. There must be one.
func (g *Graph) pathWithin(component []uint32, start uint32, wanted func(v uint32) bool) path {
	allowed := func(from, edge uint32) bool { return g.staysWithin(component, from, edge) }
	p, _ := g.shortestPath([]uint32{start}, allowed, wanted)
	return p
}
