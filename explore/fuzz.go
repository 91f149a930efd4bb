package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/explore/internal/search"
	"github.com/canvassmc/canvass/explore/internal/store"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// FuzzOptions describe a campaign of random runs.
type FuzzOptions struct {
	// Runs is the size of the campaign; 0 means [DefaultRuns].
	Runs int
	// Seed fixes every run, whatever the number of workers.
	Seed uint64
	// Shard and Shards, if set, take only the runs whose numbers are Shard modulo
	// Shards. Runs are numbered from 1.
	Shard, Shards int
	// MaxSteps cuts a run off; 0 means 100 for each node, and at least 2,000.
	MaxSteps int
	// NoShrink leaves the counterexample as it was found.
	NoShrink bool
	// Workers and Progress are as in [Options].
	Workers  int
	Progress func(Progress)
}

// DefaultRuns returns the size of a campaign that takes a few seconds.
func DefaultRuns(nodes int) int { return max(8, min(100_000, 6_400_000/max(nodes*nodes, 1))) }

// A FuzzResult is the answer of a random search. Its counts stop at the first run
// that violates a property.
type FuzzResult struct {
	// Verdict is never [Holds]. It is [Incomplete], with a Reason, if the campaign
	// was stopped or never met a Sometimes.
	Verdict Verdict
	Reason  string

	Property       string
	Counterexample *trace.Run

	Runs, Steps int
	// Ended counts the runs that ended well, CutOff those that reached MaxSteps
	// first, and Pruned those that reached the system's bound.
	Ended, CutOff, Pruned int
	// Messages is the spread of the messages sent, over the runs that ended.
	Messages Spread
}

// A Spread sums up some counts. It is zero if there were none.
type Spread struct{ Fewest, Median, Most int }

// Fuzz judges the properties on random runs of sys. Each goroutine makes itself a
// scheduler with newScheduler, such as [Mix].
func Fuzz[N, M any](ctx context.Context, sys model.System[N, M], newScheduler func() Scheduler[N, M],
	opts FuzzOptions, props ...properties.Property[N, M],
) (*FuzzResult, error) {
	m, err := prepare(sys, props)
	if err != nil {
		return nil, err
	}
	if opts.Runs < 0 || opts.MaxSteps < 0 || opts.Shard < 0 || opts.Shards < 0 {
		return nil, errNegative
	}
	if opts.Shard > opts.Shards {
		return nil, fmt.Errorf("there is no shard %d of %d", opts.Shard, opts.Shards)
	}
	if opts.Workers, err = workers(opts.Workers); err != nil {
		return nil, err
	}
	opts.Runs, opts.MaxSteps = cmp.Or(opts.Runs, DefaultRuns(sys.Nodes)), cmp.Or(opts.MaxSteps, max(2000, 100*sys.Nodes))
	opts.Shards = max(opts.Shards, 1)
	opts.Shard = (opts.Shard+opts.Shards-1)%opts.Shards + 1
	if opts.Shard > opts.Runs {
		return nil, fmt.Errorf("shard %d has none of the %d runs", opts.Shard, opts.Runs)
	}
	c := &campaign[N, M]{
		FuzzOptions: opts, ctx: ctx, total: (opts.Runs-opts.Shard)/opts.Shards + 1, size: max(1, 256/sys.Nodes),
		finished: map[int][]outcome{}, messages: map[int]int{}, met: make([]bool, len(props)),
	}
	if opts.Progress != nil {
		c.memory = store.NewMemory(0)
	}
	err = search.Parallel(min(opts.Workers, (c.total-1)/c.size+1), &c.quit, func(int) error {
		return c.work(newWalker(m.Fork(), props, newScheduler()))
	})
	if err != nil {
		return nil, err
	}
	return c.conclude(m, props)
}

// A campaign hands out blocks of runs, and counts them in order.
type campaign[N, M any] struct {
	FuzzOptions
	ctx         context.Context
	total, size int // runs in this shard, and in a block
	claimed     atomic.Int64
	quit        atomic.Bool

	mu       sync.Mutex
	finished map[int][]outcome // blocks that wait for an earlier one, by first run
	result   FuzzResult
	messages map[int]int
	met      []bool
	found    *candidate
	memory   *store.Memory
	reported time.Time
}

