package graph

import (
	"slices"

	"github.com/canvassmc/canvass/internal/fair"
)

// A Duty says how the edges with one label bear on weak fairness. A loop is fair if
// each duty is discharged by one of its edges, or is not pending at one of its
// vertices.
type Duty struct {
	ID      uint32 // the duty that such an edge discharges, numbered from 0, or None
	Pending bool   // the duty is pending where such an edge starts; false for None
	// Strong is how they bear on strong fairness, with the demands numbered in any way.
	Strong fair.Step[uint32]
	Meets  []uint32 // more demands that such an edge meets
}

// fairness finds the fair loops of a graph.
//
// A vertex relieves a duty if the duty is not pending there, or if an edge from there
// discharges it and stays within the component. Going further never makes a loop less
// fair, so a component has a weakly fair loop if it has any, and some member relieves each
// duty.
type fairness struct {
	*Graph
	duties []Duty // by label; nil if every loop is fair

	// These are working space for hasLoop.
	unmet   []uint32 // the duties that no member so far relieves
	stuckAt []uint32 // by duty, the last vertex found not to relieve it, or None
}

func newFairness(g *Graph, duties []Duty) *fairness {
	count := 0
	for _, d := range duties {
		if d.ID != None {
			count = max(count, int(d.ID)+1)
		}
	}
	own := *g // in which edges may be barred
	return &fairness{Graph: &own, duties: duties, stuckAt: slices.Repeat([]uint32{None}, count)}
}

func (f *fairness) dutyOf(edge uint32) Duty { return f.duties[f.Via[edge]] }

// hasLoop reports whether the members of a component have a weakly fair loop.
func (f *fairness) hasLoop(members, component []uint32) bool {
	first := members[0]
	if len(members) == 1 && f.firstEdge(first, func(e uint32) bool { return f.staysWithin(component, first, e) }) == None {
		return false
	}
	// With each duty listed once, the list is never longer than the edges of the
	// member before, which keeps the time linear.
	f.unmet = f.appendPending(f.unmet[:0], first)
	slices.Sort(f.unmet)
	f.unmet = slices.Compact(f.unmet)
	for _, v := range members {
		if len(f.unmet) == 0 {
			break
		}
		f.markStuck(v, component)
		f.unmet = slices.DeleteFunc(f.unmet, func(id uint32) bool { return f.stuckAt[id] != v })
	}
	return len(f.unmet) == 0
}

// appendPending appends the duties that are pending at v, once for each edge that
// makes them so.
func (f *fairness) appendPending(ids []uint32, v uint32) []uint32 {
	if f.duties == nil {
		return ids
	}
	for e := f.Out[v].First; e < f.Out[v].End; e++ {
		if d := f.dutyOf(e); d.Pending {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

// markStuck makes stuckAt[id] equal v for just those duties that v does not relieve.
func (f *fairness) markStuck(v uint32, component []uint32) {
	for e := f.Out[v].First; e < f.Out[v].End; e++ {
		if d := f.dutyOf(e); d.Pending {
			f.stuckAt[d.ID] = v
		}
	}
	for e := f.Out[v].First; e < f.Out[v].End; e++ {
		if d := f.dutyOf(e); d.ID != None && f.staysWithin(component, v, e) {
			f.stuckAt[d.ID] = None
		}
	}
}

func (f *fairness) isPending(v, id uint32) bool {
	return f.firstEdge(v, func(e uint32) bool { return f.dutyOf(e).ID == id && f.dutyOf(e).Pending }) != None
}

// discharging returns an edge from v that discharges a duty and stays within the
// component, or None.
func (f *fairness) discharging(v, id uint32, component []uint32) uint32 {
	return f.firstEdge(v, func(e uint32) bool { return f.dutyOf(e).ID == id && f.staysWithin(component, v, e) })
}

// weakLoop returns the edges of a weakly fair loop from start, whose component must have one.
// Only the duties that are pending at start can make it unfair. It goes to the
// nearest relief for each of those in turn, and then back.
func (f *fairness) weakLoop(start uint32, component []uint32) []uint32 {
	p := path{start: start, end: start}
	for _, id := range f.appendPending(nil, start) {
		if !f.isFairTo(p, id) {
			f.extendToRelief(&p, id, component)
		}
	}
	if p.end == start && len(p.edges) > 0 {
		return p.edges
	}
	// The search is for the vertex before start, so that the loop has an edge.
	edgeToStart := func(v uint32) uint32 {
		return f.firstEdge(v, func(e uint32) bool { return f.To[e] == start && f.staysWithin(component, v, e) })
	}
	back := f.pathWithin(component, p.end, func(v uint32) bool { return edgeToStart(v) != None })
	return slices.Concat(p.edges, back.edges, []uint32{edgeToStart(back.end)})
}

// isFairTo reports whether an edge of a path discharges a duty, or leads to where it
// is not pending.
func (f *fairness) isFairTo(p path, id uint32) bool {
	return slices.ContainsFunc(p.edges, func(e uint32) bool { return f.dutyOf(e).ID == id || !f.isPending(f.To[e], id) })
}

// extendToRelief extends a path to the nearest vertex that relieves a duty, and over
// the edge that discharges the duty if it is pending there.
func (f *fairness) extendToRelief(p *path, id uint32, component []uint32) {
	leg := f.pathWithin(component, p.end, func(v uint32) bool {
		return !f.isPending(v, id) || f.discharging(v, id, component) != None
	})
	p.edges = append(p.edges, leg.edges...)
	p.end = leg.end
	if f.isPending(p.end, id) {
		e := f.discharging(p.end, id, component)
		p.edges = append(p.edges, e)
		p.end = f.To[e]
	}
}
