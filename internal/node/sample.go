package node

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/value"
)

// A sample is a private copy of a state, for a reader to be tried on.
type sample struct {
	m      *Machine
	state  host.State
	locals []*Local // those that are copies

	// The messages are copied only if the reader asks for them.
	asked     bool
	originals []*Envelope
	messages  []*Envelope
}

// newSample copies the state, and applies the swap to it, if one is given.
func (in *inspection) newSample(swap *value.Swap, makeCopy func(c, l *Local) error) (*sample, error) {
	m := in.m
	s := &sample{m: m}
	inFlight := func() []*Envelope {
		if !s.asked {
			s.copyMessages(in.inFlight, swap)
		}
		return slices.Clone(s.messages)
	}
	if m.sealsNodes() {
		s.state = NewView(in.locals, inFlight).State()
		return s, nil
	}
	for _, l := range in.locals {
		c := new(Local)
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
			m.nodes.Substitute(c.Value, swap)
		}
		s.locals = append(s.locals, c)
	}
	s.state = NewView(s.locals, inFlight).State()
	return s, nil
}

func (s *sample) copyMessages(originals []*Envelope, swap *value.Swap) {
	s.asked = true
	s.originals = slices.Clone(originals)
	for _, e := range originals {
		c := (*Envelope)(s.m.sys.newEnvelopes(1))
		*c = *e
		s.m.copyMessage(s.m.payload(c), e, swap)
		s.messages = append(s.messages, c)
	}
}

// unchangedBy returns an error, which blames the reader, if the sample has changed.
func (s *sample) unchangedBy(reader string) error {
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
func (m *Machine) Intact(l *Local) error {
	path, changed := m.changeIn(l)
	if !changed {
		return nil
	}
	err := fmt.Errorf("%s has been changed %s", part(path, l.name()), suspects)
	if l.shape.MutableError {
		return fmt.Errorf("%w. Also, the node holds an error, and %w", err, errChangedError)
	}
	return err
}

// IntactMessage is [Machine.Intact] for a message.
func (m *Machine) IntactMessage(e *Envelope) error {
	if err := m.checkErrors(e); err != nil {
		return err
	}
	if path, changed := m.changeInMessage(e); changed {
		return fmt.Errorf("%s has been changed %s", part(path, m.message(e)), suspects)
	}
	return nil
}

// changeIn reports whether l has lost its key, and if so, where.
func (m *Machine) changeIn(l *Local) (path string, changed bool) {
	key, _, err := m.nodes.Append(m.key[:0], l.Value)
	m.key = key
	if err == nil && string(key) == string(l.valueKey()) {
		return "", false
	}
	return m.nodes.Diff(l.Value, l.valueKey())
}

func (m *Machine) changeInMessage(e *Envelope) (path string, changed bool) {
	key, _, err := m.messages.Append(m.key[:0], m.payload(e))
	m.key = key
	if err == nil && string(key) == e.Key {
		return "", false
	}
	return m.messages.Diff(m.payload(e), []byte(e.Key))
}
