package explore_test

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// This file holds the engine against the plain search, on the systems of tables_test.go.

// shareSmallSystems makes even a small level worth several workers.
func shareSmallSystems(t *testing.T) {
	usual := search.Batch
	search.Batch = 3
	t.Cleanup(func() { search.Batch = usual })
}

// forSystems calls check with generated systems, small enough for brute force. Some
// of them panic.
func forSystems(t *testing.T, check func(*rapid.T, table, *reference[cell, int])) {
	shareSmallSystems(t)
	rapid.Check(t, func(t *rapid.T) {
		tb := tables.Draw(t, "system")
		ref := newReference(tb.system(), nil, 400)
		if ref == nil {
			t.Skip("too large")
		}
		ref.defers = tb.defers
		check(t, tb, ref)
	})
}

// forCalmSystems is forSystems without those that panic.
func forCalmSystems(t *testing.T, check func(*rapid.T, table, *reference[cell, int])) {
	forSystems(t, func(rt *rapid.T, tb table, ref *reference[cell, int]) {
		if ref.panics != none {
			rt.Skip("it panics")
		}
		check(rt, tb, ref)
	})
}

func stem(run *trace.Run) int {
	if run == nil {
		return none
	}
	return len(run.Steps) - run.Loop
}

func TestEngineAgreesWithReference(t *testing.T) {
	seen := map[string]int{}
	forSystems(t, func(rt *rapid.T, tb table, ref *reference[cell, int]) {
		if ref.panics != none {
			agreeOnPanic(t.Context(), rt, tb, ref)
			seen["panic"]++
			return
		}
		sys := tb.system()
		plain := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true, Workers: 4}))
		if got := (counts{plain.States, plain.Transitions, plain.Depth}); got != ref.counts() {
			rt.Fatalf("counts are %v, want %v", got, ref.counts())
		}
		for _, p := range tb.properties() {
			judge := ref
			if specOf(p).Kind == chainAtMost {
				judge = newReference(sys, new(specOf(p)), 4000)
			}
			if judge == nil {
				continue
			}
			for _, noReduce := range []bool{true, false} {
				r := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: noReduce, Workers: 1}, p))
				agree(rt, judge, p, r)
				again := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: noReduce, Workers: 4}, p))
				if summary(r) != summary(again) {
					rt.Fatalf("%s with one worker:\n%s\nwith four:\n%s", p.Name, summary(r), summary(again))
				}
				for _, outcome := range outcomes(tb, p, r, plain) {
					seen[outcome]++
				}
			}
		}
	})
	wanted := []string{"panic", "reduced", "live", "packed", "partitioned", "started", "reset", "terminates loops", "eventually loops", "eventually-always loops", "leads-to loops"}
	for _, p := range (table{}).properties() {
		wanted = append(wanted, p.Name+" holds", p.Name+" violated")
		if !slices.Contains([]string{"always", "cost", "chain"}, p.Name) {
			wanted = append(wanted, p.Name+" incomplete")
		}
	}
	t.Log(seen)
	for _, outcome := range wanted {
		if seen[outcome] == 0 && *long {
			t.Errorf("the generator never gives %q", outcome)
		}
	}
}

// outcomes names what a result shows, so that a test can tell that it has seen all kinds.
func outcomes(tb table, p cellProperty, r, plain *explore.Result) []string {
	names := []string{p.Name + " " + string(r.Verdict)}
	for name, shown := range map[string]bool{
		"reduced":         r.Verdict == explore.Holds && r.States < plain.States && specOf(p).Kind == always,
		"live":            tb.Live && r.States > 20,
		"packed":          len(tb.Actions) > 3 && r.States > 20,
		"partitioned":     tb.Partitions > 0 && r.States > 20,
		"started":         tb.Picking > 0 && r.States > 20,
		"reset":           tb.Network.Resetting && tb.Crashes > 0 && r.States > 20,
		p.Name + " loops": r.Counterexample != nil && r.Counterexample.Loop > 0,
	} {
		if shown {
			names = append(names, name)
		}
	}
	return names
}

