package env

import (
	"strings"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// Links say how messages travel.
//
// The messages in flight to a node are its inbox, which is a row of queues. A queue holds
// the messages that must arrive oldest first: all those of one link if that is FIFO, and
// only equal ones if it is unordered.
type Links struct{ network model.Network }

// AreSets reports whether a message stays in flight once it is delivered, so that sending
// it again adds nothing.
func (l Links) AreSets() bool { return l.network.Unordered && l.network.Duplicating }

// Duplicates reports whether a message can be handled more than once.
func (l Links) Duplicates() bool { return l.network.Duplicating }

// Consumes reports whether an event of kind k takes its message off the link.
func (l Links) Consumes(k model.Kind) bool {
	return k == model.Lose || k == model.Deliver && !l.AreSets()
}

// Commute reports whether the steps of two nodes lead to one state in either order. On a
// link that is a set, losing a message does not commute with sending it again.
func (l Links) Commute() bool { return !l.AreSets() || !l.network.Lossy }

// Order compares two messages by their queues in an inbox.
func (l Links) Order(a, b *node.Envelope) int {
	if a.From != b.From || !l.network.Unordered {
		return int(a.From - b.From)
	}
	return strings.Compare(a.Key, b.Key)
}

// IsNext reports whether inbox[i] is the first of its queue.
func (l Links) IsNext(inbox []*node.Envelope, i int) bool {
	return i == 0 || l.Order(inbox[i-1], inbox[i]) != 0
}

// Place returns the index at which a message joins an inbox, or false if its link is a
// set that holds it already.
func (l Links) Place(inbox []*node.Envelope, e *node.Envelope) (int, bool) {
	i := len(inbox)
	for i > 0 && l.Order(inbox[i-1], e) > 0 {
		i--
	}
	return i, !l.AreSets() || i == 0 || l.Order(inbox[i-1], e) != 0
}

// Events appends what can happen to a message that is the first of its queue.
func (l Links) Events(dst []node.Event, e *node.Envelope) []node.Event {
	dst = append(dst, node.Event{Kind: model.Deliver, Node: e.To, Envelope: e})
	if l.network.Duplicating && !l.network.Unordered {
		dst = append(dst, node.Event{Kind: model.Duplicate, Node: e.To, Envelope: e})
	}
	if l.network.Lossy {
		dst = append(dst, node.Event{Kind: model.Lose, Node: e.To, Envelope: e})
	}
	return dst
}

// Progress says whether a way to handle an event is a step. It is one if it changes the
// state of the system, or takes a message off a link.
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
func (l Links) Progress(k model.Kind, o *node.Outcome) Progress {
	switch {
	case o.Err != nil:
		return Step
	case o.Deferred:
		return NoStep
	case o.Changed || l.Consumes(k):
		return Step
	case len(o.Sent) == 0:
		return NoStep
	case l.AreSets():
		return StepIfNew
	}
	return Step
}
