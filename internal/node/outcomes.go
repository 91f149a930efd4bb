package node

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// An Outcome is one way in which a node handles an event.
type Outcome struct {
	Next     *Local
	Changed  bool // Next has another key than the node had
	Deferred bool
	Sent     []*Envelope
	Settings []Setting // of timers; like Records, they are never reused
	Records  []*Envelope
	Choices  []Choice
	Names    []string // of the choices, if the step was being named
	// Err is a [*PanicError], or a rule that the handler broke. Only Choices and Names
	// are then of use.
	Err error
}

// The limits of one event, in all the ways to choose together.
const (
	maxOutcomes   = 1 << 20
	maxTotalPicks = 1 << 25
)

// Try handles e on a copy of l in each way to choose, for as long as yield returns true.
// An outcome is valid only during that call, unless it is passed to [Machine.Keep].
func (m *Machine) Try(l *Local, e Event, naming bool, yield func(*Outcome) bool) {
	m.call.naming = naming
	m.tryAll(l, e, func(next *Local) error { return m.copy(next, l, tight) }, yield)
	m.call.naming = false
}

// Keep returns an outcome of e at l in memory of its own.
func (m *Machine) Keep(l *Local, e Event, o *Outcome) Outcome {
	kept := *o
	kept.Choices = slices.Clone(o.Choices)
	kept.Sent = slices.Clone(o.Sent)
	switch {
	case o.Err != nil:
		kept.Next = nil
	case !o.Changed && !l.Partial():
		kept.Next = l
	default:
		kept.Next = new(*o.Next)
		kept.Next.key = slices.Clone(o.Next.key)
		o.Next.Value = nil // the next try must not write over it
		kept.Next.past = nil
		if !m.selfContained() {
			kept.Next.past = &history{l.past, l.past.len() + 1, e, kept.Choices}
		}
	}
	return kept
}

// Outcomes returns all that [Machine.Try] yields.
func (m *Machine) Outcomes(l *Local, e Event) (outcomes []Outcome) {
	m.Try(l, e, false, func(o *Outcome) bool {
		outcomes = append(outcomes, m.Keep(l, e, o))
		return true
	})
	return outcomes
}

// tryAll is Try with any way to make the copy.
func (m *Machine) tryAll(l *Local, e Event, makeCopy func(*Local) error, yield func(*Outcome) bool) {
	next, o := &m.trial, &m.tried
	m.made = m.made[:0]
	picks := 0
	for tried, more := 0, true; more; tried++ {
		err := makeCopy(next)
		if tried == maxOutcomes || picks > maxTotalPicks {
			err = m.blame(e, fmt.Errorf("it can choose in more than %d ways, or picks more than %d times in all of them", maxOutcomes, maxTotalPicks))
		}
		if err != nil {
			yield(&Outcome{Err: err})
			return
		}
		m.step(next, l, &e, m.Following(m.made), o)
		picks += len(o.Choices)
		m.made, more = nextChoices(m.made, o.Choices)
		if !yield(o) || errors.Is(o.Err, errEndlessPicks) {
			return
		}
	}
}

func sameOutcome(a, b Outcome) bool {
	if a.Err != nil || b.Err != nil {
		return a.Err != nil && b.Err != nil
	}
	return a.Deferred == b.Deferred && slices.Equal(a.Choices, b.Choices) &&
		bytes.Equal(a.Next.key, b.Next.key) && slices.EqualFunc(a.Sent, b.Sent, (*Envelope).Same) && a.sameAside(&b)
}

// HasAside reports whether the handler has set a timer or recorded an event.
func (o *Outcome) HasAside() bool { return len(o.Settings)+len(o.Records) > 0 }

// sameAside reports whether two outcomes do those things alike.
func (o *Outcome) sameAside(other *Outcome) bool {
	return slices.Equal(o.Settings, other.Settings) && slices.EqualFunc(o.Records, other.Records, (*Envelope).Same)
}
