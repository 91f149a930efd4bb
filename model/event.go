package model

import (
	"fmt"
	"strings"

	"github.com/canvassmc/canvass/internal/value"
)

// Kind is what sets a step off.
type Kind uint8

// The kinds of step.
const (
	Act       Kind = iota // the node takes an action
	Deliver               // it receives a message
	Duplicate             // it receives a copy of a message that stays first on a FIFO link
	Lose                  // a message on its way to it is lost
	Crash                 // it goes down
	Recover               // it comes back
	Start                 // it runs Init: no step, but it has a cost
)

// Fault reports whether steps of this kind may always fail to happen, so that a
// run can end while one is possible.
func (k Kind) Fault() bool { return k == Duplicate || k == Lose || k == Crash }

// An Event is something that can happen at a node. With the choices that its
// handler makes, it is a step.
type Event[M any] struct {
	Kind     Kind
	Node     ID
	Action   int          // index in System.Actions, for Act
	Envelope *Envelope[M] // for Deliver, Duplicate and Lose
}

// A Duty is something that weak fairness does not let wait for ever: a fair
// action, a recovery, or the next message of a link. Duties are comparable.
type Duty struct {
	kind       Kind
	node, from ID
	action     int
	message    string
}

// Duty returns the duty that e discharges, if any. The duty is pending wherever
// such an event is enabled, unless that event is a fault.
func (m *Machine[N, M]) Duty(e Event[M]) (Duty, bool) {
	switch e.Kind {
	case Deliver, Lose:
		d := Duty{kind: Deliver, node: e.Node, from: e.Envelope.From}
		if m.sys.Network.Unordered {
			d.message = e.Envelope.key
		}
		return d, true
	case Act:
		return Duty{node: e.Node, action: e.Action}, m.sys.Actions[e.Action].Fair
	default:
		return Duty{kind: e.Kind, node: e.Node}, e.Kind == Recover
	}
}

// Due reports whether fairness makes e happen sooner or later. A run is at rest where
// no such event is a step.
func (m *Machine[N, M]) Due(e Event[M]) bool {
	return e.Kind == Deliver || e.Kind == Recover || e.Kind == Act && m.sys.Actions[e.Action].Fair
}

// A Step names an event and its choices in words, so that it keeps its meaning
// in another process or a later version of the protocol.
type Step struct {
	Kind    Kind
	Node    ID
	From    ID     // the sender, if there is a message
	Name    string // the action or the message
	Choices []string
}

// String returns a phrase such as "2 gets Accept from 1, picks 3".
func (s Step) String() string {
	var text string
	switch name := value.Printable(s.Name); s.Kind {
	case Act:
		text = fmt.Sprintf("%d does %s", s.Node, name)
	case Deliver:
		text = fmt.Sprintf("%d gets %s from %d", s.Node, name, s.From)
	case Duplicate:
		text = fmt.Sprintf("%d gets a copy of %s from %d", s.Node, name, s.From)
	case Lose:
		text = fmt.Sprintf("%d misses %s from %d", s.Node, name, s.From)
	case Crash:
		text = fmt.Sprintf("%d crashes", s.Node)
	case Recover:
		text = fmt.Sprintf("%d recovers", s.Node)
	case Start:
		text = fmt.Sprintf("%d starts", s.Node)
	}
	if len(s.Choices) > 0 {
		text += ", picks " + value.Printable(strings.Join(s.Choices, " and "))
	}
	return text
}

// Printable returns s on one line, with escapes for what a terminal would act on.
func Printable(s string) string { return value.Printable(s) }

// name returns e as a step with no choices. Messages of one link that differ
// but print alike are told apart by their order in inbox.
func (m *Machine[N, M]) name(e Event[M], inbox []*Envelope[M]) Step {
	step := Step{Kind: e.Kind, Node: e.Node}
	if e.Kind == Act {
		step.Name = m.sys.Actions[e.Action].Name
	}
	if e.Envelope != nil {
		var names []string
		for i, other := range inbox {
			if other.From == e.Envelope.From && m.compare(other, e.Envelope) < 0 && m.isNext(inbox, i) {
				names = append(names, m.Text(other.Msg))
			}
		}
		names = append(names, m.Text(e.Envelope.Msg))
		distinguish(names)
		step.From, step.Name = e.Envelope.From, names[len(names)-1]
	}
	return step
}

// lookup finds want among names: exactly, or else as the only one that differs
// from it in nothing but spaces and letter case. It returns -1 if there is none.
func lookup(names []string, want string) int {
	for i, name := range names {
		if name == want {
			return i
		}
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	found, want := -1, squeeze(want)
	for i, name := range names {
		if strings.EqualFold(squeeze(name), want) {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}
