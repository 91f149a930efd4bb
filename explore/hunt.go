package explore

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/trace"
)

// This file gives random runs a share of a check's time, since they find what lies too deep for it, and
// loops that it would look for only at its end. It goes by the clock, because no count says how long
// users' handlers take. So what the hunt finds is fixed, but not whether it finds that first.

// A hunt is the campaign that goes on beside a check, between its levels.
type hunt struct {
	began    time.Time        // when the check did
	restart  time.Time        // when its search last began from the initial state
	campaign *random.Campaign // or nil, until it is first due
	spent    time.Duration    // by the campaign
	catch    *trace.Run       // what it has found, shrunk, or nil
	reported bool             // that is the check's counterexample
}

// huntShare is how many times more time the search has than the hunt, if it is not growing.
const huntShare = 24

// headStart is how long a search has to itself. Tests change it.
var headStart = 2 * time.Second

// searchTime returns how long the check has taken, without its hunt.
func (h *hunt) searchTime() time.Duration { return time.Since(h.began) - h.spent }

// mayHunt is false for a plain search, which is to give a shortest run however long that takes.
func (a *attempt) mayHunt() bool { return a.mayRunErrands && !a.NoReduce && a.MaxDepth == 0 }

// huntBetweenLevels gives the hunt its share, and returns errRefuted if the search is to stop for a catch. It
// has none among ranks, since all but the leader would stand idle meanwhile.
func (a *attempt) huntBetweenLevels() error {
	h := &a.hunt
	if a.breadth.Depth == 0 {
		h.restart = time.Now()
	}
	if !a.mayHunt() || a.team != nil || a.result.Depth <= 0 || h.searchTime() < headStart || a.isResuming() {
		return nil
	}
	// A search whose levels grow fast is far from its end, so the hunt has an advance on the time to come.
	const levelsAhead, mostAhead = 4, 6
	outlook := min(max(math.Pow(a.growthRate(), levelsAhead), 1), mostAhead)
	turn := time.Duration(outlook*float64(h.searchTime()/huntShare)) - h.spent
	if h.catch == nil && turn > max(h.spent/4, time.Millisecond) {
		if err := a.huntFor(turn); err != nil {
			return err
		}
	}
	if h.catch == nil || a.isCloseBehind(h.catch) {
		return nil
	}
	a.reportCatch()
	return errRefuted
}

// growthRate returns by what factor each of the last few levels was wider than the one before, or 1 at first.
func (a *attempt) growthRate() float64 {
	last := len(a.widths) - 1
	levels := min(last, 4)
	if levels <= 0 {
		return 1
	}
	return math.Pow(float64(a.widths[last])/float64(a.widths[last-levels]), 1/float64(levels))
}

// isCloseBehind reports whether the search can be expected to find a run like this one soon. It is
// worth the wait, since its own is a shortest one.
func (a *attempt) isCloseBehind(catch *trace.Run) bool {
	if time.Since(a.hunt.restart) < headStart/2 {
		return true // its first levels say little of how it will grow
	}
	rate := a.growthRate()
	if catch.Loop > 0 && rate >= 1 {
		return false // it looks for loops only at its end
	}
	levelsLeft := len(catch.Steps) - len(a.From) - a.result.Depth
	slowdown := max(math.Pow(rate, float64(levelsLeft)), 1)
	return a.hunt.searchTime().Seconds()*slowdown < 5*headStart.Seconds()
}

// huntFor goes on with the campaign for about so long.
func (a *attempt) huntFor(turn time.Duration) error {
	if err := a.prepareHunt(); err != nil {
		return err
	}
	h, start := &a.hunt, time.Now()
	// An episode that is cut short has to be taken again, so those under way get more time.
	ctx, cancel := context.WithTimeout(a.watch.Context, 2*turn+h.spent)
	defer func() { h.spent += time.Since(start) }()
	defer cancel()
	err := a.withFailedRun(h.campaign, h.campaign.Run(ctx, start.Add(turn)))
	if err != nil || h.campaign.Found() == nil {
		return err
	}
	return h.campaign.Confirm(h.campaign.Found(), true, func(run *trace.Run) { h.catch = run })
}

func (a *attempt) prepareHunt() error {
	if a.hunt.campaign != nil {
		return nil
	}
	plan, err := a.plan(FuzzOptions{Runs: endless, Workers: a.Workers})
	if err != nil {
		return err
	}
	plan.NewScheduler = random.Mix
	plan.Watch = a.watch
	plan.From = a.From
	if a.MaxMemory > 0 {
		plan.Memory = max(a.MaxMemory/32, 1)
	}
	a.hunt.campaign, err = random.NewCampaign(plan)
	return err
}

// fallBackOnHunt takes the error that has stopped the search, and returns nil if the hunt has a counterexample to
// report instead. If the search has run out of room, the hunt first gets one more turn.
func (a *attempt) fallBackOnHunt(stop error) error {
	h := &a.hunt
	if a.result.Counterexample != nil || stop != nil && a.stoppedBy(stop) == "" || a.isTooNarrow(stop) {
		return stop
	}
	outOfRoom := errors.Is(stop, store.ErrMemory) || errors.Is(stop, store.ErrFull) || errors.Is(stop, errNoRoomForGraph)
	if outOfRoom && h.catch == nil && a.mayHunt() {
		if err := a.huntFor(max(h.searchTime()/2, 10*time.Millisecond)); err != nil {
			return err
		}
	}
	if h.catch == nil {
		return stop
	}
	a.reportCatch()
	return nil
}

func (a *attempt) reportCatch() {
	a.hunt.reported = true
	a.result.Reason = ""
	a.violated(a.hunt.catch, false)
}
