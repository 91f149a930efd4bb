package harness

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/explore/internal/store"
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

// Cases runs the cases that a property-testing library draws and shrinks.
type Cases[C, N, M any] struct {
	T     T
	Build func(C) (model.System[N, M], []properties.Property[N, M])

	// The first failure fixes what counts as one, or a library would shrink towards
	// any failure at all.
	failure  string
	config   C
	run      *trace.Run
	err      error
	searched map[string]*explore.FuzzResult // by configuration, since the first failure
}

// GuardSaved replays the test's saved counterexamples.
func (c *Cases[C, N, M]) GuardSaved() {
	c.T.Helper()
	for _, tr := range Saved(c.T) {
		var config C
		if err := json.Unmarshal([]byte(tr.Config), &config); err != nil {
			c.T.Fatalf("%s: its config is no %T: %v", tr.Path, config, err)
		}
		sys, props := c.Build(config)
		Guard(c.T, sys, tr, props)
	}
}

const unusable = "the system cannot be run"

// Try returns "" if a case passes, and otherwise always the same words.
func (c *Cases[C, N, M]) Try(config C, schedule Schedule) string {
	ctx, cancel := Context(c.T)
	defer cancel()
	var result *explore.FuzzResult
	err := store.Guard(func() (err error) {
		sys, props := c.Build(config)
		props = slices.DeleteFunc(slices.Clone(props), func(p properties.Property[N, M]) bool {
			return p.Kind == properties.KindSometimes || c.run != nil && p.Name != c.run.Expect.Violated
		})
		schedulers := []func() explore.Scheduler[N, M]{explore.Uniform[N, M], explore.Biased[N, M], explore.POS[N, M], explore.PCT[N, M]}
		opts := explore.FuzzOptions{Runs: 1, Seed: schedule.Seed, Workers: 1, NoShrink: true}
		result, err = explore.Fuzz(ctx, sys, func() explore.Scheduler[N, M] {
			return explore.Script(schedule.Decisions, schedulers[schedule.Seed%uint64(len(schedulers))]())
		}, opts, props...)
		// A schedule means something else in a smaller system, so that gets more tries.
		if err == nil && c.run != nil && result.Verdict == explore.NotFound {
			key := fmt.Sprintf("%#v", config)
			if result = c.searched[key]; result == nil {
				opts.Runs, opts.Seed = 64+8192/sys.Nodes, 0
				result, err = explore.Fuzz(ctx, sys, explore.Mix[N, M], opts, props...)
				c.searched[key] = result
			}
		}
		if err == nil && result.Verdict == explore.Incomplete {
			err = fmt.Errorf("incomplete: %s", result.Reason)
		}
		return err
	})
	failure, run := unusable, (*trace.Run)(nil)
	if err == nil {
		if run = result.Counterexample; run == nil {
			return ""
		}
		failure = model.Printable(result.Property) + " is violated"
	}
	if c.failure != "" && c.failure != failure {
		return ""
	}
	if c.failure == "" {
		c.searched = map[string]*explore.FuzzResult{}
	}
	c.failure, c.config, c.run, c.err = failure, config, run, err
	return failure
}

// Report shrinks and saves the last case that failed, and returns its story, or ""
// if none did.
func (c *Cases[C, N, M]) Report() string {
	if c.failure == "" {
		return ""
	}
	if c.err != nil {
		return fmt.Sprintf("with %+v: %v", c.config, c.err)
	}
	ctx, cancel := Context(c.T)
	defer cancel()
	sys, props := c.Build(c.config)
	run, err := explore.Shrink(ctx, sys, &c.run.Trace, props...)
	if err != nil {
		return fmt.Sprintf("%s\nThe run could not be shrunk: %v", c.run, err)
	}
	var back C
	text, err := json.Marshal(c.config)
	if err != nil || json.Unmarshal(text, &back) != nil || !sameConfig(back, c.config) {
		return fmt.Sprintf("%s\nThe trace is not saved, for %#v does not survive encoding/json: export its fields.", run, c.config)
	}
	run.Config = string(text)
	return Failure(c.T, run)
}

// sameConfig does not mind that an empty slice has become nil.
func sameConfig[C any](a, b C) bool {
	return reflect.DeepEqual(a, b) || fmt.Sprintf("%+v", a) == fmt.Sprintf("%+v", b)
}
