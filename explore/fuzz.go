package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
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
	// Shard and Shards, if set, take one of so many disjoint parts of the campaign.
	// Part 0 is another name for the last.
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
	// was stopped, never met a Sometimes, or could not judge some property.
	Verdict Verdict
	Reason  string
	// Unjudged names the claims about whole runs that no run went far enough to judge.
	Unjudged []string
	// Bounded says that only the system's bound, or MaxSteps, leaves it Incomplete.
	Bounded bool
	// Warnings are as in [Result].
	Warnings []string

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

// Fuzz judges the properties on random runs of sys. newScheduler makes the
// schedulers; [Mix] is the one to start with.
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
	c := &campaign[N, M]{
		FuzzOptions: opts, ctx: ctx, newScheduler: newScheduler, episode: min(max(opts.Runs/minEpisodes, 1), maxEpisode),
		finished: map[int][]outcome{}, messages: map[int]int{}, searched: map[ending]int{},
		judged: make([]bool, len(props)),
	}
	episodes := (opts.Runs-1)/c.episode + 1
	if opts.Shard > episodes {
		return nil, fmt.Errorf("shard %d has none of the runs: they make only %d parts", opts.Shard, episodes)
	}
	c.episodes = (episodes-opts.Shard)/opts.Shards + 1
	if opts.Runs > 1000 {
		// Runs leave almost nothing alive, so the collector would run all the time.
		// This is never touched, and takes no real memory.
		defer runtime.KeepAlive(make([]byte, 32<<20))
	}
	c.watch = &search.Watch{Context: ctx, Memory: store.NewMemory(0)}
	m.SetPoll(c.watch.PollContext)
	stuck, err := supervise(ctx, m.Running, func() error {
		// Runs in place need no copies, but readers can break their rules there too.
		o := newOpinion(m, props)
		o.seed, o.longest = opts.Seed, opts.MaxSteps
		if err := o.first(64 + 2*min(opts.Runs, 1<<14)); err != nil {
			return err
		}
		return search.Parallel(min(opts.Workers, c.episodes), &c.quit, func(int) error { return c.work(newWalker(m.Fork(), props)) })
	})
	if err != nil && !errors.Is(err, context.Cause(ctx)) {
		return nil, err
	}
	return c.conclude(m, props, stuck)
}
