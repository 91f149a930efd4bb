// Package properties has the kinds of claim that can be checked of a system.
//
// A run ends where no step is left but faults. It is at rest where no step is left
// but faults and actions that are not Fair, which may never happen. Eventually,
// EventuallyAlways and LeadsTo are claims about the runs that stop at rest and the
// endless runs that are weakly fair: in those, no message, recovery or fair action
// stays enabled for ever without its turn.
//
// The functions of a property must depend only on their arguments, change
// nothing, and be safe to call from many goroutines.
package properties

import (
	"fmt"

	"github.com/canvassmc/canvass/model"
)

// Kind tells the properties apart by the function that made them.
type Kind int

// The kinds of property.
const (
	KindAlways Kind = iota + 1
	KindAtEnd
	KindTerminates
	KindSometimes
	KindEventually
	KindEventuallyAlways
	KindLeadsTo
	KindCost
	KindChain
	KindAtRest
)

// A Property is a named claim. Make one with a function of this package; its
// fields are for schedulers to read. Properties that share a name get one
// verdict.
type Property[N, M any] struct {
	Name string
	Kind Kind

	Check   func(model.State[N, M]) error
	Trigger func(model.State[N, M]) bool
	Goal    func(model.State[N, M]) bool
	Cost    Cost[M]
	Link    func(M) Link
	Limit   int
}

// Always claims that check returns nil in every state. Its error says who broke
// the claim and why.
func Always[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindAlways, Check: check}
}

// AtEnd claims that check returns nil in every state where a run ends.
func AtEnd[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindAtEnd, Check: check}
}

// AtRest claims that check returns nil in every state where a run is at rest, as in
// "once the network is quiet, the replicas agree".
func AtRest[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindAtRest, Check: check}
}

// Terminates claims that every run ends, however unfair, in a state where check
// returns nil. A nil check accepts any end at which no message is left deferred.
func Terminates[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindTerminates, Check: check}
}

// Sometimes claims that some run reaches a state where goal holds. It guards
// against a model that passes because nothing happens in it.
func Sometimes[N, M any](name string, goal func(model.State[N, M]) bool) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindSometimes, Goal: goal}
}

// Eventually claims that every run reaches a state where goal holds.
func Eventually[N, M any](name string, goal func(model.State[N, M]) bool) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindEventually, Goal: goal}
}

// EventuallyAlways claims that in every run goal holds from some point on.
func EventuallyAlways[N, M any](name string, goal func(model.State[N, M]) bool) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindEventuallyAlways, Goal: goal}
}

// LeadsTo claims that whenever trigger holds, goal holds then or later.
func LeadsTo[N, M any](name string, trigger, goal func(model.State[N, M]) bool) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindLeadsTo, Trigger: trigger, Goal: goal}
}

// A Cost prices a step by its event and what it sent. It is never negative.
// Each node's start-up is priced too, as an event of kind [model.Start].
type Cost[M any] func(e model.Event[M], sent []*model.Envelope[M]) int

// Messages is the cost that counts messages sent.
func Messages[M any](_ model.Event[M], sent []*model.Envelope[M]) int { return len(sent) }

// CostAtMost claims that no run costs more than limit.
func CostAtMost[N, M any](name string, limit int, cost Cost[M]) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindCost, Cost: cost, Limit: limit}
}

// Link is the place of a message in a chain of cause and effect.
type Link int

// The places of a message.
const (
	Continues Link = iota // it joins the chain of the message being handled, if any
	Opens                 // it starts a chain of its own
	Apart                 // it is in no chain
)

// ChainAtMost claims that no chain has more than limit messages, where a chain
// is a message that opens one and all that this causes. Of equal messages on
// one link, the oldest is taken to arrive first.
func ChainAtMost[N, M any](name string, limit int, link func(M) Link) Property[N, M] {
	return Property[N, M]{Name: name, Kind: KindChain, Link: link, Limit: limit}
}

// Liveness reports whether p is judged under fairness.
func (p *Property[N, M]) Liveness() bool {
	return p.Kind == KindEventually || p.Kind == KindEventuallyAlways || p.Kind == KindLeadsTo
}

// Blame is an error that points at nodes, which a trace then marks.
type Blame struct {
	Reason string
	Nodes  []model.ID
}

func (b *Blame) Error() string { return b.Reason }

// Errorf formats a [Blame] that points at each [model.ID] among its arguments,
// alone or in a slice.
func Errorf(format string, args ...any) error {
	b := &Blame{Reason: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		switch arg := arg.(type) {
		case model.ID:
			b.Nodes = append(b.Nodes, arg)
		case []model.ID:
			b.Nodes = append(b.Nodes, arg...)
		}
	}
	return b
}
