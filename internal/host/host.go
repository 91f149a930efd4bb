// Package host is the engine's side of the types that users' code is handed.
//
// A handler gets a model.Context and a property gets a model.State. The engine has to
// make those, yet users should see nothing of how. So package model defines them as
// the opaque types here, and the engine converts.
//
// The engine does not know users' types. It holds a node or a message as an
// unsafe.Pointer, and only the generic code at the edge turns that back into a value.
package host

import (
	"time"
	"unsafe"

	"github.com/canvassmc/canvass/internal/value"
)

// A Call is one call of a handler, as the engine serves it. Nodes are numbered from 1.
type Call interface {
	Self() int
	Nodes() int
	// Linked returns the other nodes that this one has a link to, if the system has a graph.
	Linked() (peers []int, sparse bool)
	// Open starts a message to a node, and returns where to put its value. The caller
	// does that and then calls Seal, unless Open has returned nil.
	Open(to int) unsafe.Pointer
	Seal()
	Defer()
	SetTimer(name string, least, most time.Duration)
	StopTimer(name string)
	Record(event any)
	// Naming reports whether Pick wants names, which Name gives for a pointer to an option.
	Naming() bool
	Name(option any) string
	// Pick returns the index of one of so many options.
	Pick(options int, names []string) int
}

// A Context is what a model.Context is made of.
type Context struct{ call Call }

// NewContext returns a context that passes everything on to call.
func NewContext(call Call) *Context { return &Context{call} }

// Call returns what serves the context.
func (c *Context) Call() Call { return c.call }

// A Node is as much of a node as a property can see.
type Node struct {
	Value  unsafe.Pointer
	Number int32
	Down   bool
	// Pending says that Init picks, and has still to run as a step. Value is then the zero node.
	Pending bool
}

// A View is a state of a system. Its owner may change it between the calls of users' code.
type View struct {
	Nodes []*Node
	// Read, if it is set, notes each node that users' code has been shown.
	Read []bool
	// InFlight returns the envelopes, in a new slice.
	InFlight func() []*Seal
	// Observed, if it is set, returns the value of an observer, or nil if the state has none.
	Observed func(Observer) unsafe.Pointer
	// Traits, which is set for schedulers, appends a number for each simple field of a node.
	Traits func(dst []uint64, node unsafe.Pointer) []uint64
}

// Node returns one by its index, for users' code.
func (v *View) Node(i int) *Node {
	if v.Read != nil {
		v.Read[i] = true
	}
	return v.Nodes[i]
}

// With returns the same state, but with another value in each node.
func (v *View) With(value func(i int) unsafe.Pointer) State {
	other, nodes := &View{InFlight: v.InFlight, Observed: v.Observed}, make([]Node, len(v.Nodes))
	for i := range nodes {
		nodes[i] = *v.Node(i)
		nodes[i].Value = value(i)
		other.Nodes = append(other.Nodes, &nodes[i])
	}
	return other.State()
}

// An Observer stands for one, and is the same pointer wherever that one is meant.
type Observer unsafe.Pointer

// A State is what a model.State is made of.
type State struct{ view *View }

// State returns the state that follows v.
func (v *View) State() State { return State{v} }

// View returns what the state follows.
func (s State) View() *View { return s.view }

// A Seal is what the engine knows of a message. Every model.Envelope starts with one, so
// a pointer to either is a pointer to the other.
type Seal struct {
	Key    string // equal for messages that are equal
	Hash   uint32 // of the key, the same in every process
	Signal Signal // if it is no message
	Serial int    // numbers the messages of a run from 0, in the order sent
	Shape  value.Shape
	Errors *[]SentError // or nil if there are none
}

// A SentError is an error in a message, which keeps its identity.
type SentError struct {
	Pointer  value.Pointer
	Contents string // when it was sent, if it can be changed
}

// A Signal is an envelope with no message in it, by which a fault acts on an inbox. Users
// never see one. Its sender is that of the link concerned, or 0 for every link.
type Signal uint8

// The signals. The zero Signal is none.
const (
	Reset Signal = iota + 1 // empties the link
	Cut                     // empties it, and stays there to keep it empty
	Mend                    // takes away every Cut
)
