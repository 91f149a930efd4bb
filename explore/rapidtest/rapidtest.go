// Package rapidtest checks a family of systems with pgregory.net/rapid, which draws
// and shrinks both the configuration and the schedule.
//
// Every case runs to its end, or to the step limit of [explore.Fuzz]. Shrinking
// keeps to the property that failed first. The counterexample is saved and
// replayed as by package exploretest, with its configuration as JSON. A Sometimes
// says nothing of a single run, and is not judged.
package rapidtest

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore/internal/harness"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// Check is [rapid.Check] for the systems that build makes of the configurations.
func Check[C, N, M any](t testing.TB, configs *rapid.Generator[C], build func(C) (model.System[N, M], []properties.Property[N, M])) {
	t.Helper()
	cases := &harness.Cases[C, N, M]{T: t, Build: build}
	cases.GuardSaved()
	defer report(t, cases)
	rapid.Check(t, property(cases, configs))
}

// Fuzz is [Check] for go test -fuzz, whose bytes make the draws.
func Fuzz[C, N, M any](f *testing.F, configs *rapid.Generator[C], build func(C) (model.System[N, M], []properties.Property[N, M])) {
	f.Helper()
	(&harness.Cases[C, N, M]{T: f, Build: build}).GuardSaved()
	// rapid skips an input that runs out, so the fuzzer needs long ones to start from.
	for _, step := range []byte{1, 37, 101} {
		input := make([]byte, 2048)
		for i := range input {
			input[i] = byte(i) * step
		}
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		cases := &harness.Cases[C, N, M]{T: renamed{t, f.Name()}, Build: build}
		defer report(t, cases)
		rapid.MakeFuzz(property(cases, configs))(t, input)
	})
}

// renamed files the traces of all inputs under the name of the fuzz test.
type renamed struct {
	*testing.T
	name string
}

func (r renamed) Name() string { return r.name }

func property[C, N, M any](cases *harness.Cases[C, N, M], configs *rapid.Generator[C]) func(*rapid.T) {
	decisions := rapid.SliceOf(rapid.IntRange(0, math.MaxUint8))
	return func(t *rapid.T) {
		config := configs.Draw(t, "config")
		schedule := harness.Schedule{Seed: rapid.Uint64().Draw(t, "seed"), Decisions: decisions.Draw(t, "decisions")}
		if failure := cases.Try(config, schedule); failure != "" {
			t.Fatal(failure)
		}
	}
}

func report[C, N, M any](t testing.TB, cases *harness.Cases[C, N, M]) {
	t.Helper()
	if story := cases.Report(); story != "" {
		t.Error(story)
	}
}
