// Package paxos is single-decree Paxos with a planted bug, which the tutorial finds
// and fixes. Nodes 1 and 2 each propose once, and the others are acceptors.
package paxos

import (
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Vote is a value that an acceptor has accepted, and the ballot that it came in.
type Vote struct {
	Ballot int
	Value  string
}

// A Msg is one of the four messages.
type Msg any

// The messages. A proposer's ballot is its own number.
type (
	Prepare  struct{}
	Promise  struct{ Last Vote }
	Accept   struct{ Value string }
	Accepted struct{}
)

// A Node is a proposer or an acceptor.
type Node struct {
	Value              string // what a proposer proposes
	Highest            int    // the highest ballot among the votes that it has heard of
	Promises, Accepted int
	Chosen             string

	Promised int // an acceptor will take no lower ballot
	Vote     Vote
}

const proposers = 2

// New returns the system with so many acceptors.
func New(acceptors int) model.System[Node, Msg] {
	quorum := acceptors/2 + 1
	toAcceptors := func(c *model.Context[Msg], m Msg) {
		for i := range acceptors {
			c.Send(model.ID(proposers+1+i), m)
		}
	}
	return model.System[Node, Msg]{
		Nodes:   proposers + acceptors,
		Network: model.Network{Unordered: true},
		Actions: []model.Action[Node, Msg]{{
			Name: "propose",
			When: func(self model.ID, n Node) bool { return self <= proposers && n.Value == "" },
			Do: func(c *model.Context[Msg], n *Node) {
				n.Value = model.Pick(c, []string{"tea", "coffee"})
				toAcceptors(c, Prepare{})
			},
		}},
		Receive: func(c *model.Context[Msg], n *Node, from model.ID, m Msg) {
			switch ballot := int(from); m := m.(type) {
			case Prepare:
				if ballot > n.Promised {
					n.Promised = ballot
					c.Send(from, Promise{n.Vote})
				}
			case Promise:
				if n.Promises == quorum {
					return
				}
				if m.Last.Ballot > n.Highest {
					n.Highest, n.Value = m.Last.Ballot, m.Last.Value
				}
				if n.Promises++; n.Promises == quorum {
					toAcceptors(c, Accept{n.Value})
				}
			case Accept:
				if ballot >= n.Vote.Ballot {
					n.Promised, n.Vote = ballot, Vote{ballot, m.Value}
					c.Send(from, Accepted{})
				}
			case Accepted:
				if n.Accepted++; n.Accepted == quorum {
					n.Chosen = n.Value
				}
			}
		},
	}
}

// Properties say that at most one value is chosen, and that one can be.
var Properties = []properties.Property[Node, Msg]{
	properties.Always("agreement", func(s model.State[Node, Msg]) error {
		if a, b := s.Node(1).Chosen, s.Node(2).Chosen; a != "" && b != "" && a != b {
			return properties.Errorf("node %d has chosen %s and node %d has chosen %s", model.ID(1), a, model.ID(2), b)
		}
		return nil
	}),
	properties.Sometimes("both-learn", func(s model.State[Node, Msg]) bool {
		return s.Node(1).Chosen != "" && s.Node(2).Chosen != ""
	}),
}
