package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/explore/internal/graph"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// check decides the properties of states by the search, and then those of whole
// runs, each by the cheapest means that will do.
func (a *attempt[N, M]) check() error {
	err := a.explore()
	if capped(err) {
		a.space.Forget()
		return cmp.Or(a.witnesses(), err)
	}
	if err != nil || a.result.Property != "" {
		return err
	}
	defer func() {
		for i, p := range a.props {
			if p.Kind == properties.KindTerminates && a.verdicts[i].Verdict == Holds && !a.cache.Ends() {
				a.doubt(i, "the bound cuts every run short before it can end, which %s is about")
			}
		}
	}()
	acyclic := a.pending(properties.KindTerminates) && a.cache.Acyclic()
	for i, p := range a.props {
		if p.Kind == properties.KindAlways || p.Kind == properties.KindAtEnd || p.Kind == properties.KindChain ||
			p.Kind == properties.KindTerminates && acyclic {
			a.verdicts[i].Verdict = Holds
		}
	}
	if err := a.descend(); err != nil || a.result.Property != "" {
		return err
	}
	a.space.Forget()
	if err := a.witnesses(); err != nil {
		return err
	}
	if err := a.loops(); err != nil || a.result.Property != "" {
		return err
	}
	for i, p := range slices.Backward(a.props) {
		if p.Kind == properties.KindSometimes && a.verdicts[i].Verdict != Holds {
			a.result.Property = p.Name
		}
	}
	return nil
}

// doubt withdraws the verdict of a property that holds only because the bound has
// left no run to judge it on.
func (a *attempt[N, M]) doubt(i int, format string) {
	a.verdicts[i].Verdict, a.result.Reason = Incomplete, fmt.Sprintf(format, model.Printable(a.props[i].Name))
}

func (a *attempt[N, M]) pending(kind properties.Kind) bool {
	for i, p := range a.props {
		if p.Kind == kind && a.verdicts[i].Verdict == Incomplete {
			return true
		}
	}
	return false
}

// descend decides costs and termination if every run is short, which takes a byte
// a state where the whole graph would take a hundred.
func (a *attempt[N, M]) descend() error {
	finite := false
	for i, p := range a.props {
		if p.Kind != properties.KindCost {
			continue
		}
		start := a.start.monitors[i].cost
		prices, err := a.cache.Prices(p.Cost)
		if err != nil {
			return err
		}
		most, run := a.longest(prices)
		if run == nil {
			return nil
		}
		if finite = true; start+most > p.Limit {
			a.space.Forget()
			return a.refute(a.space.Exceed(prices, p.Limit-start), a.props[i:i+1], false)
		}
		a.verdicts[i].Verdict = Holds
	}
	if !finite && a.pending(properties.KindTerminates) {
		_, run := a.longest(make([]int, a.cache.Steps()))
		finite = run != nil
	}
	for i, p := range a.props {
		if finite && p.Kind == properties.KindTerminates {
			a.verdicts[i].Verdict = Holds
		}
	}
	return nil
}

func (a *attempt[N, M]) longest(prices []int) (int, *graph.Lasso) {
	return a.space.Longest(prices, a.cache.Retirements(prices))
}

// witnesses finds a run for each Sometimes that has been met.
func (a *attempt[N, M]) witnesses() error {
	for i, p := range a.props {
		if !a.settled[i] {
			continue
		}
		j := a.newJudge()
		j.seeking = p.Goal
		found, err := &graph.Lasso{}, error(nil)
		if !a.start.monitors[i].met {
			if found, err = a.space.Find(j); err != nil {
				return err
			}
		}
		// The replay confirms the witness as a violation of "never".
		never := properties.Always(p.Name, func(s model.State[N, M]) error {
			if p.Goal(s) {
				return errors.New("met")
			}
			return nil
		})
		run, err := a.realize(found, false, never)
		if err != nil {
			return err
		}
		run.Expect.Violated, run.Reason = "", model.Printable(p.Name)+" is met"
		a.verdicts[i] = Finding{p.Name, Holds, run}
	}
	return nil
}

// loops decides what is left on the whole graph.
func (a *attempt[N, M]) loops() error {
	var open []int
	for i, p := range a.props {
		if a.verdicts[i].Verdict == Incomplete && p.Kind != properties.KindSometimes {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return nil
	}
	claims, j, looked := make([]graph.Claim, len(a.props)), a.newJudge(), false
	g, end := a.space.Graph(func(cells []uint32) {
		j.show(cells)
		for _, i := range open {
			p, c := &a.props[i], &claims[i]
			if c.Goal = append(c.Goal, p.Goal != nil && p.Goal(j.state)); p.Trigger != nil {
				c.Trigger = append(c.Trigger, p.Trigger(j.state))
			}
		}
		looked = looked || j.looked
	})
	if looked && a.reduce {
		return a.plainly()
	}
	duties := a.duties()
	for _, i := range open {
		a.watch.Poll()
		var found *graph.Lasso
		switch p, c := &a.props[i], claims[i]; p.Kind {
		case properties.KindCost:
			start := a.start.monitors[i].cost
			prices, err := a.cache.Prices(p.Cost)
			if err != nil {
				return err
			}
			if most, run := g.Longest(prices, end); len(run.Loop) > 0 || start+most > p.Limit {
				found = a.space.Exceed(prices, p.Limit-start)
			}
		case properties.KindTerminates:
			c.End, c.Owed = make([]bool, g.Len()), true
			found = g.Refute(c)
		default:
			c.End, c.Duties, c.Stable = end, duties, p.Kind == properties.KindEventuallyAlways
			c.Owed = a.start.monitors[i].owed
			found = g.Refute(c)
		}
		if found != nil {
			return a.refute(found, a.props[i:i+1], a.props[i].Kind != properties.KindCost)
		}
		a.verdicts[i].Verdict = Holds
		if c := &claims[i]; a.props[i].Liveness() && !slices.Contains(c.Goal, true) &&
			(a.props[i].Kind == properties.KindEventuallyAlways || a.start.monitors[i].owed || slices.Contains(c.Trigger, true)) {
			a.doubt(i, "the bound cuts every run short before the goal of %s is met")
		}
	}
	return nil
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

// measure finds the range of the cost of the one property.
func (a *attempt[N, M]) measure(out *Costs) error {
	if err := a.explore(); err != nil || a.result.Property != "" {
		return err
	}
	start := a.start.monitors[0].cost
	prices, err := a.cache.Prices(a.props[0].Cost)
	if err != nil {
		return err
	}
	most, dearest := a.longest(prices)
	if a.space.Forget(); dearest == nil {
		g, end := a.space.Graph(func([]uint32) {})
		most, dearest = g.Longest(prices, end)
	}
	*out = Costs{}
	if len(dearest.Loop) == 0 {
		out.Most = start + most
	}
	if out.Dearest, err = a.realize(dearest, true); err != nil {
		return err
	}
	if a.cache.Ends() {
		fewest, cheapest := a.space.Cheapest(prices, a.cache.Estimate(prices))
		out.Fewest = start + fewest
		out.Cheapest, err = a.realize(cheapest, true)
	}
	return err
}
