package explore

import (
	"cmp"
	"errors"
	"fmt"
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
	"github.com/canvassmc/canvass/internal/symmetry"
)

// An attempt is one search, from the initial state.
type attempt struct {
	*checker
	memory *store.Memory // holds what no later attempt needs

	// Each of these is built on the one before, and the first on the checker's rules.
	dead     *reduce.DeadLetters // or nil
	symmetry *symmetry.Symmetry  // or nil
	memo     *memo.Memo
	space    *search.Space // of this round, in memory of its own
	breadth  *search.Breadth

	using reduction
	steering
	mayRunErrands bool
	improvable    bool // the counterexample is from a partial order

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
		seen:      newObservations(c.claims, c.machine.System().Nodes, memory),
		result:    &Result{Members: 1, Assumes: c.assumptions()},
		verdicts:  c.undecided(),
		decided:   make([]bool, len(c.claims)),
		triggered: make([]bool, len(c.claims)),
		met:       make([]bool, len(c.claims)),
	}
}

func (a *attempt) close() {
	a.closeSpace()
	a.memory.Close()
}

func (a *attempt) closeSpace() {
	if a.space != nil {
		a.space.Memory.Close()
	}
	a.space, a.breadth = nil, nil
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
	stopped, err := a.rounds()
	err = a.watch.Cause(err)
	switch {
	case errors.Is(err, errRefuted):
		return nil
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
	if err := a.start.Play(a.From, 0); errors.Is(err, sim.ErrBeyondBound) {
		return fmt.Errorf("step %d of Options.From: %w", a.start.Steps+1, err)
	} else if err != nil {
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
	if err := a.guessClasses(); err != nil {
		return err
	}
	a.rules.Restart()
	a.using = a.usable()
	rules, err := a.reduceRules()
	if err != nil {
		return err
	}
	a.memo, err = memo.New(rules, func(letter uint32) int { return int(a.rules.Letter(letter).To - 1) }, a.wide, a.memory)
	if err != nil || !a.using.has(partialOrder) {
		return err
	}
	a.forecast = reduce.NewForecast(a.memo, func(letter uint32) int { return int(a.rules.Letter(letter).From - 1) })
	a.watched = make([][]bool, len(a.claims))
	for i, c := range a.claims {
		if a.readsStates(i) && lensOf(c) == nil {
			a.watched[i] = make([]bool, a.nodes())
		}
	}
	return nil
}

// reduceRules wraps the learned rules in the reductions that work on cells.
func (a *attempt) reduceRules() (_ lts.Rules, err error) {
	var rules reduce.Source = a.rules
	if a.using.has(fewerLosses) {
		rules = reduce.LeaveOutLosses(rules, a.isNeedlessLoss)
	}
	if a.using.has(deadLetters) {
		a.dead = reduce.DropDeadLetters(rules, a.letterMatters, a.memory)
		rules = a.dead
	}
	if !a.using.has(symmetric) {
		return rules, nil
	}
	a.symmetry, err = symmetry.New(rules, a.rules, a.guess.Classes, a.memory, a.watch.PollContext)
	if err == nil && a.dead != nil {
		a.dead.Buried = a.symmetry.NoteDead
	}
	return a.symmetry, err
}

func (a *attempt) isNeedlessLoss(id uint32) bool {
	if a.machine.System().Network.Unordered {
		return a.rules.Loses(id)
	}
	return a.rules.LosesBehind(id) && !a.hasCost(a.rules.Event(id))
}

// beginRound starts a search over the tables as they are.
func (a *attempt) beginRound() (err error) {
	a.closeSpace()
	a.round++
	a.using &= a.usable()
	if a.errand.with&^a.using != 0 || a.errand.with != 0 && !a.hasOpenClaims() {
		return errUseless
	}
	clear(a.met)
	clear(a.triggered)
	a.takeSettled()
	a.reportReductions()
	cfg := a.searchConfig()
	a.space, err = search.New(cfg)
	if err != nil {
		cfg.Memory.Close()
		return err
	}
	breadth, err := a.space.Breadth()
	if err != nil {
		return err
	}
	breadth.MaxStates, breadth.MaxDepth = a.MaxStates, a.MaxDepth
	breadth.Prelude = len(a.memo.Shape().Starters)
	a.breadth = breadth
	return nil
}

func (c *checker) hasOpenClaims() bool { return slices.Contains(c.settled, nil) }

// takeSettled gives their verdicts to the claims that other searches have decided.
func (a *attempt) takeSettled() {
	for i, finding := range a.settled {
		if finding != nil {
			a.verdicts[i], a.decided[i] = *finding, true
		}
	}
}

func (a *attempt) searchConfig() search.Config {
	cfg := search.Config{
		System: a.memo, Watch: a.watch, Memory: a.watch.Memory.Scope(), Workers: a.Workers,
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
	if a.using.has(partialOrder) {
		cfg.NewChooser = a.choosers(cfg.Busy)
	}
	if a.symmetry != nil {
		cfg.NewRepresenter = func() lts.Representer { return a.symmetry.NewRepresenter(a.memo) }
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
	b, proof := a.breadth, chainProof{used: -1}
	for {
		a.noteSightings()
		last := capped(err) || b.Done() || b.Depth > 0 && a.allMet()
		if a.mustFollowChains(&proof, last) {
			return false, a.followChains()
		}
		if !b.Done() && !a.allMet() {
			if err := a.runErrands(capped(err)); err != nil || a.allMet() {
				return false, err
			}
		}
		if last {
			return false, err
		}
		stopped, err = b.Level()
		a.rules.Tidy()
		err = cmp.Or(a.rules.Fault(), err)
		a.count(stopped)
		if err == nil && !stopped && !b.Done() && a.errand.budget > 0 && a.work() > a.errand.budget {
			err = lts.ErrStates
		}
		if stopped || err != nil && !capped(err) {
			return stopped, err
		}
		if err := a.checkReductions(capped(err)); err != nil {
			return false, err
		}
	}
}

// noteSightings takes in the witnesses and the triggers that the finished levels have met.
func (a *attempt) noteSightings() {
	for _, i := range monitor.Indexes[monitor.Witness](a.claims) {
		a.met[i] = a.met[i] || a.start.Monitors[i].Tested() || a.breadth.Sighting(search.Mark(i)) != nil
	}
	for _, i := range monitor.Indexes[monitor.Response](a.claims) {
		a.triggered[i] = a.triggered[i] || a.start.Monitors[i].(*monitor.Debtor).Triggered || a.breadth.Sighting(search.Mark(i)) != nil
	}
}

// checkReductions returns an error if what a level has learned belies some reduction.
func (a *attempt) checkReductions(capped bool) error {
	if a.symmetry != nil {
		a.symmetry.Tidy()
	}
	if a.symmetry != nil && a.dead != nil {
		if err := a.symmetry.CheckDead(a.dead.Assume, a.Workers); err != nil {
			return err
		}
	}
	if a.dead != nil && len(a.dead.Refuted()) > 0 {
		return a.revive(a.dead.Refuted())
	}
	if a.using.has(partialOrder) && !capped {
		return a.steer()
	}
	return nil
}

// followChains starts again, with a search that follows them.
func (a *attempt) followChains() error {
	for _, i := range open[monitor.Chain](a) {
		a.refuse(i, partialOrder|symmetric, "needs a search that follows each chain")
		a.tags.Follow = a.tags.Follow || a.settled[i] == nil
	}
	return errAgain
}

// count copies the counts of the search to the result.
func (a *attempt) count(stopped bool) {
	r, counts := a.result, a.breadth.Proper()
	r.States, r.Transitions = counts.States, counts.Transitions
	r.Depth, r.Cut = counts.Depth, counts.Cut
	if a.partial() && !slices.Contains(r.Reductions, reductionNames[partialOrder]) {
		a.reportReductions()
	}
	if !stopped {
		a.publish()
	}
}

// allMet reports whether the only open claims are witnesses, and all are met. After a partial order
// that is no reason to stop, since it may have put off a step near the start that panics.
func (a *attempt) allMet() bool {
	for i := range a.claims {
		if a.settled[i] == nil && (!a.met[i] || a.partial()) {
			return false
		}
	}
	return len(a.claims) > 0
}

// A chainProof says when the chains were last proved short: for how many used transitions,
// and after how many states.
type chainProof struct{ used, states int }

// mustFollowChains tries that proof again if it is time to, and reports whether it fails.
// It reads every transition, so it waits until the search has done as much work again.
func (a *attempt) mustFollowChains(proof *chainProof, last bool) bool {
	used, states := len(a.rules.Used()), a.breadth.States
	if a.tags.Follow || len(open[monitor.Chain](a)) == 0 || used == proof.used || !last && states-proof.states < used {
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
	claims := len(a.claims)
	seen := func(mark search.Mark) bool { return a.breadth.Sighting(mark) != nil }
	if mark := observerFails(claims); seen(mark) {
		return a.withRun(a.observerFailure(a.space.Slots(a.breadth.Sighting(mark))), mark)
	}
	if seen(search.FailedGuard) {
		return a.refuteAt(search.FailedGuard, Panic, nil)
	}
	for i, c := range a.claims {
		if seen(violationOf(i, claims)) {
			return a.refuteAt(violationOf(i, claims), c.Name, a.claims[i:i+1])
		}
	}
	for i := range a.claims {
		if seen(needsLetters(i, claims)) {
			a.refuse(i, everyReduction, "reads the messages in flight")
			return errAgain
		}
		if seen(tooManyImages(i, claims)) {
			a.refuse(i, symmetric, "would have to be asked about too many orders of the nodes; AtMostOne, Agree and EveryPair would not")
			a.pardon()
			return errAgain
		}
	}
	if err := a.rules.Failure(a.breadth.Sighting(search.FailedStep).Via); !node.IsPanic(err) {
		return a.withRun(err, search.FailedStep)
	}
	return a.refuteAt(search.FailedStep, Panic, nil)
}

func (a *attempt) refuteAt(mark search.Mark, name string, claims monitor.Claims) error {
	a.result.Property = name
	a.publish()
	return a.watch.Leniently(func() error {
		runs, err := a.runsTo(mark)
		if err != nil {
			return err
		}
		return a.refute(runs[0], claims, len(claims) > 0 && isQuiet(placeOf(claims[0].Claim)))
	})
}
