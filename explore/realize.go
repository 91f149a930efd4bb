package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

var errNoReplay = errors.New("a run that the search found does not replay")

// confirmed returns an error unless a run, played again, violates a property.
func confirmed(run *trace.Run, property string) error {
	if run.Expect.Violated != property {
		return noReplay("the property " + property)
	}
	return nil
}

func noReplay(subject string) error {
	return fmt.Errorf("%w: %s, or a handler, gives two answers for one state. It is not deterministic, or depends on "+
		"something that is no part of the state, such as a variable that a handler writes", errNoReplay, model.Printable(subject))
}

// notReplayed returns what to do about a run that the plain semantics does not take as
// the search did, having stopped with err. The reduction may be to blame.
func (a *attempt[N, M]) notReplayed(err error, subject string) error {
	switch {
	case err != nil && !inapplicable(err):
		return err
	case a.reduce:
		return a.plainly()
	}
	return noReplay(subject)
}

// refute makes a run that the search found the counterexample. It must violate one of
// props, or panic, at its last step: the search has passed the states before that.
func (a *attempt[N, M]) refute(found *graph.Lasso, props []properties.Property[N, M], drain bool) error {
	run, err := a.realize(found, drain, props...)
	if err != nil {
		return err
	}
	stem, fewest := len(run.Steps)-run.Loop, len(a.From)+len(found.Stem)
	if run.Expect.Violated == "" || stem < fewest {
		return a.notReplayed(nil, "the property "+a.result.Property)
	}
	a.violated(run, stem == fewest)
	return nil
}

func (a *attempt[N, M]) violated(run *trace.Run, shortest bool) {
	a.result.Property = run.Expect.Violated
	a.result.Counterexample = run
	a.result.Shortest = shortest
	a.publish()
}

// realize replays a run of the search on the plain semantics, and judges props on it.
// Dead letters are delivered where they are in the way, and also at the end if drain
// is set.
func (a *attempt[N, M]) realize(found *graph.Lasso, drain bool, props ...properties.Property[N, M]) (*trace.Run, error) {
	const stepBytes = 1024 // of a run, while it is being built
	if err := a.watch.Memory.Check(stepBytes * int64(len(found.Stem)+len(found.Loop))); err != nil {
		return nil, err
	}
	t := a.newTranslator()
	var run *trace.Run
	loop, err := t.translate(a.From, found, drain)
	if err == nil {
		run, err = record(a.machine, props, t.named, loop)
	}
	if err != nil {
		return nil, a.notReplayed(err, "a guard")
	}
	return run, nil
}

func (a *attempt[N, M]) newTranslator() *translator[N, M] {
	t := &translator[N, M]{
		cache: a.cache, runner: newRunner(a.machine, nil),
		last: slices.Repeat([]uint32{memo.None}, len(a.cache.Nodes)),
	}
	t.collect(&t.named)
	return t
}

// A translator turns transitions into named steps.
type translator[N, M any] struct {
	*runner[N, M]
	cache   *memo.Cache[N, M]
	named   []model.Step
	last    []uint32   // the latest transition of each node
	refused model.Step // the step that went beyond the bound, if one did
}

func (t *translator[N, M]) translate(from []model.Step, found *graph.Lasso, drain bool) (loop int, err error) {
	if err = t.play(from, 0); err != nil {
		return 0, err
	}
	if err = t.takeAll(found.Stem); err == nil && drain {
		err = t.drain()
	}
	// The first laps may leave other dead letters stuck on a link than they found.
	for laps := 0; laps < 4 && err == nil && len(found.Loop) > 0; laps++ {
		key, start := t.world.Key(), len(t.named)
		for i := 0; i < len(found.Loop) && err == nil; i++ {
			err = errors.Join(t.takeAll(found.Loop[i:i+1]), t.drain())
		}
		if loop = len(t.named) - start; t.world.Key() == key {
			break
		}
	}
	return loop, err
}

func (t *translator[N, M]) takeAll(transitions []uint32) error {
	for _, id := range transitions {
		step := t.cache.Step(id)
		want, choices := step.Event, step.Choices
		same := func(e *model.Event[M]) bool {
			return e.Kind == want.Kind && e.Node == want.Node && e.Action == want.Action &&
				(e.Envelope == nil || e.Envelope.From == want.Envelope.From && e.Envelope.Key() == want.Envelope.Key())
		}
		inTheWay := func(e *model.Event[M]) bool {
			return want.Envelope != nil && t.dead(e) && e.Node == want.Node && e.Envelope.From == want.Envelope.From
		}
		err := t.take(same, choices)
		for errors.Is(err, model.ErrDisabled) && t.take(inTheWay, nil) == nil {
			err = t.take(same, choices)
		}
		if err != nil {
			return err
		}
		t.last[want.Node-1] = id
	}
	return nil
}

func (t *translator[N, M]) dead(e *model.Event[M]) bool {
	return e.Kind == model.Deliver && t.cache.Dropped(e.Envelope, t.last[e.Node-1])
}

func (t *translator[N, M]) drain() error {
	for t.violation == nil {
		if err := t.take(t.dead, nil); errors.Is(err, model.ErrDisabled) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// take takes the first event that matches.
func (t *translator[N, M]) take(match func(*model.Event[M]) bool, choices []int) error {
	events, err := t.world.Events()
	if err != nil {
		return t.absorb(err)
	}
	i := slices.IndexFunc(events, match)
	if i < 0 {
		return model.ErrDisabled
	}
	effect, err := t.world.Take(*events[i], func(options int, _ []string) (picked int) {
		if len(choices) > 0 {
			picked, choices = min(choices[0], options-1), choices[1:]
		}
		return picked
	})
	if errors.Is(err, model.ErrBeyondBound) {
		t.refused = effect.Step
	}
	return t.took(effect, err)
}
