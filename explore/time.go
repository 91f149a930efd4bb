package explore

import (
	"context"
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/trace"
)

// Time finds the range of time over the runs of a family, as courses count it. A message that is
// sent on receiving another is one deeper than that, any other has depth 1, and the time of a run is
// its greatest depth. Of equal messages on one link, the oldest is taken to arrive first.
func Time[N, M any](ctx context.Context, f Family[N, M], opts Options) (*Costs, error) {
	members, err := f.erase()
	if err != nil {
		return nil, err
	}
	for i := range members {
		members[i].props = nil
	}
	return members.search(ctx, opts, "time", timeOf)
}

func timeOf(ctx context.Context, q question, opts Options) (*Costs, error) {
	if q.machine.System().Network.Duplicating || len(opts.From) > 0 {
		return nil, errors.New("time is measured from the start, on links that do not duplicate")
	}
	var costs Costs
	var ends bool
	threads := q
	threads.tags = learn.Tags{Follow: true, Thread: true}
	result, err := threads.run(ctx, opts, func(a *attempt) error {
		if err := a.explore(); err != nil || a.result.Property != "" {
			return err
		}
		ends = a.extent().Ends
		return a.measureMost(&costs, a.rules.ThreadPrices(), 0)
	})
	if err == nil && result.Verdict == Holds && ends {
		result, err = q.measureLeastTime(ctx, opts, &costs, result)
	}
	switch {
	case err != nil:
		return nil, err
	case result.Verdict != Holds:
		return &Costs{Result: *result}, nil
	case costs.Dearest.Loop == 0:
		costs.Most = depthOf(costs.Dearest)
	}
	costs.Result = *result
	return &costs, nil
}

// measureLeastTime finds the quickest run that ends, of which there must be one. It doubles a limit
// on depth until some run ends within it, and then halves the gap. It returns the result that it is
// given, unless a cap stops it.
func (q question) measureLeastTime(ctx context.Context, opts Options, out *Costs, result *Result) (*Result, error) {
	const ends = "ends"
	claim := monitor.Invariant{Where: monitor.AtEnd, Check: func(host.State) error { return errors.New("it does") }}
	q.claims = monitor.Claims{{Claim: claim, Name: ends, Subject: ends}}
	q.team = nil // which has no such claim
	// What is in flight at the start is beyond the reach of a limit.
	tooFew := -1
	if slices.ContainsFunc(out.Dearest.Starts, func(f trace.Frame) bool { return len(f.Sent) > 0 }) {
		tooFew = 0
	}
	for out.Cheapest == nil || out.Fewest > tooFew+1 {
		limit := 2*tooFew + 3
		if out.Cheapest != nil {
			limit = (tooFew + out.Fewest) / 2
		}
		q.tags.TooDeep = limit + 1
		found, err := q.run(ctx, opts, (*attempt).explore)
		switch {
		case err != nil:
			return nil, err
		case found.Counterexample != nil:
			out.Cheapest, err = sim.Record(q.machine, nil, found.Counterexample.Steps, 0)
			out.Fewest = depthOf(out.Cheapest)
		case found.Reason != "":
			return &Result{Verdict: Incomplete, Reason: found.Reason, Capped: found.Capped, Coverage: found.Coverage, Members: 1, stopped: true}, nil
		default:
			tooFew = limit
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// depthOf returns the greatest depth of a message in a run.
func depthOf(run *trace.Run) (greatest int) {
	depths := make([]int, len(run.Messages))
	for _, f := range slices.Concat(run.Starts, run.Frames) {
		for _, sent := range f.Sent {
			depths[sent] = 1
			if f.Handled >= 0 {
				depths[sent] += depths[f.Handled]
			}
			greatest = max(greatest, depths[sent])
		}
	}
	return greatest
}
