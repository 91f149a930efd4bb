package raft

import (
	"errors"
	"slices"

	"github.com/canvassmc/canvass/properties"
)

// An outline is all that the claims need to know of a server.
type outline struct {
	Leads        bool
	Term, Commit int
	Log          []int
}

// everyPair claims that check passes for any two servers, in either order.
func everyPair(name, complaint string, check func(a, b outline) bool) properties.Property[Server, Msg] {
	view := func(s Server) outline { return outline{s.Role == Leader, s.Term, s.Commit, s.Log} }
	return properties.EveryPair[Server, Msg](name, view, func(a, b outline) error {
		if !check(a, b) {
			return errors.New(complaint)
		}
		return nil
	})
}

// holds reports whether a server has all the entries that another has committed.
func (s outline) holds(other outline) bool {
	return len(s.Log) >= other.Commit && len(other.Log) >= other.Commit && slices.Equal(s.Log[:other.Commit], other.Log[:other.Commit])
}

// Claims are Raft's guarantees of safety.
var Claims = []properties.Property[Server, Msg]{
	everyPair("election-safety", "both lead in one term", func(a, b outline) bool {
		return !a.Leads || !b.Leads || a.Term != b.Term
	}),
	everyPair("leader-completeness", "the first leads, and lacks an entry that the second has committed", func(a, b outline) bool {
		return !a.Leads || a.Term < b.Term || a.holds(b)
	}),
	everyPair("state-machine-safety", "they have committed different entries", func(a, b outline) bool {
		return a.Commit < b.Commit || a.holds(b)
	}),
}
