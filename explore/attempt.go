package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/explore/internal/cache"
	"github.com/canvassmc/canvass/explore/internal/search"
	"github.com/canvassmc/canvass/explore/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A checker makes attempts at a search. Each takes the shortcuts that have not yet
// been found unsafe for this system, and starts again if one is.
type checker[N, M any] struct {
	Options
	machine *model.Machine[N, M]
	props   []properties.Property[N, M]
	costs   []properties.Cost[M]
	watch   *search.Watch
	cache   *cache.Cache[N, M]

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
	if opts.Workers, err = workers(opts.Workers); err != nil {
		return nil, err
	}
	c := &checker[N, M]{Options: opts, machine: m, props: props, alive: map[string]bool{}}
	c.reduce = !opts.NoReduce && opts.MaxDepth == 0 && !sys.Network.Duplicating && sys.Bound.State == nil
	for _, p := range props {
		if p.Cost != nil {
			c.costs = append(c.costs, p.Cost)
		}
	}
	c.watch = &search.Watch{Context: ctx, Memory: store.NewMemory(opts.MaxMemory)}
	if opts.Progress != nil {
		c.watch.Report = func(phase string, states int) { opts.Progress(Progress{phase, states, c.watch.Memory.Used()}) }
	}
	return c, nil
}

// An attempt is one search, from the initial state.
type attempt[N, M any] struct {
	*checker[N, M]
	start    *runner[N, M] // where the search begins
	space    *search.Space
	result   *Result
	verdicts []Finding     // one for each property, even if they share a name
	seen     []atomic.Bool // each Sometimes that some state has met
	settled  []bool        // those met by the end of the last level
}

func (c *checker[N, M]) run(work func(*attempt[N, M]) error) (*Result, error) {
	defer c.watch.Memory.Close()
	for {
		a := &attempt[N, M]{
			checker: c, result: &Result{Reduced: c.reduce, Assumes: assumptions(c.machine.System(), c.props)},
			seen: make([]atomic.Bool, len(c.props)), settled: make([]bool, len(c.props)),
		}
		for _, p := range c.props {
			a.verdicts = append(a.verdicts, Finding{Property: p.Name, Verdict: Incomplete})
		}
		err := store.Guard(func() error { return work(a) })
		if errors.Is(err, cache.ErrNarrow) && !c.wide {
			c.wide = true
		} else if !errors.Is(err, errAgain) {
			return a.conclude(err)
		}
		c.watch.Memory.Close()
	}
}

func (a *attempt[N, M]) conclude(err error) (*Result, error) {
	r := a.result
	r.Capped = capped(err)
	switch {
	case err == nil:
	case errors.Is(err, search.ErrStates):
		r.Reason = fmt.Sprintf("there are more than %d states", a.MaxStates)
	case errors.Is(err, search.ErrDepth):
		r.Reason = fmt.Sprintf("there are states beyond the depth bound of %d steps", a.MaxDepth)
	case errors.Is(err, store.ErrMemory):
		r.Reason = "the search has used up its memory"
	case errors.Is(err, store.ErrFull), errors.Is(err, cache.ErrNarrow):
		r.Reason = "there are more states than the tables can number"
	case errors.Is(err, context.Cause(a.watch.Context)):
		r.Reason = interruption(a.watch.Context)
	default:
		return nil, err
	}
	if err != nil && a.space != nil {
		if growth := a.cache.Growth(); growth != "" {
			r.Reason += "; the model may be endless, for " + growth
		}
	}
	switch {
	case r.Property != "":
		r.Verdict, r.Reason = Violated, ""
	case r.Reason != "":
		r.Verdict = Incomplete
	default:
		r.Verdict = Holds
	}
	for _, v := range a.verdicts {
		if v.Property == r.Property {
			v.Verdict = Violated
		}
		if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Property == v.Property }); i < 0 {
			r.Findings = append(r.Findings, v)
		} else if r.Findings[i].Verdict == Holds {
			r.Findings[i].Verdict = v.Verdict
		}
	}
	return r, nil
}

func capped(err error) bool {
	return errors.Is(err, search.ErrStates) || errors.Is(err, search.ErrDepth)
}

func interruption(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "time ran out"
	}
	return "the search was interrupted"
}

// plainly starts again with no reduction.
func (c *checker[N, M]) plainly() error {
	c.reduce = false
	return errAgain
}

