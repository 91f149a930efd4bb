package explore

import (
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/reduce"
)

// This file steers the partial-order reduction. An attempt searches in rounds, which share all that
// has been learned. Each rests on a forecast, and only one that bears its forecast out counts.

var errNextRound = errors.New("search again")

// A steering is what an attempt knows of its rounds.
type steering struct {
	forecast *reduce.Forecast
	round    int
	review   int // the states at which this round is next looked at
	// watched says, by claim and node, that the claim has no lens and may read the node.
	watched [][]bool
}

// firstReview is so many states that a round has shown whether it gains anything.
const firstReview = 512

// rounds searches until a round counts, or is stopped.
func (a *attempt) rounds() (stopped bool, err error) {
	a.review = firstReview
	for {
		if err := a.beginRound(); err != nil {
			return false, err
		}
		stopped, err = a.levels()
		if !errors.Is(err, errNextRound) {
			a.closeQueue(err)
			return stopped, err
		}
	}
}

// closeQueue ends the last round. One that is unfinished can be saved only before that.
func (a *attempt) closeQueue(stop error) {
	if a.stoppedBy(stop) != "" {
		a.save()
	}
	a.journal.unsaved = a.journal.unsaved && a.breadth.Done()
	a.breadth.Close()
}

// readsStates reports whether claim i is open, and must be shown every state of what it reads.
func (a *attempt) readsStates(i int) bool {
	invariant, ok := a.claims[i].Claim.(monitor.Invariant)
	return ok && invariant.Where == monitor.Anywhere && a.settled[i] == nil
}

// lensOf returns that of a claim, or nil.
func lensOf(c monitor.Named) *monitor.Lens {
	invariant, _ := c.Claim.(monitor.Invariant)
	return invariant.Lens
}

// choosers returns a function that makes a Chooser for each worker. It fixes now which invariants can see steps, so
// that later verdicts do not change the round.
func (a *attempt) choosers(busy lts.Flags) func() lts.Chooser {
	readers := slices.DeleteFunc(monitor.Indexes[monitor.Invariant](a.claims), func(i int) bool { return !a.readsStates(i) })
	return func() lts.Chooser {
		v := a.newViewer()
		return &reduce.Chooser{Forecast: a.forecast, Busy: busy, Visible: func(id uint32) bool {
			t := a.rules.Transition(id)
			return t.Next != t.From && slices.ContainsFunc(readers, func(i int) bool { return v.sees(i, t) })
		}}
	}
}

// steer returns errNextRound if this round must give way to another, or is not worth going on with.
func (a *attempt) steer() error {
	const mostRounds = 32
	b := a.breadth
	stale := a.watchReads()
	if !stale && !b.Done() && b.States < a.review {
		return nil
	}
	revision := a.forecast.Revise(a.rules.Used(), a.rules.RecurrentAmong)
	wrong := a.partial() && (stale || revision.Wrong)
	if !b.Done() && !stale {
		a.review = 4 * b.States
		// Choosing costs time, and so does going without sleep sets.
		if b.PutOff < b.Transitions/2 {
			a.giveUpPartialOrder("the nodes depend on each other too much for it to gain")
		}
	}
	if wrong && a.round >= mostRounds {
		a.giveUpPartialOrder("the search keeps finding new ways for nodes to reach each other")
	}
	outdated := !b.Done() && (stale || revision.Wrong || revision.Sharper)
	if !wrong && !outdated && a.usable().has(partialOrder) {
		return nil
	}
	a.forecast = revision.Next
	return errNextRound
}

// giveUpPartialOrder blames the claims that pin steps, if there are any, since the others may
// still gain from it.
func (a *attempt) giveUpPartialOrder(why string) {
	blamed := false
	for i := range a.claims {
		if a.readsStates(i) {
			a.refuse(i, partialOrder, "can see some steps, and "+why)
			blamed = true
		}
	}
	if !blamed {
		a.off.add(partialOrder, why)
	}
}

// pardon gives the partial order another chance once the classes have changed. A claim that reads
// one node of a class counts as reading them all, so it may now see less.
func (a *attempt) pardon() {
	for i := range a.claims {
		if a.readsStates(i) {
			delete(a.refused[i], partialOrder)
		}
	}
}

// watchReads takes in the nodes that the claims have read, and reports whether any is new.
func (a *attempt) watchReads() (grew bool) {
	for i, watched := range a.watched {
		for node := range watched {
			if !watched[node] && a.seen.reads[i][node].Load() {
				watched[node], grew = true, true
			}
		}
		if a.symmetry != nil && watched != nil {
			a.symmetry.Spread(watched)
		}
		if watched != nil && !slices.Contains(watched, false) {
			a.refuse(i, partialOrder, "reads every node, and so may see every step; a claim about views would not")
		}
	}
	return grew
}
