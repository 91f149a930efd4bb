package model

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/value"
)

// A Local is the state of one node, with one history that leads to it. Those
// that a [Machine] returns never change.
type Local[N, M any] struct {
	id    ID
	value *N
	down  bool
	key   []byte
	shape value.Shape
	past  *history[M]
}

// A history is the last step that a node took, and those before it.
type history[M any] struct {
	before  *history[M]
	length  int
	event   Event[M]
	choices []choice
}

func (h *history[M]) len() int {
	if h == nil {
		return 0
	}
	return h.length
}

// Node returns the node's state.
func (l *Local[N, M]) Node() N { return *l.value }

// Down reports whether the node has crashed and not recovered.
func (l *Local[N, M]) Down() bool { return l.down }

// Key is equal for states that are the same. It is to be read only.
func (l *Local[N, M]) Key() []byte { return l.key }

// Partial reports whether the key leaves out part of the node, so that two
// histories with one key could go on differently.
func (l *Local[N, M]) Partial() bool { return l.shape.Partial }

// An Outcome is one way in which a node can handle an event.
type Outcome[N, M any] struct {
	Next *Local[N, M]
	Sent []*Envelope[M]
	// Err is a [*PanicError] or a fault of the description. Next is then unset.
	Err error

	choices []choice
	names   []string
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
		o := Outcome[N, M]{Err: err, choices: slices.Clone(m.ctx.choices), names: m.ctx.names}
		if err == nil {
			o.Next, o.Sent = new(*next), slices.Clone(m.ctx.sent)
			o.Next.key, o.Next.past = slices.Clone(next.key), &history[M]{l.past, l.past.len() + 1, e, o.choices}
			next.value = nil // so that the next try makes another
		}
		outcomes = append(outcomes, o)
	})
	return outcomes, all
}

// tryAll handles e on a copy of l in each way to choose, and calls step for those
// that are one, with the details in m.ctx. It reports whether all were.
func (m *Machine[N, M]) tryAll(l *Local[N, M], e Event[M], how copying, step func(next *Local[N, M], err error)) (all bool) {
	all, m.trial.event = true, e
	made, next := m.trial.made[:0], &m.trial.local
	for tried, more := 0, true; more; tried++ {
		err := m.copy(next, l, how)
		if tried == maxOutcomes {
			err = m.blame(e, fmt.Errorf("it can choose in more than %d ways", maxOutcomes))
		}
		if err != nil {
			step(nil, err)
			break
		}
		changed, err := m.step(next, &m.trial.event, m.following(made))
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

// copying is a way to copy a node. What a handler does must not depend on which.
type copying int

const (
	tight   copying = iota // its slices are full
	roomy                  // they have spare capacity
	rebuilt                // it is made again by its history
)

// copy makes c a node in the state of l that shares nothing with it.
func (m *Machine[N, M]) copy(c, l *Local[N, M], how copying) error {
	key, n := c.key[:0], c.value
	if n == nil {
		n = new(N)
	}
	*c = *l
	key = append(key, l.key...)
	c.key, c.value = key, n
	if how != rebuilt && !m.sys.Live && !l.shape.Tangled {
		if *n = *l.value; how == roomy {
			m.nodes.DetachRoomy(n)
		} else {
			m.nodes.Detach(n)
		}
		return nil
	}
	if m.rerun(c, l, func(*history[M]) {}) != nil {
		return fmt.Errorf("node %d, run again through %s: %w", l.id, m.recount(l), errNotDeterministic)
	}
	return nil
}

// rerun takes c through the history of l from its start, and calls after with each
// step. It does not keep the key of c up to date.
func (m *Machine[N, M]) rerun(c, l *Local[N, M], after func(*history[M])) error {
	start := &history[M]{event: Event[M]{Kind: Start, Node: l.id}}
	c.id, c.value, c.down = l.id, new(N), false
	err := m.handle(c, &start.event, nil)
	after(start)
	for _, h := range l.past.steps() {
		if err == nil {
			err = m.handle(c, &h.event, m.following(h.choices))
			after(h)
		}
	}
	return err
}

// steps returns the history from its start.
func (h *history[M]) steps() []*history[M] {
	steps := make([]*history[M], h.len())
	for ; h != nil; h = h.before {
		steps[h.length-1] = h
	}
	return steps
}
