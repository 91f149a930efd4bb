package harness

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/random"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A Schedule is a run that any system can take: its first decisions, each modulo
// the number of ways to go, and a seed for the rest. So no list is too short to
// finish a run, and no shrinking makes a run invalid.
type Schedule struct {
	Decisions []int
	Seed      uint64
}

// Cases runs the cases that a property-testing library draws and shrinks, on one
// goroutine.
type Cases[C, N, M any] struct {
	ctx    context.Context
	family Family[C, N, M]
	tally  *Tally

	// failed is the last case that failed. The first fixes what counts as a failure,
	// or a library would shrink towards any failure at all.
	failed *failedCase[C]
	// searched holds the campaign made on each configuration since the first failure.
	searched map[string]*explore.FuzzResult
}

// A failedCase has either a counterexample or an error.
type failedCase[C any] struct {
	config   C
	schedule Schedule
	run      *trace.Run
	err      error
}

// words name the failure, and stay the same while it is shrunk.
func (f *failedCase[C]) words() string {
	if f.err != nil {
		return "the system cannot be run"
	}
	return value.Printable(f.run.Expect.Violated) + " is violated"
}

// Cases returns a runner of the family's cases, which counts them in tally, and
// stops that when ctx ends.
func (f Family[C, N, M]) Cases(ctx context.Context, tally *Tally) *Cases[C, N, M] {
	return &Cases[C, N, M]{ctx: ctx, family: f, tally: tally, searched: map[string]*explore.FuzzResult{}}
}

// Failed reports whether a case has failed.
func (c *Cases[C, N, M]) Failed() bool { return c.failed != nil }

// Try returns "" if a case passes, and otherwise always the same words. Once time has
// run out, no new case fails, which brings any shrinking to an end.
func (c *Cases[C, N, M]) Try(config C, schedule Schedule) string {
	if c.ctx.Err() != nil {
		c.tally.stop("time ran out")
		return c.recall(config, schedule)
	}
	failed := &failedCase[C]{config: config, schedule: schedule}
	failed.err = limit.Guard(func() (err error) {
		failed.run, err = c.run(config, schedule)
		return err
	})
	if failed.err == nil && failed.run == nil {
		return c.recall(config, schedule)
	}
	if c.failed != nil && c.failed.words() != failed.words() {
		return ""
	}
	c.failed = failed
	return failed.words()
}

// recall fails the last case that failed, and no other. A library runs that case
// again, and would call the test flaky if it passed for want of time.
func (c *Cases[C, N, M]) recall(config C, schedule Schedule) string {
	if c.failed != nil && reflect.DeepEqual(c.failed.config, config) && reflect.DeepEqual(c.failed.schedule, schedule) {
		return c.failed.words()
	}
	return ""
}

// run returns the counterexample of a case, or nil if it has none.
func (c *Cases[C, N, M]) run(config C, schedule Schedule) (*trace.Run, error) {
	sys, props := c.family(config)
	props = slices.DeleteFunc(slices.Clone(props), c.ignores)
	opts := explore.FuzzOptions{Runs: 1, Seed: schedule.Seed, Workers: 1, NoShrink: true}
	result, err := explore.Fuzz(c.ctx, sys, following[N, M](schedule), opts, props...)
	if err == nil && result.Counterexample == nil && c.sought() != "" {
		// A schedule means something else in a smaller system, so that gets more tries.
		result, err = c.search(config, sys, props)
	}
	switch {
	case err != nil:
		return nil, err
	case result.Verdict == explore.Violated:
		return result.Counterexample, nil
	case result.Verdict == explore.Incomplete && c.ctx.Err() != nil:
		c.tally.stop(result.Reason)
	case result.Verdict == explore.Incomplete && len(result.Unjudged) == 0:
		return nil, fmt.Errorf("incomplete: %s", result.Reason)
	default:
		c.tally.add(namesOf(props), result.Unjudged)
	}
	return nil, nil
}

// sought returns the property whose violation is being shrunk, or "".
func (c *Cases[C, N, M]) sought() string {
	if c.failed == nil || c.failed.run == nil {
		return ""
	}
	return c.failed.run.Expect.Violated
}

func (c *Cases[C, N, M]) ignores(p properties.Property[N, M]) bool {
	return monitor.Property(p).IsWitness() || c.sought() != "" && p.Name != c.sought()
}

// search makes a small campaign, once for each configuration.
func (c *Cases[C, N, M]) search(config C, sys model.System[N, M], props []properties.Property[N, M]) (*explore.FuzzResult, error) {
	key := fmt.Sprintf("%#v", config)
	if result := c.searched[key]; result != nil {
		return result, nil
	}
	opts := explore.FuzzOptions{Runs: 64 + 8192/sys.Nodes, Workers: 1, NoShrink: true}
	result, err := explore.Fuzz(c.ctx, sys, explore.Mix[N, M], opts, props...)
	c.searched[key] = result
	return result, err
}

// following returns a maker of schedulers that follow a schedule. Its seed also picks
// the scheduler that takes over after its decisions.
func following[N, M any](schedule Schedule) func() explore.Scheduler[N, M] {
	makers := []func() random.Scheduler{random.Uniform, random.Biased, random.POS, random.PCT}
	newRest := makers[schedule.Seed%uint64(len(makers))]
	return func() explore.Scheduler[N, M] {
		return random.Typed[N, M]{Scheduler: random.Script(schedule.Decisions, newRest())}
	}
}

func namesOf[N, M any](props []properties.Property[N, M]) []string {
	names := make([]string, len(props))
	for i, p := range props {
		names[i] = p.Name
	}
	return names
}

// Report shrinks and saves the last case that failed, and returns its story. Some
// case must have failed.
func (c *Cases[C, N, M]) Report(t testing.TB) string {
	failed := c.failed
	if failed.err != nil {
		return fmt.Sprintf("with %+v: %v", failed.config, failed.err)
	}
	sys, props := c.family(failed.config)
	failed.run.Config = encode(failed.config)
	run, err := shrink(t, sys, props, &failed.run.Trace)
	if err != nil {
		return fmt.Sprintf("%s\n%v", failed.run, err)
	}
	if run.Config == "" {
		return fmt.Sprintf("%s\nThe trace is not saved, for %#v does not survive encoding/json: export its fields.", run, failed.config)
	}
	return Failure(t, run)
}
