package explore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A reader is a function of the user's that is shown states, and may only read them.
type reader[N, M any] struct {
	name    string          // for errors
	ofNodes bool            // it is a guard or Bound.Node, which the machine inspects node by node
	kind    properties.Kind // says in which states it is asked
	call    func(model.State[N, M]) int
}

// readersOf returns the guards, the bounds and the functions of the properties.
func readersOf[N, M any](sys *model.System[N, M], props []properties.Property[N, M]) (all []reader[N, M]) {
	for _, a := range sys.Actions {
		if a.When != nil {
			all = append(all, reader[N, M]{fmt.Sprintf("the guard of %q", a.Name), true, properties.KindAlways, overNodes[M](a.When)})
		}
	}
	if within := sys.Bound.Node; within != nil {
		all = append(all, reader[N, M]{"Bound.Node", true, properties.KindAlways, overNodes[M](func(_ model.ID, n N) bool { return within(n) })})
	}
	if sys.Bound.State != nil {
		all = append(all, reader[N, M]{"Bound.State", false, properties.KindAlways, counted(sys.Bound.State)})
	}
	for _, p := range props {
		add := func(what string, kind properties.Kind, call func(model.State[N, M]) int) {
			all = append(all, reader[N, M]{fmt.Sprintf("the %s of the property %s", what, model.Printable(p.Name)), false, kind, call})
		}
		if p.Check != nil {
			add("check", p.Kind, counted(func(s model.State[N, M]) bool { return p.Check(s) == nil }))
		}
		if p.Trigger != nil {
			add("trigger", properties.KindAlways, counted(p.Trigger))
		}
		if p.Goal != nil {
			add("goal", properties.KindAlways, counted(p.Goal))
		}
		if p.Link != nil {
			add("link", properties.KindAlways, overMessages[N](func(e *model.Envelope[M]) int { return int(p.Link(e.Msg)) }))
		}
		if p.Cost != nil {
			add("cost", properties.KindAlways, overMessages[N](func(e *model.Envelope[M]) int {
				return p.Cost(model.Event[M]{Kind: model.Deliver, Node: e.To, Envelope: e}, nil) +
					p.Cost(model.Event[M]{Kind: model.Start, Node: e.From}, []*model.Envelope[M]{e})
			}))
		}
	}
	return all
}

func counted[S any](predicate func(S) bool) func(S) int {
	return func(s S) int {
		if predicate(s) {
			return 1
		}
		return 0
	}
}

// overNodes makes a reader of a function that is shown one node that is up.
func overNodes[M, N any](holds func(model.ID, N) bool) func(model.State[N, M]) int {
	return func(s model.State[N, M]) (answer int) {
		for id, n := range s.Nodes() {
			answer *= 31
			if !s.Down(id) && holds(id, n) {
				answer++
			}
		}
		return answer
	}
}

// overMessages makes a reader of a function that is shown messages, not states.
func overMessages[N, M any](read func(*model.Envelope[M]) int) func(model.State[N, M]) int {
	return func(s model.State[N, M]) (answer int) {
		for _, e := range s.InFlight() {
			answer = 31*answer + read(e)
		}
		return answer
	}
}

// An auditor checks that readers keep their rules.
type auditor[N, M any] struct {
	machine *model.Machine[N, M]
	readers []reader[N, M]
}

// ask returns the answer of a reader, where a panic is one more answer.
func (a *auditor[N, M]) ask(r *reader[N, M], s model.State[N, M]) (answer int) {
	a.machine.Asking(&r.name)
	defer a.machine.Asking(nil)
	defer func() {
		if rethrowAbort(recover()) != nil {
			answer = -1
		}
	}()
	return r.call(s)
}

// rethrowAbort returns what recover did, unless that must go on to stop the search.
func rethrowAbort(recovered any) any {
	if _, ok := recovered.(model.Abort); ok {
		panic(recovered)
	}
	return recovered
}

// A scene is a state to show to readers.
type scene[N, M any] struct {
	locals      []*model.Local[N, M]
	inFlight    []*model.Envelope[M]
	ends, rests bool
}

func (a *auditor[N, M]) view(s scene[N, M]) model.State[N, M] {
	return a.machine.NewState(s.locals, func() []*model.Envelope[M] { return s.inFlight })
}

// inspect audits the readers on private copies of a scene, and repeats each so many
// times. If some node has been changed already, it looks for the reader that did it.
func (a *auditor[N, M]) inspect(s scene[N, M], times int) error {
	var damage error
	s.locals = slices.Clone(s.locals)
	for i, l := range s.locals {
		if err := a.machine.Intact(l); err != nil {
			s.locals[i] = a.machine.Rebuilt(l)
			damage = cmp.Or(damage, a.machine.InspectNode(s.locals[i], 0), err)
		}
	}
	state := a.view(s)
	for i := range a.readers {
		r := &a.readers[i]
		if r.ofNodes || !judgedIn(r.kind, s.ends, s.rests) {
			continue
		}
		if _, err := a.machine.Inspect(r.name, state, times, func(s model.State[N, M]) int { return a.ask(r, s) }); err != nil {
			return err
		}
	}
	return damage
}

// compare returns an error unless the readers give the same answers for two scenes that
// are one state. Each reader is shown the first before the second.
func (a *auditor[N, M]) compare(first, second scene[N, M]) error {
	one, other := a.view(first), a.view(second)
	for i := range a.readers {
		r := &a.readers[i]
		if judgedIn(r.kind, first.ends, first.rests) && a.ask(r, one) != a.ask(r, other) {
			return twoAnswers(r.name, a.hidden(first, second))
		}
	}
	return nil
}

// hidden names an ignored field in which two scenes differ, if there is one.
func (a *auditor[N, M]) hidden(first, second scene[N, M]) string {
	for i, l := range first.locals {
		if field := a.machine.Hidden(l, second.locals[i]); field != "" {
			return fmt.Sprintf("the ignored field %s of node %d", field, i+1)
		}
	}
	for i, e := range first.inFlight {
		if field := a.machine.HiddenInMessage(e, second.inFlight[i]); field != "" {
			return fmt.Sprintf("the ignored field %s of a message", field)
		}
	}
	return ""
}

// outside is what a function depends on if no field can be blamed.
const outside = "something that is no part of the state, such as a ghost variable that handlers write, " +
	"a variable of its own closure, or the address of a pointer"

func twoAnswers(function, cause string) error {
	return fmt.Errorf("%s gives two answers for one state, so it depends on %s", function, cmp.Or(cause, outside))
}
