package explore

import (
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A labelled graph has every state and step, and what the properties say of each state.
type labelled struct {
	*graph.Graph
	ends, rests []bool
	claims      []graph.Claim // for each property
}

// loops decides what is left on the whole graph.
func (a *attempt[N, M]) loops() error {
	var open []int
	for i, p := range a.props {
		if !a.decided[i] && p.Kind != properties.KindSometimes {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return nil
	}
	g, looked := a.label(open)
	if err := a.findDamage(); err != nil {
		return err
	}
	if looked && a.reduce {
		return a.plainly()
	}
	for _, i := range open {
		a.watch.Poll()
		decide := a.decideLiveness
		switch a.props[i].Kind {
		case properties.KindCost:
			decide = a.decideCost
		case properties.KindTerminates:
			decide = a.decideTermination
		default:
		}
		if err := decide(g, i); err != nil || a.result.Property != "" {
			return err
		}
	}
	return nil
}

// label builds the graph, and reports whether a property read the messages in flight.
func (a *attempt[N, M]) label(open []int) (g *labelled, looked bool) {
	g = &labelled{claims: make([]graph.Claim, len(a.props))}
	j := a.newJudge()
	g.Graph = a.space.Graph(func(cells []uint32, ends, rests bool) {
		g.ends = append(g.ends, ends)
		g.rests = append(g.rests, rests)
		j.show(cells)
		for _, i := range open {
			p, c := &a.props[i], &g.claims[i]
			j.own.Asking(&a.names[i])
			if p.Trigger != nil {
				c.Trigger = append(c.Trigger, p.Trigger(j.state))
			}
			c.Goal = append(c.Goal, p.Goal != nil && p.Goal(j.state))
		}
		j.own.Asking(nil)
		looked = looked || j.looked
	})
	return g, looked
}

func (a *attempt[N, M]) decideCost(g *labelled, i int) error {
	prices, err := a.cache.Prices(a.props[i])
	if err != nil {
		return err
	}
	if most, dearest := g.Longest(prices, g.ends); len(dearest.Loop) > 0 || most > a.allowance(i) {
		return a.refuteCost(i, prices, dearest)
	}
	a.accept(i)
	return nil
}

// decideTermination looks for any loop, since the search has judged the ends.
func (a *attempt[N, M]) decideTermination(g *labelled, i int) error {
	c := g.claims[i]
	c.End, c.Owed = make([]bool, g.Len()), true
	if found := g.Refute(c); found != nil {
		return a.refuteRun(i, found)
	}
	a.accept(i)
	return nil
}

func (a *attempt[N, M]) decideLiveness(g *labelled, i int) error {
	c := g.claims[i]
	c.End = g.rests
	c.Duties = a.duties()
	c.Stable = a.props[i].Kind == properties.KindEventuallyAlways
	c.Owed = a.start.monitors[i].owed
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
		run, err := a.realizeCut(found)
		a.leaveOpen(i, &cutRuns{count, run})
		return err
	case c.Trigger != nil && !slices.Contains(c.Trigger, true) && !a.start.monitors[i].triggered:
		a.leaveUntested(i, "the trigger never holds")
	default:
		a.accept(i)
	}
	return nil
}

func (a *attempt[N, M]) refuteRun(i int, found *graph.Lasso) error {
	a.result.Property = a.props[i].Name
	return a.watch.Leniently(func() error { return a.refute(found, a.props[i:i+1], true) })
}

// duties returns how each transition bears on fairness.
func (a *attempt[N, M]) duties() []graph.Duty {
	duties, ids := make([]graph.Duty, a.cache.Steps()), map[model.Duty]uint32{}
	for i := range duties {
		e := a.cache.Step(uint32(i)).Event
		duties[i].ID = graph.None
		if duty, ok := a.machine.Duty(e); ok {
			if _, known := ids[duty]; !known {
				ids[duty] = uint32(len(ids))
			}
			duties[i] = graph.Duty{ID: ids[duty], Pending: !e.Kind.Fault()}
		}
	}
	return duties
}
