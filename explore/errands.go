package explore

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
)

// This file has the searches that a check makes beside its own, with other reductions.

// An errand is what such a search is for. The zero errand is that of a search for its own sake.
type errand struct {
	with    reduction // it gives up on any claim that cannot have this
	without reduction
	budget  int64 // unless it is 0, the work after which it stops, as at a cap
}

// errRefuted says that an errand has set the counterexample.
var errRefuted = errors.New("a property is violated")

// work returns roughly how long the round has taken, in tens of nanoseconds on one core. Unlike
// the clock, it does not depend on the machine or the workers.
func (a *attempt) work() int64 {
	const perTransition, perLevel = 512, 2048
	b, nodes := a.breadth, int64(a.nodes())
	steps := int64(b.States) * nodes // those of the next level too, which may be most
	if a.partial() {
		steps = int64(b.States + b.Transitions)
	}
	return steps*nodes + int64(len(a.rules.Used()))*perTransition + int64(b.Depth)*perLevel
}

// isOverBudget reports whether this search is an errand that must stop unfinished.
func (a *attempt) isOverBudget() bool {
	return a.errand.budget > 0 && a.work() > a.errand.budget && !a.breadth.Done()
}

// The work at which errands are first due. To try a reduction is often in vain, and so waits longer.
const (
	firstGlance = 1 << 23
	firstTry    = 1 << 27
)

// runErrands makes, now and then, the searches that may answer sooner than this one. They get a
// quarter of the work that it has done, or all of its cap if it has come to that.
//
// A reduction that one claim refuses may still decide the others. And a partial order can leave
// the steps to a violation for last, which in a system that has no end is never.
func (a *attempt) runErrands(capped bool) error {
	work := a.work()
	if !a.mayRunErrands || !capped && work < max(a.nextErrands, firstGlance) {
		return nil
	}
	a.nextErrands = 4 * work
	budget := work / 4
	if capped {
		budget = 0
	}
	for i := 0; i < len(eachReduction) && (capped || work >= firstTry); i++ {
		if err := a.tryWith(eachReduction[i], budget); err != nil {
			return err
		}
	}
	if !a.partial() {
		return nil
	}
	_, err := a.runErrand(errand{without: partialOrder, budget: budget}, a.claims.Names())
	return err
}

// tryWith searches for the properties that allow a reduction which others have refused.
func (a *attempt) tryWith(r reduction, budget int64) error {
	if a.using.has(r) || a.off[r] != "" || a.useless.has(r) {
		return nil
	}
	var names []string
	for i, c := range a.claims {
		if !a.decided[i] && !a.met[i] {
			names = append(names, c.Name)
		}
	}
	for i, c := range a.claims {
		if a.refused[i][r] != "" {
			names = slices.DeleteFunc(names, func(name string) bool { return name == c.Name })
		}
	}
	if len(names) == 0 {
		return nil
	}
	result, err := a.runErrand(errand{with: r, budget: budget}, names)
	if result == nil || !result.Capped {
		a.useless |= r // or it has done all that it can
	}
	return err
}

// errandOptions returns the options for an errand: no progress reports, and only the memory that is still unused.
func (a *attempt) errandOptions() Options {
	opts := a.Options
	opts.Progress = nil
	if opts.MaxMemory > 0 {
		opts.MaxMemory = max(opts.MaxMemory-a.watch.Memory.Used(), 1)
	}
	return opts
}

// runErrand searches for some properties, and settles those that hold. Its result is nil if the
// errand was of no use.
func (a *attempt) runErrand(e errand, names []string) (*Result, error) {
	q, opts := a.question, a.errandOptions()
	q.claims = q.claims.Called(names...)
	q.errand, q.nested = e, true
	q.tags.Follow = false
	if e.budget > 0 {
		// The budget is looked at between levels, and this keeps one level from running away.
		most := int(min(max(e.budget/int64(a.nodes()), 1), math.MaxInt32))
		opts.MaxStates = min(cmp.Or(opts.MaxStates, most), most)
	}
	result, err := q.run(a.watch.Context, opts, (*attempt).check)
	a.machine.SetPoll(a.watch.PollContext) // the errand has set its own
	switch {
	case errors.Is(err, errUseless):
		return nil, nil
	case err != nil:
		return nil, err
	case result.Counterexample != nil:
		a.violated(result.Counterexample, result.Shortest)
		a.improvable = slices.Contains(result.Reductions, reductionNames[partialOrder])
		return result, errRefuted
	}
	for i, c := range a.claims {
		k := slices.IndexFunc(result.Findings, func(f Finding) bool { return f.Property == c.Name })
		if k >= 0 && result.Findings[k].Verdict == Holds {
			a.settled[i] = &result.Findings[k]
		}
	}
	a.earlier = append(a.earlier, result.Coverage)
	a.takeSettled()
	return result, nil
}

// shorten looks for a shorter counterexample than a reduced search has found. That is worth a
// moment, but not a long search. If it finds none after a partial order, which may have put any
// number of needless steps first, it shrinks the one that it has.
func (q question) shorten(ctx context.Context, opts Options, result *Result, partial bool) {
	nodes := q.machine.System().Nodes
	moment := max(min(2_000_000, 1<<27/(nodes*nodes)), 1)
	opts.MaxStates = min(cmp.Or(opts.MaxStates, moment), moment)
	q.claims = q.claims.Called(result.Property)
	q.folder, q.team = nil, nil
	tries := []reduction{everyReduction}
	if partial {
		tries = []reduction{partialOrder, everyReduction}
	}
	for _, without := range tries {
		q.errand.without = without
		plain, err := q.run(ctx, opts, (*attempt).check)
		if err != nil || plain.Property != result.Property || plain.Counterexample == nil {
			break
		}
		result.Counterexample, result.Shortest = plain.Counterexample, plain.Shortest
		partial = false
		if result.Shortest {
			return
		}
	}
	if !partial {
		return
	}
	// The run stands as it is, if that fails.
	if shrunk, err := q.shrink(ctx, result.Counterexample, len(opts.From)); err == nil {
		result.Counterexample = shrunk
	}
}
