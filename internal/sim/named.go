package sim

import (
	"strings"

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
		if other == e.Envelope {
			break
		}
		if other.From == e.Envelope.From && (w.Env.IsNext(inbox, i) || w.Env.LoseBehind()) {
			texts = append(texts, w.Machine.Text(other))
		}
	}
	texts = append(texts, step.Name)
	node.Distinguish(texts)
	step.Name = texts[len(texts)-1]
	return step
}

// withPicks returns a step with the names of what an outcome has picked.
func withPicks(step model.Step, o *node.Outcome) model.Step {
	if step.Kind == model.Partition && o.Err == nil {
		step.Name = node.CutOf(o.Choices).String()
	} else {
		step.Choices = o.Names
	}
	return step
}

// Picks returns the names of the options that a step picks.
func (w *World) Picks(step model.Step) []string {
	if step.Kind == model.Partition {
		return node.CutPicks(step.Name, len(w.sites))
	}
	return step.Choices
}

// Find returns the current event that a step names, or [ErrDisabled].
func (w *World) Find(step model.Step) (node.Event, error) {
	if step.Node < 1 || int(step.Node) > len(w.sites) {
		return node.Event{}, ErrDisabled
	}
	if _, err := w.Events(); err != nil {
		return node.Event{}, err
	}
	if step.Kind == model.Partition {
		step.Name = "" // its groups are picks
	}
	var events []node.Event
	var texts []string
	for _, e := range w.sites[step.Node-1].events {
		if e.Kind != step.Kind || e.Envelope != nil && e.Envelope.From != step.From {
			continue
		}
		// To name one message takes the texts of all before it, so the likely ones are tried first.
		if strings.HasPrefix(step.Name, w.Machine.Name(e).Name) && w.name(e).Name == step.Name {
			return e, nil
		}
		events = append(events, e)
	}
	for _, e := range events {
		texts = append(texts, w.name(e).Name)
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
	wish := Wish{w.Picks(step), func(int) int {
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
			if w.isStep(*e, o) {
				steps = append(steps, withPicks(step, o))
			}
			return true
		})
	}
	return steps, err
}
