package model

import (
	"iter"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
)

// A State is a read-only view of a system between two steps. It is valid only
// during the call that it is passed to, and nothing reached through it may be
// changed.
type State[N, M any] host.State

// Len returns the number of nodes.
func (s State[N, M]) Len() int { return len(host.State(s).View().Nodes) }

// Node returns the state of a node; if it is down, the state it crashed in.
func (s State[N, M]) Node(id ID) N { return *(*N)(host.State(s).View().Node(int(id) - 1).Value) }

// Nodes yields every node in order.
func (s State[N, M]) Nodes() iter.Seq2[ID, N] {
	return func(yield func(ID, N) bool) {
		v := host.State(s).View()
		for i := range v.Nodes {
			if !yield(ID(i+1), *(*N)(v.Node(i).Value)) {
				return
			}
		}
	}
}

// Down reports whether a node has crashed and not recovered.
func (s State[N, M]) Down(id ID) bool { return host.State(s).View().Node(int(id) - 1).Down }

// InFlight returns the messages in flight, by receiver and then by sender. An
// exhaustive search is slower for a property that calls it.
func (s State[N, M]) InFlight() []*Envelope[M] {
	seals := host.State(s).View().InFlight()
	return *(*[]*Envelope[M])(unsafe.Pointer(&seals))
}
