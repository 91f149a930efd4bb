// Package sim takes one run of a system in place, with nothing copied and nothing cached.
// That is the plain semantics: random runs use it, and every run that a search reports is
// played on it first.
//
// A [World] holds the state and takes the steps. A [Runner] is a world with a monitor for
// each claim, and [Record] writes down what a runner does.
package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A World is the state of one run.
type World struct {
	Machine *node.Machine
	Env     *env.Env
	// Naming makes each [Effect] carry its Step, at some cost in speed.
	Naming bool

	observers []*node.Observer
	time      *env.Time     // or nil, if the system is not timed
	observed  []*node.Local // the value of each observer
	steps     int
	sites     []site
	locals    []*node.Local // of the sites
	parts     []uint32      // the state of each part of the environment
	sent      int
	sum       uint64 // of the hashes of the nodes and of all that is in their inboxes
	// starter is the first node that is Pending, or nil. Until there is none, its start-up is the only event.
	starter *site
	view    *host.View
	log     node.Log

	timeKey  []byte
	ordinals []int
	effect   Effect
	events   []*node.Event
	stale    []*site // those whose events are out of date
}

// A site is a node with its inbox.
type site struct {
	node.Local
	inbox []*node.Envelope
	hash  uint64 // of the node

	events []node.Event
	stale  bool

	// These last for as long as the node does not change.
	idle    []node.Event // found to be no step
	actions []node.Event // whose guards hold
	guarded bool         // actions is up to date
}

// An Effect is what a step did. It is valid until the machine is next used.
type Effect struct {
	node.Outcome
	Event node.Event
	Step  model.Step
	// Unasked says that it is a start-up with no picks, which is no step.
	Unasked bool
	// Noticed says that it has changed the value of an observer.
	Noticed bool
	// Signals are what it has done to the links, and Dropped the messages that those or a cut link have lost.
	Signals, Dropped []*node.Envelope
}

// The ways in which a step fails to be taken.
var (
	// ErrDisabled leaves the world as it was.
	ErrDisabled = errors.New("the step is not enabled")
	// ErrBeyondBound, like any other error, leaves it fit only to be reset.
	ErrBeyondBound = errors.New("the step goes beyond the bound")
	// ErrChoices says that a handler does not offer the choices that a step names.
	ErrChoices = errors.New("the step does not offer those choices")
)

// NewWorld returns a world that runs on m, and shows what is recorded to some observers.
// Call Reset to start it.
func NewWorld(m *node.Machine, observers ...*node.Observer) *World {
	w := &World{Machine: m, Env: env.New(m.System()), sites: make([]site, m.System().Nodes)}
	w.observers = observers
	w.parts = make([]uint32, len(w.Env.Parts))
	for i := range w.sites {
		w.locals = append(w.locals, &w.sites[i].Local)
	}
	w.view = node.NewView(w.locals, w.InFlight)
	w.view.Traits = m.Traits
	w.view.Observed = node.Observed(observers, func(i int) *node.Local { return w.observed[i] })
	return w
}

// Reset puts the world in the initial state. It calls started with the effect of each
// node's start-up.
func (w *World) Reset(started func(*Effect)) error {
	w.sent, w.steps = 0, 0
	w.sum = 0
	w.resetAside()
	w.log.Reset()
	clear(w.parts)
	for i := range w.sites {
		s := &w.sites[i]
		s.inbox = s.inbox[:0]
		s.hash = 0
		w.forget(s)
	}
	for i := range w.sites {
		w.effect = Effect{Event: node.Event{Kind: model.Start, Node: model.ID(i + 1)}, Unasked: true}
		w.Machine.Start(&w.sites[i].Local, w.effect.Event.Node, &w.effect.Outcome)
		if w.effect.Err != nil {
			return w.effect.Err
		}
		w.rehash(&w.sites[i])
		w.post(w.effect.Sent)
		if err := w.commitAside(&w.effect); err != nil {
			return err
		}
		started(&w.effect)
	}
	w.effect.Unasked = false
	w.findStarter(0)
	if slices.ContainsFunc(w.locals, func(l *node.Local) bool { return !w.Machine.Within(l) }) || !w.within() {
		return fmt.Errorf("the initial state is beyond the bound %q", w.Machine.System().BoundName)
	}
	return nil
}

func (w *World) within() bool {
	bound := w.Machine.System().BoundState
	return bound == nil || w.Starting() || bound(w.State())
}

// findStarter sets the starter, which is none of the first so many nodes.
func (w *World) findStarter(started int) {
	w.starter = nil
	if i := slices.IndexFunc(w.locals[started:], isPending); i >= 0 {
		w.starter = &w.sites[started+i]
		w.touch(w.starter)
		return
	}
	w.touchAll()
}

// Starting reports whether some node has still to pick its first state. The world is then in
// no state of the system yet, and must not be shown to users' code.
func (w *World) Starting() bool { return w.starter != nil }

// State returns a view that follows the world.
func (w *World) State() host.State { return w.view.State() }

// Locals returns the nodes, which change as the world does.
func (w *World) Locals() []*node.Local { return w.locals }

// Local returns one of those.
func (w *World) Local(id model.ID) *node.Local { return w.locals[id-1] }

// Inbox returns the messages in flight to a node, and the signals that cut its links, until the next step.
func (w *World) Inbox(id model.ID) []*node.Envelope { return w.sites[id-1].inbox }

