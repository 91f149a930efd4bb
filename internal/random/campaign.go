package random

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
)

// A Plan describes a campaign. Its numbers are all from 1 up.
type Plan struct {
	Machine      *node.Machine
	Claims       monitor.Claims
	NewScheduler func() Scheduler
	Watch        *limit.Watch
	// Progress, if set, is told of the runs counted so far, by one goroutine at a time.
	Progress func(runs int)

	Runs, MaxSteps, Workers int
	Shard, Shards           int
	Seed                    uint64
	// CountMessages has the census count messages too, which takes a little time.
	CountMessages bool
}

// A Tally sums up the runs of a campaign, in their order, up to the first violation.
type Tally struct {
	Runs, Steps           int
	Ended, CutOff, Pruned int
	Messages              map[int]int // how many of the runs that ended sent so many
	Tested                []bool      // for each claim, whether some run put it to the test
	Opened                []bool      // and whether some run opened it: see [monitor.Opener]
	Totals                node.Totals
	Found                 *Found
	Failed                *Found // the run whose last step has given an error, if one has
	Finished              bool   // every run has been counted
}

// Found is a run that violates a property.
type Found struct {
	Property  string
	decisions []int
	loop      *Candidate // if it is a loop in that run that does
}

// An episode is long enough to learn in, yet short enough for many to share out.
const minEpisodes, maxEpisode = 64, 384

// loopSearches is how many runs are searched for a loop, with each kind of ending.
const loopSearches = 32

// A Campaign hands out episodes, and counts their runs in order.
type Campaign struct {
	Plan
	episode, episodes int // the runs in one, and how many this shard has
	claimed           atomic.Int64
	quit              atomic.Bool

	mu       sync.Mutex
	waiting  map[int][]outcome // episodes that wait for an earlier one
	counted  int               // episodes
	searched map[Ending]int    // runs, for a loop
	tally    Tally
}

// An outcome is how one run went.
type outcome struct {
	steps, messages int
	ending          Ending
	property        string      // that it violates
	tested          []int       // the claims that no earlier run of its worker had put to the test
	opened          []int       // likewise
	totals          node.Totals // of the whole episode, if this is its first run
	decisions       []int       // if the run may have to be taken again
	err             error
}

// NewCampaign returns a campaign that is ready to run.
func NewCampaign(p Plan) (*Campaign, error) {
	c := &Campaign{
		Plan:     p,
		episode:  min(max(p.Runs/minEpisodes, 1), maxEpisode),
		waiting:  map[int][]outcome{},
		searched: map[Ending]int{},
		tally:    Tally{Messages: map[int]int{}, Tested: make([]bool, len(p.Claims)), Opened: make([]bool, len(p.Claims)), Totals: node.NewTotals()},
	}
	all := (p.Runs-1)/c.episode + 1
	if p.Shard > all {
		return nil, fmt.Errorf("shard %d has none of the runs: they make only %d parts", p.Shard, all)
	}
	c.episodes = (all-p.Shard)/p.Shards + 1
	return c, nil
}

// Run takes the runs, until one violates a property or the watch says to stop.
func (c *Campaign) Run() error {
	if c.Runs > 2000/c.Machine.System().Nodes {
		// Runs leave almost nothing alive, so the collector would run all the time.
		// This is never touched, and takes no real memory.
		defer runtime.KeepAlive(make([]byte, 32<<20))
	}
	return limit.Parallel(min(c.Workers, c.episodes), &c.quit, func(int) error {
		w := &worker{Campaign: c, walker: NewWalker(c.Machine.Fork(), c.Claims), tested: make([]bool, len(c.Claims)), opened: make([]bool, len(c.Claims))}
		for _, m := range w.walker.Monitors {
			opener, _ := m.(monitor.Opener)
			w.openers = append(w.openers, opener)
		}
		return w.work()
	})
}

// Stop ends the campaign, and returns its tally. It returns false if that cannot be had,
// because a worker is stuck while it counts.
func (c *Campaign) Stop() (Tally, bool) {
	if !c.mu.TryLock() {
		return Tally{}, false
	}
	defer c.mu.Unlock()
	c.quit.Store(true)
	// An interruption may have left a violation waiting for its turn.
	for _, index := range slices.Sorted(maps.Keys(c.waiting)) {
		for _, o := range c.waiting[index] {
			if o.property != "" && c.tally.Found == nil {
				c.count(o)
			}
		}
	}
	c.tally.Finished = c.counted == c.episodes
	return c.tally, true
}

// Candidate returns the steps of a run that the campaign has found.
func (c *Campaign) Candidate(found *Found) (Candidate, error) {
	if found.loop != nil {
		return *found.loop, nil
	}
	run, err := NewWalker(c.Machine, c.Claims).retrace(found.decisions, c.MaxSteps)
	run.Property = found.Property
	return run, err
}

