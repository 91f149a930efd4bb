package model

import (
	"errors"
	"fmt"

	"github.com/canvassmc/canvass/internal/value"
)

// step takes e on l, in place, and reports whether l changed.
func (m *Machine[N, M]) step(l *Local[N, M], e *Event[M], choose Chooser) (changed bool, err error) {
	return m.stepCopy(l, nil, e, choose)
}

// stepCopy is step for an l that is a copy of origin, or of nothing if that is nil.
func (m *Machine[N, M]) stepCopy(l, origin *Local[N, M], e *Event[M], choose Chooser) (changed bool, err error) {
	err = m.handle(l, e, choose)
	if m.family.usedLate.Load() {
		return false, errUsedLate
	}
	if err == nil {
		changed, err = m.settle(l, origin, e)
	}
	if err == nil || errors.As(err, new(*PanicError)) {
		return changed, err
	}
	return false, m.blame(*e, err)
}

// handle runs the handler for e on l, in place, and leaves what it sent and
// chose in m.ctx.
func (m *Machine[N, M]) handle(l *Local[N, M], e *Event[M], choose Chooser) (err error) {
	c := &m.ctx
	m.family.poll()
	c.begin(l.id, e, choose)
	defer c.end()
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
		l.value = new(N)
		l.down = false
		m.sys.Recover(c, l.value, before)
		m.own(l)
	case e.Kind == Lose || l.down:
	default:
		return m.deliver(l, e.Envelope)
	}
	return nil
}

func (m *Machine[N, M]) deliver(l *Local[N, M], e *Envelope[M]) error {
	if m.sys.Receive == nil {
		return errors.New("the system has no Receive")
	}
	if err := m.checkErrors(e); err != nil {
		return err
	}
	m.ctx.messages.Copy(&m.received, &e.Msg, e.shape, value.Tight)
	if m.swap != nil {
		m.ctx.messages.Substitute(&m.received, m.swap)
	}
	m.sys.Receive(&m.ctx, l.value, e.From, m.received)
	return m.checkErrors(e)
}

// own gives a new node memory of its own, since it may have been copied from a
// template that all nodes and all runs share. Its slices keep their capacity, so
// that a run in place is plain Go.
func (m *Machine[N, M]) own(l *Local[N, M]) {
	if m.sys.Live || m.nodes.Flat() {
		return
	}
	if m.ctx.watching {
		m.ctx.pointers = append(m.ctx.pointers, m.nodes.Pointers(l.value)...)
	}
	key, shape, err := m.nodes.Append(m.key[:0], l.value)
	if err == nil {
		m.key = key
		m.nodes.Copy(l.value, l.value, shape, value.Same)
	}
}

// settle brings the key of l up to date after its handler has returned, and checks
// that the handler has kept the rules.
func (m *Machine[N, M]) settle(l, origin *Local[N, M], e *Event[M]) (changed bool, err error) {
	inherited := l.errors
	if err := m.encode(l); err != nil {
		return false, err
	}
	if len(l.errors) > 0 || !m.ctx.messages.Flat() {
		if err := m.settleErrors(l, origin, e, inherited); err != nil {
			return false, err
		}
	}
	changed = string(m.key) != string(l.key)
	if changed {
		l.key = append(l.key[:0], m.key...)
	}
	switch c := &m.ctx; {
	case c.deferred && e.Envelope == nil:
		return false, errors.New("it calls Defer, which only Receive may")
	case c.deferred && (changed || len(c.sent) > 0):
		return false, errors.New("it defers the message, yet sends or changes the node")
	}
	return changed, nil
}

// encode leaves the key of l in m.key, and updates all else that l knows of its node.
func (m *Machine[N, M]) encode(l *Local[N, M]) (err error) {
	m.key = append(m.key[:0], 0)
	if l.down {
		m.key[0] = 1
	}
	m.key, l.shape, err = m.nodes.Append(m.key, l.value)
	if err != nil {
		return fmt.Errorf("%w: tag the field `canvass:\"-\"` if it is no part of the state, or see System.Live", err)
	}
	l.errors = m.nodes.Errors()
	m.family.noteShape(l.shape)
	return nil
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
