package search

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// This file keeps the other nodes still while some pick their first states, one after
// another: see [lts.Shape.Starters].

const anyNode = -1

// findStarters sets x.starter, and reports whether some state of the batch has one.
func (x *expander) findStarters() (found bool) {
	for k, node := range slices.Backward(x.shape.Starters) {
		cells, _ := x.loadColumn(node)
		for i := range x.states {
			if cells[x.column[i]].Flags&lts.Starting != 0 {
				x.starter[i] = node
				found = true
			} else if k == len(x.shape.Starters)-1 {
				x.starter[i] = anyNode
			}
		}
		if !found {
			break // the highest starts last
		}
	}
	return found
}

// waitForStarters drops the states in which a node must wait for another to start.
func (x *expander) waitForStarters(node int, cells []lts.Cell, awake []uint16) []uint16 {
	return slices.DeleteFunc(awake, func(i uint16) bool {
		waits := x.starter[i] != anyNode && x.starter[i] != node
		if waits {
			x.steps -= int(cells[x.column[i]].Count)
		}
		return waits
	})
}

// markStarting replaces the flags of each state in which a node has yet to start, so that it is neither an end nor a
// rest.
func (x *expander) markStarting() {
	for i := range x.states {
		if x.starter[i] != anyNode {
			x.facts[i].flags = lts.Starting | lts.Forced | lts.Due
		}
	}
}
