package graph

import "slices"

// A Claim is a liveness property. Its slices, but for Duties, are indexed by vertex.
type Claim struct {
	// Goal must hold sooner or later: at or after each vertex where Trigger holds,
	// and at or after the root if Owed is set. Trigger may be nil.
	Goal, Trigger []bool
	Owed          bool
	// Stable asks instead that Goal hold from some point on.
	Stable bool
	// End marks the vertices where a run may stop.
	End []bool
	// Duties is indexed by label. If it is nil, every loop is fair.
	Duties []Duty
}

// owedAt reports whether the goal is owed at v, given whether it was just before. A
// stable goal is always owed, since it can be lost again.
func (c *Claim) owedAt(v uint32, before bool) bool {
	if c.Stable {
		return true
	}
	triggered := c.Trigger != nil && c.Trigger[v]
	return (before || triggered) && !c.Goal[v]
}

// Refute returns a run that breaks the claim, or nil if there is none. The run either
// stops at an end without the goal that it owes, or goes round a fair loop that
// starts without it. No such run, from any root, has a shorter stem.
func (g *Graph) Refute(c Claim) *Lasso {
	// A loop that breaks the claim never meets the goal. One that breaks a stable
	// claim may, as long as it also leaves it.
	excluded := c.Goal
	if c.Stable {
		excluded = nil
	}
	f := newFairness(g, c.Duties)
	component, failing := f.fairComponents(excluded)
	for v, onFairLoop := range failing {
		failing[v] = !c.Goal[v] && (c.End[v] || onFairLoop) // a run that comes there in debt breaks the claim
	}
	if !slices.Contains(failing, true) {
		return nil
	}
	stem, ok := g.shortestOwing(&c, func(v uint32) bool { return failing[v] })
	switch {
	case !ok:
		return nil
	case c.End[stem.end]:
		return g.lasso(stem, nil)
	}
	return g.lasso(stem, f.loop(stem.end, component))
}

// Cut returns how many cut edges leave a vertex where the goal of the claim can be
// owed, and a shortest run that ends with one while it is owed, or nil. Beyond each
// such edge there may be a run that breaks the claim.
func (g *Graph) Cut(c Claim) (count int, run *Lasso) {
	stem, ok := g.shortestOwing(&c, func(v uint32) bool { return g.firstEdge(v, g.isCut) != None })
	if !ok {
		return 0, nil
	}
	stem.edges = append(stem.edges, g.firstEdge(stem.end, g.isCut))

	// A search that wants no vertex is shown all of them.
	g.shortestOwing(&c, func(v uint32) bool {
		for e := g.Out[v].First; e < g.Out[v].End; e++ {
			if g.isCut(e) {
				count++
			}
		}
		return false
	})
	return count, g.lasso(stem, nil)
}

// shortestOwing returns a shortest run that comes to a wanted vertex with the goal
// owed, if there is one. It asks wanted at most once about each vertex, and only
// about those where the goal can be owed.
func (g *Graph) shortestOwing(c *Claim, wanted func(v uint32) bool) (path, bool) {
	var starts []position
	for _, root := range g.Roots {
		starts = append(starts, position{vertex: root, owed: c.owedAt(root, c.Owed)})
	}
	follow := func(from position, edge uint32) (owed, ok bool) { return c.owedAt(g.To[edge], from.owed), true }
	return g.breadthFirst(starts, follow, func(p position) bool { return p.owed && wanted(p.vertex) })
}
