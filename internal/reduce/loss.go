package reduce

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// FewerLosses are rules that leave out some of the steps which lose a message.
//
// No node can tell when a message was lost, only that it never came. So on a FIFO link a run may
// as well keep a message until it is first in line, and lose it then. On an unordered link it may
// keep the message for ever. Either way the nodes go through the same states.
type FewerLosses struct {
	Source
	needless func(transition uint32) bool
}

// LeaveOutLosses wraps some rules, given which losses are needless.
func LeaveOutLosses(source Source, needless func(transition uint32) bool) *FewerLosses {
	return &FewerLosses{source, needless}
}

// Steps is part of [lts.Rules].
func (f *FewerLosses) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	steps, err := f.Source.Steps(node, cell)
	if err == nil {
		steps.List = slices.DeleteFunc(steps.List, func(s lts.Step) bool { return f.needless(s.Transition) })
	}
	return steps, err
}
