package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// An episode is long enough to learn in, yet short enough for many to share out.
const minEpisodes, maxEpisode = 64, 384

// A campaign hands out episodes, and counts their runs in order.
type campaign[N, M any] struct {
	FuzzOptions
	ctx               context.Context
	watch             *search.Watch
	newScheduler      func() Scheduler[N, M]
	episode, episodes int // the runs in one, and how many this shard has
	claimed           atomic.Int64
	quit              atomic.Bool

	mu       sync.Mutex
	finished map[int][]outcome // episodes that wait for an earlier one
	counted  int               // episodes
	result   FuzzResult
	messages map[int]int
	judged   []bool         // for each property, as in its monitor
	found    *outcome       // the run that violates a property
	searched map[ending]int // for a loop
	reported time.Time
}

type outcome struct {
	steps, messages int
	ending          ending
	judged          []int      // the properties that no earlier run of this worker had judged
	decisions       []int      // if the run may have to be taken again
	property        string     // that it violates
	loop            *candidate // if it is a loop in the run that does
	err             error
}

func (c *campaign[N, M]) work(w *walker[N, M]) error {
	judged := make([]bool, len(w.props))
	for !c.quit.Load() && c.ctx.Err() == nil {
		index := int(c.claimed.Add(1)) - 1
		if index >= c.episodes {
			break
		}
		number := c.Shard - 1 + index*c.Shards
		w.source.Seed(scramble(c.Seed, uint64(number)), scramble(uint64(number), c.Seed))
		w.scheduler = c.newScheduler()
		runs, cut, longest := make([]outcome, 0, min(c.episode, c.Runs-number*c.episode)), 0, 0
		for len(runs) < cap(runs) && !c.quit.Load() {
			ending, err := c.walk(w, index == 0 && len(runs) == 0)
			o := outcome{steps: w.steps, messages: w.world.Messages(), ending: ending, err: err}
			if w.violation != nil {
				o.property = w.violation.property
			}
			if ending == cutOff {
				cut++
			}
			// A run that is longer than the rest may have gone round a loop.
			if ending == violating || ending == cutOff && cut <= loopSearches || w.steps > longest {
				o.decisions, longest = append([]int{}, w.decisions...), max(longest, w.steps)
			}
			for i := range w.props {
				if w.monitors[i].judged && !judged[i] {
					judged[i] = true
					o.judged = append(o.judged, i)
				}
			}
			if runs = append(runs, o); err != nil || ending == violating || ending == interrupted {
				break
			}
		}
		if err := c.merge(w, index, runs); err != nil {
			return err
		}
	}
	return nil
}

// walk takes one run, and checks that it is deterministic if asked to.
func (c *campaign[N, M]) walk(w *walker[N, M], verify bool) (end ending, err error) {
	err = store.Guard(func() (err error) {
		end, err = w.walk(c.ctx, c.MaxSteps)
		if verify && end != violating {
			return w.verify()
		}
		return err
	})
	if err != nil && errors.Is(err, context.Cause(c.ctx)) {
		return interrupted, nil
	}
	return end, err
}

func (c *campaign[N, M]) merge(w *walker[N, M], index int, runs []outcome) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.result
	for c.finished[index] = runs; !c.quit.Load() && c.finished[c.counted] != nil; c.counted++ {
		runs = c.finished[c.counted]
		for i := 0; i < len(runs) && c.found == nil; i++ {
			if runs[i].ending == interrupted {
				c.quit.Store(true)
				return nil
			}
			if err := c.count(w, runs[i]); err != nil {
				return err
			}
		}
		delete(c.finished, c.counted)
	}
	if c.Progress != nil && time.Since(c.reported) > 5*time.Millisecond {
		c.reported = time.Now()
		c.Progress(Progress{"fuzz", r.Runs, heapInUse()})
	}
	return nil
}

func heapInUse() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// salvage counts a violating run that an interruption has left waiting for its turn.
func (c *campaign[N, M]) salvage() error {
	for _, index := range slices.Sorted(maps.Keys(c.finished)) {
		for _, o := range c.finished[index] {
			if o.ending == violating && c.found == nil {
				return c.count(nil, o)
			}
		}
	}
	return nil
}

// loopSearches is how many runs are searched for a loop, with each kind of ending.
const loopSearches = 32

