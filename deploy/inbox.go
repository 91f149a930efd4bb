package deploy

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// maxWaiting is the most messages in an inbox, which only deferring them or sending them to oneself can fill.
const maxWaiting = 1 << 14

// A letter is a message that has arrived.
type letter struct {
	*node.Envelope
	stamp int64
}

// An inbox has the messages that a node has yet to handle, oldest first.
type inbox struct {
	network model.Network
	letters []letter
	// held counts the first letters, which wait for the node to change: they are deferred, or are
	// behind one that is on a FIFO link. blocked has the senders of those links.
	held    int
	blocked map[model.ID]bool
	// untried is the latest letter from the transport, until it has had a turn.
	untried *node.Envelope
}

func newInbox(network model.Network) inbox {
	return inbox{network: network, blocked: map[model.ID]bool{}}
}

// add loses the letter if the inbox is full, or fails if the model allows no loss.
func (b *inbox) add(l letter) error {
	switch {
	case len(b.letters) < maxWaiting:
		b.letters = append(b.letters, l)
		if l.From != l.To {
			b.untried = l.Envelope
		}
	case !b.network.Lossy && !b.network.FairLoss:
		return fmt.Errorf("more than %d messages wait to be handled, and the model's links lose none", maxWaiting)
	}
	return nil
}

// isBehind reports whether further packets had better stay with the transport for now.
func (b *inbox) isBehind() bool { return b.untried != nil }

// next returns the first letter that is worth trying, if there is one.
func (b *inbox) next() (_ letter, found bool) {
	for ; b.held < len(b.letters); b.held++ {
		l := b.letters[b.held]
		if l.Envelope == b.untried {
			b.untried = nil
		}
		if !b.blocked[l.From] {
			return l, true
		}
	}
	return letter{}, false
}

// holdNext notes that the node has deferred that letter.
func (b *inbox) holdNext() {
	if !b.network.Unordered {
		b.blocked[b.letters[b.held].From] = true
	}
	b.held++
}

// removeNext notes that it has handled it.
func (b *inbox) removeNext() { b.letters = slices.Delete(b.letters, b.held, b.held+1) }

// release has every letter tried again, since the node has changed.
func (b *inbox) release() {
	b.held = 0
	clear(b.blocked)
}
