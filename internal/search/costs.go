package search

import (
	"math"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/store"
)

// improve walks on from a state each time it is reached at a lower cost, given the
// price of each transition. reach says whether to go on from a visit, and whether
// the walk is done.
func (w *walk) improve(prices []int, reach func(at uint32, i, cost int) (onward, done bool)) uint32 {
	costs, best := []int{0}, []int{0} // of each visit, and of each state
	defer func() { store.Free(w.mem, costs); store.Free(w.mem, best) }()
	w.sleepy = true
	var onward bool
	return w.run(w.roots[:1],
		func(at uint32, i int) (done bool) {
			onward, done = reach(at, i, costs[at])
			return done
		},
		func(at, via, to uint32, fresh bool) bool {
			if fresh {
				push(w.mem, &best, math.MaxInt)
			}
			cost := costs[at] + prices[via]
			if !onward || cost >= best[to] {
				return false
			}
			best[to] = cost
			push(w.mem, &costs, cost)
			return true
		})
}

// Cheapest returns the least cost of a run that ends, of which there must be one,
// and such a run. estimate, if set, is a lower bound on the cost from a state on.
//
// It is an iterative-deepening A*: it walks the states that might be on a run below
// some ceiling, and raises the ceiling until it finds one.
func (s *Space) Cheapest(prices []int, estimate func(state []uint32) int) (int, *graph.Lasso) {
	ceiling, raise, before := 0, 1, 0
	if estimate == nil {
		ceiling, estimate = math.MaxInt, func([]uint32) int { return 0 }
	}
	for {
		w := s.newWalk("fewest")
		found, lowest := graph.None, math.MaxInt // of the bounds that the ceiling cut off
		w.improve(prices, func(at uint32, i, cost int) (onward, done bool) {
			bound := cost + estimate(w.packer.row(i))
			if bound >= ceiling {
				lowest = min(lowest, bound)
			} else if w.ends(i) {
				ceiling, found = cost, at
			}
			return bound < ceiling, false
		})
		if found != graph.None {
			run := w.pathTo(found)
			w.close()
			return ceiling, run
		}
		// While the walks grow slowly, bigger strides keep their number small.
		if len(w.visits) < 2*before {
			raise *= 2
		}
		ceiling, before = lowest+raise, len(w.visits)
		w.close()
	}
}

// Exceed returns a shortest run that costs more than limit. There must be one.
func (s *Space) Exceed(prices []int, limit int) *graph.Lasso {
	w := s.newWalk("counterexample")
	defer w.close()
	gains := make([]int, len(prices))
	for i, p := range prices {
		gains[i] = -p
	}
	return w.pathTo(w.improve(gains, func(_ uint32, _, gain int) (onward, done bool) { return true, -gain > limit }))
}
