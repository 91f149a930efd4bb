package explore_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/properties"
)

var (
	crowds     = flag.Int("crowds", 0, "hold the reductions against the reference on so many systems, with one question each")
	firstCrowd = flag.Uint64("first-crowd", 0, "the seed of the first of those")
)

// A trial is a crowd with its reference.
type trial struct {
	*testing.T
	*crowd
	seed uint64
	ref  *reference[peer, note]
	seen *sync.Map // what the results have shown
}

func (t trial) Fatalf(format string, args ...any) {
	t.Helper()
	t.T.Fatalf("crowd %d: %s", t.seed, fmt.Sprintf(format, args...))
}

// forCrowds calls check on two goroutines, for so many crowds that are small enough and not trivial.
func forCrowds(t *testing.T, count int, check func(trial)) (seen *sync.Map) {
	shareSmallSystems(t)
	seen = new(sync.Map)
	var seeds, done atomic.Uint64
	work := func(t *testing.T) {
		t.Parallel()
		for done.Load() < uint64(count) {
			seed := *firstCrowd + seeds.Add(1) - 1
			c := newCrowd(seed)
			if ref := newReference(c.system(), nil, 250); ref != nil && len(ref.states) >= 8 {
				ref.defers = c.defers
				done.Add(1)
				check(trial{t, c, seed, ref, seen})
			}
		}
	}
	t.Run("all", func(t *testing.T) {
		t.Run("one", work)
		t.Run("other", work)
	})
	t.Logf("%d crowds, of the first %d seeds", done.Load(), seeds.Load())
	return seen
}

// check holds one property against the reference, with some reductions off.
func (t trial) check(p peerProperty, off int, opts explore.Options) *explore.Result {
	ref := t.ref
	if specOf(p).Kind == chainAtMost {
		ref = newReference(ref.sys, new(specOf(p)), 1000)
	}
	r, err := explore.CheckWithout(t.Context(), t.ref.sys, opts, off, p)
	if err != nil {
		t.Fatalf("%s, without %04b: %v", p.Name, off, err)
	}
	if ref != nil {
		agree(t, ref, p, r)
	}
	for _, name := range r.Reductions {
		t.seen.Store(fmt.Sprintf("%s %s under %s", p.Name, r.Verdict, name), true)
	}
	t.seen.Store(fmt.Sprint(r.Reductions), true)
	return r
}

func (t trial) checkCosts(off int) {
	fewest, most := t.ref.costs(pricingOf(t.cost))
	c, err := explore.CostWithout(t.Context(), t.ref.sys, explore.Options{Workers: 1}, off, t.cost)
	if err != nil {
		t.Fatalf("costs, without %04b: %v", off, err)
	}
	if c.Cheapest == nil {
		c.Fewest = none
	} else if !c.Cheapest.Expect.Ends || costOf(t.ref.sys, t.cost, c.Cheapest) != fewest {
		t.Fatalf("the cheapest run does not end at cost %d:\n%s", fewest, c.Cheapest)
	}
	if c.Dearest.Loop > 0 {
		c.Most = none
	} else if costOf(t.ref.sys, t.cost, c.Dearest) != most {
		t.Fatalf("the dearest run does not cost %d:\n%s", most, c.Dearest)
	}
	if c.Fewest != fewest || c.Most != most {
		t.Fatalf("without %04b, costs are %d to %d, want %d to %d", off, c.Fewest, c.Most, fewest, most)
	}
}

// ask puts one question: a property, or with the number after the last, the costs.
func (t trial) ask(question, off int) {
	if props := t.properties(); question < len(props) {
		t.check(props[question], off, explore.Options{Workers: 1})
	} else {
		t.checkCosts(off)
	}
}

func TestReductionsAgreeWithReference(t *testing.T) {
	questions := len(new(crowd).properties()) + 1
	count, each := 60, questions
	if *long {
		count = 600
	}
	if *crowds > 0 {
		count, each = *crowds, 1
	}
	seen := forCrowds(t, count, func(t trial) {
		r := rand.New(rand.NewPCG(t.seed, 1))
		for _, question := range r.Perm(questions)[:each] {
			// Half the questions have every reduction, as users' have.
			t.ask(question, r.IntN(explore.Combinations)*r.IntN(2))
		}
	})
	wanted := []string{"[dead-letters partial-order symmetry]", "[dead-letters loss partial-order]", "[dead-letters loss symmetry]"}
	for _, p := range new(crowd).properties() {
		for _, name := range []string{"partial-order", "symmetry"} {
			wanted = append(wanted, p.Name+" holds under "+name)
		}
	}
	for _, outcome := range append(wanted, "always violated under symmetry", "always violated under partial-order") {
		if _, ok := seen.Load(outcome); !ok && *long {
			t.Errorf("the generator never gives %q", outcome)
		}
	}
}

// In this crowd, the quickest way into a loop is to lose a message behind another.
func TestALossThatIsPutOffMayDelayALoop(t *testing.T) {
	c := newCrowd(1476281)
	r := must(explore.Check(t.Context(), c.system(), explore.Options{}, properties.Terminates[peer, note]("ends", nil)))
	if !r.Shortest || stem(r.Counterexample) != 9 || !slices.Contains(r.Reductions, "loss") {
		t.Error(summary(r))
	}
}

func TestReducedSearchesDoNotDependOnWorkers(t *testing.T) {
	forCrowds(t, 40, func(t trial) {
		props := t.properties()
		p := props[t.seed%uint64(len(props))]
		if one, four := t.check(p, 0, explore.Options{Workers: 1}), t.check(p, 0, explore.Options{Workers: 4}); summary(one) != summary(four) {
			t.Fatalf("%s with one worker:\n%s\nwith four:\n%s", p.Name, summary(one), summary(four))
		}
	})
}

// Properties that allow different reductions are checked together, with a cap that sets off errands.
func TestAnyPropertiesGoTogether(t *testing.T) {
	forCrowds(t, cmp.Or(*crowds/20, 40), func(t trial) {
		r := rand.New(rand.NewPCG(t.seed, 2))
		props := slices.DeleteFunc(t.properties(), func(peerProperty) bool { return r.IntN(4) > 0 })
		opts := explore.Options{MaxStates: r.IntN(2) * (1 + r.IntN(len(t.ref.states)))}
		result, err := explore.Check(t.Context(), t.ref.sys, opts, props...)
		if err != nil {
			t.Fatalf("%v", err)
		}
		for i, f := range result.Findings {
			alone := must(explore.Check(t.Context(), t.ref.sys, explore.Options{NoReduce: true}, props[i])).Verdict
			if f.Verdict != alone && (f.Verdict != explore.Incomplete || result.Verdict != explore.Violated && !result.Capped) {
				t.Fatalf("%s: %s with the others, and %s alone", f.Property, f.Verdict, alone)
			}
		}
	})
}
