package search

import (
	"cmp"
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A rewinder finds the way from the start to a visited state by going backwards.
// The search keeps no parents, but it knows the steps that can lead into a state,
// and the visited set tells which of those start one level up.
//
// The set keeps only a few bits of each depth, so a state from a far deeper level
// can pass for one from the level above. The way back from it does not reach the
// start in time, and then the next is tried.
type rewinder struct {
	*Space
	reverse lts.Reverse
	failed  map[place]bool
}

type place struct {
	state store.Pair
	depth int
}

// A backStep is a transition, with the state that it starts in.
type backStep struct {
	state store.Pair
	via   uint32
}

// A backFrame is a state on the way back, with the steps into it that are left to try.
type backFrame struct {
	backStep
	node    int // the steps of this node and of higher ones have been listed
	untried []backStep
}

var errNoWayBack = errors.New("no run leads to a state that the search has visited")

// Runs returns a shortest run to each sighting. They are the same for any number of
// workers. It needs the visited set as [Breadth] left it.
func (s *Space) Runs(sightings ...*Sighting) (runs []*graph.Lasso, err error) {
	defer catch(&err)
	find := s.rewindTo
	if s.NewRepresenter != nil {
		find = s.walkTo
	}
	for i, steps := range find(sightings) {
		if via := sightings[i].Via; via != lts.None {
			steps = append(steps, via)
		}
		runs = append(runs, &graph.Lasso{Stem: steps})
	}
	return runs, nil
}

func (s *Space) rewindTo(sightings []*Sighting) (paths [][]uint32) {
	s.Watch.Begin("counterexample")
	reverse, err := s.System.Reverse()
	must(err)
	defer reverse.Close()
	r := &rewinder{Space: s, reverse: reverse, failed: map[place]bool{}}
	for _, sighting := range sightings {
		paths = append(paths, r.wayTo(sighting.state, sighting.Depth))
	}
	return paths
}

func (r *rewinder) wayTo(goal store.Pair, depth int) (steps []uint32) {
	nodes := r.shape.Nodes
	way := []backFrame{{state: goal, node: nodes}}
	for len(way) <= depth {
		must(r.Watch.Poll())
		top, at := &way[len(way)-1], depth+1-len(way)
		switch {
		case len(top.untried) > 0:
			step := top.untried[0]
			top.untried = top.untried[1:]
			way = append(way, backFrame{backStep: step, node: nodes})
		case top.node > 0:
			// The search leaves out some steps that commute, and does not learn
			// them. It never leaves out one by the highest node that leads here.
			top.node--
			top.untried = r.stepsInto(place{top.state, at}, top.node)
		case len(way) > 1:
			r.failed[place{top.state, at}] = true
			way = way[:len(way)-1]
		default:
			// A table that could not grow has lost its index.
			must(cmp.Or(r.layout.lost(), errNoWayBack))
		}
	}
	for _, frame := range slices.Backward(way[1:]) {
		steps = append(steps, frame.via)
	}
	return steps
}

// stepsInto returns the steps of a node that lead to a place from the level above,
// in an order that no numbering affects.
func (r *rewinder) stepsInto(to place, node int) (steps []backStep) {
	for via, options := range r.reverse.Into(r.layout.unpack(to.state), node) {
		must(r.Watch.Poll())
		for _, state := range r.reached(pattern{options, to.depth - 1}) {
			if !r.failed[place{state, to.depth - 1}] && r.isStep(via, state, to.state) {
				steps = append(steps, backStep{state, via})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b backStep) int { return r.compare(a.state, b.state) })
	return steps
}

// isStep reports whether a transition that leads from one state to another is a step there.
func (r *rewinder) isStep(via uint32, from, to store.Pair) bool {
	cells := func(state store.Pair) []uint32 { return r.layout.unpack(state)[:r.shape.Nodes] }
	return r.System.Transition(via).Flags&lts.Resend == 0 || !slices.Equal(cells(from), cells(to))
}

// compare orders states by what they hold.
func (s *Space) compare(a, b store.Pair) int {
	return s.System.Compare(s.layout.unpack(a), s.layout.unpack(b))
}
