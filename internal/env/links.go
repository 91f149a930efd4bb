package env

import (
	"strings"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// Links say how messages travel.
//
// The messages in flight to a node are its inbox, which is a row of queues. A queue holds
// the messages that must arrive oldest first: all those of one link if that is FIFO, and
// only equal ones if it is unordered. A link that is cut holds just the signal that has cut it.
type Links struct{ sys *node.System }

// AreSets reports whether a message stays in flight once it is delivered, so that sending
// it again adds nothing.
func (l Links) AreSets() bool { return l.sys.Network.Unordered && l.sys.Network.Duplicating }

// Duplicates reports whether a message can be handled more than once.
func (l Links) Duplicates() bool { return l.sys.Network.Duplicating }

// Consumes reports whether an event of kind k takes its message off the link.
func (l Links) Consumes(k model.Kind) bool {
	return k == model.Lose || k == model.Deliver && !l.AreSets()
}

// Commute reports whether the steps of two nodes lead to one state in either order. On a
// link that is a set, losing a message does not commute with sending it again.
func (l Links) Commute() bool { return !l.AreSets() || !l.Lose() }

// Order compares two messages by their queues in an inbox.
func (l Links) Order(a, b *node.Envelope) int {
	if a.From != b.From || !l.sys.Network.Unordered {
		return int(a.From - b.From)
	}
	return strings.Compare(a.Key, b.Key)
}

// IsNext reports whether inbox[i] is a message, and the first of its queue.
func (l Links) IsNext(inbox []*node.Envelope, i int) bool {
	return !inbox[i].IsSignal() && (i == 0 || l.Order(inbox[i-1], inbox[i]) != 0)
}

// Place returns the index at which an envelope joins an inbox, or false if it does not: its
// link is cut, or is a set that holds it already, or it is a signal that does not stay. The
// caller has first taken out what a signal [Removes].
func (l Links) Place(inbox []*node.Envelope, e *node.Envelope) (int, bool) {
	i := len(inbox)
	for i > 0 && l.Order(inbox[i-1], e) > 0 {
		i--
	}
	if i > 0 && inbox[i-1].From == e.From {
		last := inbox[i-1]
		if last.IsSignal() || l.AreSets() && last.Key == e.Key {
			return i, false
		}
	}
	return i, !e.IsSignal() || e.Signal == host.Cut
}

// everyLink is the sender of a signal for all the links into a node.
const everyLink model.ID = 0

func signal(s host.Signal, from, to model.ID) *node.Envelope {
	return &node.Envelope{Signal: s, From: from, To: to}
}

// Removes reports whether a signal takes an envelope out of the inbox that it comes to.
func Removes(signal, e *node.Envelope) bool {
	onLink := signal.From == everyLink || signal.From == e.From
	return onLink && e.IsSignal() == (signal.Signal == host.Mend)
}

func canFail(sys *node.System, from, to model.ID) bool { return sys.IsFaulty(from) || sys.IsFaulty(to) }

// Lose reports whether any link may lose a message.
func (l Links) Lose() bool { return l.sys.Network.Lossy || l.sys.Network.FairLoss || l.sys.Losses > 0 }

// LoseBehind reports whether one may lose a message that is not the first of its queue. On
// an unordered link that is the same as losing the first.
func (l Links) LoseBehind() bool { return l.Lose() && !l.sys.Network.Unordered }

// Events appends what can happen to a message that is the first of its queue.
func (l Links) Events(dst []node.Event, e *node.Envelope) []node.Event {
	dst = append(dst, node.Event{Kind: model.Deliver, Node: e.To, Envelope: e})
	if l.sys.Network.Duplicating && !l.sys.Network.Unordered {
		dst = append(dst, node.Event{Kind: model.Duplicate, Node: e.To, Envelope: e})
	}
	if l.Lose() && canFail(l.sys, e.From, e.To) {
		dst = append(dst, node.Event{Kind: model.Lose, Node: e.To, Envelope: e})
	}
	return dst
}

// LossBehind returns the loss of inbox[i], which is not the first of its queue, if that can happen. Of
// equal messages in a row, only the first is offered. ordinals is what [Links.Ordinals] returns.
func (l Links) LossBehind(inbox []*node.Envelope, ordinals []int, i int) (node.Event, bool) {
	e := inbox[i]
	if !l.LoseBehind() || e.IsSignal() || !canFail(l.sys, e.From, e.To) || e.Same(inbox[i-1]) {
		return node.Event{}, false
	}
	return node.Event{Kind: model.Lose, Node: e.To, Envelope: e, Action: ordinals[i]}, true
}

// Ordinals appends, for each message of an inbox, which one it is among the equal ones on its link,
// from 1. It appends nothing unless links [Links.LoseBehind].
func (l Links) Ordinals(dst []int, inbox []*node.Envelope) []int {
	const short = 32 // up to which it is quicker to look back than to keep a map
	if !l.LoseBehind() {
		return dst
	}
	if len(inbox) > short {
		return ordinalsByMap(dst, inbox)
	}
	for i, e := range inbox {
		equal := 0
		for k := i; k >= 0 && inbox[k].From == e.From; k-- {
			if inbox[k].Key == e.Key {
				equal++
			}
		}
		dst = append(dst, equal)
	}
	return dst
}

func ordinalsByMap(dst []int, inbox []*node.Envelope) []int {
	equal := make(map[string]int, len(inbox))
	for i, e := range inbox {
		if i > 0 && inbox[i-1].From != e.From {
			clear(equal)
		}
		equal[e.Key]++
		dst = append(dst, equal[e.Key])
	}
	return dst
}
