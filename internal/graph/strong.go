package graph

import (
	"slices"

	"github.com/canvassmc/canvass/internal/fair"
)

// This file adds strong fairness. Going further can make a loop less fair in that sense, since
// it may come to ask for more. So where a component asks for a demand that it cannot meet, what
// asks for it is taken out, and the components of the rest are found again.

// fairComponents returns the component of each vertex, and whether that has a fair loop through
// all its members. Every fair loop that avoids the excluded vertices lies within such a one.
func (f *fairness) fairComponents(excluded []bool) (component []uint32, onFairLoop []bool) {
	strong := slices.ContainsFunc(f.duties, func(d Duty) bool { return d.Strong.Role != fair.None })
	if strong {
		excluded = append(make([]bool, 0, f.Len()), excluded...)[:f.Len()]
		f.barred = make([]bool, len(f.To))
	}
	onFairLoop = make([]bool, f.Len())
	for again := true; again; {
		again = false
		component = f.Components(excluded, func(members, component []uint32) {
			isFair := f.hasLoop(members, component)
			if isFair && strong && f.prune(members, component, excluded) {
				isFair, again = false, true
			}
			for _, v := range members {
				onFairLoop[v] = isFair
			}
		})
	}
	return component, onFairLoop
}

// enabled returns how the edges from v bear on strong fairness.
func (f *fairness) enabled(v uint32) (steps []fair.Step[uint32]) {
	for e := f.Out[v].First; e < f.Out[v].End; e++ {
		steps = append(steps, f.dutyOf(e).Strong)
	}
	return steps
}

func (f *fairness) take(ledger *fair.Ledger[uint32], edge uint32) {
	d := f.dutyOf(edge)
	ledger.Take(d.Strong)
	for _, demand := range d.Meets {
		ledger.Take(fair.Step[uint32]{Demand: demand, Role: fair.Serves})
	}
}

// prune excludes the members, and bars the edges, that ask for what a component cannot meet.
// It reports whether there were any.
func (f *fairness) prune(members, component []uint32, excluded []bool) bool {
	var ledger fair.Ledger[uint32]
	for _, v := range members {
		ledger.Visit(f.enabled(v))
		for e := f.Out[v].First; e < f.Out[v].End; e++ {
			if f.staysWithin(component, v, e) {
				f.take(&ledger, e)
			}
		}
	}
	unmet := ledger.Unmet()
	for _, v := range members {
		for e := f.Out[v].First; e < f.Out[v].End; e++ {
			if step := f.dutyOf(e).Strong; step.Role != fair.None && slices.Contains(unmet, step.Demand) {
				f.barred[e] = true
				excluded[v] = excluded[v] || step.Role == fair.Insists
			}
		}
	}
	return len(unmet) > 0
}

// loop returns the edges of a fair loop from start, whose component must have one. It adds a
// round trip to a weakly fair loop for as long as that leaves some demand unmet.
func (f *fairness) loop(start uint32, component []uint32) []uint32 {
	edges := f.weakLoop(start, component)
	for f.barred != nil {
		var ledger fair.Ledger[uint32]
		for _, e := range edges {
			ledger.Visit(f.enabled(f.To[e]))
			f.take(&ledger, e)
		}
		unmet := ledger.Unmet()
		if len(unmet) == 0 {
			break
		}
		edges = append(edges, f.tripToMeet(unmet[0], start, component)...)
	}
	return edges
}

// tripToMeet returns the edges of a round trip from start that meets a demand.
func (f *fairness) tripToMeet(demand, start uint32, component []uint32) []uint32 {
	meeting := func(v uint32) uint32 {
		return f.firstEdge(v, func(e uint32) bool {
			d := f.dutyOf(e)
			meets := d.Strong.Meets() && d.Strong.Demand == demand || slices.Contains(d.Meets, demand)
			return meets && f.staysWithin(component, v, e)
		})
	}
	out := f.pathWithin(component, start, func(v uint32) bool { return meeting(v) != None || fair.Waives(f.enabled(v), demand) })
	if e := meeting(out.end); e != None {
		out.edges = append(out.edges, e)
		out.end = f.To[e]
	}
	back := f.pathWithin(component, out.end, func(v uint32) bool { return v == start })
	return append(out.edges, back.edges...)
}
