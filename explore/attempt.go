package explore

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/reduce"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/store"
)

// An attempt is one search, from the initial state.
type attempt struct {
	*checker
	memory *store.Memory // holds what no later attempt needs

	// Each of these is built on the one before, and the first on the checker's rules.
	dead    *reduce.DeadLetters // or nil, with no reduction
	memo    *memo.Memo
	space   *search.Space
	breadth *search.Breadth

	seen    *observations
	audited bool     // the second opinion has been taken in full
	finite  bool     // every run has been shown to be
	cut     *cutRuns // all the runs that the bound cuts, if a claim minds them

	result *Result
	// For each claim:
	verdicts  []Finding
	decided   []bool // no later phase needs to look at it
	met       []bool // it is a witness that the finished levels have met
	triggered []bool // it is a response whose goal has come to be owed in those
}

func (c *checker) newAttempt() *attempt {
	memory := c.watch.Memory.Scope()
	return &attempt{
		checker:   c,
		memory:    memory,
		seen:      newObservations(c.claims, memory),
		result:    &Result{Reduced: c.reduced(), Reductions: c.reductions(), Members: 1, Assumes: c.assumptions()},
		verdicts:  c.undecided(),
		decided:   make([]bool, len(c.claims)),
		triggered: make([]bool, len(c.claims)),
		met:       make([]bool, len(c.claims)),
	}
}

func (a *attempt) nodes() int { return a.machine.System().Nodes }

// explore visits every state, unless one violates a property: then it sets the
// counterexample. It returns the cap that stopped it, if one did.
func (a *attempt) explore() error {
	if err := a.prepare(); err != nil || a.result.Property != "" {
		return err
	}
	if err := a.build(); err != nil {
		return err
	}
	stopped, err := a.levels()
	err = a.watch.Cause(err)
	a.breadth.Close()
	switch {
	case stopped && (err == nil || a.stoppedBy(err) != ""):
		return a.refuteAndAudit()
	case err == nil || capped(err):
		return cmp.Or(a.audit(), err)
	}
	return err
}

// prepare takes the first steps that the options ask for, and the first opinion.
func (a *attempt) prepare() error {
	if a.start != nil {
		return nil
	}
	a.start = sim.NewRunner(a.machine, a.claims)
	if err := a.start.Play(a.From, 0); err != nil {
		return err
	}
	if a.start.Violation != nil {
		return a.refuteStart()
	}
	if err := a.start.Verify(); err != nil {
		return err
	}
	a.opinion = audit.NewOpinion(a.machine, a.claims)
	a.opinion.From = a.From
	return a.opinion.Take(audit.Session{Work: firstOpinion, Longest: a.MaxDepth, Inspect: true})
}

// build stacks the layers that the search goes through.
func (a *attempt) build() (err error) {
	if a.rules == nil || a.rules.Tags != a.tags {
		a.rules, err = learn.New(a.start, learn.Options{Memory: a.watch.Memory, Tags: a.tags, MaxStates: a.MaxStates})
		if err != nil {
			return err
		}
	}
	a.rules.Restart()
	var rules reduce.Source = a.rules
	if a.headLosses {
		rules = reduce.LoseOnlyHeads(rules, func(id uint32) bool { return a.rules.LosesBehind(id) && !a.hasCost(a.rules.Event(id)) })
	}
	if a.deadLetters {
		a.dead = reduce.DropDeadLetters(rules, a.letterMatters, a.memory)
		rules = a.dead
	}
	a.memo, err = memo.New(rules, func(letter uint32) int { return int(a.rules.Letter(letter).To - 1) }, a.wide, a.memory)
	if err != nil {
		return err
	}
	a.space, err = search.New(a.searchConfig())
	if err != nil {
		return err
	}
	a.breadth, err = a.space.Breadth()
	if err == nil {
		a.breadth.MaxStates, a.breadth.MaxDepth = a.MaxStates, a.MaxDepth
		a.breadth.Prelude = len(a.memo.Shape().Starters)
	}
	return err
}

func (a *attempt) searchConfig() search.Config {
	cfg := search.Config{
		System: a.memo, Watch: a.watch, Memory: a.memory, Workers: a.Workers,
		NewJudge: func() search.Judge { return a.newJudge() },
		Bounded:  a.machine.System().BoundState != nil,
		Busy:     lts.Forced,
		Steps:    len(monitor.Indexes[monitor.Change](a.claims)) > 0,
		Watched:  a.rules.ObserverSlots(),
	}
	if slices.ContainsFunc(a.claims, monitor.Named.MindsFairness) {
		cfg.Busy = lts.Due
	}
	if a.tags.Follow {
		cfg.Urgent = func(state []uint32) bool { return a.rules.Exceeded(state) >= 0 }
	}
	return cfg
}

