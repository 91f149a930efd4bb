package learn

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
)

// This file tags letters to measure time, as courses count it. A message that is sent on receiving
// another is one deeper than that, any other has depth 1, and a run takes its greatest depth.
//
// The most time is the longest thread, which needs only one letter tagged at once and so keeps a
// finite system finite. The least needs every letter's depth, up to a limit.

// The tags of a thread.
const (
	inThread      = 1
	firstOfThread = 2 // it is in flight at the start, so no step has paid for it
)

// firstTag returns that of a message that is in flight at the start.
func (r *Rules) firstTag(e *node.Envelope, f followed) uint32 {
	if r.TooDeep > 0 {
		return 1
	}
	return f.chainOf(e)
}

// draftThreads adds a transition to the draft once for each message that could carry the thread on,
// given the tag of the letter that it handles.
func (s *site) draftThreads(t transition, o *node.Outcome, tag uint32) error {
	if tag == 0 || len(o.Sent) == 0 {
		err := s.draftMarked(t, o, 0, func(*node.Envelope) bool { return false })
		if err != nil || t.Letter != lts.None {
			return err
		}
		t.opens = inThread
	}
	for _, next := range o.Sent {
		if err := s.draftMarked(t, o, inThread, func(e *node.Envelope) bool { return e == next }); err != nil {
			return err
		}
	}
	return nil
}

// ThreadPrices returns by how much each transition lengthens the thread.
func (r *Rules) ThreadPrices() []int {
	prices := make([]int, r.Transitions())
	for _, id := range r.used {
		if !slices.ContainsFunc(r.Sends(id), func(send lts.Send) bool { return r.letters.At(send.Letter).chain != 0 }) {
			continue
		}
		prices[id] = 1
		if handled := r.Transition(id).Letter; handled != lts.None && r.letters.At(handled).chain == firstOfThread {
			prices[id] = 2
		}
	}
	return prices
}

// draftDepths adds a transition to the draft, given the depth of the letter that it handles.
func (s *site) draftDepths(t transition, o *node.Outcome, depth uint32) error {
	if len(o.Sent) > 0 && int(depth)+1 >= s.TooDeep {
		t.Flags |= lts.Pruned
	}
	return s.draftMarked(t, o, depth+1, func(*node.Envelope) bool { return true })
}
