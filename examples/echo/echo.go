// Package echo is the echo algorithm of Chang and of Segall. Node 1 floods any connected graph
// with a wave, which builds a spanning tree, and learns when every node has been reached.
package echo

import (
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Node is one process.
type Node struct {
	Parent model.ID // whom it first heard from; node 1 is its own
	Heard  int      // from so many peers
	Done   bool     // it has answered its parent
}

// A Wave is the only message. It is an echo when it goes to the sender's parent.
type Wave struct{}

type state = model.State[Node, Wave]

// New returns the system on the complete graph: set its Graph for another. If impatient is set,
// a node answers its parent as soon as one more peer has been heard, which is wrong.
func New(nodes int, impatient bool) model.System[Node, Wave] {
	return model.System[Node, Wave]{
		Nodes: nodes,
		Init: func(c *model.Context[Wave], n *Node) {
			if c.Self() == 1 {
				*n = Node{Parent: 1, Done: len(c.Peers()) == 0}
				c.Broadcast(Wave{})
			}
		},
		Receive: func(c *model.Context[Wave], n *Node, from model.ID, _ Wave) {
			if n.Parent == 0 {
				n.Parent = from
				for _, peer := range c.Peers() {
					if peer != from {
						c.Send(peer, Wave{})
					}
				}
			}
			n.Heard++
			awaited := len(c.Peers())
			if impatient && c.Self() != 1 {
				awaited = min(awaited, 2)
			}
			n.Done = n.Heard >= awaited
			if n.Heard == awaited && c.Self() != 1 {
				c.Send(n.Parent, Wave{})
			}
		},
		Look: look,
	}
}

func look(_ model.ID, n Node) model.Look {
	switch {
	case n.Done:
		return model.Look{Label: "done", Group: 1, Parent: n.Parent}
	case n.Parent != 0:
		return model.Look{Label: "waiting", Parent: n.Parent}
	}
	return model.Look{}
}

// Claims are that node 1 is done only when all are, and that every run ends with it done.
var Claims = []properties.Property[Node, Wave]{
	properties.Always("root-is-last", func(s state) error {
		for id, n := range s.Nodes() {
			if s.Node(1).Done && !n.Done {
				return properties.Errorf("node %d is done, and node %d is not", model.ID(1), id)
			}
		}
		return nil
	}),
	properties.Terminates("termination", func(s state) error {
		if !s.Node(1).Done {
			return properties.Errorf("the run ends with node %d still waiting", model.ID(1))
		}
		return nil
	}),
}
