package model

import (
	"bytes"
	"errors"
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

// The limits of one event, in all the ways to choose together.
const (
	maxOutcomes   = 1 << 20
	maxTotalPicks = 1 << 25
)

// Ways says how the ways to handle an event have turned out, besides being steps.
type Ways struct {
	AllSteps bool // none defers or does nothing
	AllDefer bool
}

// Outcomes returns the steps that e can be at l, one for each way to choose.
// The ways that defer or do nothing are left out.
func (m *Machine[N, M]) Outcomes(l *Local[N, M], e Event[M]) (outcomes []Outcome[N, M], ways Ways) {
	ways = m.EachOutcome(l, e, func(o Outcome[N, M]) bool {
		outcomes = append(outcomes, o)
		return true
	})
	return outcomes, ways
}

// EachOutcome is [Machine.Outcomes] one at a time, for as long as yield returns true.
func (m *Machine[N, M]) EachOutcome(l *Local[N, M], e Event[M], yield func(Outcome[N, M]) bool) Ways {
	makeCopy := func(next *Local[N, M]) error { return m.copy(next, l, tight) }
	return m.tryAll(makeCopy, l, e, func(next *Local[N, M], err error) bool {
		o := m.outcome(next, err)
		if err == nil {
			o.Next.past = &history[M]{l.past, l.past.len() + 1, e, o.choices}
		}
		return yield(o)
	})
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

// tryAll handles e in each way to choose, each time on a new copy of l. It calls step
// for the ways that are one, with the details in m.ctx, until that returns false.
func (m *Machine[N, M]) tryAll(makeCopy func(*Local[N, M]) error, l *Local[N, M], e Event[M], step func(*Local[N, M], error) bool) Ways {
	ways := Ways{AllSteps: true, AllDefer: true}
	m.trial.event = e
	next := &m.trial.local
	made := m.trial.made[:0]
	picks := 0
	for tried, more := 0, true; more; tried++ {
		err := makeCopy(next)
		if tried == maxOutcomes || picks > maxTotalPicks {
			err = m.blame(e, fmt.Errorf("it can choose in more than %d ways, or picks more than %d times in all of them", maxOutcomes, maxTotalPicks))
		}
		if err != nil {
			step(nil, err)
			return Ways{}
		}
		changed, err := m.stepCopy(next, l, &m.trial.event, m.following(made))
		ways.AllDefer = ways.AllDefer && err == nil && m.ctx.deferred
		if err == nil && m.idle(&e, changed, len(m.ctx.sent) > 0) {
			ways.AllSteps = false
		} else if !step(next, err) || errors.Is(err, errEndlessPicks) {
			break
		}
		picks += len(m.ctx.choices)
		made, more = nextChoices(made, m.ctx.choices)
	}
	m.trial.made = made
	return ways
}

func sameOutcome[N, M any](a, b Outcome[N, M]) bool {
	if a.Err != nil || b.Err != nil {
		return a.Err != nil && b.Err != nil
	}
	return slices.Equal(a.choices, b.choices) && bytes.Equal(a.Next.key, b.Next.key) && slices.EqualFunc(a.Sent, b.Sent, sameSend)
}

func sameSend[M any](a, b *Envelope[M]) bool { return a.To == b.To && a.key == b.key }
