package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/glossary"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/monitor"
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
	glossary *glossary.Glossary // or nil, if there are no other ranks
	space    *search.Space      // of this round, in memory of its own
	breadth  *search.Breadth
	widths   []int // of its levels so far

	using reduction
	steering
	journal       journal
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
	err := a.start.Play(a.From, 0)
	switch {
	case errors.Is(err, sim.ErrBeyondBound):
		return fmt.Errorf("step %d of Options.From: %w", a.start.Steps+1, err)
	case err != nil:
		return err
	case a.start.Violation != nil:
		return a.refuteStart()
	}
	if err := a.start.Verify(); err != nil {
		return err
	}
	a.opinion = audit.NewOpinion(a.machine, a.claims)
	a.opinion.From = a.From
	return a.opinion.Take(audit.Session{Work: firstOpinion, Longest: a.MaxDepth, Inspect: true})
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
		if !b.Done() && !a.allMet() && !a.isResuming() {
			if err := a.runErrands(capped(err)); err != nil || a.allMet() {
				return false, err
			}
		}
		if last {
			return false, err
		}
		a.widths = append(a.widths[:b.Depth], b.Width())
		if err := a.huntBetweenLevels(); err != nil {
			return false, err
		}
		stopped, err = a.level()
		a.rules.Tidy()
		err = cmp.Or(a.rules.Fault(), err)
		a.count(stopped)
		if err == nil && !stopped && a.isOverBudget() {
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
	if a.keeper != nil {
		r.Resumed = a.keeper.resumed
	}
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