type outcome struct {
	steps, messages int
	ending          ending
	met             []int // the Sometimes that this worker had not met before
	err             error
}

func (c *campaign[N, M]) seed(run int) (uint64, uint64) {
	number := uint64(c.Shard + run*c.Shards)
	return scramble(c.Seed, number), scramble(number, c.Seed)
}

func (c *campaign[N, M]) work(w *walker[N, M]) error {
	met := make([]bool, len(w.props))
	for !c.quit.Load() {
		first := int(c.claimed.Add(int64(c.size))) - c.size
		if first >= c.total {
			break
		}
		var block []outcome
		for run := first; run < min(first+c.size, c.total); run++ {
			w.source.Seed(c.seed(run))
			ending, err := w.walk(c.ctx, c.MaxSteps)
			if ending == interrupted {
				return nil
			}
			o := outcome{steps: w.steps, messages: w.world.Messages(), ending: ending, err: err}
			for i, p := range w.props {
				if p.Kind == properties.KindSometimes && w.monitors[i].met && !met[i] {
					met[i], o.met = true, append(o.met, i)
				}
			}
			if block = append(block, o); err != nil || ending == violating {
				break
			}
		}
		if err := c.merge(w, first, block); err != nil {
			return err
		}
	}
	return nil
}

func (c *campaign[N, M]) merge(w *walker[N, M], first int, block []outcome) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.result
	c.finished[first] = block
	for c.found == nil && c.finished[r.Runs] != nil {
		block = c.finished[r.Runs]
		delete(c.finished, r.Runs)
		for i := 0; i < len(block) && c.found == nil; i++ {
			if err := c.count(w, block[i]); err != nil {
				return err
			}
		}
	}
	if c.Progress != nil && time.Since(c.reported) > 5*time.Millisecond {
		c.reported = time.Now()
		c.Progress(Progress{"fuzz", r.Runs, c.memory.Used()})
	}
	return nil
}

// loopSearches is how many of the runs cut off are searched for a loop.
const loopSearches = 32

func (c *campaign[N, M]) count(w *walker[N, M], o outcome) (err error) {
	r := &c.result
	w.source.Seed(c.seed(r.Runs))
	r.Runs, r.Steps = r.Runs+1, r.Steps+o.steps
	for _, i := range o.met {
		c.met[i] = true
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
		if r.CutOff++; r.CutOff <= loopSearches {
			c.found, err = w.findLoop(c.MaxSteps)
		}
	default:
		if c.found, err = w.name(c.MaxSteps); err == nil && c.found.property == "" {
			err = errNoReplay
		}
	}
	if c.found != nil {
		c.quit.Store(true)
	}
	return err
}

func (c *campaign[N, M]) conclude(m *model.Machine[N, M], props []properties.Property[N, M]) (*FuzzResult, error) {
	r := &c.result
	if counts := slices.Sorted(maps.Keys(c.messages)); len(counts) > 0 {
		r.Messages = Spread{Fewest: counts[0], Most: counts[len(counts)-1]}
		for below, i := 0, 0; 2*below < r.Ended; i++ {
			r.Messages.Median, below = counts[i], below+c.messages[counts[i]]
		}
	}
	if c.found != nil {
		r.Verdict, r.Property = Violated, c.found.property
		var err error
		r.Counterexample, err = confirm(c.ctx, m, props, *c.found, !c.NoShrink)
		return r, err
	}
	r.Verdict = NotFound
	for i, p := range props {
		if p.Kind == properties.KindSometimes && !c.met[i] {
			r.Verdict, r.Reason = Incomplete, "no run met "+model.Printable(p.Name)
		}
	}
	if r.Runs < c.total {
		r.Verdict, r.Reason = Incomplete, interruption(c.ctx)
	}
	return r, nil
}
