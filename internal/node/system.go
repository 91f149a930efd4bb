// Package node runs the handlers of one node, and audits them.
//
// A [System] is a user's model.System with its types taken out, so that the engine is
// compiled once for all protocols. A [Local] is one state of one node, with a history
// that leads to it. An [Event] is something that can happen at a node, and an [Outcome]
// is one way in which the node handles it. A [Machine] runs handlers, for one goroutine.
//
// The key of a node or a message is a string of bytes that is equal for equal values. It
// is partial if it leaves something out. A reader is a function that may only read, such
// as a guard or a property.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// A System is a [model.System] whose nodes and messages are untyped pointers. Its
// functions are nil where the user's are.
type System struct {
	Name    string
	Nodes   int
	Network model.Network
	Graph   model.Graph
	Live    bool
	Ignore  []string

	Crashes, Losses, Partitions int
	Heals                       bool
	Faulty                      []model.ID

	Init    func(c *host.Context, n unsafe.Pointer)
	Actions []Action
	Receive func(c *host.Context, n unsafe.Pointer, from model.ID, m unsafe.Pointer)
	Recover func(c *host.Context, n, before unsafe.Pointer)
	Timeout func(c *host.Context, n unsafe.Pointer, timer string)
	Clocks  model.Clocks
	Look    func(self model.ID, n unsafe.Pointer) model.Look

	BoundName  string
	BoundNode  func(n unsafe.Pointer) bool
	BoundState func(host.State) bool

	peers           [][]int // of each node, in ascending order, if there is a graph
	nodes, messages userType
	// newEnvelopes allocates so many, one after another, and returns the first.
	newEnvelopes                func(count int) unsafe.Pointer
	envelopeSize, payloadOffset uintptr
}

// An Action is a [model.Action] on untyped nodes.
type Action struct {
	Name               string
	When               func(self model.ID, n unsafe.Pointer) bool
	Do                 func(c *host.Context, n unsafe.Pointer)
	Fair, StronglyFair bool
}

// A userType has what the engine needs to do with values of a type that it does not know.
type userType struct {
	reflect.Type
	alloc  func() unsafe.Pointer
	assign func(dst, src unsafe.Pointer)
}

// Header returns a trace of the system, with no steps.
func (s *System) Header() trace.Trace {
	return trace.Trace{
		Protocol: s.Name, Nodes: s.Nodes, Network: s.Network, Graph: s.Graph,
		Crashes: s.Crashes, Losses: s.Losses, Partitions: s.Partitions, Heals: s.Heals, Faulty: s.Faulty,
	}
}

// Validate returns what is wrong with the system, as far as its types are not to blame.
func (s *System) Validate() error {
	switch {
	case s.Nodes < 1 || s.Nodes > model.MaxNodes:
		return fmt.Errorf("a system has from 1 to %d nodes, not %d", model.MaxNodes, s.Nodes)
	case s.BoundName == "" && (s.BoundNode != nil || s.BoundState != nil):
		return errors.New("the bound needs a Name, for verdicts to cite")
	}
	if err := cmp.Or(s.Graph.Validate(s.Nodes), s.validateFaults(), s.validateClocks()); err != nil {
		return err
	}
	named := map[string]bool{}
	for i, a := range s.Actions {
		switch {
		case strings.TrimSpace(a.Name) == "" || a.Do == nil:
			return fmt.Errorf("action %d needs a Name and a Do", i+1)
		case named[a.Name]:
			return fmt.Errorf("two actions are named %q", a.Name)
		}
		named[a.Name] = true
	}
	return nil
}

func (s *System) validateFaults() error {
	for i, budget := range []int{s.Crashes, s.Losses, s.Partitions} {
		if budget < 0 || budget > model.MaxCrashes {
			return fmt.Errorf("a system has from 0 to %d %s, not %d", model.MaxCrashes, []string{"crashes", "losses", "partitions"}[i], budget)
		}
	}
	for _, id := range s.Faulty {
		if id < 1 || int(id) > s.Nodes {
			return fmt.Errorf("node %d cannot be faulty: the nodes are 1 to %d", id, s.Nodes)
		}
	}
	if s.Partitions > 0 && s.Nodes > model.MaxPartitioned {
		return fmt.Errorf("a system with partitions has at most %d nodes, not %d", model.MaxPartitioned, s.Nodes)
	}
	return nil
}

// listPeers reads the graph, which must be valid.
func (s *System) listPeers() {
	if s.Graph == nil {
		return
	}
	s.peers = make([][]int, s.Nodes)
	for _, link := range s.Graph.Links() {
		s.peers[link.From-1] = append(s.peers[link.From-1], int(link.To))
	}
}

// HasLink reports whether one node can send to another.
func (s *System) HasLink(from, to model.ID) bool {
	if s.peers == nil || from == to {
		return true
	}
	_, found := slices.BinarySearch(s.peers[from-1], int(to))
	return found
}

// IsFaulty reports whether faults may befall a node and its links.
func (s *System) IsFaulty(id model.ID) bool {
	return len(s.Faulty) == 0 || slices.Contains(s.Faulty, id)
}

// An Event is a [model.Event], with the same layout.
type Event struct {
	Kind model.Kind
	Node model.ID
	// Action is also set for the loss of a message that is not first on a FIFO link. It then
	// counts the equal messages on that link, up to and including that one.
	Action   int
	Envelope *Envelope
	Timer    string
}

// An Envelope is the start of a [model.Envelope]. The message follows it in memory, so
// only a [Machine] can make or copy one.
type Envelope struct {
	host.Seal
	From, To model.ID
}

// Bytes returns an estimate of the memory that the message and its key hold.
func (e *Envelope) Bytes() int { return int(e.Shape.Bytes) + len(e.Key) }

// IsSignal reports whether the envelope holds no message: see [host.Signal].
func (e *Envelope) IsSignal() bool { return e.Signal != 0 }

// Same reports whether two envelopes have equal messages on the same link.
func (e *Envelope) Same(other *Envelope) bool {
	return e.From == other.From && e.To == other.To && e.Key == other.Key
}

// SameEvent reports whether two events are equal, but for which of two equal messages they are about.
func SameEvent(a, b Event) bool {
	return a.Kind == b.Kind && a.Node == b.Node && a.Action == b.Action && a.Timer == b.Timer && (a.Envelope == nil || a.Envelope.Same(b.Envelope))
}
