package graph

import "slices"

// A Duty says how the edges with one label bear on weak fairness. A loop is fair
// if each duty is discharged on it, or is not pending at some vertex of it.
type Duty struct {
	ID      uint32 // the duty that such an edge discharges, or None
	Pending bool   // the duty is pending where such an edge starts
}

// A Claim is a liveness property. Its slices are indexed by vertex.
type Claim struct {
	// Goal must hold sooner or later: after each Trigger, and after the start if
	// it is Owed there.
	Goal, Trigger []bool
	Owed          bool
	// Stable asks instead that Goal hold from some point on.
	Stable bool
	// End marks the vertices where a run may stop.
	End []bool
	// Duties is indexed by label. If it is nil, every loop is fair.
	Duties []Duty
}

// Refute returns a run that breaks the claim, with a shortest stem, or nil.
func (g *Graph) Refute(c Claim) *Lasso {
	f := &fairness{Graph: g, duties: c.Duties}
	excluded := c.Goal
	if c.Stable {
		excluded = nil
	}
	looping := make([]bool, g.Len())
	f.Components(excluded, func(members, component []uint32) {
		if f.component = component; f.hasFairLoop(members) {
			for _, v := range members {
				looping[v] = true
			}
		}
	})
	stem, v, ok := g.routeToDebt(c, func(v uint32) bool { return !c.Goal[v] && (c.End[v] || looping[v]) })
	switch {
	case !ok:
		return nil
	case c.End[v]:
		return g.lasso(stem, nil)
	}
	return g.lasso(stem, f.loop(v))
}

// routeToDebt returns a shortest way to a vertex that matches, at which the goal of
// the claim is still owed.
func (g *Graph) routeToDebt(c Claim, match func(v uint32) bool) (edges []uint32, v uint32, ok bool) {
	owed := func(before bool, v uint32) bool {
		return c.Stable || (before || c.Trigger != nil && c.Trigger[v]) && !c.Goal[v]
	}
	return g.route(place{0, owed(c.Owed, 0)},
		func(from place, e uint32) (bool, bool) { return owed(from.bit, g.To[e]), true },
		func(p place) bool { return p.bit && match(p.v) })
}

// Cut returns how many steps go beyond the bound while the goal of the claim is
// owed, and a shortest run that ends with such a step.
func (g *Graph) Cut(c Claim) (count int, run *Lasso) {
	isCut := func(e uint32) bool { return g.To[e] == None }
	stem, v, ok := g.routeToDebt(c, func(v uint32) bool { return g.firstEdge(v, isCut) != None })
	if !ok {
		return 0, nil
	}
	// A way to nowhere passes every vertex at which the goal can be owed.
	g.routeToDebt(c, func(v uint32) bool {
		for e := g.First[v]; e < g.First[v+1]; e++ {
			if isCut(e) {
				count++
			}
		}
		return false
	})
	return count, g.lasso(append(stem, g.firstEdge(v, isCut)), nil)
}

type fairness struct {
	*Graph
	duties    []Duty
	component []uint32
}

func (f *fairness) inner(v, e uint32) bool {
	return f.To[e] != None && f.component[f.To[e]] == f.component[v]
}

func (f *fairness) pendingAt(v uint32) (ids []uint32) {
	for e := f.First[v]; e < f.First[v+1] && f.duties != nil; e++ {
		if d := f.duties[f.Via[e]]; d.Pending && !slices.Contains(ids, d.ID) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

func (f *fairness) pending(v, id uint32) bool {
	return f.firstEdge(v, func(e uint32) bool { return f.duties[f.Via[e]] == Duty{id, true} }) != None
}

// discharge returns an edge from v that stays in its component and discharges
// the duty, or None.
func (f *fairness) discharge(v, id uint32) uint32 {
	return f.firstEdge(v, func(e uint32) bool { return f.duties[f.Via[e]].ID == id && f.inner(v, e) })
}

func (f *fairness) relieves(v, id uint32) bool {
	return !f.pending(v, id) || f.discharge(v, id) != None
}

// hasFairLoop needs to look only at the loop through the whole component, since
// going further never makes a loop less fair.
func (f *fairness) hasFairLoop(members []uint32) bool {
	first := members[0]
	if f.firstEdge(first, func(e uint32) bool { return f.inner(first, e) }) == None {
		return false
	}
	for _, id := range f.pendingAt(first) {
		if !slices.ContainsFunc(members, func(v uint32) bool { return f.relieves(v, id) }) {
			return false
		}
	}
	return true
}

// loop returns the edges of a fair loop through start.
func (f *fairness) loop(start uint32) (edges []uint32) {
	at := start
	for _, id := range f.pendingAt(start) {
		if slices.ContainsFunc(edges, func(e uint32) bool { return f.duties[f.Via[e]].ID == id || !f.pending(f.To[e], id) }) {
			continue
		}
		var leg []uint32
		leg, at, _ = f.path(at, f.inner, func(v uint32) bool { return f.relieves(v, id) })
		if edges = append(edges, leg...); f.pending(at, id) {
			e := f.discharge(at, id)
			edges, at = append(edges, e), f.To[e]
		}
	}
	if at == start && len(edges) > 0 {
		return edges
	}
	closing := func(v uint32) uint32 { return f.firstEdge(v, func(e uint32) bool { return f.To[e] == start }) }
	leg, at, _ := f.path(at, f.inner, func(v uint32) bool { return closing(v) != None })
	return append(append(edges, leg...), closing(at))
}