// count adds a run to the tally. The caller holds c.mu.
func (c *Campaign) count(o outcome) {
	t := &c.tally
	t.Runs++
	t.Steps += o.steps
	for _, i := range o.tested {
		t.Tested[i] = true
	}
	for _, i := range o.opened {
		t.Opened[i] = true
	}
	t.Totals.Add(o.totals)
	switch o.ending {
	case Ended:
		t.Ended++
		t.Messages[o.messages]++
	case Pruned:
		t.Pruned++
	case CutOff:
		t.CutOff++
	default:
		t.Found = &Found{Property: o.property, decisions: o.decisions}
	}
}

// A worker takes episodes, on one goroutine.
type worker struct {
	*Campaign
	walker         *Walker
	openers        []monitor.Opener // for each claim, or nil
	tested, opened []bool           // by its runs so far
}

func (w *worker) work() error {
	for !w.quit.Load() && w.Watch.Context.Err() == nil {
		index := int(w.claimed.Add(1)) - 1
		if index >= w.episodes {
			break
		}
		if err := w.handIn(index, w.takeEpisode(index)); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) takeEpisode(index int) []outcome {
	number := w.Shard - 1 + index*w.Shards
	w.walker.Source.Seed(scramble(w.Seed, uint64(number)), scramble(uint64(number), w.Seed))
	w.walker.Scheduler = w.NewScheduler()
	runs := make([]outcome, 0, min(w.episode, w.Runs-number*w.episode))
	census := node.NewCensus(w.Machine.System())
	w.walker.Observe = func(effect *sim.Effect) {
		if w.CountMessages {
			census.Count(effect.Event, effect.Sent)
		} else {
			census.Count(effect.Event, nil)
		}
	}
	defer func() { w.walker.Observe = nil }()
	cutOff, longest := 0, 0
	for len(runs) < cap(runs) && !w.quit.Load() {
		o := w.takeRun(index == 0 && len(runs) == 0)
		if o.ending == CutOff {
			cutOff++
		}
		// A run that is longer than the rest may have gone round a loop.
		if o.ending == Violating || o.ending == CutOff && cutOff <= loopSearches || o.steps > longest {
			o.decisions = append([]int{}, w.walker.decisions...)
			longest = max(longest, o.steps)
		}
		runs = append(runs, o)
		if o.err != nil || o.ending == Violating || o.ending == Interrupted {
			break
		}
	}
	if len(runs) > 0 {
		runs[0].totals = census.Totals(w.walker.Machine)
	}
	return runs
}

// takeRun takes one run, and checks that it is deterministic if asked to.
func (w *worker) takeRun(verify bool) (o outcome) {
	r := w.walker
	o.ending, o.err = r.Walk(w.Watch.Context, w.MaxSteps)
	if verify && o.ending != Violating {
		o.err = r.Verify()
	}
	switch {
	case o.err == nil && r.Violation != nil:
		o.property = r.Violation.Property
	case w.Watch.Cause(nil) != nil:
		return outcome{ending: Interrupted}
	}
	o.steps, o.messages = r.Steps, r.Messages()
	for i, m := range r.Monitors {
		if !w.tested[i] && m.Tested() {
			w.tested[i] = true
			o.tested = append(o.tested, i)
		}
		if opener := w.openers[i]; opener != nil && !w.opened[i] && opener.Opened() {
			w.opened[i] = true
			o.opened = append(o.opened, i)
		}
	}
	return o
}

// handIn counts the runs of an episode if its turn has come, and those that waited for it.
func (w *worker) handIn(index int, runs []outcome) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting[index] = runs
	for !w.quit.Load() && w.waiting[w.counted] != nil {
		if err := w.countEpisode(w.waiting[w.counted]); err != nil || w.quit.Load() {
			return err
		}
		delete(w.waiting, w.counted)
		w.counted++
	}
	if w.Progress != nil {
		w.Progress(w.tally.Runs)
	}
	return nil
}

func (w *worker) countEpisode(runs []outcome) error {
	for _, o := range runs {
		if o.err != nil || o.ending == Interrupted {
			w.quit.Store(true)
			if o.ending == Violating {
				w.tally.Failed = &Found{decisions: o.decisions}
			}
			return o.err
		}
		w.count(o)
		if err := w.searchForLoop(o); err != nil {
			return err
		}
		if w.tally.Found != nil {
			w.quit.Store(true)
			break
		}
	}
	return nil
}

func (w *worker) searchForLoop(o outcome) error {
	if w.tally.Found != nil || o.decisions == nil || w.searched[o.ending] == loopSearches {
		return nil
	}
	w.searched[o.ending]++
	loop, err := w.walker.findLoop(o.decisions, w.MaxSteps, w.tally.Tested)
	if loop != nil {
		w.tally.Found = &Found{Property: loop.Property, loop: loop}
	}
	return err
}
