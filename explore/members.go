package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/checkpoint"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/ranks"
)

// This file searches the members of a family, and adds up their results. A single system is a
// family of one.

// A family is a [Family] without its types.
type family []member

type member struct {
	index  int // in the user's order
	links  int
	sys    *node.System
	props  []monitor.Property
	folder *checkpoint.Folder // or nil
	team   *ranks.Team        // or nil
}

// ask returns a new question about the member, with a machine of its own.
func (m member) ask() (question, error) {
	q, err := newQuestion(new(*m.sys), m.props)
	q.folder, q.team, q.member = m.folder, m.team, m.index
	return q, err
}

// sort puts the smallest first, and returns what is wrong with any member.
func (f family) sort() error {
	if len(f) == 0 {
		return errors.New("the family has no members")
	}
	for i, m := range f {
		if err := m.sys.Validate(); err != nil {
			return f.blame(m, err)
		}
		f[i].links = m.sys.Nodes * (m.sys.Nodes - 1)
		if m.sys.Graph != nil {
			f[i].links = len(m.sys.Graph.Links())
		}
	}
	slices.SortStableFunc(f, func(a, b member) int { return cmp.Or(a.sys.Nodes-b.sys.Nodes, a.links-b.links) })
	return nil
}

// at returns words to follow what is said of a member, if there are others.
func (f family) at(m member) string {
	if len(f) == 1 {
		return ""
	}
	header := m.sys.Header()
	return " (" + header.System() + ")"
}

func (f family) blame(m member, err error) error {
	if _, showsRun := errors.AsType[*RunError](err); showsRun || len(f) == 1 {
		return err
	}
	return fmt.Errorf("%w%s", err, f.at(m))
}

func (f family) check(ctx context.Context, opts Options) (*Result, error) {
	sum, err := f.search(ctx, opts, "check", func(ctx context.Context, q question, opts Options) (*Costs, error) {
		result, err := q.check(ctx, opts)
		if err != nil {
			return nil, err
		}
		return &Costs{Result: *result}, nil
	})
	if err != nil {
		return nil, err
	}
	return &sum.Result, nil
}

// A method is a way to search one system. For a check, only the Result of its answer is set.
type method func(context.Context, question, Options) (*Costs, error)

func (how method) of(ctx context.Context, m member, opts Options) (*Costs, error) {
	q, err := m.ask()
	if err != nil {
		return nil, err
	}
	return how(ctx, q, opts)
}

// search takes the members in their order, until one violates a property. kind names the method.
func (f family) search(ctx context.Context, opts Options, kind string, how method) (*Costs, error) {
	team := ranks.Of(ctx)
	if !team.Leads() {
		f.follow(ctx, team, opts, kind)
		return nil, ranks.ErrFollower
	}
	for i := range f {
		f[i].team = team
	}
	return f.withCheckpoints(opts, kind, func() (*Costs, error) { return f.searchEach(ctx, opts, how) })
}

func (f family) searchEach(ctx context.Context, opts Options, how method) (*Costs, error) {
	if len(f) == 1 {
		return how.of(ctx, f[0], opts)
	}
	cores, err := workers(opts.Workers)
	if err != nil {
		return nil, err
	}
	sum := &Costs{Verdict: Holds, Coverage: newCoverage()}
	for some := range slices.Chunk(f, 16*cores) {
		for k, answer := range some.searchSmall(ctx, opts, cores, how) {
			if answer == nil {
				answer, err = how.of(ctx, some[k], opts)
			}
			if err != nil {
				return nil, f.blame(some[k], err)
			}
			sum.add(answer, some[k].index, f.at(some[k]))
			if answer.Verdict == Violated || answer.Verdict == Incomplete && ctx.Err() != nil {
				return f.withdraw(sum), nil
			}
		}
		if opts.Progress != nil {
			opts.Progress(Progress{Phase: "family", Done: sum.Members})
		}
	}
	return f.withdraw(sum), nil
}

