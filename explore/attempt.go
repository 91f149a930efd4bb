package explore

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// An attempt is one search, from the initial state.
type attempt[N, M any] struct {
	*checker[N, M]
	start   *runner[N, M] // where the search begins
	space   *search.Space
	breadth *search.Breadth
	result  *Result
	samples samples
	audited bool                   // the second opinion has been taken in full
	sighted atomic.Pointer[string] // a property that some state violates
	rested  atomic.Bool            // some state is at rest
	cut     *cutRuns               // all the runs that the bound cuts, if a property minds them

	// For each property, even if they share a name:
	verdicts []Finding
	decided  []bool        // no later phase needs to look at it
	met      []bool        // it is a Sometimes that the finished levels have met
	panicked []atomic.Bool // it has panicked in some state
}

func (c *checker[N, M]) newAttempt() *attempt[N, M] {
	a := &attempt[N, M]{
		checker:  c,
		result:   &Result{Reduced: c.reduce, Assumes: assumptions(c.machine.System(), c.props)},
		decided:  make([]bool, len(c.props)),
		met:      make([]bool, len(c.props)),
		panicked: make([]atomic.Bool, len(c.props)),
	}
	for _, p := range c.props {
		a.verdicts = append(a.verdicts, Finding{Property: p.Name, Verdict: Incomplete})
	}
	return a
}

// newCache returns a cache with the start of the search, as the plain semantics has it.
func (a *attempt[N, M]) newCache() *memo.Cache[N, M] {
	opts := memo.Options[M]{Alive: a.alive, Costs: a.costs, Follow: a.follow, Memory: a.watch.Memory, Poll: a.watch.Poll, MaxStates: a.MaxStates}
	start := memo.Start[N, M]{World: a.start.world}
	for i, p := range a.props {
		if p.Kind == properties.KindChain {
			start.Open = append(start.Open, a.openChains(&a.start.monitors[i], len(opts.Chains))...)
			opts.Chains = append(opts.Chains, memo.Chain[M]{Property: i, Link: p.Link, Limit: p.Limit})
		}
	}
	return memo.New(a.machine, start, opts)
}

// openChains returns the chains of one property with messages in flight at the start.
func (a *attempt[N, M]) openChains(m *monitor, property int) (open []memo.OpenChain) {
	places := map[int32]int{}
	for _, e := range a.start.world.State().InFlight() {
		in := m.chainOf[e.Serial()]
		if in < 0 {
			continue
		}
		if _, ok := places[in]; !ok {
			places[in] = len(open)
			open = append(open, memo.OpenChain{Property: property, Size: m.chains[in].size})
		}
		chain := &open[places[in]]
		chain.Serials = append(chain.Serials, e.Serial())
	}
	return open
}

// explore visits every state, unless one violates a property: then it sets the
// counterexample. It returns the cap that stopped it, if one did.
func (a *attempt[N, M]) explore() error {
	if err := a.begin(); err != nil || a.result.Property != "" {
		return err
	}
	stopped, err := a.levels()
	a.breadth.Close()
	if stopped && (err == nil || a.stoppedBy(err) != "") {
		return a.refuteAndAudit()
	}
	if err == nil || capped(err) {
		return cmp.Or(a.audit(true), err)
	}
	return err
}

// refuteAndAudit makes a counterexample of what has stopped the search. If users' code has
// broken a rule, that comes first, since it may be all that the search has found.
func (a *attempt[N, M]) refuteAndAudit() error {
	err := a.refuteSighting()
	a.publish()
	if audit := store.Guard(func() error { return a.audit(false) }); a.stoppedBy(audit) == "" {
		return cmp.Or(audit, err)
	}
	return err
}

