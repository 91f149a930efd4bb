package memo

import (
	"slices"

	"github.com/canvassmc/canvass/model"
)

// The methods in this file are for when no search is learning.

// Damage returns an error if a node or a message has changed since it was stored, which
// a function that may only read has then done.
func (c *Cache[N, M]) Damage() error {
	for _, s := range c.sites {
		for id := range uint32(s.locals.len) {
			if err := s.machine.Intact(*s.states.at(id)); err != nil {
				return err
			}
		}
		c.Poll()
	}
	for id := range uint32(c.letters.len) {
		if err := c.machine.IntactMessage(c.letters.at(id).Envelope); err != nil {
			return err
		}
	}
	return nil
}

// CompareMessages handles the twins of each letter wherever that letter was handled,
// and returns an error if one has another effect.
func (c *Cache[N, M]) CompareMessages() error {
	for _, s := range c.sites {
		for id := 0; id < s.locals.len && len(c.letterTwins) > 0; id++ {
			if err := s.compareMessages(*s.locals.at(uint32(id))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *site[N, M]) compareMessages(l *local[N, M]) error {
	for _, r := range l.known {
		if r.event.Envelope == nil || !r.event.Envelope.Partial() {
			continue
		}
		for _, twin := range s.letterTwins[keyOf(r.event.Envelope, 0)] {
			if err := s.machine.CompareMessages(l.Local, r.event, twin, r.outcomes); err != nil {
				return err
			}
		}
	}
	return nil
}

// Twins returns other nodes with the key of the one in a cell of node index i.
func (c *Cache[N, M]) Twins(i int, cell uint32) []*model.Local[N, M] {
	s := c.sites[i]
	l := *s.locals.at(s.content(cell)[0])
	return slices.Concat(l.twins, l.looped)
}

// LocalOf returns the number of the local in a cell of node index i. It is safe for
// concurrent use.
func (c *Cache[N, M]) LocalOf(i int, cell uint32) uint32 { return c.Nodes[i].cells.at(cell).Local }

// Locate returns the state that stands for a run in place, which follows no chain. It
// returns false if the search has not learned all of its parts.
func (c *Cache[N, M]) Locate(world *model.World[N, M]) (state []uint32, ok bool) {
	inFlight := world.State().InFlight()
	for _, s := range c.sites {
		id := model.ID(s.index + 1)
		local, ok := s.localIDs[string(world.Local(id).Key())]
		if !ok {
			return nil, false
		}
		s.scratch = append(s.scratch[:0], local)
		for ; len(inFlight) > 0 && inFlight[0].To == id; inFlight = inFlight[1:] {
			letter, ok := c.letterIDs[keyOf(inFlight[0], 0)]
			if !ok {
				return nil, false
			}
			if !s.drops(*s.locals.at(local), letter) {
				s.scratch = append(s.scratch, letter)
			}
		}
		state = append(state, s.cell(s.scratch))
	}
	if c.Tallied {
		state = append(state, uint32(world.Crashes()))
	}
	return state, true
}

// Foresaw reports whether a step that was taken in place, from the given state and to
// the given node, is one that the search has learned.
func (c *Cache[N, M]) Foresaw(before []uint32, effect *model.Effect[M], after *model.Local[N, M]) bool {
	e := effect.Event
	s, letter := c.sites[e.Node-1], None
	if e.Envelope != nil {
		letter = c.send(e.Envelope, 0).Letter
		e.Envelope = c.letters.at(letter).Envelope
	}
	r := s.react(*s.locals.at(c.LocalOf(s.index, before[s.index])), e, letter)
	sameSend := func(a, b *model.Envelope[M]) bool { return a.To == b.To && a.Key() == b.Key() }
	next, known := s.localIDs[string(after.Key())]
	for id := r.first; id < r.first+r.count && known; id++ {
		if c.Transition(id).next == next && slices.EqualFunc(c.Step(id).Sent, effect.Sent, sameSend) {
			return true
		}
	}
	return false
}
