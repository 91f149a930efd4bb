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
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/model"
)

// A System is a [model.System] whose nodes and messages are untyped pointers. Its
// functions are nil where the user's are.
type System struct {
	Name    string
	Nodes   int
	Network model.Network
	Crashes int
	Live    bool
	Ignore  []string

	Init    func(c *host.Context, n unsafe.Pointer)
	Actions []Action
	Receive func(c *host.Context, n unsafe.Pointer, from model.ID, m unsafe.Pointer)
	Recover func(c *host.Context, n, before unsafe.Pointer)
	Look    func(self model.ID, n unsafe.Pointer) model.Look

	BoundName  string
	BoundNode  func(n unsafe.Pointer) bool
	BoundState func(host.State) bool

	nodes, messages userType
	// newEnvelopes allocates so many, one after another, and returns the first.
	newEnvelopes                func(count int) unsafe.Pointer
	envelopeSize, payloadOffset uintptr
}

// An Action is a [model.Action] on untyped nodes.
type Action struct {
	Name string
	When func(self model.ID, n unsafe.Pointer) bool
	Do   func(c *host.Context, n unsafe.Pointer)
	Fair bool
}

// A userType has what the engine needs to do with values of a type that it does not know.
type userType struct {
	reflect.Type
	alloc  func() unsafe.Pointer
	assign func(dst, src unsafe.Pointer)
}

func (s *System) validate() error {
	switch {
	case s.Nodes < 1 || s.Nodes > model.MaxNodes:
		return fmt.Errorf("a system has from 1 to %d nodes, not %d", model.MaxNodes, s.Nodes)
	case s.Crashes < 0 || s.Crashes > model.MaxCrashes:
		return fmt.Errorf("a system has from 0 to %d crashes, not %d", model.MaxCrashes, s.Crashes)
	case s.BoundName == "" && (s.BoundNode != nil || s.BoundState != nil):
		return errors.New("the bound needs a Name, for verdicts to cite")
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

// An Event is a [model.Event], with the same layout.
type Event struct {
	Kind     model.Kind
	Node     model.ID
	Action   int
	Envelope *Envelope
}

// An Envelope is the start of a [model.Envelope]. The message follows it in memory, so
// only a [Machine] can make or copy one.
type Envelope struct {
	host.Seal
	From, To model.ID
}

// Bytes returns an estimate of the memory that the message and its key hold.
func (e *Envelope) Bytes() int { return int(e.Shape.Bytes) + len(e.Key) }

// Same reports whether two envelopes have equal messages on the same link.
func (e *Envelope) Same(other *Envelope) bool {
	return e.From == other.From && e.To == other.To && e.Key == other.Key
}
