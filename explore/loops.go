package explore

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/fair"
	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/search"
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

var errNoRoomForGraph = errors.New("to look for loops takes the whole graph of states, which does not fit the memory of one process")

// label builds the graph, and asks some responses about each state.
func (a *attempt) label(responses []int) (g *labelled, err error) {
	if a.memory.Check(search.GraphBytes(a.breadth.Counts)) != nil {
		return nil, errNoRoomForGraph
	}
	perState := func() []bool { return make([]bool, a.breadth.States) }
	g = &labelled{ends: perState(), rests: perState(), claims: make([]graph.Claim, len(a.claims))}
	for _, i := range responses {
		g.claims[i].Goal = perState()
		if a.claims[i].Claim.(monitor.Response).Debt == monitor.OnTrigger {
			g.claims[i].Trigger = perState()
		}
	}
	a.save() // the graph wipes out what only the search can give
	var looked atomic.Bool
	g.Graph, err = a.space.Graph(func() search.Labeller {
		j := a.newJudge()
		return func(v uint32, state []uint32, flags lts.Flags) {
			g.ends[v] = flags.Ends()
			g.rests[v] = flags.Rests()
			if flags&lts.Starting != 0 {
				return
			}
			j.state.Show(state)
			for _, i := range responses {
				j.askResponse(i, &g.claims[i], v)
			}
			if j.looked {
				looked.Store(true)
			}
		}
	})
	if err == nil {
		g.Recurs = a.rules.Recurrent()
	}
	err = cmp.Or(a.findDamage(), err)
	if err == nil && looked.Load() && a.reduced() {
		for _, i := range responses {
			a.refuse(i, everyReduction, "reads the messages in flight, or is checked with one that does")
		}
		return nil, errAgain
	}
	return g, err
}

// askResponse notes what the response that is claim i says of the state shown, which is vertex v.
func (j *judge) askResponse(i int, c *graph.Claim, v uint32) {
	response := j.claims[i].Claim.(monitor.Response)
	j.own.Asking(&j.claims[i].Subject)
	if c.Trigger != nil {
		c.Trigger[v] = response.Trigger(j.situation.State)
	}
	c.Goal[v] = response.Goal(j.situation.State)
	j.own.Asking(nil)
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
	case !a.triggered[i]:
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
	number := func(duty env.Duty) uint32 {
		if _, known := ids[duty]; !known {
			ids[duty] = uint32(len(ids))
		}
		return ids[duty]
	}
	for i := range duties {
		e, d := a.rules.Event(uint32(i)), &duties[i]
		d.ID = graph.None
		if duty, ok := a.start.Env.Duty(e); ok {
			d.ID = number(duty)
			d.Pending = a.start.Env.Due(e)
		}
		for _, demand := range env.Restarts(e.Node, a.rules.Settings(uint32(i))) {
			d.Meets = append(d.Meets, number(demand))
		}
		if step := a.start.Env.Demand(e); step.Role != fair.None {
			d.Strong = fair.Step[uint32]{Demand: number(step.Demand), Role: step.Role}
		}
	}
	return duties
}
