package raft

import (
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type state = model.State[Server, Msg]

// everyPair claims that check passes for any two servers, in either order.
func everyPair(name, complaint string, check func(a, b Server) bool) properties.Property[Server, Msg] {
	return properties.Always(name, func(s state) error {
		for i, a := range s.Nodes() {
			for j, b := range s.Nodes() {
				if i != j && !check(a, b) {
					return properties.Errorf(complaint, i, j)
				}
			}
		}
		return nil
	})
}

// holds reports whether a server has all the entries that another has committed.
func (s *Server) holds(other Server) bool {
	return len(s.Log) >= other.Commit && len(other.Log) >= other.Commit && slices.Equal(s.Log[:other.Commit], other.Log[:other.Commit])
}

// Claims are Raft's guarantees of safety.
var Claims = []properties.Property[Server, Msg]{
	everyPair("election-safety", "servers %d and %d lead in one term", func(a, b Server) bool {
		return a.Role != Leader || b.Role != Leader || a.Term != b.Term
	}),
	everyPair("leader-completeness", "leader %d lacks an entry that server %d has committed", func(a, b Server) bool {
		return a.Role != Leader || a.Term < b.Term || a.holds(b)
	}),
	everyPair("state-machine-safety", "servers %d and %d have committed different entries", func(a, b Server) bool {
		return a.Commit < b.Commit || a.holds(b)
	}),
}