// letterMatters reports whether a letter must be kept even where it would be ignored: it
// has been taken for dead wrongly, or to deliver or lose it has a cost.
func (a *attempt) letterMatters(letter uint32) bool {
	e := a.rules.Letter(letter)
	return e.IsSignal() || a.alive[e.Key] || slices.ContainsFunc(a.start.Env.Events(nil, e), a.hasCost)
}

// hasCost reports whether some budget puts a price on an event that sends nothing.
func (a *attempt) hasCost(e node.Event) bool {
	return slices.ContainsFunc(a.claims, func(c monitor.Named) bool {
		budget, ok := c.Claim.(monitor.Budget)
		return ok && budget.Cost(e, nil) != 0
	})
}

// levels runs the search, and between levels checks the shortcuts that it takes.
// What is known between levels does not depend on the workers.
func (a *attempt) levels() (stopped bool, err error) {
	b, witnesses := a.breadth, monitor.Indexes[monitor.Witness](a.claims)
	proof := chainProof{used: -1}
	for {
		for _, i := range witnesses {
			a.met[i] = a.met[i] || a.start.Monitors[i].Tested() || b.Sighting(search.Mark(i)) != nil
		}
		for _, i := range monitor.Indexes[monitor.Response](a.claims) {
			a.triggered[i] = a.start.Monitors[i].(*monitor.Debtor).Triggered || b.Sighting(search.Mark(i)) != nil
		}
		last := capped(err) || b.Done() || b.Depth > 0 && a.allMet()
		if a.mustFollowChains(&proof, last) {
			a.tags.Follow = true
			return false, errAgain
		}
		if last {
			return false, err
		}
		stopped, err = b.Level()
		a.rules.Tidy()
		err = cmp.Or(a.rules.Fault(), err)
		a.count(stopped)
		if stopped || err != nil && !capped(err) {
			return stopped, err
		}
		if a.dead != nil && len(a.dead.Refuted()) > 0 {
			return false, a.revive(a.dead.Refuted())
		}
	}
}

// count copies the counts of the search to the result.
func (a *attempt) count(stopped bool) {
	r, counts := a.result, a.breadth.Proper()
	r.States, r.Transitions = counts.States, counts.Transitions
	r.Depth, r.Cut = counts.Depth, counts.Cut
	if !stopped {
		a.publish()
	}
}

// allMet reports whether the only claims are witnesses, and all are met.
func (a *attempt) allMet() bool { return len(a.claims) > 0 && !slices.Contains(a.met, false) }

// A chainProof says when the chains were last proved short: for how many used transitions,
// and after how many states.
type chainProof struct{ used, states int }

// mustFollowChains tries that proof again if it is time to, and reports whether it fails.
// It reads every transition, so it waits until the search has done as much work again.
func (a *attempt) mustFollowChains(proof *chainProof, last bool) bool {
	used, states := len(a.rules.Used()), a.breadth.States
	if a.tags.Follow || used == proof.used || !last && states-proof.states < used {
		return false
	}
	*proof = chainProof{used, states}
	return !a.rules.ChainsBounded()
}

// refuteAndAudit makes a counterexample of what has stopped the search. If users' code has
// broken a rule, that comes first, since it may be all that the search has found.
func (a *attempt) refuteAndAudit() error {
	err := a.refuteSighting()
	a.publish()
	broken := a.watch.Cause(limit.Guard(a.auditBriefly))
	if a.stoppedBy(broken) != "" {
		return err
	}
	return cmp.Or(broken, err)
}

func (a *attempt) refuteSighting() error {
	if sighting := a.breadth.Sighting(observerFails(len(a.claims))); sighting != nil {
		return a.withRun(a.observerFailure(a.space.Slots(sighting)), sighting)
	}
	if sighting := a.breadth.Sighting(search.FailedGuard); sighting != nil {
		return a.refuteAt(sighting, Panic, nil)
	}
	for i, c := range a.claims {
		if sighting := a.breadth.Sighting(violationOf(i, len(a.claims))); sighting != nil {
			return a.refuteAt(sighting, c.Name, a.claims[i:i+1])
		}
	}
	if a.breadth.Sighting(needsLetters(len(a.claims))) != nil {
		return a.unreduced()
	}
	sighting := a.breadth.Sighting(search.FailedStep)
	if err := a.rules.Failure(sighting.Via); !node.IsPanic(err) {
		return a.withRun(err, sighting)
	}
	return a.refuteAt(sighting, Panic, nil)
}

func (a *attempt) refuteAt(sighting *search.Sighting, name string, claims monitor.Claims) error {
	a.result.Property = name
	a.publish()
	return a.watch.Leniently(func() error {
		runs, err := a.space.Runs(sighting)
		if err != nil {
			return err
		}
		return a.refute(runs[0], claims, len(claims) > 0 && isQuiet(placeOf(claims[0].Claim)))
	})
}
