package random

import (
	"github.com/canvassmc/canvass/internal/node"
)

// A Tally sums up some runs, in their order, up to the first violation.
type Tally struct {
	Runs, Steps           int
	Ended, CutOff, Pruned int
	Messages              map[int]int // how many of the runs that ended sent so many
	Tested                []bool      // for each claim, whether some run put it to the test
	Opened                []bool      // and whether some run opened it: see [monitor.Opener]
	Totals                node.Totals

	Found   *Found
	err     error // of the last run, which is then Found if it can be taken again
	episode int   // the number of that run's
}

// Found is a run that violates a property, or whose last step gives an error.
type Found struct {
	Property    string
	decisions   []int
	steps, loop int // if it is a loop that does: where the run ends, and how many steps repeat
}

func newTally(claims int) *Tally {
	return &Tally{Messages: map[int]int{}, Tested: make([]bool, claims), Opened: make([]bool, claims), Totals: node.NewTotals()}
}

// stops reports whether no later run is wanted.
func (t *Tally) stops() bool { return t.Found != nil || t.err != nil }

// add takes in some more runs. Of two that stop the campaign, it keeps the earlier.
func (t *Tally) add(next *Tally) {
	t.Runs += next.Runs
	t.Steps += next.Steps
	t.Ended += next.Ended
	t.CutOff += next.CutOff
	t.Pruned += next.Pruned
	for messages, runs := range next.Messages {
		t.Messages[messages] += runs
	}
	for i := range t.Tested {
		t.Tested[i] = t.Tested[i] || next.Tested[i]
		t.Opened[i] = t.Opened[i] || next.Opened[i]
	}
	t.Totals.Add(next.Totals)
	if next.stops() && (!t.stops() || next.episode < t.episode) {
		t.Found, t.err, t.episode = next.Found, next.err, next.episode
	}
}
