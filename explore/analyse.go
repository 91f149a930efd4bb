package explore

import (
	"cmp"
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// check decides the properties of states by the search, and then those of whole
// runs, each by the cheapest means that will do.
func (a *attempt[N, M]) check() error {
	err := a.explore()
	if capped(err) {
		return cmp.Or(a.showSightings(), err)
	}
	if err != nil || a.result.Property != "" {
		return err
	}
	for _, phase := range []func() error{a.showSightings, a.decideStates, a.descend, a.loops, a.decideUnmet} {
		if err := phase(); err != nil || a.result.Property != "" {
			return err
		}
	}
	return nil
}

// showSightings finds a run for each Sometimes that has been met, and one that the
// bound cuts short.
func (a *attempt[N, M]) showSightings() error {
	var sightings []*search.Sighting
	var uses []func(*graph.Lasso) error
	for i := range a.props {
		if a.start.monitors[i].met && a.met[i] {
			if err := a.witness(i, &graph.Lasso{}); err != nil {
				return err
			}
		} else if a.met[i] {
			sightings = append(sightings, a.breadth.Sighting(search.Mark(i)))
			uses = append(uses, func(found *graph.Lasso) error { return a.witness(i, found) })
		}
	}
	if a.breadth.Done() && a.result.Cut > 0 && slices.ContainsFunc(a.props, mindsCuts) {
		sightings = append(sightings, a.breadth.Sighting(search.CutStep))
		uses = append(uses, func(found *graph.Lasso) error {
			run, err := a.realizeCut(found)
			a.cut = &cutRuns{a.result.Cut, run}
			return err
		})
	}
	if len(sightings) == 0 {
		return nil
	}
	return a.watch.Leniently(func() error {
		for k, found := range a.space.Runs(sightings...) {
			if err := uses[k](found); err != nil {
				return err
			}
		}
		return nil
	})
}

// witness confirms a run that meets a Sometimes, as a violation of "never".
func (a *attempt[N, M]) witness(i int, found *graph.Lasso) error {
	p := a.props[i]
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
	if run.Expect.Violated == "" {
		return a.notReplayed(nil, "the property "+p.Name)
	}
	run.Expect.Violated, run.Reason = "", model.Printable(p.Name)+" is met"
	a.verdicts[i] = Finding{Property: p.Name, Verdict: Holds, Witness: run}
	a.decided[i] = true
	return nil
}

// decideStates accepts what the search has judged in every state.
func (a *attempt[N, M]) decideStates() error {
	for _, kind := range []properties.Kind{properties.KindAlways, properties.KindAtEnd, properties.KindAtRest, properties.KindChain} {
		a.acceptAll(kind)
	}
	if len(a.open(properties.KindTerminates)) > 0 && a.cache.Acyclic() {
		a.acceptAll(properties.KindTerminates)
	}
	return nil
}

// open returns the indexes of the undecided properties of a kind.
func (a *attempt[N, M]) open(kind properties.Kind) (indexes []int) {
	for i, p := range a.props {
		if p.Kind == kind && !a.decided[i] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a *attempt[N, M]) acceptAll(kind properties.Kind) {
	for _, i := range a.open(kind) {
		a.accept(i)
	}
}

// decideUnmet gives their verdicts to the Sometimes that no state meets.
func (a *attempt[N, M]) decideUnmet() error {
	for _, i := range slices.Backward(a.open(properties.KindSometimes)) {
		if a.cut != nil {
			a.leaveOpen(i, a.cut)
		} else {
			a.verdicts[i].Verdict = Violated
			a.result.Property, a.result.Reason = a.props[i].Name, "no run meets it"
		}
	}
	return nil
}

// descend decides costs and termination if every run is short, which takes a byte
// a state where the whole graph would take a hundred.
func (a *attempt[N, M]) descend() error {
	defer a.space.Forget()
	for _, i := range a.open(properties.KindCost) {
		prices, err := a.cache.Prices(a.props[i])
		if err != nil {
			return err
		}
		most, dearest := a.longest(prices)
		if dearest == nil {
			return nil
		}
		if most > a.allowance(i) {
			a.space.Forget()
			return a.refuteCost(i, prices, dearest)
		}
		a.accept(i)
		a.acceptAll(properties.KindTerminates)
	}
	if len(a.open(properties.KindTerminates)) > 0 {
		if _, run := a.longest(make([]int, a.cache.Steps())); run != nil {
			a.acceptAll(properties.KindTerminates)
		}
	}
	return nil
}

func (a *attempt[N, M]) longest(prices []int) (int, *graph.Lasso) {
	return a.space.Longest(prices, a.cache.Retirements(prices))
}

// allowance returns what the limit of property i leaves for the steps of the search.
func (a *attempt[N, M]) allowance(i int) int { return a.props[i].Limit - a.start.monitors[i].cost }

// refuteCost shows a run that costs more than property i allows. The dearest does,
// and stands if a cap stops the search for the shortest.
func (a *attempt[N, M]) refuteCost(i int, prices []int, dearest *graph.Lasso) error {
	a.result.Property = a.props[i].Name
	if len(dearest.Loop) == 0 {
		err := a.watch.Leniently(func() error {
			run, err := a.realize(dearest, false, a.props[i])
			if err == nil && run.Expect.Violated != "" {
				a.violated(run, false)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return a.refute(a.space.Exceed(prices, a.allowance(i)), a.props[i:i+1], false)
}

// measure finds the range of the cost of the one property.
func (a *attempt[N, M]) measure(out *Costs) error {
	if err := a.explore(); err != nil || a.result.Property != "" {
		return err
	}
	start := a.start.monitors[0].cost
	prices, err := a.cache.Prices(a.props[0])
	if err != nil {
		return err
	}
	most, dearest := a.longest(prices)
	a.space.Forget()
	if dearest == nil {
		var end []bool
		g := a.space.Graph(func(_ []uint32, ends, _ bool) { end = append(end, ends) })
		most, dearest = g.Longest(prices, end)
	}
	*out = Costs{}
	if len(dearest.Loop) == 0 {
		out.Most = start + most
	}
	out.Dearest, err = a.realize(dearest, true)
	if err == nil && a.cache.Ends() {
		fewest, cheapest := a.space.Cheapest(prices, a.cache.Estimate(prices))
		out.Fewest = start + fewest
		out.Cheapest, err = a.realize(cheapest, true)
	}
	a.accept(0)
	return err
}
