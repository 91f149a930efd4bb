package model

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/value"
)

// A sample is a private copy of a state, for a reader to be tried on.
type sample[N, M any] struct {
	m      *Machine[N, M]
	state  State[N, M]
	locals []*Local[N, M] // those that are copies

	// The messages are copied only if the reader asks for them.
	asked     bool
	originals []*Envelope[M]
	messages  []*Envelope[M]
}

// newSample copies the state, and applies the swap to it, if one is given.
func (in *inspection[N, M]) newSample(swap *value.Swap, makeCopy func(c, l *Local[N, M]) error) (*sample[N, M], error) {
	m := in.m
	s := &sample[N, M]{m: m}
	inFlight := func() []*Envelope[M] {
		if !s.asked {
			s.copyMessages(in.inFlight(), swap)
		}
		return slices.Clone(s.messages)
	}
	if m.unchangeable() {
		s.state = m.NewState(in.locals, inFlight)
		return s, nil
	}
	for _, l := range in.locals {
		c := new(Local[N, M])
		if err := makeCopy(c, l); err != nil {
			return nil, err
		}
		if !m.copyable(l) {
			// A rebuilt node is judged by its own key, so that a handler which is not
			// deterministic is not taken for a reader that writes.
			if err := m.encode(c); err != nil {
				return nil, err
			}
			c.key = slices.Clone(m.key)
		}
		if swap != nil && !m.sys.Live {
			m.nodes.Substitute(c.value, swap)
		}
		s.locals = append(s.locals, c)
	}
	s.state = m.NewState(s.locals, inFlight)
	return s, nil
}

func (s *sample[N, M]) copyMessages(originals []*Envelope[M], swap *value.Swap) {
	s.asked = true
	s.originals = slices.Clone(originals)
	for _, e := range originals {
		c := new(*e)
		s.m.ctx.messages.Copy(&c.Msg, &e.Msg, e.shape, value.Tight)
		if swap != nil {
			s.m.ctx.messages.Substitute(&c.Msg, swap)
		}
		s.messages = append(s.messages, c)
	}
}

// unchangedBy returns an error, which blames the reader, if the sample has changed.
func (s *sample[N, M]) unchangedBy(reader string) error {
	const advice = "but it may only read. What it is given shares the maps, slices and pointers of the state: " +
		"sort or change a copy, such as slices.Clone makes"
	for _, l := range s.locals {
		if path, changed := s.m.changeIn(l); changed {
			return fmt.Errorf("%s changes %s, %s", reader, part(path, l.name()), advice)
		}
	}
	for i, e := range s.messages {
		original := s.originals[i]
		path, changed := s.m.changeInMessage(e)
		if changed || e.From != original.From || e.To != original.To {
			return fmt.Errorf("%s changes %s, %s", reader, part(path, s.m.message(original)), advice)
		}
	}
	return nil
}

const suspects = "outside any handler. A guard, a property, a bound, Look and a String method may only read; " +
	"the other likely cause is memory that a handler shares with a variable outside the node"

// Intact returns an error, which names the field, unless the node still has its key.
func (m *Machine[N, M]) Intact(l *Local[N, M]) error {
	if path, changed := m.changeIn(l); changed {
		return fmt.Errorf("%s has been changed %s", part(path, l.name()), suspects)
	}
	return nil
}

// IntactMessage is [Machine.Intact] for a message.
func (m *Machine[N, M]) IntactMessage(e *Envelope[M]) error {
	if err := m.checkErrors(e); err != nil {
		return err
	}
	if path, changed := m.changeInMessage(e); changed {
		return fmt.Errorf("%s has been changed %s", part(path, m.message(e)), suspects)
	}
	return nil
}

// changeIn reports whether l has lost its key, and if so, where.
func (m *Machine[N, M]) changeIn(l *Local[N, M]) (path string, changed bool) {
	key, _, err := m.nodes.Append(m.key[:0], l.value)
	m.key = key
	if err == nil && string(key) == string(l.valueKey()) {
		return "", false
	}
	return m.nodes.Diff(l.value, l.valueKey())
}

func (m *Machine[N, M]) changeInMessage(e *Envelope[M]) (path string, changed bool) {
	key, _, err := m.ctx.messages.Append(m.key[:0], &e.Msg)
	m.key = key
	if err == nil && string(key) == e.key {
		return "", false
	}
	return m.ctx.messages.Diff(&e.Msg, []byte(e.key))
}