func agreeOnPanic(ctx context.Context, t *rapid.T, tb table, ref *reference[cell, int]) {
	for _, opts := range everyWay {
		r := must(explore.Check(ctx, tb.system(), opts))
		if r.Property != explore.Panic || r.Shortest && stem(r.Counterexample) != ref.panics || opts.NoReduce && !r.Shortest {
			t.Fatalf("%s, want a panic after %d steps", summary(r), ref.panics)
		}
	}
}

// A failer is a test of either kind.
type failer interface {
	Fatalf(format string, args ...any)
}

func agree[N, M any](t failer, ref *reference[N, M], p properties.Property[N, M], r *explore.Result) {
	steps, run := ref.shortest(specOf(p)), r.Counterexample
	found, missing := explore.Violated, explore.Holds
	if specOf(p).Kind == sometimes {
		found, missing = missing, found
		run = r.Findings[0].Witness
	}
	verdict, exact := found, !r.Reduced || r.Shortest
	if steps == none {
		verdict = missing
		if open, cutAfter := ref.undecided(specOf(p)); open {
			verdict, steps = explore.Incomplete, cutAfter
			run = r.Findings[0].CutRun
		}
	}
	if r.Verdict != verdict || r.Bounded != (verdict == explore.Incomplete && run != nil) {
		t.Fatalf("%s: %s, want %s after %d steps", p.Name, summary(r), verdict, steps)
	}
	if stem(run) < steps || exact && stem(run) != steps {
		t.Fatalf("%s: %s\n%v\nwant %d steps", p.Name, summary(r), run, steps)
	}
	if run != nil {
		must(explore.Replay(ref.sys, must(trace.Parse("generated", run.Bytes())), p))
	}
}

func TestAllPropertiesAtOnce(t *testing.T) {
	forCalmSystems(t, func(rt *rapid.T, tb table, _ *reference[cell, int]) {
		sys, props := tb.system(), tb.properties()
		alone := map[string]explore.Verdict{}
		for _, p := range props {
			alone[p.Name] = must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true}, p)).Verdict
		}
		for len(props) > 0 {
			r := must(explore.Check(t.Context(), sys, explore.Options{}, props...))
			for _, f := range r.Findings {
				if f.Verdict != alone[f.Property] && (f.Verdict != explore.Incomplete || r.Verdict != explore.Violated) {
					rt.Fatalf("%s: %s with the others, and %s alone", f.Property, f.Verdict, alone[f.Property])
				}
			}
			props = slices.DeleteFunc(props, func(p cellProperty) bool { return r.Property == "" || p.Name == r.Property })
		}
	})
}

func TestCostAgreesWithReference(t *testing.T) {
	forCalmSystems(t, func(rt *rapid.T, tb table, ref *reference[cell, int]) {
		fewest, most := ref.costs(pricingOf(tb.cost))
		for _, noReduce := range []bool{true, false} {
			c := must(explore.Cost(t.Context(), tb.system(), explore.Options{NoReduce: noReduce, Workers: 4}, tb.cost))
			if c.Cheapest == nil {
				c.Fewest = none
			} else if !c.Cheapest.Expect.Ends || costOf(tb.system(), tb.cost, c.Cheapest) != fewest {
				rt.Fatalf("the cheapest run does not end at cost %d:\n%s", fewest, c.Cheapest)
			}
			if c.Dearest.Loop > 0 {
				c.Most = none
			} else if costOf(tb.system(), tb.cost, c.Dearest) != most {
				rt.Fatalf("the dearest run does not cost %d:\n%s", most, c.Dearest)
			}
			if most != none {
				wantTightLimit(t.Context(), rt, tb, noReduce, most)
			}
			if c.Fewest != fewest || c.Most != most {
				rt.Fatalf("costs are %d to %d, want %d to %d", c.Fewest, c.Most, fewest, most)
			}
		}
	})
}

