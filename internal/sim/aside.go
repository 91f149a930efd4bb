package sim

import (
	"bytes"
	"slices"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// This file keeps what is beside the nodes and the links: time, and the values of the observers.

func (w *World) resetAside() {
	w.observed = w.observed[:0]
	for _, o := range w.observers {
		w.observed = append(w.observed, o.Initial)
	}
	if w.Machine.System().Timed() {
		w.time = w.Env.NewTime()
	}
}

// commitAside shows a step to the observers, and lets time pass after it.
func (w *World) commitAside(effect *Effect) (err error) {
	effect.Noticed = false
	for i := 0; i < len(w.observers) && len(effect.Records) > 0; i++ {
		before := w.observed[i]
		w.observed[i], err = w.observers[i].See(before, effect.Records)
		if err != nil {
			return err
		}
		effect.Noticed = effect.Noticed || !bytes.Equal(before.Key(), w.observed[i].Key())
	}
	if w.time == nil {
		return nil
	}
	change, timed := w.Env.Change(effect.Event, &effect.Outcome, effect.Signals)
	wait := w.allStarted(effect)
	if !timed && (effect.Event.Kind != model.Start || !wait) {
		return nil
	}
	time, err := w.Env.Advance(w.time, &change, w.steps, wait)
	if err == nil {
		w.time = time
		w.touchAll()
	}
	return err
}

// allStarted reports whether every node has run Init, once an effect is complete. They all do so
// at time 0.
func (w *World) allStarted(effect *Effect) bool {
	if effect.Unasked {
		return int(effect.Event.Node) == len(w.sites) && !slices.ContainsFunc(w.locals, isPending)
	}
	return !w.Starting()
}

func isPending(l *node.Local) bool { return l.Pending }

// Time returns what is known of the deadlines, or nil if the system has none.
func (w *World) Time() *env.Time { return w.time }

// Observed returns the value of each observer, until the next step.
func (w *World) Observed() []*node.Local { return w.observed }
