package model

import (
	"fmt"
	"slices"
	"strings"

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

	errors []value.Pointer // those in the node that keep their identity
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

// steps returns the history from its start.
func (h *history[M]) steps() []*history[M] {
	steps := make([]*history[M], h.len())
	for ; h != nil; h = h.before {
		steps[h.length-1] = h
	}
	return steps
}

// ID returns the number of the node.
func (l *Local[N, M]) ID() ID { return l.id }

// Node returns the node's state.
func (l *Local[N, M]) Node() N { return *l.value }

// Down reports whether the node has crashed and not recovered.
func (l *Local[N, M]) Down() bool { return l.down }

// Key is equal for states that are the same. It is to be read only.
func (l *Local[N, M]) Key() []byte { return l.key }

// Partial reports whether the key leaves out part of the node, so that two
// histories with one key could go on differently.
func (l *Local[N, M]) Partial() bool { return l.shape.Partial }

// Bytes returns an estimate of the memory that the node and its key hold.
func (l *Local[N, M]) Bytes() int { return l.shape.Bytes + len(l.key) }

// valueKey returns the key without its first byte, which says whether l is down.
func (l *Local[N, M]) valueKey() []byte { return l.key[1:] }

// copying is a way to copy a node. What a handler does must not depend on which.
type copying int

const (
	tight   copying = iota // its slices are full
	roomy                  // they have spare capacity
	rebuilt                // it is made again by its history
)

// copyable reports whether a copy of l behaves as l does. If not, only its history
// can make another like it. Where a slice shares its memory, it takes the history to
// give the slice the capacity that it has in a plain run.
func (m *Machine[N, M]) copyable(l *Local[N, M]) bool {
	return !m.sys.Live && !l.shape.MutableError && !l.shape.SharedSlice
}

// copy makes c a node in the state of l that shares nothing with it. It reuses the
// memory of c.
func (m *Machine[N, M]) copy(c, l *Local[N, M], how copying) error {
	key := c.key[:0]
	node := c.value
	if node == nil {
		node = new(N)
	}
	*c = *l
	key = append(key, l.key...)
	c.key = key
	c.value = node
	switch {
	case how == rebuilt || !m.copyable(l):
		if err := m.rerun(c, l, func(*history[M]) {}); err != nil {
			return fmt.Errorf("node %d, run again through %s: %w", l.id, m.recount(l), rerunFault(err))
		}
	case how == roomy:
		m.nodes.Copy(node, l.value, l.shape, value.Roomy)
	default:
		m.nodes.Copy(node, l.value, l.shape, value.Tight)
	}
	return nil
}

// Rebuilt returns l as its history makes it, in memory of its own. That undoes
// whatever a guard or a property has done to l.
func (m *Machine[N, M]) Rebuilt(l *Local[N, M]) *Local[N, M] {
	c := &Local[N, M]{past: l.past}
	err := m.rerun(c, l, func(*history[M]) {})
	if err == nil {
		err = m.encode(c)
	}
	if err != nil {
		return l // its handlers are not deterministic, which other audits report
	}
	c.key = slices.Clone(m.key)
	return c
}

// rerun takes c through the history of l from its start, and calls after with each
// step. It does not keep the key of c up to date.
func (m *Machine[N, M]) rerun(c, l *Local[N, M], after func(*history[M])) error {
	start := &history[M]{event: Event[M]{Kind: Start, Node: l.id}}
	c.id = l.id
	c.value = new(N)
	c.down = false
	err := m.handle(c, &start.event, nil)
	after(start)
	for _, h := range l.past.steps() {
		if err != nil {
			break
		}
		err = m.handle(c, &h.event, m.following(h.choices))
		after(h)
	}
	return err
}

// recount returns the history of l in words.
func (m *Machine[N, M]) recount(l *Local[N, M]) string {
	words := []string{"start"}
	const most = 24
	for i, h := range l.past.steps() {
		if i == most {
			words = append(words, fmt.Sprintf("and %d more", l.past.len()-most))
			break
		}
		step := m.name(h.event, nil)
		for _, c := range h.choices {
			step.Choices = append(step.Choices, fmt.Sprintf("option %d of %d", c.picked+1, c.of))
		}
		words = append(words, step.String())
	}
	return "[" + strings.Join(words, "; ") + "]"
}
