package model

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A World is one run of a system, which takes its steps in place. It is the
// plain semantics, against which every counterexample is replayed.
type World[N, M any] struct {
	// Naming makes each [Effect] carry its [Step], at some cost in speed.
	Naming bool

	m       *Machine[N, M]
	sites   []site[N, M]
	state   State[N, M]
	crashes int
	sent    int
	effect  Effect[M]
	events  []*Event[M]
	dirty   []ID // the nodes whose events are out of date

	histories []history[M] // allocated in bulk
	choices   []choice
}

// A site is a node with its inbox.
type site[N, M any] struct {
	Local[N, M]
	inbox  []*Envelope[M]
	events []Event[M]
	few    [3]*Event[M] // where the first of them are, or would be
	idle   []Event[M]   // found to be no step, since the node last changed
	dirty  bool

	actions []Event[M]
	guarded bool // the actions are those of the node as it is
}

// An Effect is what a step did. It is valid until the next one.
type Effect[M any] struct {
	Event   Event[M]
	Step    Step
	Sent    []*Envelope[M]
	Changed bool // the node's state is not what it was
}

// The ways in which a step fails to be taken.
var (
	// ErrDisabled leaves the world as it was.
	ErrDisabled = errors.New("the step is not enabled")
	// ErrBeyondBound, like any other error, leaves it fit only to be reset.
	ErrBeyondBound = errors.New("the step goes beyond the bound")
)

// NewWorld returns a world that runs on m. Call Reset to start it.
func NewWorld[N, M any](m *Machine[N, M]) *World[N, M] {
	w := &World[N, M]{m: m, sites: make([]site[N, M], m.sys.Nodes)}
	locals := make([]*Local[N, M], len(w.sites))
	for i := range locals {
		locals[i] = &w.sites[i].Local
	}
	w.state = m.NewState(locals, func() (all []*Envelope[M]) {
		for i := range w.sites {
			all = append(all, w.sites[i].inbox...)
		}
		return all
	})
	return w
}

// Reset puts the world in the initial state. It calls started, if set, with the
// effect of each node's start-up.
func (w *World[N, M]) Reset(started func(*Effect[M])) error {
	w.crashes, w.sent = 0, 0
	w.histories, w.choices = w.histories[:0], w.choices[:0]
	for i := range w.sites {
		s := &w.sites[i]
		s.Local = Local[N, M]{id: ID(i + 1), value: new(N), key: s.key[:0]}
		s.inbox, s.idle, s.guarded = s.inbox[:0], s.idle[:0], false
		w.touch(s)
	}
	for i := range w.sites {
		w.effect.Event = Event[M]{Kind: Start, Node: ID(i + 1)}
		if _, err := w.m.step(&w.sites[i].Local, &w.effect.Event, nil); err != nil {
			return err
		}
		w.post()
		if started != nil {
			w.effect.Sent = w.m.ctx.sent
			started(&w.effect)
		}
	}
	for i := range w.sites {
		if !w.within(&w.sites[i], i == 0) {
			return fmt.Errorf("the initial state is beyond the bound %q", w.m.sys.Bound.Name)
		}
	}
	return nil
}

func (w *World[N, M]) within(s *site[N, M], whole bool) bool {
	b := &w.m.sys.Bound
	return (b.Node == nil || b.Node(*s.value)) && (b.State == nil || !whole || b.State(w.state))
}

// State returns a view that follows the world.
func (w *World[N, M]) State() State[N, M] { return w.state }

// Local returns a node, which changes as the world does.
func (w *World[N, M]) Local(id ID) *Local[N, M] { return &w.sites[id-1].Local }

// Crashes returns how many crashes there have been.
func (w *World[N, M]) Crashes() int { return w.crashes }

// Messages returns how many messages have been sent, start-up included.
func (w *World[N, M]) Messages() int { return w.sent }

// Key is equal for worlds in the same state.
func (w *World[N, M]) Key() string {
	key := []byte{byte(w.crashes)}
	for i := range w.sites {
		s := &w.sites[i]
		key = append(binary.AppendUvarint(key, uint64(len(s.key))), s.key...)
		for _, e := range s.inbox {
			key = binary.AppendUvarint(key, uint64(e.From))
			key = append(binary.AppendUvarint(key, uint64(len(e.key))), e.key...)
		}
		key = append(key, 0)
	}
	return string(key)
}

func (w *World[N, M]) touch(s *site[N, M]) {
	if !s.dirty {
		s.dirty = true
		w.dirty = append(w.dirty, s.id)
	}
}

// Events returns the events not yet known to be disabled, by node. They are
// valid until the next call.
func (w *World[N, M]) Events() ([]*Event[M], error) {
	if err := w.refresh(); err != nil {
		return nil, err
	}
	events := w.events[:0]
	for i := range w.sites {
		// Most nodes have a few events, and a loop over those would mispredict.
		s := &w.sites[i]
		events = append(events, s.few[0], s.few[1], s.few[2])[:len(events)+min(len(s.events), len(s.few))]
		for j := len(s.few); j < len(s.events); j++ {
			events = append(events, &s.events[j])
		}
	}
	w.events = events
	return events, nil
}

