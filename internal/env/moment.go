package env

import (
	"cmp"
	"slices"
	"sort"

	"github.com/canvassmc/canvass/internal/clock"
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A moment is a time while one step is changing it.
type moment struct {
	Time
	env  *Env
	step int
	real clock.Draft
	// mine is the zone of the node that steps, if clocks drift.
	mine *clock.Draft
}

// Advance returns the time after a change that it allows, which is the step with that number. If
// wait is set, any time may then pass. It is not set between the start-ups of the nodes.
func (env *Env) Advance(t *Time, c *Change, step int, wait bool) (*Time, error) {
	e := c.Event
	m := &moment{Time: *t, env: env, step: step, real: t.zone.Edit()}
	m.Deadlines = slices.Clone(t.Deadlines)
	if t.own != nil {
		m.mine = new(t.own[e.Node-1].Edit())
	}
	switch {
	case e.Kind == model.Fire:
		m.fire(e)
	case e.Kind == model.Stabilize:
		m.stabilize()
	case e.Envelope != nil:
		m.take(e)
	}
	for _, s := range c.Settings {
		m.set(e.Node, s)
	}
	for _, sent := range c.Envelopes {
		if len(m.Deadlines) > maxDeadlines {
			break
		}
		m.post(sent)
	}
	if len(m.Deadlines) > maxDeadlines {
		return nil, errDeadlines
	}
	m.zone = m.real.Zone
	if wait {
		m.zone = m.real.Wait()
	}
	if m.mine != nil {
		m.own = slices.Clone(m.own)
		m.own[e.Node-1] = m.mine.Wait()
	}
	return &m.Time, nil
}

func (m *moment) insert(place int, d Deadline) {
	d.Since = m.step
	m.Deadlines = slices.Insert(m.Deadlines, place, d)
	m.real.Insert(place, d.Least, d.Most)
}

func (m *moment) remove(place int) {
	m.Deadlines = slices.Delete(m.Deadlines, place, place+1)
	m.real.Remove(place)
}

func (m *moment) fire(e node.Event) {
	place, ownPlace, _ := m.timer(e.Node, e.Timer)
	m.real.Reach(place)
	if m.mine != nil {
		m.mine.Reach(ownPlace)
	}
	m.set(e.Node, node.Setting{Timer: e.Timer, Stop: true})
}

func (m *moment) set(id model.ID, s node.Setting) {
	place, ownPlace, running := m.timer(id, s.Timer)
	if running {
		m.remove(place)
	}
	if running && m.mine != nil {
		m.mine.Remove(ownPlace)
	}
	if s.Stop {
		return
	}
	m.insert(place, Deadline{node: id, timer: s.Timer, Least: int64(s.Least) * m.env.fast, Most: int64(s.Most) * m.env.slow})
	if m.mine != nil {
		m.mine.Insert(ownPlace, int64(s.Least), int64(s.Most))
	}
}

// deadlineOf returns that of a message, which has none until the network is stable.
func (m *moment) deadlineOf(e *node.Envelope) Deadline {
	if !m.stable {
		return Deadline{node: e.To, message: e, Most: clock.Never}
	}
	delay := int64(m.env.sys.Clocks.Delay) * m.env.unit
	return Deadline{node: e.To, message: e, Least: delay, Most: delay}
}

func (m *moment) stabilize() {
	m.stable = true
	for place, d := range m.Deadlines {
		if d.message != nil {
			m.remove(place)
			m.insert(place, m.deadlineOf(d.message))
		}
	}
}

// take removes the deadline of the message that an event takes off its link.
func (m *moment) take(e node.Event) {
	nth := max(e.Action, 1)
	m.remove(slices.IndexFunc(m.Deadlines, func(d Deadline) bool {
		if d.message != nil && d.message.Same(e.Envelope) {
			nth--
		}
		return nth == 0
	}))
}

// post does to the deadlines what an envelope does to its inbox.
func (m *moment) post(e *node.Envelope) {
	link := model.Link{From: e.From, To: e.To}
	for place, d := range slices.Backward(m.Deadlines) {
		if e.IsSignal() && d.message != nil && d.node == e.To && Removes(e, d.message) {
			m.remove(place)
		}
	}
	switch {
	case e.Signal == host.Mend:
		m.cut = nil
	case e.Signal == host.Cut:
		m.cut = append(slices.Clone(m.cut), link)
		slices.SortFunc(m.cut, func(a, b model.Link) int { return int(cmp.Or(a.From-b.From, a.To-b.To)) })
	case !e.IsSignal() && !slices.Contains(m.cut, link):
		place := sort.Search(len(m.Deadlines), func(i int) bool {
			other := m.Deadlines[i].message
			return other != nil && cmp.Or(int(other.To-e.To), m.env.Order(other, e)) > 0
		})
		m.insert(place, m.deadlineOf(e))
	}
}
