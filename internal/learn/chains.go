package learn

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
)

// This file decides the claims about chains. Most are proved from the transitions alone.
// If that fails, a search follows them: a run may pick any one chain when it opens, and
// from then on its letters are marked, and counted in the last slot of the state. That slot
// has the mark in its low bits, and the size of the chain above them.

const markBits = 4 // enough for monitor.MaxChains

// A chain is a claim about chains, with those that are open at the start.
type chain struct {
	monitor.Chain
	claim int // its index among all the claims
	open  []monitor.OpenChain
}

func chainsOf(start *sim.Runner) (chains []chain) {
	for i, m := range start.Monitors {
		if tracker, ok := m.(*monitor.Tracker); ok {
			chains = append(chains, chain{tracker.Chain, i, tracker.Open(start.InFlight())})
		}
	}
	return chains
}

// A followed chain is one that is open at the start, with its mark. Mark 0 is no chain.
type followed struct {
	monitor.OpenChain
	mark uint32
}

func (f followed) slot() uint32 { return uint32(f.Size)<<markBits | f.mark }

func (f followed) chainOf(e *node.Envelope) uint32 {
	if slices.Contains(f.InFlight, e) {
		return f.mark
	}
	return 0
}

// startingChains returns what an initial state may follow, beginning with nothing.
func (r *Rules) startingChains() []followed {
	all := []followed{{}}
	if r.Thread {
		for _, e := range r.start.InFlight() {
			all = append(all, followed{monitor.OpenChain{InFlight: []*node.Envelope{e}}, firstOfThread})
		}
	}
	for i := 0; i < len(r.chains) && r.Follow; i++ {
		for _, open := range r.chains[i].open {
			all = append(all, followed{open, uint32(i + 1)})
		}
	}
	return all
}

// follow brings the slot of the chain followed up to date, or returns false if t would
// start to follow a second.
func (t *transition) follow(slot *uint32) bool {
	if t.opens != 0 && *slot != 0 {
		return false
	}
	*slot += t.adds<<markBits | uint32(t.opens)
	return true
}

// unfollow returns what follow turns into the given slot.
func (t *transition) unfollow(slot uint32) []uint32 {
	before := slot - (t.adds<<markBits | uint32(t.opens))
	if before > slot || t.opens != 0 && before != 0 {
		return nil
	}
	return []uint32{before}
}

// Exceeded returns the index of the claim whose chain a state follows, if that has grown
// past its limit, and otherwise -1.
func (r *Rules) Exceeded(state []uint32) int {
	slot := state[len(state)-1]
	if !r.Follow || r.Thread || slot == 0 {
		return -1
	}
	if c := r.chains[slot%(1<<markBits)-1]; int(slot>>markBits) > c.Limit {
		return c.claim
	}
	return -1
}

// draftSends adds a transition to the draft with what it sends, and then once more for
// each chain that it could start to follow.
func (s *site) draftSends(t transition, o *node.Outcome) error {
	var mark uint32
	if t.Letter != lts.None {
		mark = s.letters.At(t.Letter).chain
	}
	if s.Thread {
		return s.draftThreads(t, o, mark)
	}
	if s.TooDeep > 0 {
		return s.draftDepths(t, o, mark)
	}
	continues := func(e *node.Envelope) bool { return mark != 0 && s.chains[mark-1].Link(e) == monitor.Continues }
	if err := s.draftMarked(t, o, mark, continues); err != nil || !s.Follow || mark != 0 {
		return err
	}
	for i, c := range s.chains {
		t.opens = uint8(i + 1)
		for _, opener := range o.Sent {
			if c.Link(opener) != monitor.Opens {
				continue
			}
			if err := s.draftMarked(t, o, uint32(t.opens), func(e *node.Envelope) bool { return e == opener }); err != nil {
				return err
			}
		}
	}
	return nil
}

// draftMarked adds a transition to the draft, with a mark on some of what it sends.
func (s *site) draftMarked(t transition, o *node.Outcome, mark uint32, marked func(*node.Envelope) bool) error {
	d := &s.draft
	t.sends = span{uint32(len(d.sends)), uint32(len(s.signals) + len(o.Sent))}
	sent := o.Sent
	if len(s.signals) > 0 {
		sent = slices.Concat(s.signals, o.Sent)
	}
	for _, e := range sent {
		var chain uint32
		if !e.IsSignal() && marked(e) {
			chain = mark
		}
		if chain != 0 && len(s.chains) > 0 {
			t.adds++
		}
		send, err := s.send(e, chain)
		if err != nil {
			return err
		}
		d.sends = append(d.sends, send)
	}
	if t.adds > 0 || t.opens != 0 {
		t.Flags |= lts.Global
		t.Gate = 0
	}
	d.transitions = append(d.transitions, t)
	d.failures = append(d.failures, o.Err)
	return nil
}

// ChainsBounded reports whether the used transitions, combined in any way at all, keep
// every chain within its limit. If they do not, only following the chains can tell.
func (r *Rules) ChainsBounded() bool { return !slices.ContainsFunc(r.chains, r.mayExceed) }

func (r *Rules) mayExceed(c chain) bool {
	links := make([]monitor.Link, r.letters.Len())
	for id := range links {
		links[id] = monitor.Apart
		if e := r.Letter(uint32(id)); !e.IsSignal() {
			links[id] = c.Link(e)
		}
	}
	weights := r.weights(links, c.Limit)
	for _, open := range c.open {
		size := open.Size
		for _, e := range open.InFlight {
			size += weights[r.letterIDs[keyOf(e, 0)]] - 1
		}
		if size > c.Limit {
			return true
		}
	}
	for id, weight := range weights {
		if links[id] == monitor.Opens && weight > c.Limit {
			return true
		}
	}
	return false
}

// weights returns the most messages that each letter can lead to, itself included. Any
// number past the limit counts as one more than that.
func (r *Rules) weights(links []monitor.Link, limit int) []int {
	weights := slices.Repeat([]int{1}, len(links))
	for grew := true; grew; {
		grew = false
		for _, id := range slices.Backward(r.used) {
			t, sum := r.transitions.At(id), 1
			for _, send := range r.Sends(id) {
				if links[send.Letter] == monitor.Continues {
					sum += weights[send.Letter]
				}
			}
			// A letter that is not consumed can be answered any number of times.
			if sum > limit || sum > 1 && !r.env.Consumes(t.kind) {
				sum = limit + 1
			}
			if t.Letter != lts.None && sum > weights[t.Letter] {
				weights[t.Letter] = sum
				grew = true
			}
		}
	}
	return weights
}
