package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/trace"
)

// This file sets up a campaign of random runs, and words its answer.

// fuzz shares the runs out among the members of a family, and stops at the first that fails.
func (f family) fuzz(ctx context.Context, newScheduler func() random.Scheduler, opts FuzzOptions) (*FuzzResult, error) {
	team := ranks.Of(ctx)
	if !team.Leads() {
		ranks.Serve(team, func(o fuzzOrder) error { return f.followFuzz(ctx, team, o, newScheduler, opts) })
		return nil, ranks.ErrFollower
	}
	sum := &fuzzSum{Coverage: newCoverage(), messages: map[int]int{}, tested: map[claimName]bool{}, silence: map[claimName]string{}}
	start := time.Now()
	for k, m := range f {
		m.team = team
		q, err := m.ask()
		if err != nil {
			return nil, f.blame(m, err)
		}
		plan, err := q.plan(opts)
		if err != nil {
			return nil, err
		}
		plan.Runs = max((plan.Runs+len(f)-1-k)/len(f), min(plan.Runs, plan.Shards))
		plan.NewScheduler, plan.Ranks = newScheduler, team.Size()
		if opts.For > 0 {
			sum.deadline = time.Now().Add((opts.For - time.Since(start)) / time.Duration(len(f)-k))
		}
		if err := q.fuzz(ctx, plan, !opts.NoShrink, sum); err != nil {
			return nil, f.blame(m, err)
		}
		sum.Members++
		if sum.Verdict != "" {
			sum.Member = m.index
			break
		}
	}
	sum.Messages = spreadOf(sum.messages, sum.Ended)
	if sum.Verdict == "" {
		sum.Verdict = NotFound
		sum.reportUntested()
	}
	return &sum.FuzzResult, nil
}

// A fuzzSum adds up campaigns. It has a verdict once one of them has stopped the search.
type fuzzSum struct {
	FuzzResult
	deadline time.Time // of the member in hand, if there is a budget of time
	messages map[int]int
	claims   []claimName
	tested   map[claimName]bool
	silence  map[claimName]string // see [monitor.Named.Silence]
}

// A claimName is the same for a claim in each member of a family.
type claimName struct {
	property  string
	nth       int // among the claims of that property
	isWitness bool
}

func (s *fuzzSum) add(q question, tally random.Summary) {
	s.NodeStates += tally.NodeStates
	if tally.LastNew > 0 {
		s.LastNew = s.Runs + tally.LastNew
	}
	s.Runs += tally.Runs
	s.Steps += tally.Steps
	s.Ended += tally.Ended
	s.CutOff += tally.CutOff
	s.Pruned += tally.Pruned
	for messages, runs := range tally.Messages {
		s.messages[messages] += runs
	}
	earlier := map[string]int{}
	for i, c := range q.claims {
		_, isWitness := c.Claim.(monitor.Witness)
		name := claimName{c.Name, earlier[c.Name], isWitness}
		earlier[c.Name]++
		if _, known := s.tested[name]; !known {
			s.claims = append(s.claims, name)
		}
		if tally.Tested[i] && !isWitness {
			s.silence[name] = c.Silence()
		}
		s.tested[name] = s.tested[name] || tally.Tested[i] && s.silence[name] == ""
	}
}

// fuzz takes the campaign of one system, and adds it to the sum.
func (q question) fuzz(ctx context.Context, plan random.Plan, shrink bool, sum *fuzzSum) error {
	watch := &limit.Watch{Context: ctx}
	plan.Watch = watch
	q.machine.SetPoll(watch.PollContext)
	campaign, err := random.NewCampaign(plan)
	if err != nil {
		return err
	}
	budget, size := ctx, plan.Runs
	if !sum.deadline.IsZero() {
		const quickRun = 50 * time.Microsecond
		size = int(min(max(int64(time.Until(sum.deadline)/quickRun), 0), int64(size)))
		var cancel func()
		budget, cancel = context.WithDeadline(ctx, sum.deadline)
		defer cancel()
	}
	stuck, err := limit.Supervise(budget, q.machine.Running, func() error {
		// Runs in place need no copies, but readers can break their rules there too.
		opinion := audit.NewOpinion(q.machine, q.claims)
		opinion.Seed = plan.Seed
		if err := opinion.Take(audit.Session{Work: 64 + 2*min(size, 1<<14), Longest: plan.MaxSteps, Inspect: true}); err != nil {
			return err
		}
		// However short a budget of time is, there is one run.
		if !sum.deadline.IsZero() {
			if err := campaign.Run(ctx, time.Now()); err != nil {
				return q.withFailedRun(campaign, err)
			}
		}
		return q.withFailedRun(campaign, q.runEverywhere(budget, campaign))
	})
	if stuck != "" {
		q.team.Abandon()
	}
	if err := watch.Cause(err); err != nil && !watch.Interrupted(err) {
		return err
	}
	if err := q.machine.Inconsistency(); err != nil {
		return err
	}
	tally, whole := campaign.Stop()
	if whole {
		sum.add(q, tally)
		sum.Coverage.add(q.coverage(tally.Totals, func(i int) bool { return tally.Opened[i] }))
	}
	switch {
	case tally.Found != nil:
		sum.Verdict, sum.Property = Violated, tally.Found.Property
		return q.rebuild(&sum.FuzzResult, campaign, tally.Found, shrink)
	case !tally.Finished && (stuck != "" || ctx.Err() != nil):
		sum.Verdict, sum.Reason = Incomplete, cmp.Or(stuck, limit.Interruption(budget))
	default:
		sum.Warnings = union(sum.Warnings, q.warnings())
	}
	return nil
}

