package explore

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/value"
)

func (a *attempt) check() error {
	a.mayRunErrands = a.errand == errand{}
	return a.fallBackOnHunt(a.watch.Cause(a.decide()))
}

// decide takes the claims about states by the search, and then those about whole
// runs, each by the cheapest means that will do.
func (a *attempt) decide() error {
	err := a.explore()
	if capped(err) && a.audited {
		return cmp.Or(a.showSightings(), err)
	}
	phases := []func() error{a.showSightings, a.decideStates, a.decideBudgets, a.decideFinite, a.retryRest, a.decideOnGraph, a.decideUnmet}
	for i := 0; i < len(phases) && err == nil && a.result.Property == ""; i++ {
		err = phases[i]()
	}
	return err
}

// open returns the indexes of the undecided claims of a kind.
func open[K monitor.Claim](a *attempt) []int {
	return slices.DeleteFunc(monitor.Indexes[K](a.claims), func(i int) bool { return a.decided[i] })
}

// showSightings finds a run for each witness that has been met, and one that the bound
// cuts short.
func (a *attempt) showSightings() error {
	var marks []search.Mark
	var uses []func(*graph.Lasso) error
	for _, i := range open[monitor.Witness](a) {
		if a.start.Monitors[i].Tested() {
			if err := a.witness(i, &graph.Lasso{}); err != nil {
				return err
			}
		} else if a.met[i] {
			marks = append(marks, search.Mark(i))
			uses = append(uses, func(found *graph.Lasso) error { return a.witness(i, found) })
		}
	}
	if a.breadth.Done() && a.result.Cut > 0 && slices.ContainsFunc(a.claims, a.mindsCuts) {
		marks = append(marks, search.CutStep)
		uses = append(uses, func(found *graph.Lasso) error {
			run, err := a.replayCut(found)
			a.cut = &cutRuns{a.result.Cut, run}
			return err
		})
	}
	if len(marks) == 0 {
		return nil
	}
	return a.watch.Leniently(func() error {
		runs, err := a.runsTo(marks...)
		for k := 0; k < len(runs) && err == nil; k++ {
			err = uses[k](runs[k])
		}
		return err
	})
}

// witness confirms a run that meets a witness, as one that violates "it is never met".
func (a *attempt) witness(i int, found *graph.Lasso) error {
	never, goal := a.claims[i], a.claims[i].Claim.(monitor.Witness).Goal
	never.Claim = monitor.Invariant{Check: func(s host.State) error {
		if goal(s) {
			return errors.New("it is met")
		}
		return nil
	}}
	run, err := a.replayFound(found, false, monitor.Claims{never})
	if err != nil {
		return err
	}
	if run.Expect.Violated == "" {
		return a.notReplayed(nil, never.Subject)
	}
	run.Expect.Violated = ""
	run.Reason = value.Printable(never.Name) + " is met"
	a.verdicts[i] = Finding{Property: never.Name, Verdict: Holds, Witness: run}
	a.decided[i] = true
	return nil
}

// decideStates accepts what the search has judged in every state, or at every step.
func (a *attempt) decideStates() error {
	for _, i := range slices.Concat(open[monitor.Invariant](a), open[monitor.Chain](a), open[monitor.Change](a)) {
		a.accept(i)
	}
	return nil
}

// decideUnmet gives their verdicts to the witnesses that no state meets.
func (a *attempt) decideUnmet() error {
	for _, i := range slices.Backward(open[monitor.Witness](a)) {
		if a.claims[i].Doubt(a.extent()).Open {
			a.leaveOpen(i, a.cut, "run that meets it")
		} else {
			a.verdicts[i].Verdict = Violated
			a.result.Property, a.result.Reason = a.claims[i].Name, "no run meets it"
		}
	}
	return nil
}

// decideBudgets decides costs by a proof from the cached steps, or else if every run is
// short, which takes a byte a state where the whole graph would take a hundred.
func (a *attempt) decideBudgets() error {
	for _, i := range open[monitor.Budget](a) {
		prices, err := a.prices(i)
		if err != nil {
			return err
		}
		if a.isLopsided(i, prices) {
			continue
		}
		if ceiling, proved := a.ceiling(prices); proved && ceiling <= a.allowance(i) {
			a.accept(i)
			continue
		}
		most, dearest, err := a.longest(prices)
		if dearest == nil {
			return err
		}
		if most > a.allowance(i) {
			return a.refuteBudget(i, prices, dearest)
		}
		a.accept(i)
	}
	return nil
}

// decideFinite accepts the claims that hold if every run is finite, and tries to show that.
// Those are termination, and each response whose goal holds wherever a run can rest in debt.
func (a *attempt) decideFinite() error {
	waiting := slices.DeleteFunc(open[monitor.Response](a), func(i int) bool {
		// A partial order may have missed the trigger, and the report would then say that it never held.
		return a.cut != nil || a.seen.restsUnmet[i].Load() || a.partial() && !a.triggered[i]
	})
	waiting = append(waiting, open[monitor.Finite](a)...)
	if len(waiting) == 0 {
		return nil
	}
	a.finite = a.finite || !slices.Contains(a.rules.Recurrent(), true)
	if !a.finite {
		if _, _, err := a.longest(make([]int, a.rules.Transitions())); err != nil {
			return err
		}
	}
	for i := 0; i < len(waiting) && a.finite; i++ {
		a.accept(waiting[i])
	}
	return nil
}