func (c *campaign[N, M]) count(w *walker[N, M], o outcome) (err error) {
	r := &c.result
	r.Runs, r.Steps = r.Runs+1, r.Steps+o.steps
	for _, i := range o.judged {
		c.judged[i] = true
	}
	switch {
	case o.err != nil:
		return o.err
	case o.ending == ended:
		r.Ended++
		c.messages[o.messages]++
	case o.ending == pruned:
		r.Pruned++
	case o.ending == cutOff:
		r.CutOff++
	default:
		c.found = &o
	}
	if c.found == nil && o.decisions != nil && c.searched[o.ending] < loopSearches {
		c.searched[o.ending]++
		o.loop, err = w.findLoop(o.decisions, c.MaxSteps, c.judged)
		if o.loop != nil {
			o.property = o.loop.property
			c.found = &o
		}
	}
	if c.found != nil {
		c.quit.Store(true)
	}
	return err
}

// conclude words the answer. If some worker is stuck, that says why.
func (c *campaign[N, M]) conclude(m *model.Machine[N, M], props []properties.Property[N, M], stuck string) (*FuzzResult, error) {
	if !c.mu.TryLock() {
		return &FuzzResult{Verdict: Incomplete, Reason: stuck}, nil
	}
	defer c.mu.Unlock()
	c.quit.Store(true)
	if err := c.salvage(); err != nil {
		return nil, err
	}
	r := new(c.result)
	r.Messages = spreadOf(c.messages, r.Ended)
	switch {
	case c.found != nil:
		r.Verdict, r.Property = Violated, c.found.property
		return r, c.rebuild(r, m, props)
	case c.counted < c.episodes:
		r.Verdict, r.Reason = Incomplete, cmp.Or(stuck, interruption(c.ctx))
	default:
		r.Verdict, r.Warnings = NotFound, warnings(m)
		c.reportUntested(r, props)
	}
	return r, nil
}

// spreadOf sums up so many numbers, given how often each occurs.
func spreadOf(occurrences map[int]int, total int) (s Spread) {
	below := 0
	for i, number := range slices.Sorted(maps.Keys(occurrences)) {
		if i == 0 {
			s.Fewest = number
		}
		if 2*below < total {
			s.Median = number
		}
		s.Most = number
		below += occurrences[number]
	}
	return s
}

// rebuild gives r the run that was found, shrunk as far as there is time.
func (c *campaign[N, M]) rebuild(r *FuzzResult, m *model.Machine[N, M], props []properties.Property[N, M]) error {
	var best atomic.Pointer[trace.Run]
	stuck, err := supervise(c.ctx, m.Running, func() error {
		return c.watch.Leniently(func() (err error) {
			found := c.found.loop
			if found == nil {
				found, err = newWalker(m, props).name(c.found.decisions, c.MaxSteps)
			}
			if err != nil {
				return err
			}
			found.property = c.found.property
			return confirm(c.ctx, m, props, *found, !c.NoShrink, best.Store)
		})
	})
	if err != nil && !errors.Is(err, context.Cause(c.ctx)) {
		return err
	}
	r.Counterexample = best.Load()
	r.Reason = unbuilt(r.Counterexample, cmp.Or(stuck, interruption(c.ctx)))
	return nil
}

// reportUntested makes the verdict Incomplete if no run has put some property to the test.
func (c *campaign[N, M]) reportUntested(r *FuzzResult, props []properties.Property[N, M]) {
	r.Bounded = true
	for i, p := range slices.Backward(props) {
		name := model.Printable(p.Name)
		switch {
		case c.judged[i] || !mindsCuts(p):
			continue
		case p.Kind == properties.KindSometimes:
			r.Reason = "no run met " + name
			r.Bounded = r.Bounded && r.Pruned > 0
		default:
			r.Reason = fmt.Sprintf("no run could be judged for %s: the bound cut %d short, and the step limit %d", name, r.Pruned, r.CutOff)
			r.Bounded = r.Bounded && r.Pruned+r.CutOff > 0
			r.Unjudged = append(r.Unjudged, p.Name)
		}
		r.Verdict = Incomplete
	}
	slices.Reverse(r.Unjudged)
	r.Bounded = r.Bounded && r.Verdict == Incomplete
}