// newCache returns a cache with the start of the search, as the plain semantics has it.
func (a *attempt[N, M]) newCache() *cache.Cache[N, M] {
	opts := cache.Options[M]{Alive: a.alive, Costs: a.costs, Follow: a.follow, Memory: a.watch.Memory, Poll: a.watch.Poll}
	start := cache.Start[N, M]{World: a.start.world}
	for i, p := range a.props {
		if p.Kind != properties.KindChain {
			continue
		}
		m, places := &a.start.monitors[i], map[int32]int{}
		for _, e := range start.World.State().InFlight() {
			if in := m.chainOf[e.Serial()]; in >= 0 {
				if _, ok := places[in]; !ok {
					places[in] = len(start.Open)
					start.Open = append(start.Open, cache.OpenChain{Property: len(opts.Chains), Size: m.chains[in].size})
				}
				open := &start.Open[places[in]]
				open.Serials = append(open.Serials, e.Serial())
			}
		}
		opts.Chains = append(opts.Chains, cache.Chain[M]{Link: p.Link, Limit: p.Limit})
	}
	return cache.New(a.machine, start, opts)
}

// explore visits every state, unless one violates a property: then it sets the
// counterexample. It returns the cap that stopped it, if one did.
func (a *attempt[N, M]) explore() error {
	a.start = newRunner(a.machine, a.props)
	if err := a.start.play(a.From, 0); err != nil {
		return err
	}
	if a.start.violation != nil {
		run, err := record(a.machine, a.props, a.From, 0)
		a.result.States = 1
		return cmp.Or(err, a.violated(run, true))
	}
	if err := a.start.verify(); err != nil {
		return err
	}
	for i, p := range a.props {
		a.seen[i].Store(p.Kind == properties.KindSometimes && a.start.monitors[i].met)
	}
	if a.cache == nil || a.cache.Follow != a.follow {
		a.cache = a.newCache()
	}
	a.cache.Begin(a.reduce, a.wide)
	a.space = search.New(search.Config{
		Memo: &a.cache.Memo, Watch: a.watch, Workers: a.Workers,
		NewJudge: func() search.Judge { return a.newJudge() },
		Bounded:  a.machine.System().Bound.State != nil,
	})
	b := a.space.Breadth()
	b.MaxStates, b.MaxDepth = a.MaxStates, a.MaxDepth
	stopped, err := a.levels(b)
	b.Close()
	if err != nil || !stopped {
		return err
	}
	a.space.Forget()
	j := a.newJudge()
	found, err := a.space.Find(j)
	if err != nil {
		return err
	}
	if j.needsLetters {
		return a.plainly()
	}
	return a.refute(found, a.stateProps(), j.end)
}

// levels runs the search, and between levels checks the shortcuts that it takes.
// What is known between levels does not depend on the workers.
func (a *attempt[N, M]) levels(b *search.Breadth) (stopped bool, err error) {
	used, proved, provedAt := 0, -1, 0
	for {
		stopped, err = b.Level()
		a.cache.Tidy()
		a.result.States, a.result.Transitions, a.result.Depth = b.States, b.Transitions, b.Depth
		if err = cmp.Or(a.cache.Fault(), err); err != nil && !capped(err) {
			return false, err
		}
		if !stopped {
			if refuted := a.cache.Refuted(); len(refuted) > 0 {
				return false, a.revive(refuted)
			}
			used = a.cache.Used()
			for i := range a.settled {
				a.settled[i] = a.seen[i].Load()
			}
		}
		last := stopped || err != nil || b.Done() || a.allMet()
		// The proof reads every transition, so it waits until the search has done
		// as much work again.
		if !a.follow && used != proved && (last || b.States-provedAt >= used) {
			proved, provedAt = used, b.States
			if a.follow = !a.cache.Bounded(used); a.follow {
				return false, errAgain
			}
		}
		if last {
			return stopped, err
		}
	}
}

// allMet reports whether the only properties are Sometimes, and all are met.
func (a *attempt[N, M]) allMet() bool { return len(a.props) > 0 && !slices.Contains(a.settled, false) }

// revive starts again with some messages no longer taken for dead.
func (c *checker[N, M]) revive(messages []string) error {
	const patience = 12
	if c.refutations++; c.refutations > patience {
		return c.plainly()
	}
	for _, m := range messages {
		c.alive[m] = true
	}
	return errAgain
}

// stateProps returns the properties that the breadth-first search judges.
func (c *checker[N, M]) stateProps() []properties.Property[N, M] {
	return slices.DeleteFunc(slices.Clone(c.props), func(p properties.Property[N, M]) bool {
		return p.Liveness() || p.Kind == properties.KindCost
	})
}