// InFlight returns the messages of all the inboxes, in a new slice.
func (w *World) InFlight() (all []*node.Envelope) {
	for i := range w.sites {
		all = append(all, w.sites[i].inbox...)
	}
	return slices.DeleteFunc(all, (*node.Envelope).IsSignal)
}

// Parts returns the state of each part of the environment, to be read only.
func (w *World) Parts() []uint32 { return w.parts }

// Messages returns how many messages have been sent, start-up included.
func (w *World) Messages() int { return w.sent }

// Take makes one of the current events happen, with choose answering each Pick. If those
// choices make no step, it takes the first that do. The effect comes with any error but
// [ErrDisabled].
func (w *World) Take(e node.Event, choose node.Chooser) (*Effect, error) {
	effect, err := w.try(e, choose, w.Naming)
	if effect == nil && len(w.effect.Choices) > 0 {
		effect, err = w.takeAnyWay(e)
	}
	if effect == nil {
		s := &w.sites[e.Node-1]
		s.idle = append(s.idle, e)
		w.touch(s)
	}
	return effect, err
}

// Repeat is [World.Take] with exactly the choices that another run has made. The effect is named, and
// comes with [ErrDisabled] too.
func (w *World) Repeat(e node.Event, choices []node.Choice) (*Effect, error) {
	_, err := w.try(e, w.Machine.Following(choices), true)
	return &w.effect, err
}

func (w *World) takeAnyWay(e node.Event) (*Effect, error) {
	way, found := w.firstStep(w.Machine, e)
	switch {
	case !found:
		return nil, ErrDisabled
	case way.Err != nil && !node.IsPanic(way.Err):
		return &w.effect, way.Err
	}
	return w.try(e, w.Machine.Following(way.Choices), w.Naming)
}

// try handles an event on the node itself. That does no harm if it is no step.
func (w *World) try(e node.Event, choose node.Chooser, naming bool) (*Effect, error) {
	s, effect := &w.sites[e.Node-1], &w.effect
	effect.Event = e
	if naming {
		effect.Step = w.name(e)
	}
	w.Machine.Step(&s.Local, &effect.Event, choose, naming, &effect.Outcome)
	effect.Signals, effect.Dropped = effect.Signals[:0], effect.Dropped[:0]
	if naming {
		effect.Step = withPicks(effect.Step, &effect.Outcome)
	}
	if effect.Err != nil {
		return effect, effect.Err
	}
	if !w.isStep(e, &effect.Outcome) {
		return nil, ErrDisabled
	}
	w.commit(s, effect)
	w.steps++
	if err := w.commitAside(effect); err != nil {
		return effect, err
	}
	if !w.Machine.Within(&s.Local) || !w.within() {
		return effect, ErrBeyondBound
	}
	return effect, nil
}

// commit does to the environment what a step has done, now that its handler has run.
func (w *World) commit(s *site, effect *Effect) {
	e := effect.Event
	w.log.Add(&s.Local, e, effect.Choices)
	if w.Env.Consumes(e.Kind) {
		i := slices.Index(s.inbox, e.Envelope)
		s.inbox = slices.Delete(s.inbox, i, i+1)
		w.sum -= hashOf(e.Envelope)
	}
	effect.Signals = w.Env.Signals(effect.Signals, e, &effect.Outcome)
	for _, signal := range effect.Signals {
		w.signal(signal)
	}
	w.post(effect.Sent)
	w.touch(s)
	if e.Kind == model.Start {
		w.findStarter(int(e.Node))
	}
	if effect.Changed {
		w.forget(s)
		w.rehash(s)
	}
	// A part of the environment bears on every node, and a loss from a set makes sending
	// that message again a step.
	if len(w.parts) > 0 && w.Env.Concerns(e) || len(effect.Signals) > 0 || e.Kind == model.Lose && w.Env.AreSets() {
		w.Env.Apply(w.parts, e)
		w.touchAll()
	}
}

func (w *World) isStep(e node.Event, o *node.Outcome) bool {
	progress := w.Env.Progress(e, o)
	return progress == env.Step || progress == env.StepIfNew && slices.ContainsFunc(o.Sent, w.isNew)
}

func (w *World) isNew(e *node.Envelope) bool {
	_, isNew := w.Env.Place(w.Inbox(e.To), e)
	return isNew
}

// post puts messages in flight.
func (w *World) post(sent []*node.Envelope) {
	for _, e := range sent {
		e.Serial = w.sent
		w.sent++
		if i, joins := w.put(e); !joins && w.Inbox(e.To)[i-1].IsSignal() {
			w.effect.Dropped = append(w.effect.Dropped, e)
		}
	}
}

// put adds an envelope to its inbox, if it joins that, and returns what [env.Links.Place] does.
func (w *World) put(e *node.Envelope) (place int, joins bool) {
	to := &w.sites[e.To-1]
	place, joins = w.Env.Place(to.inbox, e)
	if joins {
		to.inbox = slices.Insert(to.inbox, place, e)
		w.sum += hashOf(e)
		w.touch(to)
	}
	return place, joins
}

func (w *World) signal(signal *node.Envelope) {
	to := &w.sites[signal.To-1]
	to.inbox = slices.DeleteFunc(to.inbox, func(e *node.Envelope) bool {
		removed := env.Removes(signal, e)
		if removed {
			w.sum -= hashOf(e)
		}
		if removed && !e.IsSignal() {
			w.effect.Dropped = append(w.effect.Dropped, e)
		}
		return removed
	})
	w.put(signal)
}
