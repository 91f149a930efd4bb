package model

import (
	"errors"
	"slices"
)

// Find returns the current event that a step names, or [ErrDisabled].
func (w *World[N, M]) Find(step Step) (Event[M], error) {
	if step.Node < 1 || int(step.Node) > len(w.sites) {
		return Event[M]{}, ErrDisabled
	}
	if err := w.refresh(); err != nil {
		return Event[M]{}, err
	}
	s := &w.sites[step.Node-1]
	var events []Event[M]
	var names []string
	for _, e := range s.events {
		if e.Kind == step.Kind && (e.Envelope == nil || e.Envelope.From == step.From) {
			events, names = append(events, e), append(names, w.m.name(e, s.inbox).Name)
		}
	}
	if i := lookup(names, step.Name); i >= 0 {
		return events[i], nil
	}
	return Event[M]{}, ErrDisabled
}

// ErrChoices says that a handler does not offer the choices that a step names.
// It leaves the world fit only to be reset.
var ErrChoices = errors.New("the step does not offer those choices")

// Apply takes exactly the step named. Its effect and errors are as for
// [World.Take], with [ErrChoices] besides.
func (w *World[N, M]) Apply(step Step) (*Effect[M], error) {
	e, err := w.Find(step)
	if err != nil {
		return nil, err
	}
	wanted, offered := step.Choices, true
	effect, err := w.try(e, func(_ int, names []string) int {
		i := -1
		if len(wanted) > 0 {
			i, wanted = lookup(names, wanted[0]), wanted[1:]
		}
		offered = offered && i >= 0
		return max(i, 0)
	}, true)
	if effect != nil && (!offered || len(wanted) > 0) {
		return effect, ErrChoices
	}
	return effect, err
}

// An Enabled step is one that a world can take next.
type Enabled[M any] struct {
	Step
	Event Event[M]
}

// Enabled lists the steps that can be taken, by trying each on a copy of its
// node. It includes those that would panic or go beyond the bound.
func (w *World[N, M]) Enabled() ([]Enabled[M], error) {
	events, err := w.Events()
	var enabled []Enabled[M]
	for _, e := range events {
		step := w.m.name(*e, w.sites[e.Node-1].inbox)
		w.m.ctx.naming = true
		for _, o := range w.outcomes(*e) {
			step.Choices = o.names
			enabled = append(enabled, Enabled[M]{step, *e})
		}
		w.m.ctx.naming = false
	}
	return enabled, err
}

// Ended reports whether the run may end here: no step is left but faults.
func (w *World[N, M]) Ended() (bool, error) {
	return w.lacksStep(func(e Event[M]) bool { return !e.Kind.Fault() })
}

// Resting reports whether a fair run may stop here: no step is left but faults and
// actions that are not fair.
func (w *World[N, M]) Resting() (bool, error) { return w.lacksStep(w.m.Due) }

// lacksStep reports whether none of the events that match is a step.
func (w *World[N, M]) lacksStep(match func(Event[M]) bool) (bool, error) {
	events, err := w.Events()
	return err == nil && !slices.ContainsFunc(events, func(e *Event[M]) bool { return match(*e) && len(w.outcomes(*e)) > 0 }), err
}

// Deferred returns a message that is next on its link and that its receiver defers,
// or nil if there is none.
func (w *World[N, M]) Deferred() *Envelope[M] {
	for i := range w.sites {
		s := &w.sites[i]
		for _, e := range w.m.prompts(nil, &s.Local, s.inbox) {
			if e.Kind == Deliver && len(w.outcomes(e)) == 0 && w.m.Deferred() {
				return e.Envelope
			}
		}
	}
	return nil
}

// Deferred reports whether the handler that ran last deferred its message.
func (m *Machine[N, M]) Deferred() bool { return m.ctx.deferred }

func (w *World[N, M]) outcomes(e Event[M]) []Outcome[N, M] {
	s := &w.sites[e.Node-1]
	outcomes, _ := w.m.Outcomes(&s.Local, e)
	return slices.DeleteFunc(outcomes, func(o Outcome[N, M]) bool {
		return o.Err == nil && !w.m.sys.Network.Consumes(e.Kind) && slices.Equal(o.Next.key, s.key) && !w.adds(o.Sent)
	})
}
