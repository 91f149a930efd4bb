package node

import (
	"errors"
	"fmt"

	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// Start makes l the first state of a node, by running Init. If that picks, l is left
// Pending instead, for a step of the kind Start. It sets o, which is valid until the machine
// is next used.
func (m *Machine) Start(l *Local, id model.ID, o *Outcome) {
	*l = Local{key: l.key[:0]}
	l.Number = int32(id)
	l.Value = m.sys.nodes.alloc()
	m.step(l, nil, &Event{Kind: model.Start, Node: id}, nil, o)
}

// Step handles e on l itself, and sets o as [Machine.Start] does. If the caller takes
// that for a step, it must add it to the history of l: see [Log].
func (m *Machine) Step(l *Local, e *Event, choose Chooser, naming bool, o *Outcome) {
	m.call.naming = naming
	m.step(l, nil, e, choose, o)
	m.call.naming = false
}

// step handles e on l, which is a copy of origin unless that is nil.
func (m *Machine) step(l, origin *Local, e *Event, choose Chooser, o *Outcome) {
	if !m.family.impressions.wanted() {
		m.run(l, origin, e, choose, o)
		return
	}
	before := hashOf(l)
	m.run(l, origin, e, choose, o)
	m.compareStep(before, e, o)
}

// run is step with no first impression taken.
func (m *Machine) run(l, origin *Local, e *Event, choose Chooser, o *Outcome) {
	err := m.handle(l, e, choose)
	changed := false
	if err == nil {
		changed, err = m.settle(l, origin, e)
	}
	switch {
	case m.family.usedLate.Load():
		err = errUsedLate
	case err != nil && !IsPanic(err):
		err = m.blame(*e, err)
	}
	c := &m.call
	*o = Outcome{Next: l, Changed: changed, Deferred: c.deferred, Sent: c.sent, Choices: c.choices, Names: c.names, Err: err}
	o.Settings, o.Records = c.settings, c.records
	if err != nil {
		o.Sent, o.Settings, o.Records = nil, nil, nil
	}
}

// handle runs the handler for e on l, in place, and leaves what it sent and chose in m.call.
func (m *Machine) handle(l *Local, e *Event, choose Chooser) (err error) {
	m.call.begin(l, e, choose)
	defer m.call.end()
	defer catch(l.ID(), &err)
	if err := m.family.poll(); err != nil {
		return err
	}
	err = m.dispatch(l, e)
	if m.sys.Timeout != nil {
		l.setRare(l.heldErrors(), m.call.timers)
	}
	return err
}

func (m *Machine) dispatch(l *Local, e *Event) error {
	switch {
	case e.Kind == model.Start && m.sys.Init != nil:
		return m.init(l)
	case e.Kind == model.Partition:
		m.pickCut()
	case e.Kind == model.Act:
		m.sys.Actions[e.Action].Do(m.context, l.Value)
	case e.Kind == model.Crash:
		l.Down = true
		m.call.stopTimers()
	case e.Kind == model.Fire:
		m.call.forgetTimer(e.Timer)
		m.sys.Timeout(m.context, l.Value, e.Timer)
	case e.Kind == model.Recover:
		before := l.Value
		l.Value = m.sys.nodes.alloc()
		l.Down = false
		m.sys.Recover(m.context, l.Value, before)
		m.own(l)
	case e.Envelope != nil && RunsHandler(l, *e):
		return m.deliver(l, e.Envelope)
	}
	return nil
}

// RunsHandler reports whether an event calls any of the user's code.
func RunsHandler(l *Local, e Event) bool {
	switch e.Kind {
	case model.Start, model.Act, model.Recover, model.Fire:
		return true
	default:
		return (e.Kind == model.Deliver || e.Kind == model.Duplicate) && !l.Down
	}
}

// init runs Init. If that picks and there is no chooser, it undoes what Init has done so far.
func (m *Machine) init(l *Local) (err error) {
	defer func() {
		l.Pending = errors.Is(err, errInitPicks)
		if l.Pending {
			l.Value = m.sys.nodes.alloc()
			m.call.begin(l, &m.call.event, nil)
			err = nil
		}
	}()
	defer catch(l.ID(), &err)
	m.sys.Init(m.context, l.Value)
	m.own(l)
	return nil
}

func (m *Machine) deliver(l *Local, e *Envelope) error {
	if m.sys.Receive == nil {
		return errors.New("the system has no Receive")
	}
	if m.messages.Flat() {
		m.sys.Receive(m.context, l.Value, e.From, m.payload(e))
		return nil
	}
	if err := m.checkErrors(e); err != nil {
		return err
	}
	m.copyMessage(m.received, e, m.swap)
	m.sys.Receive(m.context, l.Value, e.From, m.received)
	return m.checkErrors(e)
}

// own gives a new node memory of its own, since it may have been copied from a
// template that all nodes and all runs share. Its slices keep their capacity, so
// that a run in place is plain Go.
func (m *Machine) own(l *Local) {
	if m.sys.Live || m.nodes.Flat() {
		return
	}
	if m.call.watching {
		m.call.pointers = append(m.call.pointers, m.nodes.Pointers(l.Value)...)
	}
	key, shape, err := m.nodes.Append(m.key[:0], l.Value)
	if err == nil {
		m.key = key
		m.nodes.Detach(l.Value, l.Value, shape, value.Same)
	}
}

// settle brings the key of l up to date after its handler has returned, and checks
// that the handler has kept the rules.
func (m *Machine) settle(l, origin *Local, e *Event) (changed bool, err error) {
	inherited := l.heldErrors()
	if err := m.encode(l); err != nil {
		return false, err
	}
	if l.heldErrors() != nil || !m.messages.Flat() {
		if err := m.settleErrors(l, origin, e, inherited); err != nil {
			return false, err
		}
	}
	changed = string(m.key) != string(l.key)
	if changed {
		l.key = append(l.key[:0], m.key...)
	}
	switch c := &m.call; {
	case c.deferred && e.Envelope == nil:
		return false, errors.New("it calls Defer, which only Receive may")
	case c.deferred && (changed || len(c.sent)+len(c.settings)+len(c.records) > 0):
		return false, errors.New("it defers the message, yet sends, records, sets a timer or changes the node")
	case c.deferred && m.sys.Clocks.Delay > 0:
		return false, errors.New("it defers the message, which a bound on delay leaves no time for: keep it in the node instead")
	}
	return changed, nil
}

// encode leaves the key of l in m.key, and updates all else that l knows of its node.
func (m *Machine) encode(l *Local) (err error) {
	m.key = l.appendHeader(m.key[:0])
	m.key, l.shape, err = m.nodes.Append(m.key, l.Value)
	if err != nil {
		return fmt.Errorf("%w: tag the field `canvass:\"-\"` if it is no part of the state, or see System.Live", err)
	}
	l.setRare(m.nodes.Errors(), l.Timers())
	m.family.noteShape(l.shape)
	return nil
}

// blame adds the node and the event to err.
func (m *Machine) blame(e Event, err error) error {
	return fmt.Errorf("when node %s: %w", m.Name(e), err)
}
