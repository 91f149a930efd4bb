package model

import (
	"strings"

	"github.com/canvassmc/canvass/internal/value"
)

// A Network says how every link behaves. The zero Network is reliable FIFO.
type Network struct {
	// Unordered links deliver their messages in any order.
	Unordered bool
	// Lossy links may lose a message instead of delivering it.
	Lossy bool
	// Duplicating links may deliver a message any number of times. An unordered
	// one is a set, in which a delivered message stays. A FIFO one may deliver
	// copies of its first message before it moves on.
	Duplicating bool
}

// String returns words such as "fifo" or "unordered lossy".
func (n Network) String() string {
	s := "fifo"
	if n.Unordered {
		s = "unordered"
	}
	if n.Lossy {
		s += " lossy"
	}
	if n.Duplicating {
		s += " duplicating"
	}
	return s
}

// Consumes reports whether an event of kind k takes its message off the link.
func (n Network) Consumes(k Kind) bool {
	return k == Lose || k == Deliver && (!n.Unordered || !n.Duplicating)
}

// An Envelope is a message in flight. It never changes.
type Envelope[M any] struct {
	From, To ID
	Msg      M

	key    string
	hash   uint32
	serial int
	shape  value.Shape
	errors []sentError
}

// Key is equal for envelopes whose messages are equal.
func (e *Envelope[M]) Key() string { return e.key }

// Partial reports whether the key leaves out part of the message, so that two
// messages with one key could be handled differently.
func (e *Envelope[M]) Partial() bool { return e.shape.Partial }

// Bytes returns an estimate of the memory that the message and its key hold.
func (e *Envelope[M]) Bytes() int { return e.shape.Bytes + len(e.key) }

// Hash is a hash of the key, the same in every process.
func (e *Envelope[M]) Hash() uint64 { return uint64(e.hash) }

// Serial numbers the messages of a [World] from 0, in the order sent.
func (e *Envelope[M]) Serial() int { return e.serial }

// Place returns the index at which e joins the inbox of its receiver, or false
// if the link is a set that holds the message already. An inbox is sorted by
// sender, then by contents if links are unordered, then by age.
func (m *Machine[N, M]) Place(inbox []*Envelope[M], e *Envelope[M]) (int, bool) {
	i := len(inbox)
	for i > 0 && m.compare(inbox[i-1], e) > 0 {
		i--
	}
	isSet := !m.sys.Network.Consumes(Deliver)
	return i, !isSet || i == 0 || m.compare(inbox[i-1], e) != 0
}

// compare is zero for messages that must be delivered oldest first.
func (m *Machine[N, M]) compare(a, b *Envelope[M]) int {
	if a.From != b.From || !m.sys.Network.Unordered {
		return int(a.From - b.From)
	}
	return strings.Compare(a.key, b.key)
}
