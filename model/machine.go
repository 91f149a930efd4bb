package model

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/canvassmc/canvass/internal/value"
)

// A Machine runs the handlers of a system. It is not safe for concurrent use:
// [Machine.Fork] gives another goroutine its own.
type Machine[N, M any] struct {
	sys   *System[N, M]
	nodes *value.Walker[N]
	ctx   Context[M]

	// The rest is scratch, kept here so that a step does not allocate it.
	key      []byte
	received M
	script   []choice
	follower Chooser
	trial    struct {
		local Local[N, M]
		event Event[M]
		made  []choice
	}
}

// NewMachine returns a machine for sys, or what is wrong with sys.
func NewMachine[N, M any](sys System[N, M]) (*Machine[N, M], error) {
	if err := sys.validate(); err != nil {
		return nil, err
	}
	return newMachine(&sys, value.NewCodec(sys.Live, sys.Ignore)), nil
}

func newMachine[N, M any](sys *System[N, M], codec *value.Codec) *Machine[N, M] {
	return &Machine[N, M]{
		sys:   sys,
		nodes: value.NewWalker[N](codec),
		ctx:   Context[M]{nodes: sys.Nodes, codec: codec, messages: value.NewWalker[M](codec)},
	}
}

// Fork returns another machine for the same system, with the same keys.
func (m *Machine[N, M]) Fork() *Machine[N, M] { return newMachine(m.sys, m.ctx.codec) }

// System returns the system that m runs, to be read only.
func (m *Machine[N, M]) System() *System[N, M] { return m.sys }

// Text returns a message as traces print it.
func (m *Machine[N, M]) Text(msg M) string { return value.Text(m.ctx.codec, msg) }

// A Field is one field of a node, as traces print it.
type Field struct{ Name, Value string }

// Fields returns the fields of a node.
func (m *Machine[N, M]) Fields(n N) []Field {
	var fields []Field
	value.Fields(m.ctx.codec, n, func(name, text string) { fields = append(fields, Field{name, text}) })
	return fields
}

// A PanicError is a panic in a handler or a guard. It is a fault of the
// protocol, where other errors are faults of its description.
type PanicError struct {
	Node  ID
	Value string
	Stack string
}

func (p *PanicError) Error() string { return fmt.Sprintf("node %d panicked: %s", p.Node, p.Value) }

func catch(id ID, err *error) {
	switch r := recover().(type) {
	case nil:
	case misuse:
		*err = r.error
	default:
		*err = &PanicError{id, value.Printable(fmt.Sprint(r)), string(debug.Stack())}
	}
}

// Events appends the events that may happen at l, given its inbox, in a fixed
// order. Some may turn out to be no step, by deferring or by changing nothing.
// It is for the caller to count crashes.
func (m *Machine[N, M]) Events(dst []Event[M], l *Local[N, M], inbox []*Envelope[M]) ([]Event[M], error) {
	dst, err := m.actions(dst, l)
	if err != nil {
		return nil, err
	}
	return m.prompts(dst, l, inbox), nil
}

func (m *Machine[N, M]) actions(dst []Event[M], l *Local[N, M]) (_ []Event[M], err error) {
	defer catch(l.id, &err)
	for i := 0; i < len(m.sys.Actions) && !l.down; i++ {
		if when := m.sys.Actions[i].When; when == nil || when(l.id, *l.value) {
			dst = append(dst, Event[M]{Kind: Act, Node: l.id, Action: i})
		}
	}
	return dst, nil
}

// prompts appends the events that no guard decides.
func (m *Machine[N, M]) prompts(dst []Event[M], l *Local[N, M], inbox []*Envelope[M]) []Event[M] {
	net := m.sys.Network
	for i, e := range inbox {
		if !m.isNext(inbox, i) {
			continue
		}
		dst = append(dst, Event[M]{Kind: Deliver, Node: l.id, Envelope: e})
		if net.Duplicating && !net.Unordered {
			dst = append(dst, Event[M]{Kind: Duplicate, Node: l.id, Envelope: e})
		}
		if net.Lossy {
			dst = append(dst, Event[M]{Kind: Lose, Node: l.id, Envelope: e})
		}
	}
	if !l.down && m.sys.Crashes > 0 {
		dst = append(dst, Event[M]{Kind: Crash, Node: l.id})
	}
	if l.down && m.sys.Recover != nil {
		dst = append(dst, Event[M]{Kind: Recover, Node: l.id})
	}
	return dst
}

