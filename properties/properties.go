// Package properties has the kinds of claim that can be checked of a system.
//
// A run ends where no step is left but faults. It is at rest where no step is left
// but faults and actions that are not Fair, which may never happen. Eventually,
// EventuallyAlways and LeadsTo are claims about the runs that stop at rest and the
// endless runs that are fair: in those, no message, recovery or fair action stays enabled for ever without its turn.
// StronglyFair actions, FairLoss links and timers ask for more.
//
// The functions of a property must depend only on their arguments, change
// nothing, and be safe to call from many goroutines.
package properties

import (
	"fmt"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A Property is a named claim. Make one with a function of this package. Its field Name
// is what verdicts and traces call it, and properties that share a name get one verdict.
type Property[N, M any] monitor.Property

func invariant[N, M any](name string, where monitor.Place, check func(model.State[N, M]) error) Property[N, M] {
	return Property[N, M](monitor.New(name, monitor.Invariant{Where: where, Check: node.EraseState(check)}))
}

func response[N, M any](name string, debt monitor.Debt, trigger, goal func(model.State[N, M]) bool) Property[N, M] {
	return Property[N, M](monitor.New(name, monitor.Response{Debt: debt, Trigger: node.EraseState(trigger), Goal: node.EraseState(goal)}))
}

// Always claims that check returns nil in every state. Its error says who broke
// the claim and why.
func Always[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return invariant(name, monitor.Anywhere, check)
}

// AtEnd claims that check returns nil in every state where a run ends.
func AtEnd[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return invariant(name, monitor.AtEnd, check)
}

// AtRest claims that check returns nil in every state where a run is at rest, as in
// "once the network is quiet, the replicas agree".
func AtRest[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	return invariant(name, monitor.AtRest, check)
}

// Terminates claims that every run ends, however unfair, in a state where check
// returns nil. A nil check accepts any end at which no message is left deferred.
func Terminates[N, M any](name string, check func(model.State[N, M]) error) Property[N, M] {
	endsWell := monitor.Invariant{Where: monitor.AtEnd, Check: node.EraseState(check), NoJam: check == nil}
	return Property[N, M](monitor.New(name, monitor.Finite{}, endsWell))
}

// EachStep claims that check returns nil for every step that changes a node or an observer, as in
// "a term never falls". A crash and a recovery are such steps too.
func EachStep[N, M any](name string, check func(before, after model.State[N, M]) error) Property[N, M] {
	var claim monitor.Change
	if check != nil {
		claim.Check = func(before, after host.State) error {
			return check(model.State[N, M](before), model.State[N, M](after))
		}
	}
	return Property[N, M](monitor.New(name, claim))
}

// Sometimes claims that some run reaches a state where goal holds. It guards
// against a model that passes because nothing happens in it.
func Sometimes[N, M any](name string, goal func(model.State[N, M]) bool) Property[N, M] {
	return Property[N, M](monitor.New(name, monitor.Witness{Goal: node.EraseState(goal)}))
}

// Eventually claims that every run reaches a state where goal holds.
func Eventually[N, M any](name string, goal func(model.State[N, M]) bool) Property[N, M] {
	return response(name, monitor.FromStart, nil, goal)
}

// EventuallyAlways claims that in every run goal holds from some point on.
func EventuallyAlways[N, M any](name string, goal func(model.State[N, M]) bool) Property[N, M] {
	return response(name, monitor.ForGood, nil, goal)
}

// LeadsTo claims that whenever trigger holds, goal holds then or later.
func LeadsTo[N, M any](name string, trigger, goal func(model.State[N, M]) bool) Property[N, M] {
	return response(name, monitor.OnTrigger, trigger, goal)
}

// A Cost prices a step by its event and what it sent. It is never negative.
// Each node's start-up is priced too, as an event of kind [model.Start].
type Cost[M any] func(e model.Event[M], sent []*model.Envelope[M]) int

// Messages is the cost that counts messages sent.
func Messages[M any](_ model.Event[M], sent []*model.Envelope[M]) int { return len(sent) }

// CostAtMost claims that no run costs more than limit.
func CostAtMost[N, M any](name string, limit int, cost Cost[M]) Property[N, M] {
	claim := monitor.Budget{Limit: limit}
	if cost != nil {
		claim.Cost = func(e node.Event, sent []*node.Envelope) int {
			return cost(node.TypedEvent[M](e), node.TypedEnvelopes[M](sent))
		}
	}
	return Property[N, M](monitor.New(name, claim))
}

// Link is the place of a message in a chain of cause and effect.
type Link int

// The places of a message.
const (
	Continues = Link(monitor.Continues) // it joins the chain of the message being handled, if any
	Opens     = Link(monitor.Opens)     // it starts a chain of its own
	Apart     = Link(monitor.Apart)     // it is in no chain
)

// ChainAtMost claims that no chain has more than limit messages, where a chain
// is a message that opens one and all that this causes. Of equal messages on
// one link, the oldest is taken to arrive first.
func ChainAtMost[N, M any](name string, limit int, link func(M) Link) Property[N, M] {
	claim := monitor.Chain{Limit: limit}
	if link != nil {
		claim.Link = func(e *node.Envelope) monitor.Link { return monitor.Link(link(node.TypedEnvelope[M](e).Msg)) }
	}
	return Property[N, M](monitor.New(name, claim))
}

// Errorf formats an error that points at each [model.ID] among its arguments, alone or
// in a slice. A trace marks those nodes.
func Errorf(format string, args ...any) error {
	b := &monitor.Blame{Reason: fmt.Sprintf(format, args...)}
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
