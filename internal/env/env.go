// Package env is all of a system that is not a node: the links between the nodes, and
// the faults that can befall them. A run in place and a search both ask it which events
// there are, which of them are steps, and what fairness asks of them.
//
// The state of the links is an inbox for each node. Every other kind of fault is a [Part],
// whose state is one number.
package env

import (
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// An Env is the environment of one system. It holds no state, and never changes.
type Env struct {
	Links
	Parts []Part

	sys *node.System
}

// A Part is a piece of the environment with a state of its own, which starts as 0.
type Part interface {
	// Events appends the events that the part offers at a node, whatever its own state.
	Events(dst []node.Event, l *node.Local) []node.Event
	// Concerns reports whether an event depends on the part's state, or changes it.
	Concerns(e node.Event) bool
	// Apply returns the state after such an event, or false if the state forbids it.
	Apply(state uint32, e node.Event) (next uint32, allowed bool)
	// States returns how many states the part has.
	States() uint32
}

// New returns the environment of sys.
func New(sys *node.System) *Env {
	e := &Env{Links: Links{sys.Network}, sys: sys}
	if sys.Crashes > 0 {
		e.Parts = append(e.Parts, crashes{most: uint32(sys.Crashes), recovers: sys.Recover != nil})
	}
	return e
}

// OwnEvents appends the events of a node that need no message, other than its actions.
func (env *Env) OwnEvents(dst []node.Event, l *node.Local) []node.Event {
	for _, part := range env.Parts {
		dst = part.Events(dst, l)
	}
	return dst
}

// Allows reports whether the parts allow an event, given the state of each.
func (env *Env) Allows(states []uint32, e node.Event) bool {
	for i, part := range env.Parts {
		if !part.Concerns(e) {
			continue
		}
		if _, allowed := part.Apply(states[i], e); !allowed {
			return false
		}
	}
	return true
}

// Concerns reports whether an event depends on some part, or changes it.
func (env *Env) Concerns(e node.Event) bool {
	for _, part := range env.Parts {
		if part.Concerns(e) {
			return true
		}
	}
	return false
}

// Apply brings the states of the parts up to date with an event that they allow.
func (env *Env) Apply(states []uint32, e node.Event) {
	for i, part := range env.Parts {
		if part.Concerns(e) {
			states[i], _ = part.Apply(states[i], e)
		}
	}
}

// IsFault reports whether an event of some kind may always fail to happen, so that a run
// can end while one is possible.
func IsFault(k model.Kind) bool { return k == model.Duplicate || k == model.Lose || k == model.Crash }

// Due reports whether fairness makes an event happen sooner or later. A run is at rest
// where no such event is a step.
func (env *Env) Due(e node.Event) bool {
	return !IsFault(e.Kind) && (e.Kind != model.Act || env.sys.Actions[e.Action].Fair)
}

// A Duty is something that weak fairness does not let wait for ever: a fair
// action, a recovery, or the next message of a link. Duties are comparable.
type Duty struct {
	kind       model.Kind
	node, from model.ID
	action     int
	message    string
}

// Duty returns the duty that an event discharges, if any. The duty is pending wherever
// such an event is a step and is [Env.Due].
func (env *Env) Duty(e node.Event) (Duty, bool) {
	if e.Kind != model.Deliver && e.Kind != model.Lose {
		return Duty{kind: e.Kind, node: e.Node, action: e.Action}, env.Due(e)
	}
	// To lose a message is to give it its turn.
	d := Duty{kind: model.Deliver, node: e.Node, from: e.Envelope.From}
	if env.network.Unordered {
		d.message = e.Envelope.Key
	}
	return d, true
}
