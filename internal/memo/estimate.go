package memo

import (
	"math"
	"slices"
	"unsafe"
)

// maxEnds is the most ends that an estimate tries.
const maxEnds = 256

// NoteEnd records that a run can end in a state. It is safe for concurrent use.
func (c *Cache[N, M]) NoteEnd(cells []uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.ends) <= maxEnds {
		locals := c.localsOf(cells, nil)
		c.ends[unsafe.String((*byte)(unsafe.Pointer(&locals[0])), 4*len(locals))] = locals
	}
}

// Ends reports whether any run was found to end.
func (c *Cache[N, M]) Ends() bool { return len(c.ends) > 0 }

func (c *Cache[N, M]) localsOf(cells, locals []uint32) []uint32 {
	for i := range c.Nodes {
		locals = append(locals, c.Nodes[i].cells.at(cells[i]).Local)
	}
	return locals
}

// Estimate returns a lower bound on what it costs to get from a state to an end:
// each node must get to its part in one of the ends, by steps of its own. It returns
// nil if there are too many ends.
func (c *Cache[N, M]) Estimate(prices []int) func(cells []uint32) int {
	if len(c.ends) > maxEnds {
		return nil
	}
	into := map[[2]uint32][]uint32{} // the transitions into each local of each node
	for _, id := range c.used {
		t := c.Transition(id)
		at := [2]uint32{uint32(t.Node), t.next}
		into[at] = append(into[at], id)
	}
	const far = math.MaxInt32
	known := map[[2]uint32][]int32{}
	distances := func(node, goal uint32) []int32 {
		if d := known[[2]uint32{node, goal}]; d != nil {
			return d
		}
		d := slices.Repeat([]int32{far}, c.sites[node].locals.len)
		d[goal], known[[2]uint32{node, goal}] = 0, d
		for todo := []uint32{goal}; len(todo) > 0; todo = todo[1:] {
			for _, id := range into[[2]uint32{node, todo[0]}] {
				if from, cost := c.Transition(id).from, min(int64(d[todo[0]])+int64(prices[id]), far-1); cost < int64(d[from]) {
					d[from], todo = int32(cost), append(todo, from)
				}
			}
		}
		return d
	}
	var ends [][][]int32
	for _, end := range c.ends {
		c.Poll()
		var parts [][]int32
		for node, goal := range end {
			parts = append(parts, distances(uint32(node), goal))
		}
		ends = append(ends, parts)
	}
	var locals []uint32
	return func(cells []uint32) int {
		least := int64(far)
		locals = c.localsOf(cells, locals[:0])
		for _, parts := range ends {
			var sum int64
			for node, l := range locals {
				sum += int64(parts[node][l])
			}
			least = min(least, sum)
		}
		return int(least)
	}
}
