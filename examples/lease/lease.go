// Package lease is a lock that is granted for a time, so that a holder which dies does not keep it.
// A client holds it once a majority of the servers have granted it.
package lease

import (
	"time"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A Config picks a system. The servers come first among its nodes, and then two clients.
type Config struct {
	Servers int
	// A server keeps a grant for Term. A client gives the lock up a Margin sooner.
	Term, Margin time.Duration
	Drift        float64
	// FromReceipt has a client time its lease from when it gets the lock, and not from when it
	// asks. That is wrong, since a grant can be in flight for any time.
	FromReceipt bool
}

// A Node is a server or a client.
type Node struct {
	GrantedTo model.ID // by a server
	Stage     Stage    // of a client
	Grants    int
}

// A Stage is how far a client has got. Each tries once.
type Stage int

// The stages.
const (
	Idle Stage = iota
	Asking
	Holding
	Done
)

func (s Stage) String() string { return [...]string{"idle", "asking", "holding", "done"}[s] }

// The messages.
const (
	Acquire = "Acquire"
	Grant   = "Grant"
)

type context = model.Context[string]

// New returns the system that cfg describes. Only servers can crash, and they come back empty.
func New(cfg Config) model.System[Node, string] {
	sys := model.System[Node, string]{
		Nodes:  cfg.Servers + 2,
		Clocks: model.Clocks{Drift: cfg.Drift},
		Actions: []model.Action[Node, string]{{
			Name: "acquire",
			When: func(self model.ID, n Node) bool { return int(self) > cfg.Servers && n.Stage == Idle },
			Do:   cfg.acquire,
		}},
		Receive: cfg.receive,
		Timeout: func(_ *context, n *Node, timer string) {
			if timer == "grant" {
				n.GrantedTo = 0
			} else {
				*n = Node{Stage: Done}
			}
		},
		Recover: func(*context, *Node, Node) {},
		Look:    cfg.look,
	}
	for id := range model.ID(cfg.Servers) {
		sys.Faulty = append(sys.Faulty, id+1)
	}
	return sys
}

func (cfg Config) acquire(c *context, n *Node) {
	n.Stage = Asking
	for server := range model.ID(cfg.Servers) {
		c.Send(server+1, Acquire)
	}
	if !cfg.FromReceipt {
		c.SetTimer("lease", cfg.Term-cfg.Margin)
	}
}

func (cfg Config) receive(c *context, n *Node, from model.ID, m string) {
	switch {
	case m == Acquire && n.GrantedTo == 0:
		n.GrantedTo = from
		c.SetTimer("grant", cfg.Term)
		c.Send(from, Grant)
	case m == Grant && n.Stage == Asking && n.Grants < cfg.Servers/2:
		n.Grants++
	case m == Grant && n.Stage == Asking:
		*n = Node{Stage: Holding}
		if cfg.FromReceipt {
			c.SetTimer("lease", cfg.Term-cfg.Margin)
		}
	}
}

func (cfg Config) look(self model.ID, n Node) model.Look {
	if int(self) <= cfg.Servers {
		return model.Look{Label: "server", Parent: n.GrantedTo}
	}
	return model.Look{Label: n.Stage.String(), Group: self}
}

// OneHolder claims that two clients never hold the lock at once.
var OneHolder = properties.Always("one-holder", func(s model.State[Node, string]) error {
	a, b := model.ID(s.Len()-1), model.ID(s.Len())
	if s.Node(a).Stage == Holding && s.Node(b).Stage == Holding {
		return properties.Errorf("clients %d and %d both hold the lock", a, b)
	}
	return nil
})
