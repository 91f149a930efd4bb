package graph

import "slices"

// Longest returns the greatest cost of a run from any root, and such a run, which
// stops at an end if one of that cost does. If there is no greatest, it returns 0 and
// a lasso whose loop has a cost.
//
// cost is indexed by label, and none may be negative. end is indexed by vertex. Cut
// edges are not taken.
func (g *Graph) Longest(cost []int, end []bool) (int, *Lasso) {
	c := costs{Graph: g, byLabel: cost, most: make([]int, g.Len()), pumps: make([]bool, g.Len())}
	// Costs flow along every edge, so the components must come in the order of all of them.
	whole := *g
	whole.Recurs = nil
	component := whole.Components(nil, c.settle)
	if lasso := c.costlyLasso(component); lasso != nil {
		return 0, lasso
	}
	return c.costliestRun(end)
}

// costs is what Longest knows about the vertices of the components found so far.
type costs struct {
	*Graph
	byLabel []int

	// most is the greatest cost of a path from each vertex, if no vertex that it can
	// reach pumps.
	most []int
	// pumps marks the vertices with an edge that has a cost and stays within the
	// component. A run can take that edge again and again.
	pumps []bool
}

func (c *costs) costOf(edge uint32) int { return c.byLabel[c.Via[edge]] }

// settle fills in the members of a component, once all that it leads to is filled in.
// Unless one pumps, they reach each other for free, and so share the best way out.
func (c *costs) settle(members, component []uint32) {
	best := 0
	for _, v := range members {
		for e := c.Out[v].First; e < c.Out[v].End; e++ {
			switch {
			case c.isCut(e):
			case !c.staysWithin(component, v, e):
				best = max(best, c.costOf(e)+c.most[c.To[e]])
			case c.costOf(e) > 0:
				c.pumps[v] = true
			}
		}
	}
	for _, v := range members {
		c.most[v] = best
	}
}

// costlyLasso returns a lasso whose loop has a cost, or nil if there is none.
func (c *costs) costlyLasso(component []uint32) *Lasso {
	if !slices.Contains(c.pumps, true) {
		return nil
	}
	anyEdge := func(_, _ uint32) bool { return true }
	stem, ok := c.shortestPath(c.Roots, anyEdge, func(v uint32) bool { return c.pumps[v] })
	if !ok {
		return nil
	}
	costly := c.firstEdge(stem.end, func(e uint32) bool { return c.staysWithin(component, stem.end, e) && c.costOf(e) > 0 })
	back := c.pathWithin(component, c.To[costly], func(v uint32) bool { return v == stem.end })
	return c.lasso(stem, append([]uint32{costly}, back.edges...))
}

// costliestRun is Longest where no root can reach a vertex that pumps.
func (c *costs) costliestRun(end []bool) (int, *Lasso) {
	greatest := 0
	for _, root := range c.Roots {
		greatest = max(greatest, c.most[root])
	}
	roots := slices.DeleteFunc(slices.Clone(c.Roots), func(root uint32) bool { return c.most[root] < greatest })

	// A run costs the most if none of its edges gives up any cost that could still be
	// had, and it goes on until there is none left.
	losesNothing := func(v, e uint32) bool { return c.most[v] == c.costOf(e)+c.most[c.To[e]] }
	run, ok := c.shortestPath(roots, losesNothing, func(v uint32) bool { return c.most[v] == 0 && end[v] })
	if !ok {
		run, _ = c.shortestPath(roots, losesNothing, func(v uint32) bool { return c.most[v] == 0 })
	}
	return greatest, c.lasso(run, nil)
}
