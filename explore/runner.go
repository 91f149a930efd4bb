package explore

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A runner follows one run on the plain semantics, and judges its properties.
type runner[N, M any] struct {
	machine  *model.Machine[N, M]
	world    *model.World[N, M]
	props    []properties.Property[N, M]
	monitors []monitor
	names    []string // of the properties, as errors call them
	current  int      // the property being evaluated
	state    model.State[N, M]
	looked   bool // some property has asked for the messages in flight

	steps     int
	violation *violation
	fault     error // a rule that a property has broken
	ended     bool
	// observe, if set, sees each start-up and step.
	observe func(*model.Effect[M])
}

// A monitor is what must be remembered of a run to judge one property.
type monitor struct {
	met   bool // the goal holds now; for Sometimes, it has held
	owed  bool // the goal has not held since the step numbered since
	since int
	cost  int

	triggered bool // the trigger has held
	judged    bool // the run has met a Sometimes, or put a claim about whole runs to the test

	chainOf []int32 // for each message, an index in chains, or -1
	chains  []chain
}

type chain struct {
	size, step int
	from       model.ID
}

type violation struct {
	property string
	err      error
	stack    string
}

func newRunner[N, M any](m *model.Machine[N, M], props []properties.Property[N, M]) *runner[N, M] {
	r := &runner[N, M]{machine: m, world: model.NewWorld(m), props: props, monitors: make([]monitor, len(props))}
	r.names = propertyNames(props)
	locals := make([]*model.Local[N, M], m.System().Nodes)
	for i := range locals {
		locals[i] = r.world.Local(model.ID(i + 1))
	}
	r.state = m.NewState(locals, func() []*model.Envelope[M] {
		r.looked = true
		return r.world.State().InFlight()
	})
	return r
}

// collect appends the steps taken to a list, until stop is called.
func (r *runner[N, M]) collect(steps *[]model.Step) (stop func()) {
	r.world.Naming = true
	r.observe = func(effect *model.Effect[M]) {
		if effect.Event.Kind != model.Start {
			*steps = append(*steps, effect.Step)
		}
	}
	return func() { r.world.Naming, r.observe = false, nil }
}

func (r *runner[N, M]) violate(i int, err error) {
	if r.violation == nil && err != nil {
		r.violation = &violation{property: r.props[i].Name, err: err}
	}
}

// absorb turns a panic of the protocol into a violation, and returns other errors.
func (r *runner[N, M]) absorb(err error) error {
	if p, ok := errors.AsType[*model.PanicError](err); ok {
		if r.violation == nil {
			r.violation = &violation{Panic, &properties.Blame{Reason: p.Error(), Nodes: []model.ID{p.Node}}, p.Stack}
		}
		return nil
	}
	return err
}

// asking notes that property i is about to be called. The caller has deferred catch.
func (r *runner[N, M]) asking(i int) {
	r.current = i
	r.machine.Asking(&r.names[i])
}

func propertyNames[N, M any](props []properties.Property[N, M]) (names []string) {
	for _, p := range props {
		names = append(names, "the property "+model.Printable(p.Name))
	}
	return names
}

// catch makes a panic in a property a violation of it.
func (r *runner[N, M]) catch() {
	r.machine.Asking(nil)
	if v := rethrowAbort(recover()); v != nil && r.violation == nil {
		r.violation = &violation{r.props[r.current].Name, fmt.Errorf("the property panicked: %v", v), string(debug.Stack())}
	}
}

func (r *runner[N, M]) reset() error {
	r.steps, r.violation, r.ended = 0, nil, false
	for i := range r.monitors {
		m := &r.monitors[i]
		*m = monitor{owed: r.props[i].Kind == properties.KindEventually, chainOf: m.chainOf[:0], chains: m.chains[:0]}
	}
	err := r.world.Reset(func(effect *model.Effect[M]) {
		r.count(effect)
		if r.observe != nil {
			r.observe(effect)
		}
	})
	if err == nil {
		r.look()
	}
	return cmp.Or(r.absorb(err), r.fault)
}

// took judges the result of trying a step, and returns any error that is no
// violation.
func (r *runner[N, M]) took(effect *model.Effect[M], err error) error {
	if err != nil && (r.absorb(err) != nil || effect == nil) {
		return r.absorb(err)
	}
	r.steps++
	if r.observe != nil {
		r.observe(effect)
	}
	if err == nil {
		if r.count(effect); effect.Changed || r.looked {
			r.look()
		}
	}
	return r.fault
}

// count judges the properties of steps.
func (r *runner[N, M]) count(effect *model.Effect[M]) {
	defer r.catch()
	for i := range r.props {
		p, m := &r.props[i], &r.monitors[i]
		switch p.Kind {
		case properties.KindCost:
			r.asking(i)
			price := p.Cost(effect.Event, effect.Sent)
			r.fault = cmp.Or(r.fault, memo.CheckPrice(p.Name, effect.Event.Node, price))
			m.cost += price
			if m.cost > p.Limit {
				r.violate(i, fmt.Errorf("the run has cost %d, and the limit is %d", m.cost, p.Limit))
			}
		case properties.KindChain:
			r.asking(i)
			r.extendChains(i, effect)
		default:
		}
	}
}

