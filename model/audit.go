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

var errNotDeterministic = errors.New("it is not deterministic: the same event in the same state gave two results. " +
	"The likely cause is ranging over a map (sort the keys, or use Pick); " +
	"others are random numbers, the clock, a shared variable, or comparing with a pointer to one")

// Verify handles e at l again, so many times, and returns an error unless that
// gives the same outcomes. Where the history is short, one try rebuilds the node
// from it, which shows up what a copy does not keep.
func (m *Machine[N, M]) Verify(l *Local[N, M], e Event[M], outcomes []Outcome[N, M], times int) error {
	for i := range times {
		rest, same := outcomes, true
		m.tryAll(l, e, i == 1 && l.past.len() <= 64, func(next *Local[N, M], err error) {
			again := Outcome[N, M]{Next: next, Sent: m.ctx.sent, Err: err, choices: m.ctx.choices}
			if same = same && len(rest) > 0 && sameOutcome(rest[0], again); same {
				rest = rest[1:]
			}
		})
		if !same || len(rest) > 0 {
			return m.blame(e, errNotDeterministic)
		}
	}
	return nil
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
		"so an ignored field or a variable of a closure matters:\n\t%s\n\t%s", m.recount(l), m.recount(twin))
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
