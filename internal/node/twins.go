package node

import (
	"fmt"
	"slices"
	"strings"
)

// This file audits keys. The twin of a node or a message has the same key, but was
// made in another way. If the key leaves out something that matters, the two may go
// on differently.

// Compare handles e at twin, which has the key of l but another history, and
// returns an error unless that gives the outcomes that l has. It also returns
// the outcomes at twin.
func (m *Machine) Compare(l, twin *Local, e Event, outcomes []Outcome) ([]Outcome, error) {
	others := m.Outcomes(twin, e)
	if !slices.EqualFunc(outcomes, others, sameOutcome) {
		return nil, m.blame(e, m.tooCoarse(m.handler(e), l, twin))
	}
	return others, nil
}

// CompareGuards returns an error unless each guard, and Bound.Node, gives the same
// answer at l and at twin, which has the key of l but another history.
func (m *Machine) CompareGuards(l, twin *Local) error {
	for _, p := range m.predicates(l) {
		if p.answer(l.Value) != p.answer(twin.Value) {
			return m.tooCoarse(p.name(), l, twin)
		}
	}
	return nil
}

// CompareMessages handles e at l with twin in place of its message, whose key twin
// has, and returns an error unless that gives the outcomes that e has.
func (m *Machine) CompareMessages(l *Local, e Event, twin *Envelope, outcomes []Outcome) error {
	other := e
	other.Envelope = twin
	others := m.Outcomes(l, other)
	if slices.EqualFunc(outcomes, others, sameOutcome) {
		return nil
	}
	hidden := m.messages.Hidden(m.payload(e.Envelope), m.payload(twin))
	return m.blame(e, fmt.Errorf("two messages with equal keys are handled differently, so Receive depends on %s",
		leftOut(hidden, twin.Shape.SharedSlice)))
}

// Hidden returns the path of the first ignored field in which two nodes with equal
// keys differ, or "" if there is none.
func (m *Machine) Hidden(a, b *Local) string {
	return firstPath(m.nodes.Hidden(a.Value, b.Value))
}

// HiddenInMessage is [Machine.Hidden] for messages.
func (m *Machine) HiddenInMessage(a, b *Envelope) string {
	return firstPath(m.messages.Hidden(m.payload(a), m.payload(b)))
}

func firstPath(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return paths[0]
}

func (m *Machine) tooCoarse(function string, l, twin *Local) error {
	cause := leftOut(m.nodes.Hidden(l.Value, twin.Value), l.shape.SharedSlice)
	return fmt.Errorf("two histories lead to equal states that go on differently, so %s depends on %s:\n\t%s\n\t%s",
		function, cause, m.recount(l), m.recount(twin))
}

// leftOut names what tells twins apart, given the ignored fields in which they differ.
func leftOut(hidden []string, sharedSlice bool) string {
	const most = 5
	switch {
	case len(hidden) > 0:
		return "the ignored field " + strings.Join(hidden[:min(len(hidden), most)], " or ")
	case sharedSlice:
		return "the capacity of a shared slice or a variable of a closure, since no ignored field differs"
	}
	return "a variable of a closure, since no ignored field differs"
}

// Unforeseen returns the error for a step that was taken in place, and that no copy of
// its node has taken. cause is what its handler must then depend on.
func (m *Machine) Unforeseen(e Event, cause string) error {
	return m.blame(e, fmt.Errorf("%s does one thing in a run in place and another on a copy of the same state, so it depends on %s", m.handler(e), cause))
}