// ceiling returns a cost that no run of the search passes, if one can be proved.
func (a *attempt) ceiling(prices []int) (cost int, proved bool) {
	if a.seen.lineups == nil || a.symmetry != nil {
		return 0, false
	}
	return a.rules.Ceiling(prices, a.seen.lineups, a.watch.Poll)
}

// longest is [search.Space.Longest], and notes if that has shown every run to be finite.
func (a *attempt) longest(prices []int) (int, *graph.Lasso, error) {
	saveNotes, err := a.keepNotes(prices)
	if err != nil {
		return 0, nil, err
	}
	most, run, err := a.space.Longest(prices, a.retirements(prices))
	if err != nil {
		saveNotes()
		return 0, nil, err
	}
	a.finite = a.finite || run != nil
	run, err = a.unfold(run, nil)
	return most, run, err
}

// retirements returns the transitions that no longest run needs. Under a partial order there are
// none, since one may be the only step of a state that the search takes.
func (a *attempt) retirements(prices []int) []bool {
	if a.partial() {
		return nil
	}
	return a.rules.Retirements(prices)
}

// isLopsided reports whether the budget that is claim i has prices that rule out the symmetry in use.
func (a *attempt) isLopsided(i int, prices []int) bool {
	lopsided := a.symmetry != nil && !a.symmetry.Keeps(prices, a.rules.Used())
	if lopsided {
		a.refuse(i, symmetric, "has other prices for some nodes than for their like")
	}
	return lopsided
}

func (a *attempt) spender(i int) *monitor.Spender { return a.start.Monitors[i].(*monitor.Spender) }

// prices returns the cost of each transition, for the budget that is claim i.
func (a *attempt) prices(i int) ([]int, error) {
	prices, err := a.rules.Prices(a.spender(i).Budget)
	return prices, a.claims[i].Blame(err)
}

// allowance returns what the limit of that budget leaves for the steps of the search.
func (a *attempt) allowance(i int) int { return a.spender(i).Limit - a.spender(i).Spent }

// refuteBudget shows a run that costs more than claim i allows. The dearest does,
// and stands if a cap stops the search for the shortest.
func (a *attempt) refuteBudget(i int, prices []int, dearest *graph.Lasso) error {
	claim := a.claims[i : i+1]
	a.result.Property = claim[0].Name
	a.publish()
	if len(dearest.Loop) == 0 {
		err := a.watch.Leniently(func() error {
			run, err := a.replayFound(dearest, false, claim)
			if err == nil && run.Expect.Violated != "" {
				a.violated(run, false)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	shortest, err := a.space.Exceed(prices, a.retirements(prices), a.allowance(i))
	if err == nil {
		shortest, err = a.unfold(shortest, nil)
	}
	if err != nil {
		return err
	}
	return a.refute(shortest, claim, false)
}

// measure finds the range of the cost of the one claim.
func (a *attempt) measure(out *Costs) error {
	if err := a.explore(); err != nil || a.result.Property != "" {
		return err
	}
	*out = Costs{}
	prices, err := a.prices(0)
	if err != nil {
		return err
	}
	if a.isLopsided(0, prices) {
		return errAgain
	}
	if err := a.measureMost(out, prices, a.spender(0).Spent); err != nil {
		return err
	}
	a.accept(0)
	if len(a.seen.ends) == 0 {
		return nil
	}
	fewest, cheapest, err := a.space.Cheapest(prices, a.estimate(prices))
	if err == nil {
		cheapest, err = a.unfold(cheapest, nil)
	}
	if err != nil {
		return err
	}
	out.Fewest = a.spender(0).Spent + fewest
	out.Cheapest, err = a.replayFound(cheapest, true, nil)
	return err
}

// measureMost finds the dearest run, given what has been spent before the search.
func (a *attempt) measureMost(out *Costs, prices []int, spent int) error {
	most, dearest, err := a.longest(prices)
	if err != nil {
		return err
	}
	if dearest == nil && a.symmetry != nil {
		return a.retryRest()
	}
	if dearest == nil {
		g, err := a.label(nil)
		if err != nil {
			return err
		}
		most, dearest = g.Longest(prices, g.ends)
	}
	a.space.Forget()
	if len(dearest.Loop) == 0 {
		out.Most = spent + most
	}
	out.Dearest, err = a.replayFound(dearest, true, nil)
	return err
}

// estimate returns a lower bound on what it costs to get from a state to an end, or nil if
// there are too many ends for that, or each stands for others.
func (a *attempt) estimate(prices []int) func(state []uint32) int {
	if len(a.seen.ends) > maxEnds || a.symmetry != nil {
		return nil
	}
	estimate := a.rules.Estimate(prices, slices.Collect(maps.Values(a.seen.ends)))
	var locals []uint32
	return func(state []uint32) int {
		locals = a.localsOf(locals[:0], state)
		return estimate(locals)
	}
}
