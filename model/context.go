package model

import (
	"time"

	"github.com/canvassmc/canvass/internal/host"
)

// A Context is a handler's access to the system, for the length of one call.
type Context[M any] host.Context

func (c *Context[M]) served() host.Call { return (*host.Context)(c).Call() }

// Self returns the node that takes the step.
func (c *Context[M]) Self() ID { return ID(c.served().Self()) }

// Peers returns the other nodes that this one has a link to, in ascending order and in a
// new slice.
func (c *Context[M]) Peers() []ID { return peersOf(c.served()) }

func peersOf(call host.Call) []ID {
	if linked, sparse := call.Linked(); sparse {
		peers := make([]ID, len(linked))
		for i, id := range linked {
			peers[i] = ID(id)
		}
		return peers
	}
	self, peers := ID(call.Self()), make([]ID, call.Nodes()-1)
	for i := range peers {
		peers[i] = ID(i + 1)
		if peers[i] >= self {
			peers[i]++
		}
	}
	return peers
}

// Send puts a copy of m on the link to a node. It is an error if there is no such link.
func (c *Context[M]) Send(to ID, m M) {
	call := c.served()
	if slot := call.Open(int(to)); slot != nil {
		*(*M)(slot) = m
		call.Seal()
	}
}

// Broadcast sends m to every peer.
func (c *Context[M]) Broadcast(m M) {
	call := c.served()
	linked, sparse := call.Linked()
	for _, to := range linked {
		c.Send(ID(to), m)
	}
	for to := 1; !sparse && to <= call.Nodes(); to++ {
		if to != call.Self() {
			c.Send(ID(to), m)
		}
	}
}

// Defer leaves the message being received in flight; on a FIFO link, it holds
// up those behind it. A handler that defers must not send or change its node.
func (c *Context[M]) Defer() { c.served().Defer() }

// SetTimer has System.Timeout called with the name after so long, by this node's clock. If the
// timer is running, it starts again.
func (c *Context[M]) SetTimer(name string, after time.Duration) {
	c.served().SetTimer(name, after, after)
}

// SetTimerBetween is [Context.SetTimer] for any duration in a range, as a randomized timeout is.
func (c *Context[M]) SetTimerBetween(name string, least, most time.Duration) {
	c.served().SetTimer(name, least, most)
}

// StopTimer stops a timer, if it is running.
func (c *Context[M]) StopTimer(name string) { c.served().StopTimer(name) }

// Record shows a copy of an event to the observers of the properties, as part of this step.
func (c *Context[M]) Record(event any) { c.served().Record(event) }

// Pick returns one of the options, of which there must be some. An exhaustive
// search tries each.
func Pick[T, M any](c *Context[M], options []T) T {
	if len(options) == 0 {
		panic("Pick has no options")
	}
	call := c.served()
	var names []string
	if call.Naming() {
		for _, option := range options {
			names = append(names, call.Name(&option))
		}
	}
	return options[call.Pick(len(options), names)]
}
