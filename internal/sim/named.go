package sim

import (
	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// This file takes steps by their names, as traces have them.

// name returns a current event as a step with no choices. Messages of one link that differ
// but print alike are told apart by their order in the inbox.
func (w *World) name(e node.Event) model.Step {
	step := w.Machine.Name(e)
	if e.Envelope == nil {
		return step
	}
	var texts []string
	inbox := w.Inbox(e.Node)
	for i, other := range inbox {
		if other.From == e.Envelope.From && w.Env.Order(other, e.Envelope) < 0 && w.Env.IsNext(inbox, i) {
			texts = append(texts, w.Machine.Text(other))
		}
	}
	texts = append(texts, step.Name)
	node.Distinguish(texts)
	step.Name = texts[len(texts)-1]
	return step
}

// Find returns the current event that a step names, or [ErrDisabled].
func (w *World) Find(step model.Step) (node.Event, error) {
	if step.Node < 1 || int(step.Node) > len(w.sites) {
		return node.Event{}, ErrDisabled
	}
	if _, err := w.Events(); err != nil {
		return node.Event{}, err
	}
	var events []node.Event
	var texts []string
	for _, e := range w.sites[step.Node-1].events {
		if e.Kind == step.Kind && (e.Envelope == nil || e.Envelope.From == step.From) {
			events = append(events, e)
			texts = append(texts, w.name(e).Name)
		}
	}
	if i := names.Find(texts, step.Name); i >= 0 {
		return events[i], nil
	}
	return node.Event{}, ErrDisabled
}

// A Wish answers the picks of a step with the options that some names ask for.
type Wish struct {
	Names []string // those not yet asked for
	// Otherwise answers a pick that has no such option.
	Otherwise func(options int) int
}

// Choose is a [node.Chooser].
func (w *Wish) Choose(options int, offered []string) int {
	if len(w.Names) > 0 {
		i := names.Find(offered, w.Names[0])
		w.Names = w.Names[1:]
		if i >= 0 {
			return i
		}
	}
	return w.Otherwise(options)
}

// Apply takes exactly the step named. Its effect and errors are as for
// [World.Take], with [ErrChoices] besides.
func (w *World) Apply(step model.Step) (*Effect, error) {
	e, err := w.Find(step)
	if err != nil {
		return nil, err
	}
	offered := true
	wish := Wish{step.Choices, func(int) int {
		offered = false
		return 0
	}}
	effect, err := w.try(e, wish.Choose, true)
	if effect != nil && (!offered || len(wish.Names) > 0) {
		return effect, ErrChoices
	}
	return effect, err
}

// Enabled lists the steps that can be taken, by trying each on a copy of its
// node. It includes those that would panic or go beyond the bound.
func (w *World) Enabled() (steps []model.Step, err error) {
	events, err := w.Events()
	for _, e := range events {
		step := w.name(*e)
		w.Machine.Try(w.Local(e.Node), *e, true, func(o *node.Outcome) bool {
			if w.isStep(e.Kind, o) {
				step.Choices = o.Names
				steps = append(steps, step)
			}
			return true
		})
	}
	return steps, err
}
