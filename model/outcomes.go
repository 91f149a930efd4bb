package model

import (
	"bytes"
	"fmt"
	"slices"
)

// An Outcome is one way in which a node can handle an event.
type Outcome[N, M any] struct {
	Next *Local[N, M]
	Sent []*Envelope[M]
	// Err is a [*PanicError] or a fault of the description. Next is then unset.
	Err error

	choices  []choice
	names    []string
	deferred bool // set only by attempt, since other outcomes are steps
}

// Choices returns the index of each option picked.
func (o *Outcome[N, M]) Choices() []int {
	picked := make([]int, len(o.choices))
	for i, c := range o.choices {
		picked[i] = c.picked
	}
	return picked
}

// maxOutcomes stops a handler that picks in an endless loop.
const maxOutcomes = 1 << 20

// Outcomes returns the steps that e can be at l, one for each way to choose.
// The ways that defer or do nothing are left out; all says that none was.
func (m *Machine[N, M]) Outcomes(l *Local[N, M], e Event[M]) (outcomes []Outcome[N, M], all bool) {
	all = m.tryAll(l, e, tight, func(next *Local[N, M], err error) {
		o := m.outcome(next, err)
		if err == nil {
			o.Next.past = &history[M]{l.past, l.past.len() + 1, e, o.choices}
		}
		outcomes = append(outcomes, o)
	})
	return outcomes, all
}

// outcome returns the step just taken, which has led to next or failed with err. It
// takes the node out of next, so that the memory of next can be used again.
func (m *Machine[N, M]) outcome(next *Local[N, M], err error) Outcome[N, M] {
	o := Outcome[N, M]{Err: err, choices: slices.Clone(m.ctx.choices), names: m.ctx.names}
	if err == nil {
		o.Sent = slices.Clone(m.ctx.sent)
		o.Next = new(*next)
		o.Next.key = slices.Clone(next.key)
		next.value = nil
	}
	return o
}

// tryAll handles e on a copy of l in each way to choose, and calls step for those
// that are one, with the details in m.ctx. It reports whether all were.
func (m *Machine[N, M]) tryAll(l *Local[N, M], e Event[M], how copying, step func(next *Local[N, M], err error)) (all bool) {
	return m.tryAllOn(func(next *Local[N, M]) error { return m.copy(next, l, how) }, l, e, step)
}

// tryAllOn is tryAll with any way to make the copy.
func (m *Machine[N, M]) tryAllOn(makeCopy func(*Local[N, M]) error, l *Local[N, M], e Event[M], step func(*Local[N, M], error)) (all bool) {
	all = true
	m.trial.event = e
	next := &m.trial.local
	made := m.trial.made[:0]
	for tried, more := 0, true; more; tried++ {
		err := makeCopy(next)
		if tried == maxOutcomes {
			err = m.blame(e, fmt.Errorf("it can choose in more than %d ways", maxOutcomes))
		}
		if err != nil {
			step(nil, err)
			break
		}
		changed, err := m.stepCopy(next, l, &m.trial.event, m.following(made))
		if err == nil && m.idle(&e, changed, len(m.ctx.sent) > 0) {
			all = false
		} else {
			step(next, err)
		}
		made, more = nextChoices(made, m.ctx.choices)
	}
	m.trial.made = made
	return all
}

func sameOutcome[N, M any](a, b Outcome[N, M]) bool {
	if a.Err != nil || b.Err != nil {
		return a.Err != nil && b.Err != nil
	}
	return slices.Equal(a.choices, b.choices) && bytes.Equal(a.Next.key, b.Next.key) && slices.EqualFunc(a.Sent, b.Sent, sameSend)
}

func sameSend[M any](a, b *Envelope[M]) bool { return a.To == b.To && a.key == b.key }
