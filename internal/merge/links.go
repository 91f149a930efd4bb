package merge

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// This file holds what the real links did against the model's. The model cannot tell equal messages
// apart, so it follows the real ones beside those.

// A messageID tells a real message from all others.
type messageID struct {
	from  model.ID
	stamp int64
}

func receivedIn(s *steplog.Step) messageID { return messageID{s.From, s.Stamp} }

type message struct {
	*node.Envelope
	id       messageID
	received bool
	reset    bool // a crash has taken it off its link
}

type links struct {
	messages map[messageID]*message // that have been sent
	receipts map[messageID]int      // that are still to come
	// flying has the messages on each link, oldest first, unless links are sets.
	flying map[model.Link][]*message
}

func newLinks() links {
	return links{map[messageID]*message{}, map[messageID]int{}, map[model.Link][]*message{}}
}

func linkOf(e *node.Envelope) model.Link { return model.Link{From: e.From, To: e.To} }

func (msg *message) event(kind model.Kind) node.Event {
	return node.Event{Kind: kind, Node: msg.To, Envelope: msg.Envelope}
}

// post notes what a step has done to the links.
func (m *merger) post(s *steplog.Step, effect *sim.Effect) {
	m.noteResets(effect)
	for i, e := range effect.Sent {
		msg := &message{Envelope: e, id: messageID{s.Node, s.Sends + int64(i)}}
		m.messages[msg.id] = msg
		if !m.Env.AreSets() {
			m.flying[linkOf(e)] = append(m.flying[linkOf(e)], msg)
		}
	}
}

func (m *merger) noteResets(effect *sim.Effect) {
	for _, dropped := range effect.Dropped {
		for _, msg := range m.flying[linkOf(dropped)] {
			msg.reset = true
		}
		delete(m.flying, linkOf(dropped))
	}
}

func (m *merger) remove(msg *message) {
	link := linkOf(msg.Envelope)
	m.flying[link] = slices.DeleteFunc(m.flying[link], func(other *message) bool { return other == msg })
}

// receipt returns the event in which a step gets its message, once that is the next on its link.
func (m *merger) receipt(s *steplog.Step) (node.Event, error) {
	msg, network := m.messages[receivedIn(s)], m.sys.Network
	e := msg.event(model.Deliver)
	e.Node = s.Node
	var reason string
	var err error
	switch {
	case msg.received && !network.Duplicating:
		reason = "it has had that message already, and the model's links do not duplicate"
	case msg.reset:
		reason = "the model's links are reset by a crash, and have dropped that message"
	case s.Name != m.Machine.FullText(msg.Envelope):
		reason = "the message arrived as " + value.Printable(s.Name)
	case !network.Unordered:
		reason, err = m.loseAhead(msg)
	}
	if reason != "" && m.allows(e) { // the model may have an equal message in its place
		return e, m.deviateWithin(m.Machine.Name(e), reason)
	}
	if reason != "" {
		return e, m.deviate(m.Machine.Name(e), reason)
	}
	msg.received = true
	m.receipts[msg.id]--
	if network.Duplicating && !network.Unordered && m.receipts[msg.id] > 0 {
		e.Kind = model.Duplicate
	} else {
		m.remove(msg)
	}
	return e, err
}

// loseAhead loses the messages that are ahead of one on a FIFO link, or says why it cannot.
func (m *merger) loseAhead(msg *message) (reason string, err error) {
	link := m.flying[linkOf(msg.Envelope)]
	for _, ahead := range slices.Clone(link[:slices.Index(link, msg)]) {
		if m.receipts[ahead.id] > 0 {
			return fmt.Sprintf("it overtakes %s, and the model's links are FIFO", m.Machine.Text(ahead.Envelope)), nil
		}
		discarded, err := m.discard(ahead)
		if err != nil {
			return "", err
		}
		if !discarded {
			return fmt.Sprintf("%s was sent before it and never arrives, and the model allows no loss there", m.Machine.Text(ahead.Envelope)), nil
		}
	}
	return "", nil
}

// discard takes a message that never arrives off its link, and reports whether the model allows that. It
// need not be lost if its receiver is down.
func (m *merger) discard(msg *message) (discarded bool, err error) {
	e := msg.event(model.Lose)
	if m.Local(msg.To).Down {
		e.Kind = model.Deliver
	}
	if !m.allows(e) {
		return false, nil
	}
	m.remove(msg)
	_, err = m.happen(e, nil)
	return true, err
}

// unreceived returns the messages on the way to a node that never arrive, and wait behind none that does.
func (m *merger) unreceived(to model.ID) (all []*message) {
	for from := range model.ID(m.sys.Nodes) {
		for _, msg := range m.flying[model.Link{From: from + 1, To: to}] {
			if m.receipts[msg.id] == 0 {
				all = append(all, msg)
			} else if !m.sys.Network.Unordered {
				break
			}
		}
	}
	return all
}

// dropUnreceived delivers those to a node that is down.
func (m *merger) dropUnreceived(to model.ID) error {
	for _, msg := range m.unreceived(to) {
		if _, err := m.discard(msg); err != nil {
			return err
		}
	}
	return nil
}

// thinOut keeps messages that never arrive from piling up on the links that a step has sent on. Some are left
// unless their receiver is down, since the run may have been stopped while they were in flight.
func (m *merger) thinOut(sent []*node.Envelope) error {
	const left = 16
	losesAny := m.sys.Losses == 0 && m.Env.Lose()
	for _, e := range sent {
		link := m.flying[linkOf(e)]
		if len(link) == 0 || m.receipts[link[0].id] > 0 {
			continue
		}
		if m.Local(e.To).Down || losesAny && len(link) > left {
			if _, err := m.discard(link[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// loseAny discards one such message, and reports whether it could.
func (m *merger) loseAny() (lost bool, err error) {
	for to := range model.ID(m.sys.Nodes) {
		for _, msg := range m.unreceived(to + 1) {
			if lost, err := m.discard(msg); lost {
				return true, err
			}
		}
	}
	return false, nil
}
