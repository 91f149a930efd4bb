// Package audit checks that the functions which may only read keep their rules: guards,
// bounds and properties. It also takes the seeded runs in place that a search is held
// against. Handlers are audited by package node.
package audit

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A reader is a function of the user's that is shown states.
type reader struct {
	monitor.Reader
	name    string // for errors
	ofNodes bool   // it is a guard or Bound.Node, which the machine inspects node by node
}

// An Auditor checks that readers keep their rules, on one goroutine.
type Auditor struct {
	machine   *node.Machine
	observers []*node.Observer
	readers   []reader
}

// newAuditor returns an auditor for the guards and bounds of a system, and for some claims.
func newAuditor(m *node.Machine, claims monitor.Claims) *Auditor {
	a, sys := &Auditor{machine: m.Fork(), observers: claims.Observers()}, m.System()
	add := func(name string, ofNodes bool, ask func(host.State) int) {
		a.readers = append(a.readers, reader{monitor.Reader{Ask: ask}, name, ofNodes})
	}
	for _, action := range sys.Actions {
		if action.When != nil {
			add(fmt.Sprintf("the guard of %q", action.Name), true, overNodes(action.When))
		}
	}
	if sys.BoundNode != nil {
		add("Bound.Node", true, overNodes(func(_ model.ID, n unsafe.Pointer) bool { return sys.BoundNode(n) }))
	}
	if sys.BoundState != nil {
		add("Bound.State", false, monitor.Predicate(sys.BoundState))
	}
	for _, c := range claims {
		for _, r := range c.Readers() {
			a.readers = append(a.readers, reader{Reader: r, name: "the " + r.Role + " of " + c.Subject})
		}
	}
	return a
}

// overNodes makes a function of states out of one that is shown each node that is up.
func overNodes(holds func(model.ID, unsafe.Pointer) bool) func(host.State) int {
	return func(s host.State) (answer int) {
		for i, n := range s.View().Nodes {
			answer *= 31
			if !n.Down && holds(model.ID(i+1), n.Value) {
				answer++
			}
		}
		return answer
	}
}

// ask returns the answer of a reader, where a panic is one more answer.
func (a *Auditor) ask(r *reader, s host.State) (answer int) {
	a.machine.Asking(&r.name)
	defer func() {
		a.machine.Asking(nil)
		if recover() != nil {
			answer = -1
		}
	}()
	return r.Ask(s)
}

// A Scene is a state to show to readers.
type Scene struct {
	Locals      []*node.Local
	Observed    []*node.Local // the value of each observer
	InFlight    []*node.Envelope
	Rests, Ends bool
}

func (a *Auditor) stateOf(s Scene) host.State {
	return a.observing(s, node.NewView(s.Locals, func() []*node.Envelope { return slices.Clone(s.InFlight) }).State())
}

// observing gives a state the observers of a scene.
func (a *Auditor) observing(s Scene, state host.State) host.State {
	state.View().Observed = node.Observed(a.observers, func(i int) *node.Local { return s.Observed[i] })
	return state
}

// intact returns an error if a reader has changed the value of an observer.
func (a *Auditor) intact(observed []*node.Local) (err error) {
	for i, o := range a.observers {
		err = cmp.Or(err, o.Intact(observed[i]))
	}
	return err
}

// Damaged reports whether a reader has changed some node.
func (a *Auditor) Damaged(locals []*node.Local) bool {
	return !a.machine.Unchangeable() && slices.ContainsFunc(locals, func(l *node.Local) bool { return a.machine.Intact(l) != nil })
}

// Inspect audits the readers on private copies of a scene, and repeats each so many
// times. If some node has been changed already, it looks for the reader that did it.
func (a *Auditor) Inspect(s Scene, times int) error {
	var damage error
	s.Locals = slices.Clone(s.Locals)
	for i, l := range s.Locals {
		if err := a.machine.Intact(l); err != nil {
			s.Locals[i] = a.machine.Rebuilt(l)
			damage = cmp.Or(damage, a.machine.InspectNode(s.Locals[i], 0), err)
		}
	}
	for i := range a.readers {
		r := &a.readers[i]
		if r.ofNodes || !r.Where.Includes(s.Rests, s.Ends) {
			continue
		}
		if err := a.machine.Inspect(r.name, s.Locals, s.InFlight, times, func(sample host.State) int { return a.ask(r, a.observing(s, sample)) }); err != nil {
			return err
		}
	}
	return cmp.Or(damage, a.intact(s.Observed))
}

// Compare returns an error unless the readers give the same answers for two scenes that
// are one state.
func (a *Auditor) Compare(first, second Scene) error {
	one, other := a.stateOf(first), a.stateOf(second)
	for i := range a.readers {
		r := &a.readers[i]
		if r.Where.Includes(first.Rests, first.Ends) && a.ask(r, one) != a.ask(r, other) {
			return twoAnswers(r.name, a.hidden(first, second))
		}
	}
	return nil
}

// hidden names an ignored field in which two scenes differ, if there is one.
func (a *Auditor) hidden(first, second Scene) string {
	for i, l := range first.Locals {
		if field := a.machine.Hidden(l, second.Locals[i]); field != "" {
			return fmt.Sprintf("the ignored field %s of node %d", field, i+1)
		}
	}
	for i, e := range first.InFlight {
		if field := a.machine.HiddenInMessage(e, second.InFlight[i]); field != "" {
			return fmt.Sprintf("the ignored field %s of a message", field)
		}
	}
	return ""
}

// Outside is what a function must depend on if no field can be blamed.
const Outside = "something that is no part of the state, such as a ghost variable that handlers write, " +
	"a variable of its own closure, or the address of a pointer"

func twoAnswers(function, cause string) error {
	return fmt.Errorf("%s gives two answers for one state, so it depends on %s", function, cmp.Or(cause, Outside))
}
