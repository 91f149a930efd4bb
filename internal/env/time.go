package env

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/internal/clock"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// This file is real time: timers, and the bound on the delay of messages. Unlike a [Part], it
// has a state that is no mere number.

// A Change is what a step does that bears on time, or on an observer.
type Change struct {
	Event    node.Event
	Settings []node.Setting
	// Envelopes are its signals, and then its messages, if their delay is bounded.
	Envelopes []*node.Envelope
	Records   []*node.Envelope
}

// Change returns what a step does to timers, to the deadlines of messages and to observers, and whether it bears on
// time.
func (env *Env) Change(e node.Event, o *node.Outcome, signals []*node.Envelope) (c Change, timed bool) {
	c = Change{Event: e, Settings: o.Settings, Records: o.Records}
	if env.sys.Clocks.Delay > 0 {
		c.Envelopes = slices.Concat(signals, o.Sent)
	} else {
		c.Event.Envelope = nil
	}
	return c, e.Kind == model.Fire || e.Kind == model.Stabilize || c.Event.Envelope != nil || len(c.Settings)+len(c.Envelopes) > 0
}

// AppendKey appends bytes that are equal for changes that do the same.
func (c *Change) AppendKey(key []byte) []byte {
	key = fmt.Appendf(key, "%d %d %d %q %#v", c.Event.Kind, c.Event.Node, c.Event.Action, c.Event.Timer, c.Settings)
	for _, e := range slices.Concat([]*node.Envelope{c.Event.Envelope, nil}, c.Envelopes, []*node.Envelope{nil}, c.Records) {
		key = append(key, ';')
		if e != nil {
			key = fmt.Appendf(key, "%d %d %d %q", e.From, e.To, e.Signal, e.Key)
		}
	}
	return key
}

// A Time is all that a run has shown of when things can happen. It never changes once made.
type Time struct {
	// Deadlines has the timers by node and name, and then the messages as the inboxes have them.
	Deadlines []Deadline
	zone      clock.Zone
	// own has a zone of each node's timers by its own clock, if clocks drift. In real time alone,
	// two timers of one node could overtake each other.
	own    []clock.Zone
	cut    []model.Link
	stable bool
}

// A Deadline is that of a running timer, or of a message in flight.
type Deadline struct {
	node    model.ID
	timer   string
	message *node.Envelope

	// It is from Least to Most after the step Since, in the scale of the system. These are for a
	// timetable, and no part of the state.
	Since       int
	Least, Most int64
}

// Fires reports whether an event is the deadline's timer running out.
func (d Deadline) Fires(e node.Event) bool {
	return e.Kind == model.Fire && d.node == e.Node && d.timer == e.Timer
}

// maxDeadlines limits a zone, whose size is their square.
const maxDeadlines = 1024

// errDeadlines says that too many timers and messages are under way at once.
var errDeadlines = fmt.Errorf("more than %d timers, and messages of bounded delay, are under way at once", maxDeadlines)

// AppendKey appends bytes that are equal for equal times.
func (t *Time) AppendKey(key []byte) []byte {
	key = strconv.AppendBool(key, t.stable)
	key = binary.AppendUvarint(key, uint64(len(t.Deadlines)))
	for _, d := range t.Deadlines {
		name, from := d.timer, model.ID(0)
		if d.message != nil {
			name, from = d.message.Key, d.message.From
		}
		for _, n := range []int{int(d.node), int(from), len(name)} {
			key = binary.AppendUvarint(key, uint64(n))
		}
		key = append(key, name...)
	}
	key = t.zone.AppendKey(key)
	for _, own := range t.own {
		key = own.AppendKey(key)
	}
	for _, link := range t.cut {
		key = binary.AppendUvarint(key, uint64(link.From*model.MaxNodes+link.To))
	}
	return key
}

// timer returns the place of a node's timer among the deadlines, or where it belongs, and its place
// among the timers of that node.
func (t *Time) timer(id model.ID, name string) (place, ownPlace int, running bool) {
	find := func(name string) (int, bool) {
		return slices.BinarySearchFunc(t.Deadlines, name, func(d Deadline, name string) int {
			if d.message != nil {
				return 1
			}
			return cmp.Or(cmp.Compare(d.node, id), strings.Compare(d.timer, name))
		})
	}
	first, _ := find("")
	place, running = find(name)
	return place, place - first, running
}

// Allows reports whether an event can be the next.
func (t *Time) Allows(e node.Event) bool {
	if e.Kind != model.Fire {
		return e.Kind != model.Stabilize || !t.stable
	}
	place, ownPlace, _ := t.timer(e.Node, e.Timer)
	return t.zone.CanReach(place) && (t.own == nil || t.own[e.Node-1].CanReach(ownPlace))
}

// NewTime returns the time before any step.
func (env *Env) NewTime() *Time {
	t := &Time{stable: !env.sys.Clocks.Eventually}
	if env.sys.Clocks.Drift > 0 {
		t.own = make([]clock.Zone, env.sys.Nodes)
	}
	return t
}
