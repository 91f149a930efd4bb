package model

import (
	"fmt"
	"strings"

	"github.com/canvassmc/canvass/internal/host"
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
	Start                 // it runs Init, which has a cost, but is a step only if it picks
	Partition             // some links are cut; such a step counts as one of node 1
	Heal                  // they are mended, which counts so too
	Fire                  // a timer of the node runs out
	Stabilize             // Clocks.Delay begins to hold, which counts as a step of node 1
)

// An Event is something that can happen at a node. With the choices that its
// handler makes, it is a step.
type Event[M any] struct {
	Kind     Kind
	Node     ID
	Action   int          // index in System.Actions; for any kind but Act it means nothing
	Envelope *Envelope[M] // for Deliver, Duplicate and Lose
	Timer    string       // for Fire
}

// An Envelope is a message in flight. It is to be read only.
type Envelope[M any] struct {
	_        host.Seal
	From, To ID
	Msg      M
}

// A Step names an event and its choices in words, so that it keeps its meaning
// in another process or a later version of the protocol.
type Step struct {
	Kind    Kind
	Node    ID
	From    ID     // the sender, if there is a message
	Name    string // the action, the message, the timer, or the groups of a partition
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
	case Partition:
		text = "partition " + name
	case Heal:
		text = "heal"
	case Fire:
		text = fmt.Sprintf("%d fires %s", s.Node, name)
	case Stabilize:
		text = "stabilize"
	}
	if len(s.Choices) > 0 {
		text += ", picks " + value.Printable(strings.Join(s.Choices, " and "))
	}
	return text
}

// Phrase returns the step as a report tells it, such as "node 2 crashes" or "heal".
func (s Step) Phrase() string {
	if s.Kind == Partition || s.Kind == Heal || s.Kind == Stabilize {
		return s.String()
	}
	return "node " + s.String()
}
