// Package merge makes one trace of the logs of a real run.
//
// It takes the logged steps on the model, each after those that have led to it, and otherwise in the order of
// their times. No log has a line for a crash or a loss, so it puts those in where the later steps need them.
package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// The errors with which [Merge] still returns a trace.
var (
	ErrDeviation = errors.New("the run deviates from the model")
	ErrPartial   = errors.New("the trace has only a part of the run")
)

type merger struct {
	*sim.World
	sys  *node.System
	todo [][]steplog.Step // of each node
	links
	spareCrashes int // that the model allows, beyond those of nodes that recover

	steps     []model.Step
	omissions []string // in words
}

// Merge returns the trace of a run. After [ErrDeviation], that ends with the step at fault.
func Merge(sys *node.System, run *steplog.Run) (*trace.Trace, error) {
	machine, err := node.NewMachine(sys)
	if err != nil {
		return nil, err
	}
	if sys.Nodes != run.System.Nodes {
		return nil, fmt.Errorf("the logs are of %d nodes, but the system has %d", run.System.Nodes, sys.Nodes)
	}
	m := &merger{World: sim.NewWorld(machine), sys: sys, links: newLinks(), spareCrashes: sys.Crashes}
	for _, steps := range run.Steps {
		if err := m.plan(steps); err != nil {
			return nil, err
		}
	}
	err = m.run()
	switch {
	case node.IsPanic(err):
		err = nil // the trace ends with it, for a replay to report
	case err == nil && len(m.omissions) > 0:
		err = fmt.Errorf("%w, as when a log is missing, has lost its end, or is of another run:\n%s", ErrPartial, strings.Join(m.omissions, "\n"))
	case err != nil && !errors.Is(err, ErrDeviation):
		return nil, err
	}
	t := sys.Header()
	t.Steps = m.steps
	t.Comment = "Merged from the logs of a real run."
	if err != nil {
		t.Comment += "\n" + err.Error()
	}
	return &t, err
}