func (r *runner[N, M]) extendChains(i int, effect *model.Effect[M]) {
	p, m, cause := &r.props[i], &r.monitors[i], int32(-1)
	if e := effect.Event.Envelope; e != nil {
		cause = m.chainOf[e.Serial()]
	}
	for _, e := range effect.Sent {
		in := cause
		switch p.Link(e.Msg) {
		case properties.Opens:
			in, m.chains = int32(len(m.chains)), append(m.chains, chain{step: r.steps, from: e.From})
		case properties.Apart:
			in = -1
		default:
		}
		if m.chainOf = append(m.chainOf, in); in < 0 {
			continue
		}
		c := &m.chains[in]
		if c.size++; c.size > p.Limit {
			r.violate(i, properties.Errorf("what node %d began at step %d has taken %d messages, and the limit is %d",
				c.from, c.step, c.size, p.Limit))
		}
	}
}

// look judges the properties of states.
func (r *runner[N, M]) look() {
	defer r.catch()
	state := r.state
	for i := range r.props {
		p, m := &r.props[i], &r.monitors[i]
		switch {
		case p.Kind == properties.KindAlways:
			r.asking(i)
			if err := p.Check(state); err != nil {
				r.violate(i, err)
			}
		case p.Kind == properties.KindSometimes:
			r.asking(i)
			m.met = m.met || p.Goal(state)
			m.judged = m.met
		case p.Goal != nil:
			r.asking(i)
			if !m.owed && p.Trigger != nil && p.Trigger(state) {
				m.owed, m.triggered = true, true
				m.since = r.steps
			}
			m.met = p.Goal(state)
			m.judged = m.judged || m.owed && m.met
			m.owed = m.owed && !m.met
		}
	}
}

// passRest judges the claims about resting states, if the run is in one.
func (r *runner[N, M]) passRest() error {
	resting, err := r.world.Resting(r.machine)
	if resting {
		r.check(properties.KindAtRest)
	}
	return r.absorb(err)
}

// finish judges the run as one that stops here, if it may.
func (r *runner[N, M]) finish() error {
	if r.violation != nil {
		return nil
	}
	resting, err := r.world.Resting(r.machine)
	r.ended = false
	if resting {
		r.ended, err = r.world.Ended(r.machine)
		r.judgeRest()
	}
	if r.ended {
		r.check(properties.KindAtEnd)
		r.check(properties.KindTerminates)
	}
	return r.absorb(err)
}

// judgeRest judges the run as one that stops at rest.
func (r *runner[N, M]) judgeRest() {
	r.check(properties.KindAtRest)
	how := "the run may stop, with only actions left that need not happen,"
	if r.ended {
		how = "the run ends"
	}
	for i := range r.props {
		p, m := &r.props[i], &r.monitors[i]
		m.judged = m.judged || p.Liveness() && (p.Trigger == nil || m.triggered || r.ended)
		switch {
		case m.owed:
			r.violate(i, r.unpaid(i, how))
		case p.Kind == properties.KindEventuallyAlways && !m.met:
			r.violate(i, errors.New(how+" in a state where it does not hold"))
		}
	}
}

// check asks the properties of one kind about the current state.
func (r *runner[N, M]) check(kind properties.Kind) {
	defer r.catch()
	for i := range r.props {
		p := &r.props[i]
		if p.Kind != kind {
			continue
		}
		r.asking(i)
		r.monitors[i].judged = true
		if p.Check != nil {
			r.violate(i, p.Check(r.world.State()))
		} else if e := r.world.Deferred(); e != nil {
			r.violate(i, properties.Errorf("the run ends with node %d deferring %s from node %d for ever", e.To, r.machine.Text(e.Msg), int(e.From)))
		}
	}
}

func (r *runner[N, M]) unpaid(i int, how string) error {
	if r.props[i].Trigger == nil {
		return fmt.Errorf("%s without its ever holding", how)
	}
	return fmt.Errorf("the trigger holds after step %d, and %s without the goal", r.monitors[i].since, how)
}

// verify checks that the run so far is deterministic. Ranging over a small map goes
// astray only one time in eight, so a short run is repeated a lot.
func (r *runner[N, M]) verify() error {
	return r.world.Verify(min(64, 1+4096/(r.steps+r.world.State().Len())))
}

// play runs the steps from the start, the last so many as a loop, until one
// violates a property. After an error, r.steps is the index of the step at fault.
func (r *runner[N, M]) play(steps []model.Step, loop int) error {
	err := r.reset()
	claimsRest := slices.ContainsFunc(r.props, func(p properties.Property[N, M]) bool { return p.Kind == properties.KindAtRest })
	var l *lap
	for err == nil && r.violation == nil && r.steps < len(steps) {
		step := steps[r.steps]
		if claimsRest {
			err = r.passRest()
		}
		if err == nil && r.steps >= len(steps)-loop {
			l, err = r.beforeLoopStep(l, step)
		}
		if err == nil && r.violation == nil {
			err = r.took(r.world.Apply(step))
		}
	}
	switch {
	case err != nil || r.violation != nil:
		return err
	case l != nil:
		return r.judgeLoop(l)
	}
	return r.finish()
}

// inapplicable reports whether err says that a trace does not fit its system.
func inapplicable(err error) bool {
	return errors.Is(err, model.ErrDisabled) || errors.Is(err, model.ErrChoices) ||
		errors.Is(err, model.ErrBeyondBound) || errors.Is(err, errOpenLoop)
}