// begin takes the first steps that the options ask for, and sets up the search.
func (a *attempt[N, M]) begin() error {
	a.start = newRunner(a.machine, a.props)
	if err := a.start.play(a.From, 0); err != nil {
		return err
	}
	if a.start.violation != nil {
		run, err := record(a.machine, a.props, a.From, 0)
		a.result.States = 1
		a.violated(run, true)
		return cmp.Or(err, confirmed(run, a.start.violation.property))
	}
	if err := a.start.verify(); err != nil {
		return err
	}
	if a.opinion == nil {
		a.opinion = newOpinion(a.machine, a.props)
		a.opinion.from, a.opinion.longest = a.From, a.MaxDepth
		if err := a.opinion.first(firstOpinion); err != nil {
			return err
		}
	}
	busy := memo.Forced
	for i, p := range a.props {
		a.met[i] = p.Kind == properties.KindSometimes && a.start.monitors[i].met
		if p.Kind == properties.KindAtRest {
			busy = memo.Due
		}
	}
	if a.cache == nil || a.cache.Follow != a.follow {
		a.cache = a.newCache()
	}
	a.cache.Begin(a.reduce, a.wide)
	a.space = search.New(search.Config{
		Memo: &a.cache.Memo, Watch: a.watch, Workers: a.Workers,
		NewJudge: func() search.Judge { return a.newJudge() },
		Bounded:  a.machine.System().Bound.State != nil,
		Busy:     busy,
		Compare:  a.cache.Compare,
	})
	a.breadth = a.space.Breadth()
	a.breadth.MaxStates, a.breadth.MaxDepth = a.MaxStates, a.MaxDepth
	return nil
}

// levels runs the search, and between levels checks the shortcuts that it takes.
// What is known between levels does not depend on the workers.
func (a *attempt[N, M]) levels() (stopped bool, err error) {
	b := a.breadth
	proved, provedAt := -1, 0
	for {
		stopped, err = b.Level()
		a.cache.Tidy()
		a.result.States, a.result.Transitions, a.result.Depth, a.result.Cut = b.States, b.Transitions, b.Depth, b.Cut
		a.publish()
		err = cmp.Or(a.cache.Fault(), err)
		if stopped || err != nil && !capped(err) {
			return stopped, err
		}
		if refuted := a.cache.Refuted(); len(refuted) > 0 {
			return false, a.revive(refuted)
		}
		for i, p := range a.props {
			a.met[i] = a.met[i] || p.Kind == properties.KindSometimes && b.Sighting(search.Mark(i)) != nil
		}
		last := err != nil || b.Done() || a.allMet()
		// The proof reads every transition, so it waits until the search has done
		// as much work again.
		if used := a.cache.Used(); !a.follow && used != proved && (last || b.States-provedAt >= used) {
			proved, provedAt = used, b.States
			if !a.cache.Bounded(used) {
				a.follow = true
				return false, errAgain
			}
		}
		if last {
			return false, err
		}
	}
}

// allMet reports whether the only properties are Sometimes, and all are met.
func (a *attempt[N, M]) allMet() bool { return len(a.props) > 0 && !slices.Contains(a.met, false) }

// refuteSighting makes a counterexample of what has stopped the search.
func (a *attempt[N, M]) refuteSighting() error {
	if sighting := a.breadth.Sighting(search.FailedGuard); sighting != nil {
		return a.refuteAt(sighting, Panic, nil)
	}
	for i, p := range a.props {
		// The mark of a Sometimes is good news, unless it panicked.
		violable := p.Kind != properties.KindSometimes || a.panicked[i].Load()
		if sighting := a.breadth.Sighting(search.Mark(i)); sighting != nil && violable {
			return a.refuteAt(sighting, p.Name, a.props[i:i+1])
		}
	}
	if a.breadth.Sighting(a.needsLetters()) != nil {
		return a.plainly()
	}
	sighting := a.breadth.Sighting(search.FailedStep)
	if err := a.cache.Step(sighting.Via).Err; !errors.As(err, new(*model.PanicError)) {
		return err
	}
	return a.refuteAt(sighting, Panic, nil)
}

func (a *attempt[N, M]) refuteAt(sighting *search.Sighting, name string, props []properties.Property[N, M]) error {
	a.result.Property = name
	a.publish()
	drain := len(props) > 0 && !judgedIn(props[0].Kind, false, false)
	return a.watch.Leniently(func() error { return a.refute(a.space.Runs(sighting)[0], props, drain) })
}
