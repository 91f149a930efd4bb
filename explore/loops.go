package explore

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
)

// A labelled graph has every state and step, and what the responses say of each state.
type labelled struct {
	*graph.Graph
	ends, rests []bool
	claims      []graph.Claim // for each claim that is a response
}

// decideOnGraph decides what is left on the whole graph.
func (a *attempt) decideOnGraph() error {
	undecided := slices.Concat(open[monitor.Budget](a), open[monitor.Finite](a), open[monitor.Response](a))
	if len(undecided) == 0 {
		return nil
	}
	g, err := a.label(open[monitor.Response](a))
	slices.Sort(undecided)
	for k := 0; k < len(undecided) && err == nil && a.result.Property == ""; k++ {
		switch i := undecided[k]; a.claims[i].Claim.(type) {
		case monitor.Budget:
			err = a.decideBudget(g, i)
		case monitor.Finite:
			err = a.decideEndless(g, i)
		default:
			err = a.decideResponse(g, i)
		}
		err = cmp.Or(err, a.watch.Poll())
	}
	return err
}

// label builds the graph, and asks some responses about each state.
func (a *attempt) label(responses []int) (g *labelled, err error) {
	g = &labelled{claims: make([]graph.Claim, len(a.claims))}
	j, looked := a.newJudge(), false
	g.Graph, err = a.space.Graph(func(slots []uint32, flags lts.Flags) {
		g.ends = append(g.ends, flags.Ends())
		g.rests = append(g.rests, flags.Rests())
		state := j.show(slots)
		for _, i := range responses {
			response, c := a.claims[i].Claim.(monitor.Response), &g.claims[i]
			j.own.Asking(&a.claims[i].Subject)
			if response.Debt == monitor.OnTrigger {
				c.Trigger = append(c.Trigger, response.Trigger(state))
			}
			c.Goal = append(c.Goal, response.Goal(state))
		}
		j.own.Asking(nil)
		looked = looked || j.looked
	})
	err = cmp.Or(a.findDamage(), err)
	if err == nil && looked && a.reduce {
		return nil, a.unreduced()
	}
	return g, err
}

func (a *attempt) decideBudget(g *labelled, i int) error {
	prices, err := a.prices(i)
	if err != nil {
		return err
	}
	if most, dearest := g.Longest(prices, g.ends); len(dearest.Loop) > 0 || most > a.allowance(i) {
		return a.refuteBudget(i, prices, dearest)
	}
	a.accept(i)
	return nil
}

// decideEndless looks for any loop, as a goal that is never met and needs no fairness.
func (a *attempt) decideEndless(g *labelled, i int) error {
	never := make([]bool, g.Len())
	if found := g.Refute(graph.Claim{Goal: never, End: never, Owed: true}); found != nil {
		return a.refuteRun(i, found)
	}
	a.accept(i)
	return nil
}

func (a *attempt) decideResponse(g *labelled, i int) error {
	c, debtor := g.claims[i], a.start.Monitors[i].(*monitor.Debtor)
	c.End = g.rests
	c.Duties = a.duties()
	c.Stable = debtor.Debt == monitor.ForGood
	c.Owed = debtor.Owed
	if found := g.Refute(c); found != nil {
		return a.refuteRun(i, found)
	}
	if a.cut == nil || c.Stable {
		a.accept(i)
		return nil
	}
	count, found := g.Cut(c)
	switch {
	case found != nil:
		run, err := a.replayCut(found)
		a.leaveOpen(i, &cutRuns{count, run}, "counterexample")
		return err
	case !debtor.Triggered && !slices.Contains(c.Trigger, true):
		a.leaveUntested(i, "the trigger never holds")
	default:
		a.accept(i)
	}
	return nil
}

func (a *attempt) refuteRun(i int, found *graph.Lasso) error {
	a.result.Property = a.claims[i].Name
	a.publish()
	return a.watch.Leniently(func() error { return a.refute(found, a.claims[i:i+1], true) })
}

// duties returns how each transition bears on fairness.
func (a *attempt) duties() []graph.Duty {
	duties, ids := make([]graph.Duty, a.rules.Transitions()), map[env.Duty]uint32{}
	for i := range duties {
		e := a.rules.Event(uint32(i))
		duties[i].ID = graph.None
		if duty, ok := a.start.Env.Duty(e); ok {
			if _, known := ids[duty]; !known {
				ids[duty] = uint32(len(ids))
			}
			duties[i] = graph.Duty{ID: ids[duty], Pending: a.start.Env.Due(e)}
		}
	}
	return duties
}
