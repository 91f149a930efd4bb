package model

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/value"
)

// This file audits handlers for comparing a pointer in a node or a message with one
// that is made once, such as a package variable. That is false in a copy, where plain
// Go might find it true. The audit learns which pointers are made once, and then puts
// them back: see [value.Swap].

// verifyPointers audits e at l, in each way to choose.
func (m *Machine[N, M]) verifyPointers(l *Local[N, M], e Event[M]) error {
	if !m.family.copiesPointers {
		return nil
	}
	var made []choice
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
func (m *Machine[N, M]) verifyPointersInHistory(l *Local[N, M]) error {
	if !m.family.copiesPointers {
		return nil
	}
	c := m.Rebuilt(&Local[N, M]{id: l.id})
	for _, h := range l.past.steps() {
		// A node that is rebuilt for each try would make a long history cost its square.
		if c.value == nil || !m.copyable(c) && h.length > shortHistory {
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
func (m *Machine[N, M]) verifyPointersInStep(l *Local[N, M], e Event[M], made []choice) ([]choice, error) {
	m.watchInit()
	m.learnOriginals(func(c *Local[N, M]) error { return m.copy(c, l, tight) }, e, made)
	all := slices.Clone(m.ctx.choices)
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
func (m *Machine[N, M]) watchInit() {
	m.family.watchedInit.Do(func() {
		for id := ID(1); int(id) <= m.sys.Nodes; id++ {
			start := func(c *Local[N, M]) error {
				*c = Local[N, M]{id: id, value: new(N)}
				return nil
			}
			m.learnOriginals(start, Event[M]{Kind: Start, Node: id}, nil)
		}
	})
}

// learnOriginals runs a handler on two copies of a node, and records the pointers
// that both runs keep or send.
func (m *Machine[N, M]) learnOriginals(makeCopy func(*Local[N, M]) error, e Event[M], made []choice) {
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
func (m *Machine[N, M]) watch(makeCopy func(*Local[N, M]) error, e Event[M], made []choice) []value.Pointer {
	c := new(Local[N, M])
	if makeCopy(c) != nil {
		m.ctx.choices = m.ctx.choices[:0]
		return nil
	}
	var choose Chooser
	if e.Kind != Start {
		choose = m.following(made)
	}
	m.ctx.watching = true
	m.ctx.pointers = nil
	err := m.handle(c, &e, choose)
	m.ctx.watching = false
	if err != nil || m.sys.Live {
		return m.ctx.pointers
	}
	return append(m.ctx.pointers, m.nodes.Pointers(c.value)...)
}

// attempt handles e on a copy of l with the given choices, and returns the outcome
// even if it is no step. A swap, if given, is applied to the node and the message.
func (m *Machine[N, M]) attempt(l *Local[N, M], e Event[M], made []choice, swap *value.Swap) Outcome[N, M] {
	c := new(Local[N, M])
	if err := m.copy(c, l, tight); err != nil {
		return Outcome[N, M]{Err: err}
	}
	if swap != nil && !m.sys.Live {
		m.nodes.Substitute(c.value, swap)
	}
	m.swap = swap
	err := m.handle(c, &e, m.following(made))
	m.swap = nil
	if err == nil {
		err = m.encode(c)
		c.key = append(c.key[:0], m.key...)
	}
	o := m.outcome(c, err)
	o.deferred = m.ctx.deferred
	return o
}

// alikeOutcomes is sameOutcome, but does not mind how memory is shared. A handler
// that stores an original beside its look-alike has done nothing wrong.
func (m *Machine[N, M]) alikeOutcomes(a, b Outcome[N, M]) bool {
	if a.Err != nil || b.Err != nil {
		return a.Err != nil && b.Err != nil
	}
	alikeSend := func(x, y *Envelope[M]) bool {
		return sameSend(x, y) || x.To == y.To && m.ctx.messages.Alike(&x.Msg, &y.Msg)
	}
	alikeNodes := slices.Equal(a.Next.key, b.Next.key) || m.nodes.Alike(a.Next.value, b.Next.value)
	return alikeNodes && a.deferred == b.deferred && slices.Equal(a.choices, b.choices) && slices.EqualFunc(a.Sent, b.Sent, alikeSend)
}

// steady reports whether a step goes the same way on many copies of l.
func (m *Machine[N, M]) steady(l *Local[N, M], e Event[M], made []choice) bool {
	first := m.attempt(l, e, made, nil)
	for range sureRepeats {
		if !m.alikeOutcomes(first, m.attempt(l, e, made, nil)) {
			return false
		}
	}
	return true
}
