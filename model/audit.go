package model

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func (m *Machine[N, M]) recount(l *Local[N, M]) string {
	words := []string{"start"}
	for _, h := range l.past.steps() {
		step := m.name(h.event, nil)
		for _, c := range h.choices {
			step.Choices = append(step.Choices, fmt.Sprintf("option %d of %d", c.picked+1, c.of))
		}
		words = append(words, step.String())
	}
	return "[" + strings.Join(words, "; ") + "]"
}

var (
	errNotDeterministic = errors.New("it is not deterministic: the same event in the same state gave two results. " +
		"The likely cause is ranging over a map (sort the keys, or use Pick); others are random numbers, the clock, " +
		"a shared variable, comparing with a pointer to one, or keeping a new error (keep its text, or a fixed error)")
	errCapacity = errors.New("what it does depends on the spare capacity of a slice, which is no part of the state. " +
		"The likely cause is a = append(b, x), after which a and b may share memory: use slices.Clone(b)")
)

// Verify handles e at l again, so many times, and returns an error unless that
// gives the same outcomes. The first tries copy the node in other ways, which shows
// up what a copy does not keep.
func (m *Machine[N, M]) Verify(l *Local[N, M], e Event[M], outcomes []Outcome[N, M], times int) error {
	if times > 0 && !m.repeats(l, e, outcomes, roomy, 1) {
		if m.repeats(l, e, outcomes, tight, 200) {
			return m.blame(e, errCapacity)
		}
		return m.blame(e, errNotDeterministic)
	}
	if times > 1 && l.past.len() <= 64 && !m.repeats(l, e, outcomes, rebuilt, 1) || !m.repeats(l, e, outcomes, tight, times-2) {
		return m.blame(e, errNotDeterministic)
	}
	return nil
}

func (m *Machine[N, M]) repeats(l *Local[N, M], e Event[M], outcomes []Outcome[N, M], how copying, times int) bool {
	same := true
	for i := 0; i < times && same; i++ {
		rest := outcomes
		m.tryAll(l, e, how, func(next *Local[N, M], err error) {
			again := Outcome[N, M]{Next: next, Sent: m.ctx.sent, Err: err, choices: m.ctx.choices}
			if same = same && len(rest) > 0 && sameOutcome(rest[0], again); same {
				rest = rest[1:]
			}
		})
		same = same && len(rest) == 0
	}
	return same
}

// Compare handles e at twin, which has the key of l but another history, and
// returns an error unless that gives the outcomes that l has. It also returns
// the outcomes at twin.
func (m *Machine[N, M]) Compare(l, twin *Local[N, M], e Event[M], outcomes []Outcome[N, M]) ([]Outcome[N, M], error) {
	others, _ := m.Outcomes(twin, e)
	if !slices.EqualFunc(outcomes, others, sameOutcome) {
		return nil, m.blame(e, m.tooCoarse(l, twin))
	}
	return others, nil
}

// CompareGuards returns an error unless the same actions are enabled at l and
// at twin, which has the key of l but another history.
func (m *Machine[N, M]) CompareGuards(l, twin *Local[N, M]) error {
	ours, _ := m.Events(nil, l, nil)
	theirs, _ := m.Events(nil, twin, nil)
	if !slices.Equal(ours, theirs) {
		return fmt.Errorf("the guards of node %d: %w", l.id, m.tooCoarse(l, twin))
	}
	return nil
}

func (m *Machine[N, M]) tooCoarse(l, twin *Local[N, M]) error {
	return fmt.Errorf("two histories lead to equal states that go on differently, "+
		"so an ignored field, a variable of a closure or the capacity of a shared slice matters:\n\t%s\n\t%s", m.recount(l), m.recount(twin))
}

func sameOutcome[N, M any](a, b Outcome[N, M]) bool {
	if a.Err != nil || b.Err != nil {
		return a.Err != nil && b.Err != nil
	}
	return slices.Equal(a.choices, b.choices) && bytes.Equal(a.Next.key, b.Next.key) &&
		slices.EqualFunc(a.Sent, b.Sent, func(a, b *Envelope[M]) bool { return a.To == b.To && a.key == b.key })
}

// Verify runs each node again from its start, so many times, and returns an error
// unless every step does the same each time.
func (w *World[N, M]) Verify(times int) (err error) {
	m := w.m
	var c Local[N, M]
	for i := 0; i < len(w.sites) && err == nil; i++ {
		var first []Outcome[N, M]
		for range times + 1 {
			// A handler that fails now did not before, so the outcomes will differ.
			_ = m.rerun(&c, &w.sites[i].Local, func(h *history[M]) {
				_, failure := m.rekey(&c)
				o := Outcome[N, M]{Next: &c, Sent: m.ctx.sent, Err: failure}
				if h.length == len(first) {
					o.Next, o.Sent = &Local[N, M]{key: slices.Clone(c.key)}, slices.Clone(o.Sent)
					first = append(first, o)
				} else if err == nil && !sameOutcome(first[h.length], o) {
					err = m.blame(h.event, errNotDeterministic)
				}
			})
		}
	}
	return err
}
