package model

import (
	"iter"

	"github.com/canvassmc/canvass/internal/value"
)

// A State is a read-only view of a system between two steps. It is valid only
// during the call that it is passed to, and nothing reached through it may be
// changed.
type State[N, M any] struct{ view *view[N, M] }

type view[N, M any] struct {
	locals   []*Local[N, M]
	inFlight func() []*Envelope[M]
	nodes    value.Typed[N]
}

// NewState returns a view that follows the contents of locals, one for each
// node, and calls inFlight only when asked for the messages.
func (m *Machine[N, M]) NewState(locals []*Local[N, M], inFlight func() []*Envelope[M]) State[N, M] {
	return State[N, M]{&view[N, M]{locals, inFlight, m.nodes}}
}

// Len returns the number of nodes.
func (s State[N, M]) Len() int { return len(s.view.locals) }

// Node returns the state of a node; if it is down, the state it crashed in.
func (s State[N, M]) Node(id ID) N { return *s.view.locals[id-1].value }

// Nodes yields every node in order.
func (s State[N, M]) Nodes() iter.Seq2[ID, N] {
	return func(yield func(ID, N) bool) {
		for i, l := range s.view.locals {
			if !yield(ID(i+1), *l.value) {
				return
			}
		}
	}
}

// Down reports whether a node has crashed and not recovered.
func (s State[N, M]) Down(id ID) bool { return s.view.locals[id-1].down }

// Traits appends a number for each simple field of a node: its value, or its
// length. They let a scheduler tell what is new without knowing the protocol.
func (s State[N, M]) Traits(dst []uint64, id ID) []uint64 {
	return s.view.nodes.Traits(dst, s.view.locals[id-1].value)
}

// InFlight returns the messages in flight, by receiver and then by sender. An
// exhaustive search is slower for a property that calls it.
func (s State[N, M]) InFlight() []*Envelope[M] { return s.view.inFlight() }
