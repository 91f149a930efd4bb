// Package env is all of a system that is not a node: the links between the nodes, the
// faults that can befall them, and time. A run in place and a search both ask it which events
// there are, which of them are steps, and what fairness asks of them.
//
// The state of the links is an inbox for each node. Every other kind of fault is a [Part],
// whose state is one number. A part acts on the inboxes by signals: see [host.Signal].
package env

import (
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// An Env is the environment of one system. It holds no state, and never changes.
type Env struct {
	Links
	Parts []Part

	unit, fast, slow int64 // see [node.System.Scale]
}

// A Part is a piece of the environment with a state of its own, which starts as 0.
type Part interface {
	// Events appends the events that the part offers at a node, whatever its own state.
	Events(dst []node.Event, l *node.Local) []node.Event
	// Concerns reports whether an event depends on the part's state, or changes it.
	Concerns(e node.Event) bool
	// Apply returns the state after such an event, or false if the state forbids it.
	Apply(state uint32, e node.Event) (next uint32, allowed bool)
	// Signals appends what an event does to the links, given what it has picked.
	Signals(dst []*node.Envelope, e node.Event, choices []node.Choice) []*node.Envelope
	// States returns how many states the part has.
	States() uint32
}

// New returns the environment of sys.
func New(sys *node.System) *Env {
	e := &Env{Links: Links{sys}}
	e.unit, e.fast, e.slow = sys.Scale()
	if sys.Crashes > 0 {
		e.Parts = append(e.Parts, crashes{sys})
	}
	if sys.Losses > 0 {
		e.Parts = append(e.Parts, losses{sys})
	}
	if sys.Partitions > 0 {
		e.Parts = append(e.Parts, partitions{sys})
	}
	return e
}

// OwnEvents appends the events of a node that need no message, other than its actions.
func (env *Env) OwnEvents(dst []node.Event, l *node.Local) []node.Event {
	if l.Pending {
		return append(dst, node.Event{Kind: model.Start, Node: l.ID()})
	}
	for _, timer := range l.Timers() {
		dst = append(dst, node.Event{Kind: model.Fire, Node: l.ID(), Timer: timer})
	}
	if env.sys.Clocks.Eventually && l.ID() == 1 {
		dst = append(dst, node.Event{Kind: model.Stabilize, Node: 1})
	}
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

// Rationed reports whether a run can have only so many events like this one.
func (env *Env) Rationed(e node.Event) bool { return env.Concerns(e) || e.Kind == model.Stabilize }

// Apply brings the states of the parts up to date with an event that they allow.
func (env *Env) Apply(states []uint32, e node.Event) {
	for i, part := range env.Parts {
		if part.Concerns(e) {
			states[i], _ = part.Apply(states[i], e)
		}
	}
}

// Signals appends what an event does to the links, before anything that it sends.
func (env *Env) Signals(dst []*node.Envelope, e node.Event, o *node.Outcome) []*node.Envelope {
	for _, part := range env.Parts {
		dst = part.Signals(dst, e, o.Choices)
	}
	return dst
}

// Progress says whether a way to handle an event is a step. It is one if it changes the
// state of the system, takes a message off a link, sets a timer or records an event.
type Progress int

// The answers.
const (
	NoStep Progress = iota
	// StepIfNew only sends, on links that are sets. It is a step where one of those
	// messages is not in flight already.
	StepIfNew
	Step
)

// Progress says whether an outcome of an event is a step. One that fails counts as a step.
func (env *Env) Progress(e node.Event, o *node.Outcome) Progress {
	switch {
	case o.Err != nil:
		return Step
	case o.Deferred:
		return NoStep
	case o.Changed || o.HasAside() || e.Kind == model.Stabilize || env.Consumes(e.Kind) || len(env.Signals(nil, e, o)) > 0:
		return Step
	case len(o.Sent) == 0:
		return NoStep
	case env.AreSets():
		return StepIfNew
	}
	return Step
}
