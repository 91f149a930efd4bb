package reduce

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// HeadLosses are rules in which a FIFO link loses only its first message.
//
// No node can tell when a message was lost, only that it never came. So a run may as well keep
// a message until it is first in line, and lose it then. That changes only what is in flight.
type HeadLosses struct {
	Source
	needless func(transition uint32) bool
}

// LoseOnlyHeads wraps some rules. needless reports whether a transition loses a letter behind
// another, and has no cost.
func LoseOnlyHeads(source Source, needless func(transition uint32) bool) *HeadLosses {
	return &HeadLosses{source, needless}
}

// Steps is part of [lts.Rules].
func (h *HeadLosses) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	steps, err := h.Source.Steps(node, cell)
	if err == nil {
		steps.List = slices.DeleteFunc(steps.List, func(s lts.Step) bool { return h.needless(s.Transition) })
	}
	return steps, err
}
