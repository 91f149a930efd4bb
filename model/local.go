package model

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/model/internal/value"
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
	return m.outcomes(l, e, false)
}

func (m *Machine[N, M]) outcomes(l *Local[N, M], e Event[M], rebuild bool) (outcomes []Outcome[N, M], all bool) {
	all = true
	for made, tried := []choice{}, 0; made != nil; tried++ {
		next, err := m.copy(l, rebuild)
		if tried == maxOutcomes {
			err = m.blame(e, fmt.Errorf("it can choose in more than %d ways", maxOutcomes))
		}
		if err != nil {
			return []Outcome[N, M]{{Err: err}}, true
		}
		changed, err := m.step(next, &e, following(made))
		o := Outcome[N, M]{Err: err, choices: slices.Clone(m.ctx.choices), names: m.ctx.names}
		made = nextChoices(o.choices)
		if err == nil {
			if m.idle(&e, changed, len(m.ctx.sent) > 0) {
				all = false
				continue
			}
			next.past = &history[M]{l.past, l.past.len() + 1, e, o.choices}
			o.Next, o.Sent = next, slices.Clone(m.ctx.sent)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, all
}

// copy returns a node in the state of l that shares nothing with it.
func (m *Machine[N, M]) copy(l *Local[N, M], rebuild bool) (*Local[N, M], error) {
	c := *l
	c.value, c.key = new(N), slices.Clone(l.key)
	if !rebuild && !m.sys.Live && !l.shape.Tangled {
		*c.value = *l.value
		m.nodes.Detach(c.value)
		return &c, nil
	}
	c.down = false
	err := m.handle(&c, &Event[M]{Kind: Start, Node: l.id}, nil)
	for _, h := range l.past.steps() {
		if err == nil {
			err = m.handle(&c, &h.event, following(h.choices))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("node %d, run again through %s: %w", l.id, m.recount(l), errNotDeterministic)
	}
	return &c, nil
}

// steps returns the history from its start.
func (h *history[M]) steps() []*history[M] {
	steps := make([]*history[M], h.len())
	for ; h != nil; h = h.before {
		steps[h.length-1] = h
	}
	return steps
}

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
		if again, _ := m.outcomes(l, e, i == 1 && l.past.len() <= 64); !sameOutcomes(outcomes, again) {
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
	if !sameOutcomes(outcomes, others) {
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

func sameOutcomes[N, M any](a, b []Outcome[N, M]) bool {
	return slices.EqualFunc(a, b, func(a, b Outcome[N, M]) bool {
		if a.Err != nil || b.Err != nil {
			return a.Err != nil && b.Err != nil
		}
		return slices.Equal(a.choices, b.choices) && bytes.Equal(a.Next.key, b.Next.key) &&
			slices.EqualFunc(a.Sent, b.Sent, func(a, b *Envelope[M]) bool { return a.To == b.To && a.key == b.key })
	})
}