func (w *World[N, M]) refresh() (err error) {
	for _, id := range w.dirty {
		s := &w.sites[id-1]
		if !s.guarded {
			if s.actions, err = w.m.actions(s.actions[:0], &s.Local); err != nil {
				return err
			}
			s.guarded = true
		}
		s.events = slices.Grow(s.events[:0], len(s.few))
		s.events = w.m.prompts(append(s.events, s.actions...), &s.Local, s.inbox)
		few := s.events[:len(s.few)]
		s.few = [...]*Event[M]{&few[0], &few[1], &few[2]}
		if spent := w.crashes > 0 && w.crashes == w.m.sys.Crashes; spent || len(s.idle) > 0 {
			s.events = slices.DeleteFunc(s.events, func(e Event[M]) bool {
				return spent && e.Kind == Crash || slices.Contains(s.idle, e)
			})
		}
	}
	for _, id := range w.dirty {
		w.sites[id-1].dirty = false
	}
	w.dirty = w.dirty[:0]
	return nil
}

// Take makes one of the current events happen, with choose answering each
// [Pick]. If those choices make no step, it takes the first that do. The effect
// comes with any error but [ErrDisabled].
func (w *World[N, M]) Take(e Event[M], choose Chooser) (*Effect[M], error) {
	effect, err := w.try(e, choose, w.Naming)
	if effect == nil && len(w.m.ctx.choices) > 0 {
		w.m.EachOutcome(w.Local(e.Node), e, func(o Outcome[N, M]) bool {
			if w.onlyResends(e, o) {
				return true
			}
			effect, err = w.try(e, w.m.following(o.choices), w.Naming)
			if effect == nil && o.Err != nil {
				effect, err = &w.effect, o.Err
			}
			return false
		})
	}
	if effect == nil {
		s := &w.sites[e.Node-1]
		s.idle = append(s.idle, e)
		w.touch(s)
	}
	return effect, err
}

func (w *World[N, M]) try(e Event[M], choose Chooser, naming bool) (*Effect[M], error) {
	m, s, effect := w.m, &w.sites[e.Node-1], &w.effect
	*effect = Effect[M]{Event: e}
	if naming {
		effect.Step = m.name(e, s.inbox)
	}
	m.ctx.naming = naming
	changed, err := m.step(&s.Local, &effect.Event, choose)
	m.ctx.naming = false
	effect.Step.Choices = m.ctx.names
	if err != nil {
		return effect, err
	}
	if m.idle(&e, changed, w.adds(m.ctx.sent)) {
		return nil, ErrDisabled
	}
	effect.Changed, effect.Sent = changed, m.ctx.sent
	w.record(s, e)
	if m.sys.Network.Consumes(e.Kind) {
		i := slices.Index(s.inbox, e.Envelope)
		s.inbox = slices.Delete(s.inbox, i, i+1)
	}
	w.post()
	if w.touch(s); changed {
		s.idle, s.guarded = s.idle[:0], false
	}
	if e.Kind == Crash {
		w.crashes++
	}
	// A crash spends everyone's budget, and a loss makes a resend count again.
	if e.Kind == Crash || e.Kind == Lose && m.sys.Network.Duplicating {
		for i := range w.sites {
			w.sites[i].idle = w.sites[i].idle[:0]
			w.touch(&w.sites[i])
		}
	}
	if !w.within(s, true) {
		return effect, ErrBeyondBound
	}
	return effect, nil
}

func (w *World[N, M]) record(s *site[N, M], e Event[M]) {
	start := len(w.choices)
	w.choices = append(w.choices, w.m.ctx.choices...)
	w.histories = append(w.histories, history[M]{s.past, s.past.len() + 1, e, w.choices[start:]})
	s.past = &w.histories[len(w.histories)-1]
}

// adds reports whether sending these would put anything new in flight.
func (w *World[N, M]) adds(sent []*Envelope[M]) bool {
	if w.m.sys.Network.Consumes(Deliver) {
		return len(sent) > 0
	}
	return slices.ContainsFunc(sent, func(e *Envelope[M]) bool {
		_, ok := w.m.Place(w.sites[e.To-1].inbox, e)
		return ok
	})
}

// post puts what the last handler sent in flight.
func (w *World[N, M]) post() {
	for _, e := range w.m.ctx.sent {
		e.serial = w.sent
		w.sent++
		to := &w.sites[e.To-1]
		if i, ok := w.m.Place(to.inbox, e); ok {
			to.inbox = slices.Insert(to.inbox, i, e)
			w.touch(to)
		}
	}
}
