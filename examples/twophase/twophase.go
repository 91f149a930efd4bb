// Package twophase is two-phase commit, after Gray and Lamport's "Consensus on
// Transaction Commit": some resource managers, and a coordinator as the last node.
package twophase

import (
	"fmt"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Phase is how far a node has got. It is also the message that says so.
type Phase string

// The phases.
const (
	Working   Phase = "working"
	Prepared  Phase = "prepared"
	Committed Phase = "committed"
	Aborted   Phase = "aborted"
)

// A Node is a manager or the coordinator.
type Node struct {
	Phase Phase
	Heard map[model.ID]bool // by the coordinator: the managers that have prepared
}

type (
	context = model.Context[Phase]
	state   = model.State[Node, Phase]
)

// New returns the system with so many managers.
func New(managers int) model.System[Node, Phase] {
	coordinator := model.ID(managers + 1)
	working := func(self model.ID, n Node) bool { return self != coordinator && n.Phase == Working }
	undecided := func(self model.ID, n Node) bool { return self == coordinator && n.Phase == Working }
	decide := func(decision Phase) func(*context, *Node) {
		return func(c *context, n *Node) {
			n.Phase = decision
			c.Broadcast(decision)
		}
	}
	return model.System[Node, Phase]{
		Name:    fmt.Sprintf("two-phase-commit n=%d", managers),
		Nodes:   managers + 1,
		Network: model.Network{Unordered: true, Duplicating: true},
		Init:    func(_ *context, n *Node) { *n = Node{Working, map[model.ID]bool{}} },
		Actions: []model.Action[Node, Phase]{
			{Name: "prepare", When: working, Do: func(c *context, n *Node) {
				n.Phase = Prepared
				c.Send(coordinator, Prepared)
			}},
			{Name: "give-up", When: working, Do: func(_ *context, n *Node) { n.Phase = Aborted }},
			{Name: "abort", When: undecided, Do: decide(Aborted), Fair: true},
			{Name: "commit", Do: decide(Committed), When: func(self model.ID, n Node) bool {
				return undecided(self, n) && len(n.Heard) == managers
			}},
		},
		Receive: func(_ *context, n *Node, from model.ID, m Phase) {
			if m != Prepared {
				n.Phase = m
			} else if n.Phase == Working {
				n.Heard[from] = true
			}
		},
		Look: func(_ model.ID, n Node) model.Look { return model.Look{Label: string(n.Phase)} },
	}
}

// find returns a manager in the phase, or 0.
func find(s state, phase Phase) model.ID {
	for id, n := range s.Nodes() {
		if n.Phase == phase && int(id) < s.Len() {
			return id
		}
	}
	return 0
}

// The properties.
var (
	Consistent = properties.Agree[Node, Phase]("consistent", func(n Node) (Phase, bool) {
		return n.Phase, n.Phase == Committed || n.Phase == Aborted
	})
	CanCommit = properties.Sometimes("can-commit", func(s state) bool { return find(s, Committed) != 0 })
	Decided   = properties.EventuallyAlways("decided", func(s state) bool {
		return find(s, Working) == 0 && find(s, Prepared) == 0
	})
)
