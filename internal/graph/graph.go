// Package graph answers questions about the runs of a state graph that is held in
// memory: whether a fair run breaks a liveness claim ([Graph.Refute]), whether the
// bound on the search hides the answer ([Graph.Cut]), and what a run can cost at
// most ([Graph.Longest]). It knows states and steps only as numbers.
//
// Each answer takes time linear in the size of the graph. Only writing out a fair
// loop takes more: one search for each duty that is pending where the loop starts.
//
// # Words
//
//   - A vertex is a state, and a root is an initial one.
//   - An edge is a step from one vertex. Its label says which step of the model it is.
//   - A cut edge is a step that is enabled, but that the search did not take because
//     it leads beyond the bound.
//   - A path is a list of edges, each from where the last led. A run is a path from
//     a root.
//   - A lasso is a run, its stem, and then a loop that repeats for ever.
//   - A component is a greatest set of vertices that can all reach each other. Every
//     loop lies within one.
//   - A duty is something that a fair run cannot put off for ever: see [Duty].
//   - The goal of a claim is owed at a vertex if the run there has still to meet it.
package graph

// None is no vertex, edge, component or duty.
const None = ^uint32(0)

// A Graph is a directed graph with labelled edges. Vertices and edges are numbered
// from 0, and the edges that leave vertex v are those from First[v] up to, but not
// including, First[v+1].
type Graph struct {
	First []uint32 // ascending; one for each vertex, and then the number of edges
	To    []uint32 // where each edge leads, or None if it is cut
	Via   []uint32 // the label of each edge
	Roots int      // the vertices 0 to Roots-1 are initial; 0 means 1
}

// A Lasso is a run, as the labels of its edges.
type Lasso struct {
	Root uint32   // where the stem starts
	Stem []uint32 // is taken once
	Loop []uint32 // then repeats for ever; empty if the run is finite
}

// FromEdges returns the graph on n vertices with the given {from, to} edges. It has
// no labels, so it serves only for [Graph.Components].
func FromEdges(n int, edges [][2]uint32) *Graph {
	g := &Graph{First: make([]uint32, n+1), To: make([]uint32, len(edges))}
	for _, e := range edges {
		g.First[e[0]]++
	}
	for v := range n {
		g.First[v+1] += g.First[v]
	}
	// First[v] is now where the edges of v end. Filling them in from there backwards
	// moves it to where they start.
	for _, e := range edges {
		g.First[e[0]]--
		g.To[g.First[e[0]]] = e[1]
	}
	return g
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.First) - 1 }

// roots returns the initial vertices.
func (g *Graph) roots() []uint32 {
	roots := make([]uint32, max(g.Roots, 1))
	for i := range roots {
		roots[i] = uint32(i)
	}
	return roots
}

// firstEdge returns the first edge from v that matches, or None.
func (g *Graph) firstEdge(v uint32, match func(edge uint32) bool) uint32 {
	for e := g.First[v]; e < g.First[v+1]; e++ {
		if match(e) {
			return e
		}
	}
	return None
}

func (g *Graph) isCut(edge uint32) bool { return g.To[edge] == None }

// lasso returns the run that takes a stem and then the edges of a loop. It reuses
// the memory of both.
func (g *Graph) lasso(stem path, loop []uint32) *Lasso {
	return &Lasso{Root: stem.start, Stem: g.toLabels(stem.edges), Loop: g.toLabels(loop)}
}

// toLabels replaces each edge with its label, and returns the slice.
func (g *Graph) toLabels(edges []uint32) []uint32 {
	for i, e := range edges {
		edges[i] = g.Via[e]
	}
	return edges
}
