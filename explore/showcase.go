package explore

import (
	"slices"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
)

// A showcase shows one state of the search after another to users' code.
type showcase struct {
	attempt *attempt
	shown   host.State
	slots   []uint32
	locals  []*node.Local
	numbers []uint32 // of those locals
}

// newShowcase returns one that tells the judge when the messages in flight are asked for.
func (j *judge) newShowcase() *showcase {
	s := &showcase{attempt: j.attempt, locals: make([]*node.Local, j.nodes()), numbers: make([]uint32, j.nodes())}
	view := node.NewView(s.locals, func() []*node.Envelope {
		all := j.inFlight(s.slots)
		j.looked, j.found = true, j.found || len(all) > 0
		return all
	})
	view.Observed = node.Observed(j.claims.Observers(), func(i int) *node.Local {
		l, _ := j.rules.Observed(s.slots, i) // no state is shown in which one has failed
		return l
	})
	view.Read = j.read
	s.shown = view.State()
	return s
}

// show returns a state as claims see it, until the next call.
func (s *showcase) show(state []uint32) host.State {
	s.slots = state
	cells, rules, locals := s.attempt.memo, s.attempt.rules, s.locals
	for i := range locals {
		s.numbers[i] = cells.Local(i, state[i])
		locals[i] = rules.Local(i, s.numbers[i])
	}
	return s.shown
}

// showLineup puts other locals in the state shown.
func (s *showcase) showLineup(lineup []uint32) {
	for i, number := range lineup {
		s.locals[i] = s.attempt.rules.Local(i, number)
	}
}

func (a *attempt) inFlight(state []uint32) (all []*node.Envelope) {
	for i, cell := range state[:a.nodes()] {
		all = a.rules.Inbox(all, a.memo.Contents(i, cell))
	}
	return slices.DeleteFunc(all, (*node.Envelope).IsSignal)
}

// observerFailure returns why some observer has failed on the way into a state, if one has.
func (a *attempt) observerFailure(state []uint32) error {
	for i := range a.start.Observed() {
		if _, err := a.rules.Observed(state, i); err != nil {
			return err
		}
	}
	return nil
}