// searchSmall searches each member on one core, which suits small ones better than all cores on
// each in turn. It leaves nil where a search without its caps could say more.
func (f family) searchSmall(ctx context.Context, opts Options, cores int, how method) []*Costs {
	const small = 100_000
	opts.Workers, opts.Progress = 1, nil
	opts.MaxStates = min(cmp.Or(opts.MaxStates, small), small)
	if opts.MaxMemory > 0 {
		opts.MaxMemory = max(opts.MaxMemory/int64(cores), 1)
	}
	answers := make([]*Costs, len(f))
	var claimed atomic.Int64
	var quit atomic.Bool
	// An error comes again in the full search, and is then reported in its turn.
	_ = limit.Parallel(cores, &quit, func(int) error {
		for k := claimed.Add(1) - 1; int(k) < len(f) && !quit.Load(); k = claimed.Add(1) - 1 {
			m := f[k]
			m.folder, m.team = nil, nil // it is quicker to search again, and alone
			answer, err := how.of(ctx, m, opts)
			if err != nil {
				return err
			}
			if answer.Verdict == Holds || answer.Bounded || answer.Shortest || ctx.Err() != nil {
				answers[k] = answer
			}
			quit.CompareAndSwap(false, answer.Verdict == Violated)
		}
		return nil
	})
	return answers
}

// add takes in the answer for one more member, whose index and description are given.
func (sum *Costs) add(c *Costs, index int, at string) {
	sum.Members++
	sum.States += c.States
	sum.Transitions += c.Transitions
	sum.Cut += c.Cut
	sum.Resumed += c.Resumed
	sum.stopped = c.stopped || sum.stopped && c.Verdict != Violated
	sum.Depth = max(sum.Depth, c.Depth)
	sum.Reduced = sum.Reduced || c.Reduced
	sum.Reductions = union(sum.Reductions, c.Reductions)
	sum.addUnused(c.Unused)
	sum.Assumes = union(sum.Assumes, c.Assumes)
	sum.Warnings = union(sum.Warnings, c.Warnings)
	sum.Coverage.add(c.Coverage)
	for _, finding := range c.Findings {
		finding.Reason = placed(finding.Reason, at)
		sum.Findings = append(sum.Findings, finding)
	}
	sum.Findings = findings(sum.Findings, c.Property)
	sum.addVerdict(&c.Result, index, at)
	sum.addRange(c)
}

func placed(reason, at string) string {
	if reason == "" {
		return ""
	}
	return reason + at
}

func (sum *Costs) addVerdict(r *Result, index int, at string) {
	switch {
	case r.Verdict == Holds:
	case r.Verdict == Violated || sum.Verdict == Holds || sum.excusable() && !r.excusable():
		sum.Verdict, sum.Member, sum.Reason = r.Verdict, index, placed(r.Reason, at)
		sum.Property, sum.Counterexample, sum.Shortest = r.Property, r.Counterexample, r.Shortest
		sum.Capped, sum.Bounded = r.Capped, r.Bounded
	case r.Capped && sum.Bounded:
		sum.Capped, sum.Bounded = true, false
	}
}

// excusable reports whether only the user's own caps and bounds leave a result incomplete.
func (r *Result) excusable() bool { return r.Capped || r.Bounded }

func (sum *Costs) addRange(c *Costs) {
	if c.Cheapest != nil && (sum.Cheapest == nil || c.Fewest < sum.Fewest) {
		sum.Fewest, sum.Cheapest = c.Fewest, c.Cheapest
	}
	if c.Dearest != nil && (sum.Dearest == nil || sum.Dearest.Loop == 0 && (c.Dearest.Loop > 0 || c.Most > sum.Most)) {
		sum.Most, sum.Dearest = c.Most, c.Dearest
	}
}

// withdraw makes each finding that holds incomplete if some members were not searched. It drops the costs unless the
// verdict is Holds.
func (f family) withdraw(sum *Costs) *Costs {
	for i, finding := range sum.Findings {
		if finding.Verdict == Holds && sum.Members < len(f) {
			sum.Findings[i] = Finding{Property: finding.Property, Verdict: Incomplete}
		}
	}
	if sum.Verdict != Holds {
		return &Costs{Result: sum.Result}
	}
	return sum
}

// union appends the items that a list does not have yet.
func union(list, items []string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
