package node

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// This file audits handlers for comparing a pointer in a node or a message with one
// that is made once, such as a package variable. That is false in a copy, where plain
// Go might find it true. The audit learns which pointers are made once, and then puts
// them back: see [value.Swap].

// verifyPointers audits e at l, in each way to choose.
func (m *Machine) verifyPointers(l *Local, e Event) error {
	if !m.family.copiesPointers {
		return nil
	}
	var made []Choice
	for tried, more := 0, true; more && tried < maxOutcomes; tried++ {
		all, err := m.verifyPointersInStep(l, e, made)
		if err != nil {
			return err
		}
		made, more = nextChoices(nil, all)
	}
	return nil
}

// verifyPointersInHistory audits each step that has led to l.
func (m *Machine) verifyPointersInHistory(l *Local) error {
	if !m.family.copiesPointers {
		return nil
	}
	c := m.Rebuilt(blank(l.ID()))
	for _, h := range l.past.steps() {
		// A node that is rebuilt for each try would make a long history cost its square.
		if c.Value == nil || !m.copyable(c) && h.length > shortHistory {
			break
		}
		if _, err := m.verifyPointersInStep(c, h.event, h.choices); err != nil {
			return err
		}
		c = m.attempt(c, h.event, h.choices, nil).Next
		if c == nil {
			break // the step has failed this time, which verifyHistory looks for
		}
		c.past = h
	}
	return nil
}

// verifyPointersInStep audits e at l with choices that begin as made does, and
// returns all the choices.
func (m *Machine) verifyPointersInStep(l *Local, e Event, made []Choice) ([]Choice, error) {
	m.watchInit()
	m.learnOriginals(func(c *Local) error { return m.copy(c, l, tight) }, e, made)
	all := slices.Clone(m.call.choices)
	for _, swap := range m.family.codec.Swaps() {
		withDecoys := m.attempt(l, e, all, swap)
		if !swap.UseOriginals() {
			continue
		}
		withOriginals := m.attempt(l, e, all, swap)
		if m.alikeOutcomes(withDecoys, withOriginals) {
			continue
		}
		found := &mismatch{where: m.difference(withDecoys, withOriginals)}
		if !m.steady(l, e, all) {
			return nil, m.notDeterministic(e, found)
		}
		return nil, m.blame(e, fmt.Errorf("what %s does to %s depends on comparing with a pointer that is made once, which %s holds. %s",
			m.handler(e), found.where, places(swap.Paths()), pointerAdvice))
	}
	return all, nil
}

// watchInit learns the originals that the nodes start with, once for all forks.
func (m *Machine) watchInit() {
	m.family.watchedInit.Do(func() {
		for id := model.ID(1); int(id) <= m.sys.Nodes; id++ {
			start := func(c *Local) error {
				*c = *blank(id)
				c.Value = m.sys.nodes.alloc()
				return nil
			}
			m.learnOriginals(start, Event{Kind: model.Start, Node: id}, nil)
		}
	})
}

// learnOriginals runs a handler on two copies of a node, and records the pointers
// that both runs keep or send.
func (m *Machine) learnOriginals(makeCopy func(*Local) error, e Event, made []Choice) {
	inFirst := map[value.Pointer]bool{}
	for _, p := range m.watch(makeCopy, e, made) {
		inFirst[p] = true
	}
	if len(inFirst) == 0 {
		return
	}
	for _, p := range m.watch(makeCopy, e, made) {
		if inFirst[p] {
			m.family.codec.AddOriginal(p)
		}
	}
}

// watch runs a handler, and returns the pointers that it keeps or sends.
func (m *Machine) watch(makeCopy func(*Local) error, e Event, made []Choice) []value.Pointer {
	c := new(Local)
	if makeCopy(c) != nil {
		m.call.choices = m.call.choices[:0]
		return nil
	}
	var choose Chooser
	if e.Kind != model.Start || c.Pending {
		choose = m.Following(made)
	}
	m.call.watching = true
	m.call.pointers = nil
	err := m.handle(c, &e, choose)
	m.call.watching = false
	if err != nil || m.sys.Live {
		return m.call.pointers
	}
	return append(m.call.pointers, m.nodes.Pointers(c.Value)...)
}

// attempt handles e on a copy of l with the given choices, and returns the outcome
// even if it is no step. A swap, if given, is applied to the node and the message.
func (m *Machine) attempt(l *Local, e Event, made []Choice, swap *value.Swap) Outcome {
	c := new(Local)
	if err := m.copy(c, l, tight); err != nil {
		return Outcome{Err: err}
	}
	if swap != nil && !m.sys.Live {
		m.nodes.Substitute(c.Value, swap)
	}
	m.swap = swap
	err := m.handle(c, &e, m.Following(made))
	m.swap = nil
	if err == nil {
		err = m.encode(c)
		c.key = append(c.key[:0], m.key...)
	}
	if err != nil {
		return Outcome{Err: err}
	}
	return Outcome{Next: c, Deferred: m.call.deferred, Sent: slices.Clone(m.call.sent), Choices: slices.Clone(m.call.choices),
		Settings: m.call.settings, Records: m.call.records}
}

// alikeOutcomes is sameOutcome, but does not mind how memory is shared. A handler
// that stores an original beside its look-alike has done nothing wrong.
func (m *Machine) alikeOutcomes(a, b Outcome) bool {
	if a.Err != nil || b.Err != nil {
		return a.Err != nil && b.Err != nil
	}
	alikeSend := func(x, y *Envelope) bool {
		return x.Same(y) || x.To == y.To && m.messages.Alike(m.payload(x), m.payload(y))
	}
	alikeNodes := slices.Equal(a.Next.key, b.Next.key) || m.nodes.Alike(a.Next.Value, b.Next.Value)
	return alikeNodes && a.sameAside(&b) && a.Deferred == b.Deferred && slices.Equal(a.Choices, b.Choices) && slices.EqualFunc(a.Sent, b.Sent, alikeSend)
}

// steady reports whether a step goes the same way on many copies of l.
func (m *Machine) steady(l *Local, e Event, made []Choice) bool {
	first := m.attempt(l, e, made, nil)
	for range sureRepeats {
		if !m.alikeOutcomes(first, m.attempt(l, e, made, nil)) {
			return false
		}
	}
	return true
}
