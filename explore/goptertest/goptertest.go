// Package goptertest checks a family of systems with github.com/leanovate/gopter,
// which generates and shrinks both the configuration and the schedule.
//
// Every case runs to its end, or to the step limit of [explore.Fuzz]. Shrinking
// keeps to the property that failed first. The counterexample is saved and
// replayed as by package exploretest, with its configuration as JSON. A Sometimes
// says nothing of a single run, and is not judged.
package goptertest

import (
	"math"
	"reflect"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/canvassmc/canvass/explore/internal/harness"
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
	(&harness.Cases[C, N, M]{T: t, Build: build}).GuardSaved()
	schedules := gen.Struct(reflect.TypeFor[harness.Schedule](), map[string]gopter.Gen{
		"Decisions": gen.SliceOf(gen.IntRange(0, math.MaxUint8)),
		"Seed":      gen.UInt64(),
	})
	return func(params *gopter.GenParameters) *gopter.PropResult {
		cases := &harness.Cases[C, N, M]{T: t, Build: build}
		result := prop.ForAll(cases.Try, configs.WithLabel("config"), schedules.WithLabel("schedule"))(params)
		if story := cases.Report(); story != "" {
			// gopter would reflow a label, and with it the steps.
			t.Error(story)
		}
		return result
	}
}
