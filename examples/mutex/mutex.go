// Package mutex is the mutual exclusion algorithm of Lamport's "Time, Clocks, and
// the Ordering of Events in a Distributed System". It needs FIFO links.
package mutex

import (
	"fmt"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Node is one process.
type Node struct {
	Clock    int
	Requests []int // by node: the clock of its pending request, or 0
	Acks     map[model.ID]bool
	Inside   bool
}

// A Msg is a Request, an Ack or a Release.
type Msg interface{ message() }

// The messages.
type (
	Request struct{ Clock int }
	Ack     struct{}
	Release struct{}
)

func (Request) message() {}
func (Ack) message()     {}
func (Release) message() {}

type (
	context = model.Context[Msg]
	state   = model.State[Node, Msg]
)

// New returns the system of so many nodes. Clocks grow without end, so it is cut
// off at maxClock.
func New(nodes, maxClock int) model.System[Node, Msg] {
	return model.System[Node, Msg]{
		Name:  fmt.Sprintf("lamport-mutex max-clock=%d", maxClock),
		Nodes: nodes,
		Init: func(_ *context, n *Node) {
			*n = Node{Clock: 1, Requests: make([]int, nodes), Acks: map[model.ID]bool{}}
		},
		Actions: []model.Action[Node, Msg]{
			{Name: "request", When: func(self model.ID, n Node) bool { return n.Requests[self-1] == 0 }, Do: request},
			{Name: "enter", When: mayEnter, Do: func(_ *context, n *Node) { n.Inside = true }, Fair: true},
			{Name: "exit", When: func(_ model.ID, n Node) bool { return n.Inside }, Do: exit, Fair: true},
		},
		Receive: receive,
		Bound: model.Bound[Node, Msg]{
			Name: fmt.Sprintf("clocks up to %d", maxClock),
			Node: func(n Node) bool { return n.Clock <= maxClock },
		},
	}
}

func request(c *context, n *Node) {
	n.Requests[c.Self()-1], n.Acks[c.Self()] = n.Clock, true
	c.Broadcast(Request{n.Clock})
}

func mayEnter(self model.ID, n Node) bool {
	mine := n.Requests[self-1]
	for i, theirs := range n.Requests {
		if theirs != 0 && (theirs < mine || theirs == mine && model.ID(i+1) < self) {
			return false
		}
	}
	return !n.Inside && len(n.Acks) == len(n.Requests)
}

func exit(c *context, n *Node) {
	n.Inside, n.Requests[c.Self()-1] = false, 0
	clear(n.Acks)
	c.Broadcast(Release{})
}

func receive(c *context, n *Node, from model.ID, m Msg) {
	switch m := m.(type) {
	case Request:
		n.Requests[from-1], n.Clock = m.Clock, max(m.Clock, n.Clock)+1
		c.Send(from, Ack{})
	case Ack:
		n.Acks[from] = true
	case Release:
		n.Requests[from-1] = 0
	}
}

// The properties.
var (
	Exclusion = properties.AtMostOne[Node, Msg]("mutual-exclusion", func(n Node) bool { return n.Inside })
	// Served is about the last node, which loses every tie.
	Served = properties.LeadsTo("request-is-served",
		func(s state) bool { return s.Node(model.ID(s.Len())).Requests[s.Len()-1] != 0 },
		func(s state) bool { return s.Node(model.ID(s.Len())).Inside })
)
