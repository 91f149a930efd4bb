package search

import (
	"math"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/store"
)

// improve walks on from a state each time it is reached at a lower cost, given the
// price of each transition. reach says whether to go on from a visit, and whether
// the walk is done.
func (w *walk) improve(prices []int, reach func(at uint32, i, cost int) (onward, done bool)) uint32 {
	var costs, best []int // of each visit, and of each state
	defer func() {
		store.Free(w.Memory, costs)
		store.Free(w.Memory, best)
	}()
	for range w.roots {
		push(w.Memory, &costs, 0)
		push(w.Memory, &best, 0)
	}
	w.sleepSets = true
	var onward bool
	return w.run(guide{
		reach: func(at uint32, i int) (done bool) {
			onward, done = reach(at, i, costs[at])
			return done
		},
		admit: func(at, via, to uint32, fresh bool) bool {
			if fresh {
				push(w.Memory, &best, math.MaxInt)
			}
			cost := costs[at] + prices[via]
			if !onward || cost >= best[to] {
				return false
			}
			best[to] = cost
			push(w.Memory, &costs, cost)
			return true
		},
	})
}

// Cheapest returns the least cost of a run that ends, of which there must be one,
// and such a run. estimate, if set, is a lower bound on the cost from a state on.
//
// It is an iterative-deepening A*: it walks the states that might be on a run below
// some ceiling, and raises the ceiling until it finds one.
func (s *Space) Cheapest(prices []int, estimate func(state []uint32) int) (least int, run *graph.Lasso, err error) {
	defer catch(&err)
	ceiling, raise, before := 0, 1, 0
	if estimate == nil {
		ceiling = math.MaxInt
		estimate = func([]uint32) int { return 0 }
	}
	for {
		least, run, visits := s.cheapestBelow(ceiling, prices, estimate)
		if run != nil {
			return least, run, nil
		}
		// While the walks grow slowly, bigger strides keep their number small.
		if visits < 2*before {
			raise *= 2
		}
		ceiling = least + raise
		before = visits
	}
}

// cheapestBelow returns the cheapest run that ends below a ceiling, and its cost. If there
// is none, it returns the lowest of the bounds that the ceiling cut off.
func (s *Space) cheapestBelow(ceiling int, prices []int, estimate func([]uint32) int) (least int, run *graph.Lasso, visits int) {
	w := s.newWalk("fewest")
	defer w.close()
	found, lowest := graph.None, math.MaxInt
	w.improve(prices, func(at uint32, i, cost int) (onward, done bool) {
		bound := cost + min(estimate(w.packer.row(i)), math.MaxInt-cost)
		if bound >= ceiling {
			lowest = min(lowest, bound)
		} else if w.facts[i].flags.Ends() {
			ceiling, found = cost, at
		}
		return bound < ceiling, false
	})
	if found == graph.None {
		return lowest, nil, len(w.visits)
	}
	return ceiling, w.pathTo(found), len(w.visits)
}

// Exceed returns a shortest run of one step or more that costs more than limit. There must be one.
// It leaves out the omitted transitions, as [Space.Longest] does. If that has just found a run at
// these prices, its notes keep the walk to the states from which the limit can be passed.
func (s *Space) Exceed(prices []int, omitted []bool, limit int) (run *graph.Lasso, err error) {
	defer catch(&err)
	w := s.newWalk("counterexample")
	defer w.close()
	w.omitted = omitted
	gains := slices.Clone(prices)
	for i := range gains {
		gains[i] = -gains[i]
	}
	var notes []uint32 // of the batch
	return w.pathTo(w.improve(gains, func(at uint32, i, gain int) (onward, done bool) {
		if s.settled && i == 0 {
			notes = s.notesOf(w.states)
		}
		hasSteps := int(at) >= len(s.roots)
		return !s.settled || -gain+int(notes[i])-1 > limit, hasSteps && -gain > limit
	})), nil
}
