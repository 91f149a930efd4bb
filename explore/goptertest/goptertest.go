// Package goptertest checks a family of systems with github.com/leanovate/gopter,
// which generates and shrinks both the configuration and the schedule.
//
// Every case runs to its end, or to the step limit of [explore.Fuzz]. Shrinking
// keeps to the property that failed first. The counterexample is saved and
// replayed as by package exploretest, with its configuration as JSON. A Sometimes
// says nothing of a single run, and is not judged.
//
// A check fails as incomplete if the test's deadline stops it, if it runs no case, or
// if no case could judge some claim about whole runs.
package goptertest

import (
	"context"
	"errors"
	"math"
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/canvassmc/canvass/internal/harness"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// Prop replays the test's saved counterexamples, and returns the property that the
// systems that build makes satisfy theirs. configs must generate values of type C.
// Make it with gen.Struct or gopter.DeriveGen: Map and FlatMap lose the shrinker.
//
// gopter takes a name for each property, and traces are kept by test: give each
// Prop a test or subtest of its own.
func Prop[C, N, M any](t testing.TB, configs gopter.Gen, build func(C) (model.System[N, M], []properties.Property[N, M])) gopter.Prop {
	t.Helper()
	family := harness.Family[C, N, M](build)
	family.GuardSaved(t)
	schedules := gen.Struct(reflect.TypeFor[harness.Schedule](), map[string]gopter.Gen{
		"Decisions": gen.SliceOf(gen.IntRange(0, math.MaxUint8)),
		"Seed":      gen.UInt64(),
	})
	ctx, cancel := harness.Context(t)
	c := &check[C, N, M]{
		t: t, ctx: ctx, family: family,
		gens:     []gopter.Gen{configs.WithLabel("config"), schedules.WithLabel("schedule")},
		reported: make(chan struct{}),
	}
	// gopter does not tell a property when its check is over.
	t.Cleanup(func() {
		t.Helper()
		cancel()
		c.conclude()
	})
	return c.next
}

// A check is what gopter's workers share. The first of them to meet a failure shrinks
// and reports it, and the others then give the same result.
type check[C, N, M any] struct {
	t      testing.TB
	ctx    context.Context
	family harness.Family[C, N, M]
	gens   []gopter.Gen
	tally  harness.Tally

	failing  atomic.Pointer[harness.Cases[C, N, M]] // those of that first worker
	reported chan struct{}                          // closed once failure is set
	failure  *gopter.PropResult
}

var errStopped = errors.New("incomplete: time ran out")

// next generates one case and tries it.
func (c *check[C, N, M]) next(params *gopter.GenParameters) *gopter.PropResult {
	if c.failing.Load() != nil {
		<-c.reported
		return c.failure
	}
	cases := c.family.Cases(c.ctx, &c.tally)
	result := prop.ForAll(c.condition(cases), c.gens...)(params)
	if c.failing.Load() == cases {
		defer close(c.reported)
		c.failure = result
		// gopter would reflow a label, and with it the steps.
		c.t.Error(cases.Report(c.t))
	}
	if c.failing.Load() == nil && c.tally.Stopped() {
		return &gopter.PropResult{Status: gopter.PropError, Error: errStopped}
	}
	return result
}

// condition is cases.Try, but keeps quiet about a failure if another worker met one first.
func (c *check[C, N, M]) condition(cases *harness.Cases[C, N, M]) func(C, harness.Schedule) string {
	return func(config C, schedule harness.Schedule) string {
		failure := cases.Try(config, schedule)
		if failure != "" {
			c.failing.CompareAndSwap(nil, cases)
		}
		if c.failing.Load() != cases {
			return ""
		}
		return failure
	}
}

// conclude fails the test if the check has reported nothing, and yet is incomplete.
func (c *check[C, N, M]) conclude() {
	c.t.Helper()
	if c.failing.Load() != nil || c.t.Skipped() {
		return
	}
	if err := c.tally.Incomplete(); err != nil {
		c.t.Error(err)
	}
}
