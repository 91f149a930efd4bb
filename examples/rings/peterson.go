package rings

import (
	"errors"
	"fmt"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
	"github.com/canvassmc/canvass/properties"
)

// A Node of Peterson's election is active until it becomes a relay. In each round, it hears the
// values of the two active nodes before it, and stays active if the nearer has the largest.
type Node struct {
	Relay, Leader bool
	Value         int
	First         int // the first value heard in this round, or 0
}

// identity spreads the numbers from 1 up around a ring, in strides of about seven.
func identity(self model.ID, nodes int) int {
	stride := 7
	for gcd(stride, nodes) > 1 {
		stride++
	}
	return int(self)*stride%nodes + 1
}

func gcd(a, b int) int {
	if b == 0 {
		return a
	}
	return gcd(b, a%b)
}

// Peterson returns the election in which all nodes start at once. If staleFirst is set, a node
// starts a round with the first value of the last, which is wrong.
func Peterson(nodes int, staleFirst bool) model.System[Node, int] {
	return model.System[Node, int]{
		Nodes: nodes,
		Graph: graphs.OneWayRing(nodes),
		Init: func(c *model.Context[int], n *Node) {
			n.Value = identity(c.Self(), nodes)
			c.Send(next(c), n.Value)
		},
		Receive: func(c *model.Context[int], n *Node, _ model.ID, value int) {
			switch {
			case n.Relay:
				c.Send(next(c), value)
			case n.First == 0 && value == n.Value:
				n.Leader = true
			case n.First == 0:
				n.First = value
				c.Send(next(c), value)
			case n.First > value && n.First > n.Value:
				n.Value = n.First
				if !staleFirst {
					n.First = 0
				}
				c.Send(next(c), n.Value)
			default:
				*n = Node{Relay: true}
			}
		},
		Look: look,
	}
}

func look(self model.ID, n Node) model.Look {
	switch {
	case n.Leader:
		return model.Look{Label: "leader", Group: self}
	case n.Relay:
		return model.Look{Label: "relay"}
	}
	return model.Look{Label: fmt.Sprint("active with ", n.Value)}
}

func leads(n Node) bool { return n.Leader }

// PetersonClaims are that at most one node leads, and that every run ends with one that does.
var PetersonClaims = []properties.Property[Node, int]{
	properties.AtMostOne[Node, int]("unique-leader", leads),
	properties.Terminates("termination", func(s model.State[Node, int]) error {
		if len(those(s, leads)) == 0 {
			return errors.New("the run ends with no leader")
		}
		return nil
	}),
}
