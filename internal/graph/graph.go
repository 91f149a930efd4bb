// Package graph finds components, paths and fair loops in an explicit graph.
package graph

import "slices"

// None is no vertex, edge or component.
const None = ^uint32(0)

// A Graph has the edges First[v] up to First[v+1] leaving vertex v. An edge to
// None is a step that is enabled but leads beyond the bound.
type Graph struct {
	First []uint32
	To    []uint32
	Via   []uint32 // the label of each edge
}

// FromEdges returns the graph on n vertices with the given {from, to} edges.
func FromEdges(n int, edges [][2]uint32) *Graph {
	g := &Graph{First: make([]uint32, n+1), To: make([]uint32, len(edges))}
	for _, e := range edges {
		g.First[e[0]]++
	}
	for v := range n {
		g.First[v+1] += g.First[v]
	}
	for _, e := range edges {
		g.First[e[0]]--
		g.To[g.First[e[0]]] = e[1]
	}
	return g
}

// Len returns the number of vertices.
func (g *Graph) Len() int { return len(g.First) - 1 }

// Components finds the strongly connected components among the vertices not
// excluded, by Tarjan's algorithm. It returns the component of each vertex, and
// calls found, if set, with the members of each after all those it can reach.
func (g *Graph) Components(excluded []bool, found func(members, component []uint32)) []uint32 {
	type frame struct{ v, edge, index uint32 }
	var (
		component = slices.Repeat([]uint32{None}, g.Len())
		low       = make([]uint32, g.Len()) // 0 until visited
		open      []uint32
		calls     []frame
		visited   uint32
	)
	enter := func(v uint32) {
		visited++
		low[v], open, calls = visited, append(open, v), append(calls, frame{v, g.First[v], visited})
	}
	inside := func(v uint32) bool { return v != None && (excluded == nil || !excluded[v]) }
	for root := range uint32(g.Len()) {
		if low[root] == 0 && inside(root) {
			enter(root)
		}
		for len(calls) > 0 {
			f := &calls[len(calls)-1]
			if f.edge < g.First[f.v+1] {
				if w := g.To[f.edge]; inside(w) && low[w] == 0 {
					enter(w)
					continue
				} else if inside(w) && component[w] == None {
					low[f.v] = min(low[f.v], low[w])
				}
				f.edge++
				continue
			}
			if calls = calls[:len(calls)-1]; low[f.v] < f.index {
				continue
			}
			start := len(open) - 1
			for ; open[start] != f.v; start-- {
				component[open[start]] = f.v
			}
			if component[f.v] = f.v; found != nil {
				found(open[start:], component)
			}
			open = open[:start]
		}
	}
	return component
}

// A place is a vertex, with one bit of memory about the way there.
type place struct {
	v   uint32
	bit bool
}

func (p place) index() uint64 {
	if p.bit {
		return 2*uint64(p.v) + 1
	}
	return 2 * uint64(p.v)
}

// route returns the edges of a shortest way from start to a goal, and that
// goal. follow says whether an edge may be taken, and what the bit is after it.
func (g *Graph) route(start place, follow func(from place, edge uint32) (bit, ok bool), goal func(place) bool) ([]uint32, uint32, bool) {
	type visit struct {
		place
		parent, edge uint32
	}
	seen := make([]bool, 2*g.Len())
	seen[start.index()] = true
	visits := []visit{{start, None, None}}
	for i := 0; i < len(visits); i++ {
		at := visits[i].place
		if goal(at) {
			var edges []uint32
			for v := visits[i]; v.parent != None; v = visits[v.parent] {
				edges = append(edges, v.edge)
			}
			slices.Reverse(edges)
			return edges, at.v, true
		}
		for e := g.First[at.v]; e < g.First[at.v+1]; e++ {
			if g.To[e] == None {
				continue
			}
			bit, ok := follow(at, e)
			if next := (place{g.To[e], bit}); ok && !seen[next.index()] {
				seen[next.index()] = true
				visits = append(visits, visit{next, uint32(i), e})
			}
		}
	}
	return nil, None, false
}

// path is route with no memory.
func (g *Graph) path(start uint32, allow func(from, edge uint32) bool, goal func(v uint32) bool) ([]uint32, uint32, bool) {
	return g.route(place{v: start},
		func(from place, e uint32) (bool, bool) { return false, allow(from.v, e) },
		func(p place) bool { return goal(p.v) })
}

// A Lasso is a run from vertex 0, as edge labels: a stem, then a loop that is
// empty if the run is finite.
type Lasso struct{ Stem, Loop []uint32 }

func (g *Graph) lasso(stem, loop []uint32) *Lasso {
	for _, edges := range [][]uint32{stem, loop} {
		for i, e := range edges {
			edges[i] = g.Via[e]
		}
	}
	return &Lasso{stem, loop}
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

// Longest returns the greatest cost of a run from vertex 0 and such a run, to an
// end if one will do. If there is no greatest, the run has a loop with a cost.
func (g *Graph) Longest(cost []int, end []bool) (int, *Lasso) {
	most, costly := make([]int, g.Len()), make([]bool, g.Len())
	component := g.Components(nil, func(members, component []uint32) {
		best := 0
		for _, v := range members {
			for e := g.First[v]; e < g.First[v+1]; e++ {
				if w, c := g.To[e], cost[g.Via[e]]; w != None && component[w] == component[v] {
					costly[v] = costly[v] || c > 0
				} else if w != None {
					best = max(best, c+most[w])
				}
			}
		}
		for _, v := range members {
			most[v] = best
		}
	})
	if slices.Contains(costly, true) {
		stem, v, _ := g.path(0, func(_, _ uint32) bool { return true }, func(v uint32) bool { return costly[v] })
		within := func(_, e uint32) bool { return g.To[e] != None && component[g.To[e]] == component[v] }
		e := g.firstEdge(v, func(e uint32) bool { return within(v, e) && cost[g.Via[e]] > 0 })
		back, _, _ := g.path(g.To[e], within, func(w uint32) bool { return w == v })
		return 0, g.lasso(stem, append([]uint32{e}, back...))
	}
	tight := func(v, e uint32) bool { return most[v] == cost[g.Via[e]]+most[g.To[e]] }
	run, _, ok := g.path(0, tight, func(v uint32) bool { return end[v] && most[v] == 0 })
	if !ok {
		run, _, _ = g.path(0, tight, func(v uint32) bool { return most[v] == 0 })
	}
	return most[0], g.lasso(run, nil)
}
