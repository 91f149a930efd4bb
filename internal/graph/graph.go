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

import "slices"

// None is no vertex, edge, component or duty.
const None = ^uint32(0)

// A Graph is a directed graph with labelled edges. Vertices and edges are numbered from 0.
// No answer depends on that numbering, only on the order of the roots and of each vertex's edges.
type Graph struct {
	Out   []Span   // the edges that leave each vertex
	To    []uint32 // where each edge leads, or None if it is cut
	Via   []uint32 // the label of each edge
	Roots []uint32

	// Recurs, if set, says of each label whether an edge with it may lie on a loop. It
	// changes no answer, and spares the search for components the other edges.
	Recurs []bool
	// barred, if set, marks more edges that no loop may take.
	barred []bool
}

// A Span is the edges from First up to, but not including, End.
type Span struct{ First, End uint32 }

// A Lasso is a run, as the labels of its edges.
type Lasso struct {
	Root uint32   // the index in Graph.Roots of where the stem starts
	Stem []uint32 // is taken once
	Loop []uint32 // then repeats for ever; empty if the run is finite
}

// FromEdges returns the graph on n vertices with the given {from, to} edges. It has
// no labels, so it serves only for [Graph.Components].
func FromEdges(n int, edges [][2]uint32) *Graph {
	g := &Graph{Out: make([]Span, n), To: make([]uint32, len(edges))}
	for _, e := range edges {
		g.Out[e[0]].End++
	}
	start := uint32(0)
	for v, counted := range g.Out {
		g.Out[v] = Span{start, start}
		start += counted.End
	}
	for _, e := range edges {
		out := &g.Out[e[0]]
		g.To[out.End] = e[1]
		out.End++
	}
	return g
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.Out) }

// firstEdge returns the first edge from v that matches, or None.
func (g *Graph) firstEdge(v uint32, match func(edge uint32) bool) uint32 {
	for e := g.Out[v].First; e < g.Out[v].End; e++ {
		if match(e) {
			return e
		}
	}
	return None
}

func (g *Graph) isCut(edge uint32) bool { return g.To[edge] == None }

func (g *Graph) isBarred(edge uint32) bool { return g.barred != nil && g.barred[edge] }

// lasso returns the run that takes a stem and then the edges of a loop. It reuses
// the memory of both.
func (g *Graph) lasso(stem path, loop []uint32) *Lasso {
	return &Lasso{Root: uint32(slices.Index(g.Roots, stem.start)), Stem: g.toLabels(stem.edges), Loop: g.toLabels(loop)}
}

// toLabels replaces each edge with its label, and returns the slice.
func (g *Graph) toLabels(edges []uint32) []uint32 {
	for i, e := range edges {
		edges[i] = g.Via[e]
	}
	return edges
}
