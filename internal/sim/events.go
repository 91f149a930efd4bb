package sim

import (
	"slices"
	"sort"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// touch notes that the events of a site are out of date.
func (w *World) touch(s *site) {
	if !s.stale {
		s.stale = true
		w.stale = append(w.stale, s)
	}
}

// touchAll notes that at any site, an event that was no step may have become one.
func (w *World) touchAll() {
	for i := range w.sites {
		w.sites[i].idle = w.sites[i].idle[:0]
		w.touch(&w.sites[i])
	}
}

// forget drops what is known of a site's node, which has changed.
func (w *World) forget(s *site) {
	s.idle = s.idle[:0]
	s.guarded = false
	w.touch(s)
}

// Events returns the events that are not yet known to be no step, by node. They are to be
// read only, and are valid until the next call. It looks only at the nodes that have been
// touched since then.
func (w *World) Events() ([]*node.Event, error) {
	for _, s := range w.stale {
		start, before := w.firstEventOf(s.ID()), len(s.events)
		if err := w.listEvents(s); err != nil {
			return nil, err
		}
		w.events = resize(w.events, start, before, len(s.events))
		for i := range s.events {
			w.events[start+i] = &s.events[i]
		}
	}
	for _, s := range w.stale {
		s.stale = false
	}
	w.stale = w.stale[:0]
	return w.events, nil
}

// firstEventOf returns where the events of a node are in w.events, or belong.
func (w *World) firstEventOf(id model.ID) int {
	return sort.Search(len(w.events), func(i int) bool { return w.events[i].Node >= id })
}

// resize gives a part of a list another length, by moving what follows it.
func resize[T any](list []T, start, before, after int) []T {
	if before == after {
		return list
	}
	length := len(list) + after - before
	list = slices.Grow(list, max(after-before, 0))
	copy(list[start+after:length], list[start+before:])
	return list[:length]
}

func (w *World) listEvents(s *site) (err error) {
	if w.Starting() {
		s.events = s.events[:0]
		if s == w.starter {
			s.events = w.Env.OwnEvents(s.events, &s.Local)
		}
		return nil
	}
	if !s.guarded {
		s.actions, err = w.Machine.Actions(s.actions[:0], &s.Local)
		if err != nil {
			return err
		}
		s.guarded = true
	}
	events := s.events[:0]
	events = append(events, s.actions...)
	w.ordinals = w.Env.Ordinals(w.ordinals[:0], s.inbox)
	for i, e := range s.inbox {
		if w.Env.IsNext(s.inbox, i) {
			events = w.Env.Events(events, e)
		} else if loss, possible := w.Env.LossBehind(s.inbox, w.ordinals, i); possible {
			events = append(events, loss)
		}
	}
	events = w.Env.OwnEvents(events, &s.Local)
	if len(w.parts) > 0 || len(s.idle) > 0 || w.time != nil {
		events = slices.DeleteFunc(events, func(e node.Event) bool {
			return !w.Env.Allows(w.parts, e) || w.time != nil && !w.time.Allows(e) || slices.Contains(s.idle, e)
		})
	}
	s.events = events
	return nil
}

// firstStep tries an event on copies of its node, and returns the first way to choose that
// is a step. Only its Choices and its Err are of use.
func (w *World) firstStep(m *node.Machine, e node.Event) (way node.Outcome, found bool) {
	m.Try(w.Local(e.Node), e, false, func(o *node.Outcome) bool {
		found = w.isStep(e, o)
		if found {
			way = node.Outcome{Choices: slices.Clone(o.Choices), Err: o.Err}
		}
		return !found
	})
	return way, found
}

// Standing reports whether the run is at rest, with no step left but faults and actions
// that are not fair, and whether it ends, with none left but faults. It tries events on
// m, which may be the world's own machine if no effect is in use.
func (w *World) Standing(m *node.Machine) (rests, ends bool, err error) {
	events, err := w.Events()
	if err != nil {
		return false, false, err
	}
	isStep := func(e *node.Event) bool {
		_, found := w.firstStep(m, *e)
		return found
	}
	if slices.ContainsFunc(events, func(e *node.Event) bool { return w.Env.Due(*e) && isStep(e) }) {
		return false, false, nil
	}
	moves := slices.ContainsFunc(events, func(e *node.Event) bool { return !w.Env.Due(*e) && !w.Env.IsFault(e.Kind) && isStep(e) })
	return true, !moves, nil
}

// Deferred returns a message that is next on its link and that its receiver can only
// defer, or nil if there is none.
func (w *World) Deferred() *node.Envelope {
	for i := range w.sites {
		s := &w.sites[i]
		for k, e := range s.inbox {
			if w.Env.IsNext(s.inbox, k) && w.alwaysDefers(&s.Local, e) {
				return e
			}
		}
	}
	return nil
}

func (w *World) alwaysDefers(l *node.Local, e *node.Envelope) (defers bool) {
	w.Machine.Try(l, node.Event{Kind: model.Deliver, Node: e.To, Envelope: e}, false, func(o *node.Outcome) bool {
		defers = o.Err == nil && o.Deferred
		return defers
	})
	return defers
}
