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

// Ended reports whether the run may end here: no step is left but faults. It tries the
// events on m, which may be the world's own machine between steps.
func (w *World[N, M]) Ended(m *Machine[N, M]) (bool, error) {
	return w.lacksStep(m, func(e Event[M]) bool { return !e.Kind.Fault() })
}

// Resting reports whether a fair run may stop here: no step is left but faults and
// actions that are not fair.
func (w *World[N, M]) Resting(m *Machine[N, M]) (bool, error) { return w.lacksStep(m, m.Due) }

// lacksStep reports whether none of the events that match is a step.
func (w *World[N, M]) lacksStep(m *Machine[N, M], match func(Event[M]) bool) (bool, error) {
	events, err := w.Events()
	for _, e := range events {
		if match(*e) && w.isStep(m, *e) {
			return false, nil
		}
	}
	return err == nil, err
}

func (w *World[N, M]) isStep(m *Machine[N, M], e Event[M]) (found bool) {
	m.EachOutcome(w.Local(e.Node), e, func(o Outcome[N, M]) bool {
		found = !w.onlyResends(e, o)
		return !found
	})
	return found
}

// onlyResends reports whether an outcome is no step after all, since all that it does
// is to send what is in a set already.
func (w *World[N, M]) onlyResends(e Event[M], o Outcome[N, M]) bool {
	return o.Err == nil && !w.m.sys.Network.Consumes(e.Kind) && slices.Equal(o.Next.key, w.Local(e.Node).key) && !w.adds(o.Sent)
}

// Deferred returns a message that is next on its link and that its receiver can only
// defer, or nil if there is none.
func (w *World[N, M]) Deferred() *Envelope[M] {
	for i := range w.sites {
		s := &w.sites[i]
		for _, e := range w.m.prompts(nil, &s.Local, s.inbox) {
			if e.Kind == Deliver && w.m.EachOutcome(&s.Local, e, func(Outcome[N, M]) bool { return false }).AllDefer {
				return e.Envelope
			}
		}
	}
	return nil
}

func (w *World[N, M]) outcomes(e Event[M]) []Outcome[N, M] {
	outcomes, _ := w.m.Outcomes(w.Local(e.Node), e)
	return slices.DeleteFunc(outcomes, func(o Outcome[N, M]) bool { return w.onlyResends(e, o) })
}
