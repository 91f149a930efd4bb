package explore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/trace"
)

// This file has the searches that a check makes beside its own, with other reductions.

// An errand is what such a search is for. The zero errand is that of a search for its own sake.
type errand struct {
	with    reduction // it gives up on any claim that cannot have this
	without reduction
}

// errRefuted says that an errand has set the counterexample.
var errRefuted = errors.New("a property is violated")

// runErrands makes, now and then, the searches that may answer sooner than this one. They get an
// eighth of the states that it has had, or all of its cap if it has come to that.
//
// A reduction that one claim refuses may still decide the others. And a partial order can leave
// some steps for last, which in a system that has no end is never.
func (a *attempt) runErrands(capped bool) error {
	states := a.breadth.States
	if !a.mayRunErrands || !capped && (states < a.nextErrands || !a.isLarge()) {
		return nil
	}
	a.nextErrands = 4 * states
	limit := states / 8
	if capped {
		limit = a.MaxStates
	}
	for _, r := range eachReduction {
		if err := a.tryWith(r, limit); err != nil {
			return err
		}
	}
	if !a.partial() {
		return nil
	}
	_, err := a.runErrand(errand{without: partialOrder}, a.claims.Names(), limit)
	return err
}

// isLarge reports whether the search has taken about a second's work, beside which an errand is cheap.
func (a *attempt) isLarge() bool {
	const fewest, second = 1 << 14, 1 << 27
	states, nodes := int64(a.breadth.States), int64(a.nodes())
	return states >= fewest && states*nodes*nodes+256*int64(a.rules.Transitions()) >= second
}

// tryWith searches for the properties that allow a reduction which others have refused.
func (a *attempt) tryWith(r reduction, limit int) error {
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
	result, err := a.runErrand(errand{with: r}, names, limit)
	if result == nil || !result.Capped {
		a.useless |= r // or it has done all that it can
	}
	return err
}

// runErrand searches for some properties, and settles those that hold. Its result is nil if the
// errand was of no use.
func (a *attempt) runErrand(e errand, names []string, limit int) (*Result, error) {
	q, opts := a.question, a.Options
	q.claims, q.errand, q.tags.Follow = q.claims.Called(names...), e, false
	opts.MaxStates, opts.Progress = limit, nil
	if opts.MaxMemory > 0 {
		opts.MaxMemory = max(opts.MaxMemory-a.watch.Memory.Used(), 1)
	}
	result, err := q.run(a.watch.Context, opts, (*attempt).check)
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
	tries := []reduction{everyReduction}
	if partial {
		tries = []reduction{partialOrder, everyReduction}
	}
	for _, q.errand.without = range tries {
		plain, err := q.run(ctx, opts, (*attempt).check)
		if err != nil || plain.Property != result.Property || plain.Counterexample == nil {
			break
		}
		result.Counterexample, result.Shortest, partial = plain.Counterexample, plain.Shortest, false
		if result.Shortest {
			return
		}
	}
	if run := result.Counterexample; partial && len(opts.From) == 0 {
		candidate := random.Candidate{Steps: run.Steps, Loop: run.Loop, Property: result.Property}
		// The run stands as it is, if that fails.
		_ = random.Confirm(ctx, q.machine, q.claims, candidate, true, func(shrunk *trace.Run) { result.Counterexample = shrunk })
	}
}