// withFailedRun adds to the error of a campaign the run that led to it, if a step has failed.
func (q question) withFailedRun(c *random.Campaign, failure error) error {
	if failure == nil || c.Found() == nil {
		return failure
	}
	run, _ := c.Candidate(c.Found()) // it stops at the step that fails
	return q.inRun(failure, run.Steps)
}

// endless is more runs than any campaign takes.
const endless = math.MaxInt / 2

// plan checks the options, and fills in their defaults.
func (q question) plan(opts FuzzOptions) (p random.Plan, err error) {
	if opts.Runs < 0 || opts.For < 0 || opts.MaxSteps < 0 || opts.Shard < 0 || opts.Shards < 0 {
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

		CountMessages: opts.CountMessages,
	}
	if opts.For > 0 {
		p.Runs = cmp.Or(opts.Runs, endless)
	}
	p.Shard = cmp.Or(opts.Shard, p.Shards)
	if opts.Progress != nil {
		p.Progress = reportRuns(opts.Progress)
	}
	p.Workers, err = workers(opts.Workers)
	return p, err
}

// reportRuns passes on the progress of a campaign.
func reportRuns(report func(Progress)) func(int, random.Variety) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	return func(runs int, v random.Variety) {
		metrics.Read(heap)
		report(Progress{"fuzz", runs, int64(heap[0].Value.Uint64()), v.NodeStates, v.LastNew})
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
	stuck, err := limit.Supervise(ctx, q.machine.Running, func() error { return c.Confirm(found, shrink, best.Store) })
	if err != nil && !c.Watch.Interrupted(c.Watch.Cause(err)) {
		return err
	}
	r.Counterexample = best.Load()
	r.Reason = unbuilt(r.Counterexample, cmp.Or(stuck, limit.Interruption(ctx)))
	return nil
}

// reportUntested makes the verdict Incomplete if no run has put some claim to the test.
func (s *fuzzSum) reportUntested() {
	r, onlyBounds := &s.FuzzResult, true
	for _, c := range s.claims {
		if s.tested[c] {
			continue
		}
		r.Verdict = Incomplete
		name := value.Printable(c.property)
		if c.isWitness {
			r.Reason = cmp.Or(r.Reason, "no run met "+name)
			onlyBounds = onlyBounds && r.Pruned > 0
			continue
		}
		if s.silence[c] != "" {
			r.Reason = cmp.Or(r.Reason, untested(name, s.silence[c]))
		}
		const format = "no run could be judged for %s: the bound cut %d short, and the step limit %d"
		r.Reason = cmp.Or(r.Reason, fmt.Sprintf(format, name, r.Pruned, r.CutOff))
		onlyBounds = onlyBounds && r.Pruned+r.CutOff > 0
		if !slices.Contains(r.Unjudged, c.property) {
			r.Unjudged = append(r.Unjudged, c.property)
		}
	}
	r.Bounded = onlyBounds && r.Verdict == Incomplete
}

// shrink returns a run that is no longer, begins with the same so many steps, and violates the same property.
func (q question) shrink(ctx context.Context, run *trace.Run, given int) (*trace.Run, error) {
	c := random.Candidate{Steps: run.Steps, Loop: run.Loop, Property: run.Expect.Violated, Given: given}
	if run.Trailing > 0 {
		c.Steps, c.Loop = c.Steps[:len(c.Steps)-run.Trailing], 0
	}
	var best atomic.Pointer[trace.Run]
	best.Store(run)
	_, err := limit.Supervise(ctx, q.machine.Running, func() error { return random.Confirm(ctx, q.machine, q.claims, c, true, best.Store) })
	if err != nil {
		return nil, err
	}
	return best.Load(), nil
}
