package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/trace"
)

// This file sets up a campaign of random runs, and words its answer.

func (q question) fuzz(ctx context.Context, newScheduler func() random.Scheduler, opts FuzzOptions) (*FuzzResult, error) {
	plan, err := q.plan(opts)
	if err != nil {
		return nil, err
	}
	watch := &limit.Watch{Context: ctx}
	plan.NewScheduler, plan.Watch = newScheduler, watch
	q.machine.SetPoll(watch.PollContext)
	campaign, err := random.NewCampaign(plan)
	if err != nil {
		return nil, err
	}
	stuck, err := limit.Supervise(ctx, q.machine.Running, func() error {
		// Runs in place need no copies, but readers can break their rules there too.
		opinion := audit.NewOpinion(q.machine, q.claims)
		opinion.Seed = opts.Seed
		if err := opinion.Take(audit.Session{Work: 64 + 2*min(plan.Runs, 1<<14), Longest: plan.MaxSteps, Inspect: true}); err != nil {
			return err
		}
		return campaign.Run()
	})
	if err := watch.Cause(err); err != nil && !watch.Interrupted(err) {
		return nil, err
	}
	tally, _ := campaign.Stop()
	if err := q.machine.Inconsistency(); err != nil {
		return nil, err
	}
	r := &FuzzResult{Runs: tally.Runs, Steps: tally.Steps, Ended: tally.Ended, CutOff: tally.CutOff, Pruned: tally.Pruned}
	r.Messages = spreadOf(tally.Messages, tally.Ended)
	switch {
	case tally.Found != nil:
		r.Verdict, r.Property = Violated, tally.Found.Property
		return r, q.rebuild(r, campaign, tally.Found, !opts.NoShrink)
	case !tally.Finished:
		r.Verdict, r.Reason = Incomplete, cmp.Or(stuck, limit.Interruption(ctx))
	default:
		r.Verdict, r.Warnings = NotFound, q.warnings()
		q.reportUntested(r, tally.Tested)
	}
	return r, nil
}

// plan checks the options, and fills in their defaults.
func (q question) plan(opts FuzzOptions) (p random.Plan, err error) {
	if opts.Runs < 0 || opts.MaxSteps < 0 || opts.Shard < 0 || opts.Shards < 0 {
		return p, errNegative
	}
	if opts.Shard > opts.Shards {
		return p, fmt.Errorf("there is no shard %d of %d", opts.Shard, opts.Shards)
	}
	nodes := q.machine.System().Nodes
	p = random.Plan{
		Machine:  q.machine,
		Claims:   q.claims,
		Seed:     opts.Seed,
		Runs:     cmp.Or(opts.Runs, DefaultRuns(nodes)),
		MaxSteps: cmp.Or(opts.MaxSteps, max(2000, 100*nodes)),
		Shards:   max(opts.Shards, 1),
	}
	p.Shard = cmp.Or(opts.Shard, p.Shards)
	if opts.Progress != nil {
		p.Progress = reportRuns(opts.Progress)
	}
	p.Workers, err = workers(opts.Workers)
	return p, err
}

// reportRuns passes on the progress of a campaign, up to 200 times a second.
func reportRuns(report func(Progress)) func(runs int) {
	var last time.Time
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	return func(runs int) {
		if time.Since(last) > 5*time.Millisecond {
			last = time.Now()
			metrics.Read(heap)
			report(Progress{"fuzz", runs, int64(heap[0].Value.Uint64())})
		}
	}
}

// spreadOf sums up so many numbers, given how often each occurs.
func spreadOf(occurrences map[int]int, total int) (s Spread) {
	below := 0
	for i, number := range slices.Sorted(maps.Keys(occurrences)) {
		if i == 0 {
			s.Fewest = number
		}
		if 2*below < total {
			s.Median = number
		}
		s.Most = number
		below += occurrences[number]
	}
	return s
}

// rebuild gives r the run that was found, shrunk as far as there is time.
func (q question) rebuild(r *FuzzResult, c *random.Campaign, found *random.Found, shrink bool) error {
	var best atomic.Pointer[trace.Run]
	ctx := c.Watch.Context
	stuck, err := limit.Supervise(ctx, q.machine.Running, func() error {
		return c.Watch.Leniently(func() error {
			candidate, err := c.Candidate(found)
			if err != nil {
				return err
			}
			return random.Confirm(ctx, q.machine, q.claims, candidate, shrink, best.Store)
		})
	})
	if err != nil && !c.Watch.Interrupted(c.Watch.Cause(err)) {
		return err
	}
	r.Counterexample = best.Load()
	r.Reason = unbuilt(r.Counterexample, cmp.Or(stuck, limit.Interruption(ctx)))
	return nil
}

// reportUntested makes the verdict Incomplete if no run has put some claim to the test.
func (q question) reportUntested(r *FuzzResult, tested []bool) {
	onlyBounds := true
	for i, c := range q.claims {
		if tested[i] {
			continue
		}
		r.Verdict = Incomplete
		name := value.Printable(c.Name)
		if _, isWitness := c.Claim.(monitor.Witness); isWitness {
			r.Reason = cmp.Or(r.Reason, "no run met "+name)
			onlyBounds = onlyBounds && r.Pruned > 0
			continue
		}
		const format = "no run could be judged for %s: the bound cut %d short, and the step limit %d"
		r.Reason = cmp.Or(r.Reason, fmt.Sprintf(format, name, r.Pruned, r.CutOff))
		onlyBounds = onlyBounds && r.Pruned+r.CutOff > 0
		if !slices.Contains(r.Unjudged, c.Name) {
			r.Unjudged = append(r.Unjudged, c.Name)
		}
	}
	r.Bounded = onlyBounds && r.Verdict == Incomplete
}

func (q question) shrink(ctx context.Context, t *trace.Trace) (*trace.Run, error) {
	run, err := q.replay(t)
	if err != nil {
		return nil, err
	}
	c := random.Candidate{Steps: run.Steps, Loop: run.Loop, Property: run.Expect.Violated}
	if run.Trailing > 0 {
		c.Steps, c.Loop = c.Steps[:len(c.Steps)-run.Trailing], 0
	}
	var best atomic.Pointer[trace.Run]
	best.Store(run)
	_, err = limit.Supervise(ctx, q.machine.Running, func() error { return random.Confirm(ctx, q.machine, q.claims, c, true, best.Store) })
	if err != nil {
		return nil, err
	}
	return best.Load(), nil
}
