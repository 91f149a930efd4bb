package random

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// A Plan describes a campaign. Its numbers are all from 1 up.
type Plan struct {
	Machine      *node.Machine
	Claims       monitor.Claims
	NewScheduler func() Scheduler
	Watch        *limit.Watch
	// From lists steps that each run takes first.
	From []model.Step
	// Progress, if set, is told of the runs so far, by one goroutine at a time.
	Progress func(runs int, v Variety)

	Runs, MaxSteps, Workers int
	Shard, Shards           int
	// Rank, from 0, and Ranks split the shard further, unless they are 0: see [Campaign.RunTogether].
	Rank, Ranks int
	Seed        uint64
	// Memory is the most bytes that one episode may spend on cached steps, or 0 for the default.
	Memory int64
	// CountMessages has the census count messages too, which takes a little time.
	CountMessages bool
}

// A Campaign hands out episodes, and counts their runs in order.
type Campaign struct {
	Plan
	// lastWanted is the number of the last episode that can still count, since a later one comes after a violation.
	lastWanted atomic.Int64

	mu         sync.Mutex
	layout     layout
	queue      []*assignment // the episodes that have been laid out and not counted, in order
	tally      *Tally
	lastCall   time.Time // after which no episode is begun, unless it is zero
	begun      bool      // some episode has been
	unfinished bool      // another rank has left some runs out
	taken      int       // runs, counted or not
	states     *sample
	nextReport time.Time
}

// An assignment is an episode, with what has become of it.
type assignment struct {
	Episode
	claimed  bool
	tally    *Tally // or nil, until a worker has handed it in
	finished bool   // that has all its runs, or ends with one that stops the campaign
}

// NewCampaign returns a campaign that is ready to run.
func NewCampaign(p Plan) (*Campaign, error) {
	c := &Campaign{Plan: p, layout: layout{nodes: p.Machine.System().Nodes}, tally: newTally(len(p.Claims)), states: newSample()}
	c.lastWanted.Store(math.MaxInt64)
	if !c.layOut() && p.Rank == 0 {
		return nil, fmt.Errorf("shard %d has none of the runs: they make only %d parts", p.Shard, c.layout.next.Number)
	}
	return c, nil
}

// layOut queues the next episode of this shard, and returns false if there is none.
func (c *Campaign) layOut() bool {
	for c.layout.next.First < c.Runs {
		e := c.layout.take()
		e.Runs = min(e.Runs, c.Runs-e.First)
		if e.Number%c.Shards == c.Shard-1 && e.Number/c.Shards%max(c.Ranks, 1) == c.Rank {
			c.queue = append(c.queue, &assignment{Episode: e})
			return true
		}
	}
	return false
}

// Run takes runs until one violates a property or gives an error, or the context ends. Unless lastCall
// is zero, it begins no episode after that but the campaign's first. Another call goes on from there.
func (c *Campaign) Run(ctx context.Context, lastCall time.Time) error {
	if c.Runs > 2000/c.Machine.System().Nodes && (lastCall.IsZero() || time.Until(lastCall) > 50*time.Millisecond) {
		// Runs leave almost nothing alive, so the collector would run all the time.
		// This is never touched, and takes no real memory.
		defer runtime.KeepAlive(make([]byte, 32<<20))
	}
	c.lastCall = lastCall
	for _, a := range c.queue {
		a.claimed = a.finished
	}
	var quit atomic.Bool
	err := limit.Parallel(min(c.Workers, c.Runs), &quit, func(int) error {
		w := c.newWorker(ctx, &quit)
		for a := c.claim(); a != nil && w.mayGoOn(a.Episode); a = c.claim() {
			tally, finished := w.take(a.Episode)
			c.handIn(a, tally, finished)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.tally.err
}

// claim returns the first episode that no worker has, or nil if none is wanted.
func (c *Campaign) claim() *assignment {
	c.mu.Lock()
	defer c.mu.Unlock()
	late := !c.lastCall.IsZero() && time.Now().After(c.lastCall)
	if c.tally.stops() || late && c.begun {
		return nil
	}
	for i := 0; i < len(c.queue) || c.layOut(); i++ {
		if a := c.queue[i]; !a.claimed {
			a.claimed = true
			c.begun = true
			return a
		}
	}
	return nil
}

func (c *Campaign) handIn(a *assignment, tally *Tally, finished bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a.tally, a.finished = tally, finished
	tally.episode = a.Number
	if tally.stops() {
		c.lastWanted.Store(min(c.lastWanted.Load(), int64(a.Number)))
	}
	c.count()
}

// count adds to the tally the episodes whose turn has come.
func (c *Campaign) count() {
	for !c.tally.stops() && len(c.queue) > 0 && c.queue[0].finished {
		c.tally.add(c.queue[0].tally)
		c.queue = c.queue[1:]
	}
}

// report takes in what a worker has done since it last reported, and passes that on.
func (c *Campaign) report(runs int, met []meeting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken += runs
	for _, m := range met {
		c.states.meet(m.hash, m.run)
	}
	if now := time.Now(); c.Progress != nil && now.After(c.nextReport) {
		c.nextReport = now.Add(50 * time.Millisecond)
		c.Progress(c.taken, c.states.variety(c.taken))
	}
}

// Found returns the first violation among the episodes counted, or nil. No call of Run may be under way.
func (c *Campaign) Found() *Found { return c.tally.Found }

// A Summary is all that a campaign has done.
type Summary struct {
	Tally
	Variety       // which is left out after a violation, since it would depend on the workers
	Finished bool // every run has been counted
}

// Stop ends the campaign, and counts the runs that an interruption has left out of turn. It returns false
// if it cannot, because a worker is stuck while it reports.
func (c *Campaign) Stop() (Summary, bool) {
	if !c.mu.TryLock() {
		return Summary{}, false
	}
	defer c.mu.Unlock()
	c.lastWanted.Store(-1)
	s := Summary{Tally: *newTally(len(c.Claims)), Finished: len(c.queue) == 0 && !c.layOut() && !c.unfinished}
	s.add(c.tally)
	for _, a := range c.queue {
		if a.tally != nil && a.tally.err == nil && !s.stops() {
			s.add(a.tally)
		}
	}
	if !s.stops() {
		s.Variety = c.states.variety(s.Runs)
	}
	return s, true
}

// Candidate returns the steps of a run that the campaign has found.
func (c *Campaign) Candidate(found *Found) (Candidate, error) {
	w := NewWalker(c.Machine, c.Claims)
	w.From = c.From
	steps, err := w.retrace(found.decisions, cmp.Or(found.steps, len(c.From)+c.MaxSteps))
	return Candidate{Steps: steps, Loop: found.loop, Property: found.Property, Given: len(c.From)}, err
}

// Confirm is [Confirm] for a run that the campaign has found. It may go on a little after the watch's context has ended.
func (c *Campaign) Confirm(found *Found, shrink bool, keep func(*trace.Run)) error {
	return c.Watch.Leniently(func() error {
		candidate, err := c.Candidate(found)
		if err != nil {
			return err
		}
		return Confirm(c.Watch.Context, c.Machine, c.Claims, candidate, shrink, keep)
	})
}
