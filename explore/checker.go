package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A checker makes attempts at a search. Each takes the shortcuts that have not yet
// been found unsafe for this system, and starts again if one is.
type checker[N, M any] struct {
	Options
	machine *model.Machine[N, M]
	props   []properties.Property[N, M]
	costs   []properties.Cost[M]
	watch   *search.Watch
	cache   *memo.Cache[N, M]
	opinion *opinion[N, M]
	names   []string // of the properties, as errors call them

	// What is known so far, for when the search has to be left behind.
	latest    atomic.Pointer[attempt[N, M]]
	published atomic.Pointer[Result]

	reduce      bool
	alive       map[string]bool // messages wrongly taken for dead
	refutations int
	follow      bool // chains are followed exactly
	wide        bool
}

var errAgain = errors.New("start again")

func newChecker[N, M any](ctx context.Context, sys model.System[N, M], opts Options, props []properties.Property[N, M]) (*checker[N, M], error) {
	m, err := prepare(sys, props)
	if err != nil {
		return nil, err
	}
	if opts.MaxStates < 0 || opts.MaxDepth < 0 || opts.MaxMemory < 0 {
		return nil, errNegative
	}
	opts.Workers, err = workers(opts.Workers)
	if err != nil {
		return nil, err
	}
	c := &checker[N, M]{Options: opts, machine: m, props: props, names: propertyNames(props), alive: map[string]bool{}}
	c.reduce = !opts.NoReduce && opts.MaxDepth == 0 && !sys.Network.Duplicating && sys.Bound.State == nil
	for _, p := range props {
		if p.Cost != nil {
			c.costs = append(c.costs, p.Cost)
		}
	}
	c.watch = &search.Watch{Context: ctx, Memory: store.NewMemory(opts.MaxMemory)}
	m.SetPoll(c.watch.PollContext)
	if opts.Progress != nil {
		c.watch.Report = func(phase string, states int) { opts.Progress(Progress{phase, states, c.watch.Memory.Used()}) }
	}
	return c, nil
}

func (c *checker[N, M]) run(work func(*attempt[N, M]) error) (*Result, error) {
	var result *Result
	stuck, err := supervise(c.watch.Context, c.machine.Running, func() (err error) {
		result, err = c.attempts(work)
		return err
	})
	if stuck != "" {
		return c.abandon(stuck), nil
	}
	return result, err
}

// publish saves the result so far, in case the search gets stuck.
func (a *attempt[N, M]) publish() { a.published.Store(new(*a.result)) }

// abandon returns the result of a search that is stuck, for the given reason.
func (c *checker[N, M]) abandon(reason string) *Result {
	a := c.newAttempt()
	if r := c.published.Load(); r != nil {
		a.result = new(*r)
	}
	r := a.result
	if latest := c.latest.Load(); r.Property == "" && latest != nil && latest.sighted.Load() != nil {
		r.Property = *latest.sighted.Load()
	}
	r.Findings = a.findings()
	r.Verdict, r.Reason = Incomplete, reason
	if r.Property != "" {
		r.Verdict, r.Reason = Violated, unbuilt(r.Counterexample, reason)
	}
	return r
}

// unbuilt says why a violation has no run, if it has none.
func unbuilt(run *trace.Run, reason string) string {
	if run != nil {
		return ""
	}
	return "the run that violates it could not be rebuilt, because " + reason
}

func (c *checker[N, M]) attempts(work func(*attempt[N, M]) error) (*Result, error) {
	defer c.watch.Memory.Close()
	for {
		a := c.newAttempt()
		c.latest.Store(a)
		a.publish()
		err := store.Guard(func() error { return work(a) })
		if errors.Is(err, memo.ErrNarrow) && !c.wide && a.result.Property == "" {
			c.wide = true
		} else if !errors.Is(err, errAgain) {
			return a.conclude(err)
		}
		c.watch.Memory.Close()
	}
}

// plainly starts again with no reduction.
func (c *checker[N, M]) plainly() error {
	c.reduce = false
	return errAgain
}

// revive starts again with some messages no longer taken for dead.
func (c *checker[N, M]) revive(messages []string) error {
	const patience = 12
	c.refutations++
	if c.refutations > patience {
		return c.plainly()
	}
	for _, m := range messages {
		c.alive[m] = true
	}
	return errAgain
}

// capped reports whether err is a cap at the end of a level, which leaves the levels
// before it whole.
func capped(err error) bool {
	return errors.Is(err, search.ErrStates) || errors.Is(err, search.ErrDepth)
}

// stoppedBy says in words which cap err is, or returns "" if it is none.
func (c *checker[N, M]) stoppedBy(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, search.ErrStates):
		return fmt.Sprintf("there are more than %d states", c.MaxStates)
	case errors.Is(err, search.ErrDepth):
		return fmt.Sprintf("there are states beyond the depth bound of %d steps", c.MaxDepth)
	case errors.Is(err, store.ErrMemory):
		return "the search has used up its memory"
	case errors.Is(err, store.ErrFull), errors.Is(err, memo.ErrNarrow):
		return "there are more states than the tables can number"
	case errors.Is(err, context.Cause(c.watch.Context)):
		return interruption(c.watch.Context)
	}
	return ""
}

func interruption(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "time ran out"
	}
	return "the search was interrupted"
}

// conclude words the answer of an attempt that ended with err.
func (a *attempt[N, M]) conclude(err error) (*Result, error) {
	limit := a.stoppedBy(err)
	if err != nil && limit == "" {
		return nil, err
	}
	if err := a.contradiction(); err != nil {
		return nil, err
	}
	r := a.result
	if a.audited && a.breadth.Done() {
		r.Warnings = warnings(a.machine)
	}
	r.Findings = a.findings()
	open := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Verdict == Incomplete })
	switch {
	case r.Property != "":
		r.Verdict = Violated
		if limit != "" {
			r.Reason = unbuilt(r.Counterexample, limit)
		}
	case limit != "":
		r.Verdict, r.Reason = Incomplete, limit
		r.Capped = capped(err)
		if growth := a.growth(); growth != "" {
			r.Reason += "; " + growth
		}
	case open >= 0:
		r.Verdict, r.Reason = Incomplete, r.Findings[open].Reason
		r.Bounded = !slices.ContainsFunc(a.verdicts, func(f Finding) bool { return f.Verdict == Incomplete && f.CutRun == nil })
	default:
		r.Verdict = Holds
	}
	return r, nil
}

func (a *attempt[N, M]) growth() string {
	if a.space == nil {
		return ""
	}
	return a.cache.Growth()
}

// findings gives properties that share a name the worst of their verdicts.
func (a *attempt[N, M]) findings() (all []Finding) {
	for _, v := range a.verdicts {
		if v.Property == a.result.Property {
			v = Finding{Property: v.Property, Verdict: Violated}
		}
		i := slices.IndexFunc(all, func(f Finding) bool { return f.Property == v.Property })
		switch {
		case i < 0:
			all = append(all, v)
		case v.Verdict == Violated, v.Verdict == Incomplete && all[i].Verdict == Holds:
			all[i] = v
		}
	}
	return all
}
