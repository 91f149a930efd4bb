package memo

import (
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/properties"
)

// Acyclic reports whether the transitions alone show that every run is finite.
// If they do not, it may still be so. All of them must have been found.
//
// A transition that an endless run takes again and again lies on a cycle of such
// transitions of its node, and any letter that it consumes is sent by one. So
// transitions that fail either test are struck out, until none is left or all pass.
func (c *Cache[N, M]) Acyclic() bool {
	first := make([]uint32, len(c.sites)+1)
	for i, s := range c.sites {
		first[i+1] = first[i] + uint32(s.locals.len)
	}
	left := slices.DeleteFunc(slices.Clone(c.used), func(id uint32) bool { return c.Transition(id).crash })
	// A round strikes out one link of each chain, and a long chain is not worth it.
	for before, round := -1, 0; len(left) != before && round < 64; round++ {
		before = len(left)
		edges, sent := make([][2]uint32, len(left)), make([]bool, c.letters.len)
		for i, id := range left {
			t := c.Transition(id)
			edges[i] = [2]uint32{first[t.Node] + t.from, first[t.Node] + t.next}
			for _, s := range t.Sends {
				sent[s.Letter] = true
			}
		}
		component := graph.FromEdges(int(first[len(c.sites)]), edges).Components(nil, nil)
		left = slices.DeleteFunc(left, func(id uint32) bool {
			t := c.Transition(id)
			return component[first[t.Node]+t.from] != component[first[t.Node]+t.next] || t.consumes && !sent[t.handled]
		})
	}
	return len(left) == 0
}

// Retirements marks the transitions, given their prices, that no longest run needs.
// Such a one costs and sends nothing, and leaves its node with nothing to do ever
// again. The node may as well stay as it is, and take no more steps.
func (c *Cache[N, M]) Retirements(prices []int) []bool {
	marks, working := make([]bool, len(prices)), map[[2]int]bool{}
	quiet := func(id uint32) bool { return prices[id] == 0 && len(c.Transition(id).Sends) == 0 }
	for _, id := range c.used {
		if t := c.Transition(id); !quiet(id) || t.next != t.from {
			working[[2]int{t.Node, int(t.from)}] = true
		}
	}
	for _, id := range c.used {
		t := c.Transition(id)
		marks[id] = c.Commutes && quiet(id) && t.next != t.from && !working[[2]int{t.Node, int(t.next)}]
	}
	return marks
}

// Bounded reports whether the first so many transitions found enabled, combined
// in any way at all, keep every chain within its limit. If they do not, only
// following the chains can tell.
func (c *Cache[N, M]) Bounded(used int) bool {
	for i := range c.Chains {
		if !c.bounded(i, used) {
			return false
		}
	}
	return true
}

func (c *Cache[N, M]) bounded(property, used int) bool {
	chain := c.Chains[property]
	// weight is the most messages that a letter can lead to, itself included.
	weight, link := make([]int, c.letters.len), make([]properties.Link, c.letters.len)
	for id := range uint32(len(weight)) {
		weight[id], link[id] = 1, chain.Link(c.letters.at(id).Msg)
	}
	for grew := true; grew; {
		grew = false
		for _, id := range slices.Backward(c.used[:used]) {
			t, sum := c.Transition(id), 1
			for _, s := range t.Sends {
				if link[s.Letter] == properties.Continues {
					sum += weight[s.Letter]
				}
			}
			if sum > chain.Limit || sum > 1 && !t.consumes {
				sum = chain.Limit + 1
			}
			if t.handled != None && sum > weight[t.handled] {
				weight[t.handled], grew = sum, true
			}
		}
	}
	inFlight := c.start.World.State().InFlight()
	for _, open := range c.start.Open {
		size := open.Size
		for _, e := range inFlight {
			if slices.Contains(open.Serials, e.Serial()) {
				size += weight[c.send(e, 0).Letter] - 1
			}
		}
		if open.Property == property && size > chain.Limit {
			return false
		}
	}
	for id, w := range weight {
		if link[id] == properties.Opens && w > chain.Limit {
			return false
		}
	}
	return true
}
