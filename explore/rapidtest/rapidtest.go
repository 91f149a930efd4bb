// Package rapidtest checks a family of systems with pgregory.net/rapid, which draws
// and shrinks both the configuration and the schedule.
//
// Every case runs to its end, or to the step limit of [explore.Fuzz]. Shrinking
// keeps to the property that failed first. The counterexample is saved and
// replayed as by package exploretest, with its configuration as JSON. A Sometimes
// says nothing of a single run, and is not judged.
//
// A check fails as incomplete if the test's deadline stops it, if it runs no case, or
// if no case could judge some claim about whole runs.
package rapidtest

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/internal/harness"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// Check is [rapid.Check] for the systems that build makes of the configurations.
func Check[C, N, M any](t testing.TB, configs *rapid.Generator[C], build func(C) (model.System[N, M], []properties.Property[N, M])) {
	t.Helper()
	family := harness.Family[C, N, M](build)
	family.GuardSaved(t)
	ctx, cancel := harness.Context(t)
	defer cancel()
	var tally harness.Tally
	cases := family.Cases(ctx, &tally)
	// A failure ends the goroutine inside rapid.Check.
	defer func() {
		t.Helper()
		if cases.Failed() {
			t.Error(cases.Report(t))
		}
	}()
	rapid.Check(&ownTest{TB: t}, property(t, configs, cases, &tally))
	if err := tally.Incomplete(); err != nil {
		t.Fatal(err)
	}
}

// An ownTest is a test as rapid is to see it. It has failed only if rapid failed it,
// because rapid panics on a test that has failed before. It is no *testing.T, because
// rapid would then read the deadline, and pass the test when that draws near.
type ownTest struct {
	testing.TB
	failed bool
}

func (t *ownTest) Failed() bool { return t.failed }

func (t *ownTest) Errorf(format string, args ...any) {
	t.Helper()
	t.failed = true
	t.TB.Errorf(format, args...)
}

// property draws a case and tries it. When time runs out, it stops the test t itself,
// since rapid would take any failure of a case for something to shrink.
func property[C, N, M any](t testing.TB, configs *rapid.Generator[C], cases *harness.Cases[C, N, M], tally *harness.Tally) func(*rapid.T) {
	decisions := rapid.SliceOf(rapid.IntRange(0, math.MaxUint8))
	return func(rt *rapid.T) {
		config := configs.Draw(rt, "config")
		schedule := harness.Schedule{Seed: rapid.Uint64().Draw(rt, "seed"), Decisions: decisions.Draw(rt, "decisions")}
		failure := cases.Try(config, schedule)
		if failure != "" {
			rt.Fatal(failure)
		}
		if tally.Stopped() && !cases.Failed() {
			t.Fatal(tally.Incomplete())
		}
	}
}
