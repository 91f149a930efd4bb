// Package abd is the quorum register of Attiya, Bar-Noy and Dolev, for many writers. Each operation
// asks a majority of the servers for their newest value, and then has a majority store one.
package abd

import (
	"cmp"

	"github.com/anishathalye/porcupine"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties/linear"
)

// A Version is a value with its place in the order of all writes.
type Version struct {
	Count  int
	Writer model.ID
	Value  int
}

func newer(a, b Version) Version {
	if cmp.Or(a.Count-b.Count, int(a.Writer-b.Writer)) > 0 {
		return a
	}
	return b
}

// A Node is a server, which uses only Newest, or a client.
type Node struct {
	Newest  Version
	Begun   int // how many operations the client has
	Phase   Phase
	Answers int // in this phase
}

// A Phase is the part of an operation that a client is in.
type Phase int

// The phases.
const (
	Idle Phase = iota
	Query
	Store
)

func (p Phase) String() string { return [...]string{"idle", "query", "store"}[p] }

// A Msg is a client's request in some phase of an operation, or a server's answer to it.
type Msg struct {
	Kind      Phase
	Operation int
	Version   Version
}

// The operations. A write returns nil, and a read the value.
type (
	Read  struct{}
	Write struct{ Value int }
)

// A Config picks a system. The servers come first among its nodes.
type Config struct {
	Servers int
	// Scripts has the operations of each client, as the letters w and r.
	Scripts []string
	// NoWriteBack has a read return without storing what it has seen, which is wrong.
	NoWriteBack bool
}

type context = model.Context[Msg]

// New returns the system that cfg describes. Only servers can crash.
func New(cfg Config) model.System[Node, Msg] {
	sys := model.System[Node, Msg]{
		Nodes:   cfg.Servers + len(cfg.Scripts),
		Network: model.Network{Unordered: true},
		Actions: []model.Action[Node, Msg]{{
			Name: "begin",
			When: func(self model.ID, n Node) bool { return n.Phase == Idle && n.Begun < len(cfg.script(self)) },
			Do:   cfg.begin,
		}},
		Receive: func(c *context, n *Node, from model.ID, m Msg) {
			if int(c.Self()) <= cfg.Servers {
				serve(c, n, from, m)
			} else if m.Operation == n.Begun && m.Kind == n.Phase {
				cfg.hear(c, n, m.Version)
			}
		},
		Recover: func(_ *context, n *Node, before Node) { *n = before },
	}
	for id := range model.ID(cfg.Servers) {
		sys.Faulty = append(sys.Faulty, id+1)
	}
	return sys
}

func (cfg Config) script(id model.ID) string {
	if int(id) <= cfg.Servers {
		return ""
	}
	return cfg.Scripts[int(id)-cfg.Servers-1]
}

// operation returns the one that a client is in. Each write has a value of its own.
func (cfg Config) operation(self model.ID, n *Node) any {
	if cfg.script(self)[n.Begun-1] == 'w' {
		return Write{10*n.Begun + int(self) - cfg.Servers}
	}
	return Read{}
}

func serve(c *context, n *Node, client model.ID, m Msg) {
	n.Newest = newer(n.Newest, m.Version)
	m.Version = Version{}
	if m.Kind == Query {
		m.Version = n.Newest
	}
	c.Send(client, m)
}

func (cfg Config) begin(c *context, n *Node) {
	n.Begun++
	linear.Call(c, cfg.operation(c.Self(), n))
	cfg.ask(c, n, Query)
}

func (cfg Config) ask(c *context, n *Node, phase Phase) {
	n.Phase, n.Answers = phase, 0
	for server := range model.ID(cfg.Servers) {
		c.Send(server+1, Msg{phase, n.Begun, n.Newest})
	}
}

func (cfg Config) hear(c *context, n *Node, v Version) {
	n.Newest = newer(n.Newest, v)
	n.Answers++
	write, writes := cfg.operation(c.Self(), n).(Write)
	switch {
	case n.Answers <= cfg.Servers/2:
	case n.Phase == Query && writes:
		n.Newest = Version{n.Newest.Count + 1, c.Self(), write.Value}
		cfg.ask(c, n, Store)
	case n.Phase == Query && !cfg.NoWriteBack:
		cfg.ask(c, n, Store)
	case writes:
		linear.Return(c, nil)
		*n = Node{Begun: n.Begun}
	default:
		linear.Return(c, n.Newest.Value)
		*n = Node{Begun: n.Begun}
	}
}

// Linearizable claims that the servers together act as one register.
var Linearizable = linear.Property[Node, Msg]("linearizable", porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		if write, ok := input.(Write); ok {
			return true, write.Value
		}
		return output == state, state
	},
})
