package memo

import (
	"slices"

	"github.com/canvassmc/canvass/model"
)

// A letter is dead at a local if it would be ignored there and at every local
// that follows. Which locals follow is not known in advance, so an ignored letter
// is assumed dead, and the assumption is checked along each transition as it is
// found to be enabled.
type fate uint8

const (
	unasked fate = iota
	heeded
	ignored
	assumedDead
)

// fateBytes is what one more fate takes on the heap.
const fateBytes = 32

func (s *site[N, M]) fate(l *local[N, M], letter uint32) fate {
	if f := l.fates[letter]; f != unasked {
		return f
	}
	e := model.Event[M]{Kind: model.Deliver, Node: model.ID(s.index + 1), Envelope: s.letters.at(letter).Envelope}
	lost := e
	lost.Kind = model.Lose
	f := ignored
	if s.Alive[e.Envelope.Key()] || !s.react(l, e, letter).ignored {
		f = heeded
	}
	for _, cost := range s.Costs {
		if f == ignored && (cost(e, nil) != 0 || s.sys.Network.Lossy && cost(lost, nil) != 0) {
			f = heeded
		}
	}
	if l.fates == nil {
		l.fates = map[uint32]fate{}
	}
	l.fates[letter] = f
	s.Memory.Charge(fateBytes)
	return f
}

// drops reports whether a letter is to be dropped from the inbox of l.
func (s *site[N, M]) drops(l *local[N, M], letter uint32) bool {
	if !s.reduce || s.fate(l, letter) == heeded {
		return false
	}
	// A node that is down ignores everything, so it is judged by how it comes back.
	if l.Down() && s.sys.Recover != nil {
		r := s.react(l, model.Event[M]{Kind: model.Recover, Node: model.ID(s.index + 1)}, None)
		for id := r.first; id < r.first+r.count; id++ {
			if t := s.Transition(id); t.Flags&(Pruned|Failed) == 0 && s.fate(*s.locals.at(t.next), letter) == heeded {
				return false
			}
		}
	}
	s.assume(l, letter)
	return true
}

// assume takes a letter to be dead at l, and so at all that is known to follow.
func (s *site[N, M]) assume(l *local[N, M], letter uint32) {
	for todo := []*local[N, M]{l}; len(todo) > 0; {
		l, todo = todo[len(todo)-1], todo[:len(todo)-1]
		switch s.fate(l, letter) {
		case heeded:
			s.mu.Lock()
			s.refuted = append(s.refuted, s.letters.at(letter).Key())
			s.mu.Unlock()
		case ignored:
			l.fates[letter], l.dead = assumedDead, append(l.dead, letter)
			todo = append(todo, l.next...)
		default:
		}
	}
}

// link notes that next can follow l.
func (s *site[N, M]) link(l, next *local[N, M]) {
	if s.reduce && next != l && !slices.Contains(l.next, next) {
		l.next = append(l.next, next)
		for _, letter := range l.dead {
			s.assume(next, letter)
		}
	}
}

// Refuted returns the keys of the messages that were dropped as dead but are
// not. If there are any, the search must start again with those kept alive.
func (c *Cache[N, M]) Refuted() []string { return c.refuted }

// Dropped reports whether the search drops e when its receiver has just taken
// the given transition, or none yet if that is None.
func (c *Cache[N, M]) Dropped(e *model.Envelope[M], after uint32) bool {
	s, at := c.sites[e.To-1], uint32(0)
	if after != None {
		at = c.Transition(after).next
	}
	return s.drops(*s.locals.at(at), c.send(e, 0).Letter)
}
