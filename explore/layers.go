package explore

import (
	"slices"

	"github.com/canvassmc/canvass/internal/glossary"
	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/reduce"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/symmetry"
)

// This file puts together what an attempt searches.

// build stacks the layers that the search goes through.
func (a *attempt) build() error {
	if err := a.makeRules(); err != nil {
		return err
	}
	if err := a.guessClasses(); err != nil {
		return err
	}
	a.using = a.usable()
	if err := a.stack(); err != nil {
		return err
	}
	if a.using.has(partialOrder) {
		a.forecast = a.firstForecast()
		a.watchNothing()
	}
	return a.orderAttempt()
}

// makeRules makes the lowest layer, unless that of an earlier attempt will do.
func (a *attempt) makeRules() (err error) {
	if a.rules == nil || a.rules.Tags != a.tags {
		a.rules, err = learn.New(a.start, learn.Options{Memory: a.watch.Memory, Tags: a.tags, MaxStates: a.MaxStates})
	}
	return err
}

// stack builds the layers above the learned rules: the reductions, the memo and, with ranks, the glossary.
func (a *attempt) stack() error {
	a.rules.Restart()
	rules, err := a.reduceRules()
	if err != nil {
		return err
	}
	a.memo, err = memo.New(rules, a.rules.Receiver, a.wide, a.memory)
	if err == nil && a.team != nil {
		a.glossary = glossary.New(a.team, a.rules, a.memo, a.watch.Poll)
		a.glossary.SparesLog = a.keeper != nil
	}
	return err
}

func (a *attempt) firstForecast() *reduce.Forecast {
	return reduce.NewForecast(a.memo, func(letter uint32) int { return int(a.rules.Letter(letter).From - 1) })
}

// watchNothing gives each open Always claim that has no lens an empty set of watched nodes.
func (a *attempt) watchNothing() {
	a.watched = make([][]bool, len(a.claims))
	for i, c := range a.claims {
		if a.readsStates(i) && lensOf(c) == nil {
			a.watched[i] = make([]bool, a.nodes())
		}
	}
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
	if a.lossless() != 0 {
		return a.rules.Loses(id)
	}
	return a.rules.LosesBehind(id) && !a.hasCost(a.rules.Event(id))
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

// beginRound starts a search over the tables as they are.
func (a *attempt) beginRound() error {
	a.closeSpace()
	a.journal.unsaved = false
	a.round++
	a.using &= a.usable()
	if a.errand.with&^a.using != 0 || a.errand.with != 0 && !a.hasOpenClaims() {
		return errUseless
	}
	clear(a.met)
	clear(a.triggered)
	a.takeSettled()
	a.reportReductions()
	return a.openEverywhere()
}

// openSpace creates this rank's space and breadth-first search for a new round.
func (a *attempt) openSpace() (err error) {
	a.memo.KeepLog(a.resumable || a.team != nil)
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

func (a *attempt) searchConfig() search.Config {
	cfg := search.Config{
		System: a.memo, Watch: a.watch, Memory: a.watch.Memory.Scope(), Workers: a.Workers,
		NewJudge: func() search.Judge { return a.newJudge() },
		Bounded:  a.machine.System().BoundState != nil,
		Busy:     lts.Forced,
		Steps:    len(monitor.Indexes[monitor.Change](a.claims)) > 0,
		Watched:  a.rules.ObserverSlots(),

		Resumable: a.resumable,
		Ranks:     a.searchRanks(),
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

func (a *attempt) closeSpace() {
	if a.space != nil {
		a.space.Memory.Close()
	}
	a.space, a.breadth = nil, nil
}