// isNext reports whether the link may deliver inbox[i] now.
func (m *Machine[N, M]) isNext(inbox []*Envelope[M], i int) bool {
	return i == 0 || m.compare(inbox[i-1], inbox[i]) != 0
}

// handle runs the handler for e on l, in place, and leaves what it sent and
// chose in m.ctx.
func (m *Machine[N, M]) handle(l *Local[N, M], e *Event[M], choose Chooser) (err error) {
	c := &m.ctx
	c.self, c.chooser, c.deferred = l.id, choose, false
	c.sent, c.choices, c.names = c.sent[:0], c.choices[:0], nil
	defer catch(l.id, &err)
	switch {
	case e.Kind == Start:
		if m.sys.Init != nil {
			m.sys.Init(c, l.value)
			m.own(l)
		}
	case e.Kind == Act:
		m.sys.Actions[e.Action].Do(c, l.value)
	case e.Kind == Crash:
		l.down = true
	case e.Kind == Recover:
		before := *l.value
		l.value, l.down = new(N), false
		m.sys.Recover(c, l.value, before)
		m.own(l)
	case e.Kind == Lose || l.down:
	case m.sys.Receive == nil:
		return errors.New("the system has no Receive")
	default:
		m.received = e.Envelope.Msg
		c.messages.Detach(&m.received)
		m.sys.Receive(c, l.value, e.Envelope.From, m.received)
	}
	return nil
}

// own gives a new node maps and slices of its own, since it may have been copied
// from a template that all nodes and all runs share.
func (m *Machine[N, M]) own(l *Local[N, M]) {
	if m.sys.Live {
		return
	}
	if key, shape, err := m.nodes.Append(m.key[:0], l.value); err == nil && !shape.Tangled {
		m.key = key
		m.nodes.Own(l.value)
	}
}

// step takes e on l, in place, and reports whether l changed.
func (m *Machine[N, M]) step(l *Local[N, M], e *Event[M], choose Chooser) (changed bool, err error) {
	if err = m.handle(l, e, choose); err == nil {
		changed, err = m.rekey(l)
	}
	switch c := &m.ctx; {
	case err != nil:
	case c.deferred && e.Envelope == nil:
		err = errors.New("it calls Defer, which only Receive may")
	case c.deferred && (changed || len(c.sent) > 0):
		err = errors.New("it defers the message, yet sends or changes the node")
	}
	if err == nil || errors.As(err, new(*PanicError)) {
		return changed, err
	}
	return false, m.blame(*e, err)
}

func (m *Machine[N, M]) rekey(l *Local[N, M]) (changed bool, err error) {
	m.key = append(m.key[:0], 0)
	if l.down {
		m.key[0] = 1
	}
	if m.key, l.shape, err = m.nodes.Append(m.key, l.value); err != nil {
		return false, fmt.Errorf("%w: tag the field `canvass:\"-\"` if it is no part of the state, or see System.Live", err)
	}
	if changed = string(m.key) != string(l.key); changed {
		l.key = append(l.key[:0], m.key...)
	}
	return changed, nil
}

// blame adds the node and the event to err.
func (m *Machine[N, M]) blame(e Event[M], err error) error {
	return fmt.Errorf("when node %s: %w", m.name(e, nil), err)
}

// idle reports whether the event just handled is no step: it was deferred, or
// it took nothing off a link, changed nothing and sent nothing.
func (m *Machine[N, M]) idle(e *Event[M], changed, sent bool) bool {
	return m.ctx.deferred || !changed && !sent && !m.sys.Network.Consumes(e.Kind)
}