func (m *merger) run() error {
	if err := m.start(); err != nil {
		return err
	}
	for {
		var err error
		switch next, untimely := m.earliest(); {
		case next != nil:
			err = m.take(next)
		case untimely != nil:
			err = m.letTimePass(untimely)
		default:
			err = errExhausted
		}
		if errors.Is(err, errExhausted) {
			m.leaveOutTheRest()
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// errExhausted says that the logs do not tell how the run went on.
var errExhausted = errors.New("no step is left that can be taken")

// start takes the start of every node, since the model has those before all other steps.
func (m *merger) start() error {
	var deviation error
	err := m.Reset(func(effect *sim.Effect) {
		s := m.next(effect.Event.Node)
		if s == nil || effect.Next.Pending {
			return
		}
		if reason := m.difference(s, effect); reason != "" && deviation == nil {
			deviation = m.deviate(named(s), reason)
		}
		m.moveOn(s, effect)
	})
	if err != nil || deviation != nil {
		return cmp.Or(err, deviation)
	}
	for _, l := range m.Locals() {
		if !l.Pending {
			continue
		}
		s := m.next(l.ID())
		if s == nil {
			return fmt.Errorf("node %d picks its first state, so the trace needs its log", l.ID())
		}
		if err := m.take(s); err != nil {
			return err
		}
	}
	return nil
}

// next returns the first step that a node has still to take, or nil.
func (m *merger) next(id model.ID) *steplog.Step {
	if len(m.todo[id-1]) == 0 {
		return nil
	}
	return &m.todo[id-1][0]
}

// isHeldUp reports whether a node has no step left, or its next is on a message that has not been sent.
func (m *merger) isHeldUp(id model.ID) bool {
	s := m.next(id)
	return s == nil || s.Is(model.Deliver) && m.messages[receivedIn(s)] == nil
}

// earliest returns the first of the steps that can come next. It passes over a timer that cannot have run out
// yet, since real clocks are not exact, and returns the first of those as untimely.
func (m *merger) earliest() (next, untimely *steplog.Step) {
	for _, l := range m.Locals() {
		if m.isHeldUp(l.ID()) {
			continue
		}
		s := m.next(l.ID())
		fire := node.Event{Kind: model.Fire, Node: s.Node, Timer: s.Name}
		if s.Is(model.Fire) && slices.Contains(l.Timers(), s.Name) && !m.Time().Allows(fire) {
			untimely = earlier(untimely, s)
		} else {
			next = earlier(next, s)
		}
	}
	return next, untimely
}

func earlier(a, b *steplog.Step) *steplog.Step {
	if a != nil && a.Time <= b.Time {
		return a
	}
	return b
}

// take takes the next step of a node, after any losses that must come before it.
func (m *merger) take(s *steplog.Step) (err error) {
	e := node.Event{Kind: model.Kind(s.Kind), Node: s.Node}
	switch e.Kind {
	case model.Act:
		e.Action = slices.IndexFunc(m.sys.Actions, func(a node.Action) bool { return a.Name == s.Name })
		if e.Action < 0 {
			return m.deviate(named(s), "the model has no such action")
		}
	case model.Fire:
		e.Timer = s.Name
	case model.Deliver:
		e, err = m.receipt(s)
	case model.Recover:
		err = m.dropUnreceived(s.Node)
	default:
	}
	if err != nil {
		return err
	}
	before := len(m.steps)
	effect, err := m.happen(e, s.Choices)
	if err != nil {
		return err
	}
	if reason := m.difference(s, effect); reason != "" {
		m.steps = m.steps[:before]
		return m.deviateWithin(effect.Step, reason)
	}
	m.moveOn(s, effect)
	return m.thinOut(slices.Clone(effect.Sent))
}

// happen takes a current event that is like e, and adds it to the trace if it is a step.
func (m *merger) happen(e node.Event, choices []node.Choice) (*sim.Effect, error) {
	current, offered, err := m.find(e)
	if err != nil {
		return nil, err
	}
	if !offered {
		return nil, m.deviate(m.Machine.Name(e), m.whyNot(e))
	}
	effect, err := m.Repeat(current, choices)
	switch {
	case errors.Is(err, sim.ErrDisabled):
		return effect, nil // as when a message is sent again into a set
	case errors.Is(err, sim.ErrBeyondBound):
		return nil, m.deviate(effect.Step, fmt.Sprintf("it goes beyond the bound %q", m.sys.BoundName))
	}
	m.steps = append(m.steps, effect.Step)
	return effect, err
}

func (m *merger) find(e node.Event) (current node.Event, offered bool, err error) {
	events, err := m.Events()
	i := slices.IndexFunc(events, func(other *node.Event) bool { return node.SameEvent(*other, e) })
	if i < 0 {
		return e, false, err
	}
	return *events[i], true, nil
}

// allows reports whether the model offers an event now.
func (m *merger) allows(e node.Event) bool {
	_, offered, _ := m.find(e) // an error comes again with the next step
	return offered
}

func (m *merger) whyNot(e node.Event) string {
	switch {
	case e.Kind != model.Crash:
		return "the model has no such step there"
	case m.sys.IsFaulty(e.Node):
		return "it is started again later, but the model allows " + english.Plural(m.sys.Crashes, "crash", "")
	}
	return "it is started again later, but the model does not list it as Faulty"
}

// difference says how a real step differs from its effect in the model, or returns "".
func (m *merger) difference(s *steplog.Step, effect *sim.Effect) string {
	switch {
	case s.Is(model.Crash) || s.Digest == m.Machine.Digest(&effect.Outcome):
		return ""
	case s.Is(model.Recover):
		return "the node's state differs from the model's, so what Recover keeps was not all saved"
	}
	return "the node behaved differently from the model, so its handler is another version, or is not deterministic"
}

// moveOn notes that the next step of a node has been taken.
func (m *merger) moveOn(s *steplog.Step, effect *sim.Effect) {
	m.post(s, effect)
	m.todo[s.Node-1] = m.todo[s.Node-1][1:]
}

// deviate ends the trace with a step that the model forbids.
func (m *merger) deviate(step model.Step, reason string) error {
	m.steps = append(m.steps, step)
	return fmt.Errorf("%w at step %d, %q: %s", ErrDeviation, len(m.steps), step.String(), reason)
}

// deviateWithin is deviate for a step that the model may have, but that has gone otherwise. The trace
// gives it a pick that the model does not offer, so that a replay fails there too.
func (m *merger) deviateWithin(step model.Step, reason string) error {
	err := m.deviate(step, reason)
	m.steps[len(m.steps)-1].Choices = append(slices.Clip(step.Choices), "otherwise")
	return err
}

// named returns a step as its log has it.
func named(s *steplog.Step) model.Step {
	return model.Step{Kind: model.Kind(s.Kind), Node: s.Node, From: s.From, Name: s.Name}
}

func (m *merger) leaveOutTheRest() {
	for _, steps := range m.todo {
		if len(steps) == 0 {
			continue
		}
		s := &steps[0]
		why := "it comes after the end of another node's log"
		if s.Is(model.Deliver) {
			why = fmt.Sprintf("the trace has no step of node %d that sends that", s.From)
		}
		m.leaveOut(steps, why)
	}
}

func (m *merger) leaveOut(steps []steplog.Step, why string) {
	m.omissions = append(m.omissions, fmt.Sprintf("it leaves out %s, from %q on: %s",
		english.Plural(len(steps), "step", ""), named(&steps[0]).String(), why))
}