// wantTightLimit checks that no proof accepts a limit below the most.
func wantTightLimit(ctx context.Context, t *rapid.T, tb table, noReduce bool, most int) {
	for limit, want := range map[int]explore.Verdict{most - 1: explore.Violated, most: explore.Holds} {
		r := must(explore.Check(ctx, tb.system(), explore.Options{NoReduce: noReduce}, properties.CostAtMost[cell]("cost", limit, tb.cost)))
		if r.Verdict != want {
			t.Fatalf("the most is %d, and with a limit of %d: %s", most, limit, summary(r))
		}
	}
}

func costOf[N, M any](sys model.System[N, M], cost properties.Cost[M], run *trace.Run) (total int) {
	world := sim.NewWorld(must(node.NewMachine(node.Erase(sys))))
	add := func(e *sim.Effect) { total += pricingOf(cost)(e.Event, e.Sent) }
	must(0, world.Reset(add))
	for _, step := range run.Steps {
		add(must(world.Apply(step)))
	}
	return total
}

// A search from the start is the searches from each first step together.
func TestSearchFromSplitsTheSearch(t *testing.T) {
	forCalmSystems(t, func(rt *rapid.T, tb table, _ *reference[cell, int]) {
		if tb.system().Bound.Name != "" {
			rt.Skip("a first step may go beyond the bound")
		}
		sys := tb.system()
		var from []model.Step
		for _, k := range tb.Prefix[1:] {
			if next := must(explore.Enabled(sys, from)); len(next) > 0 {
				from = append(from, next[k%len(next)])
			}
		}
		for _, p := range rapid.Permutation(tb.properties()).Draw(rt, "properties")[:3] {
			violated := func(steps ...model.Step) bool {
				r := must(explore.Check(t.Context(), sys, explore.Options{From: slices.Concat(from, steps)}, p))
				return (r.Verdict == explore.Violated) != (specOf(p).Kind == sometimes)
			}
			here, _ := explore.Replay(sys, &trace.Trace{Steps: from}, p)
			next := must(explore.Enabled(sys, from))
			want := here.Expect.Violated != "" || slices.ContainsFunc(next, func(s model.Step) bool { return violated(s) })
			if got := violated(); got != want && (len(next) > 0 || specOf(p).Kind != sometimes) {
				rt.Fatalf("%s after %v: %v, but its parts say %v", p.Name, from, got, want)
			}
		}
	})
}

func TestRandomSearchFindsOnlyWhatIsThere(t *testing.T) {
	schedulers := []func() explore.Scheduler[cell, int]{
		explore.Mix[cell, int], explore.Uniform[cell, int], explore.PCT[cell, int], explore.POS[cell, int], explore.Biased[cell, int], explore.Phases[cell, int],
	}
	found, there, loops := 0, 0, 0
	forCalmSystems(t, func(rt *rapid.T, tb table, _ *reference[cell, int]) {
		sys, props := tb.system(), tb.properties()
		p := rapid.SampledFrom(props).Draw(rt, "property")
		scheduler := schedulers[rapid.IntRange(0, len(schedulers)-1).Draw(rt, "scheduler")]
		r := must(explore.Fuzz(t.Context(), sys, scheduler, explore.FuzzOptions{Runs: 100, MaxSteps: 40}, p))
		exact := must(explore.Check(t.Context(), sys, explore.Options{}, p)).Counterexample
		if exact != nil {
			there++
		}
		if run := r.Counterexample; run != nil {
			if found, loops = found+1, loops+min(run.Loop, 1); exact == nil {
				rt.Fatalf("%s holds, yet:\n%s", p.Name, run)
			}
			must(explore.Replay(sys, must(trace.Parse("generated", run.Bytes())), p))
		}
	})
	if t.Logf("found %d of %d, %d with loops", found, there, loops); found*10 < there*8 || loops == 0 && !testing.Short() {
		t.Error("that is too few")
	}
}
