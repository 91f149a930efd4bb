package explore_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
)

func fuzzElection(t *testing.T, cfg election.Config, opts explore.FuzzOptions, props []claims.Claim) *explore.FuzzResult {
	return must(explore.Fuzz(t.Context(), must(election.New(cfg)), explore.Mix, opts, props...))
}

func TestASeedFixesTheResult(t *testing.T) {
	skipIfShort(t)
	for _, cfg := range []election.Config{{N: 5}, {N: 5, Mutant: "close-ports"}, {N: 4, Mutant: "no-defer"}} {
		var results []string
		for _, opts := range []explore.FuzzOptions{{Seed: 1, Workers: 1}, {Seed: 1, Workers: 8}, {Seed: 2}} {
			opts.Runs = 3000
			results = append(results, fmt.Sprint(*fuzzElection(t, cfg, opts, claims.For(cfg))))
		}
		if results[0] != results[1] || results[0] == results[2] {
			t.Errorf("seeds 1, 1 and 2 give:\n%s", strings.Join(results, "\n"))
		}
	}
}

func TestShardsMakeUpTheCampaign(t *testing.T) {
	cfg := election.Config{N: 4}
	whole := fuzzElection(t, cfg, explore.FuzzOptions{Runs: 1003}, claims.For(cfg))
	for first := range 2 {
		runs, steps := 0, 0
		for shard := range 3 {
			part := fuzzElection(t, cfg, explore.FuzzOptions{Runs: 1003, Shard: first + shard, Shards: 3}, claims.For(cfg))
			runs, steps = runs+part.Runs, steps+part.Steps
		}
		if runs != 1003 || steps != whole.Steps || whole.Verdict != explore.NotFound {
			t.Errorf("the parts have %d runs and %d steps, and the whole is %+v", runs, steps, whole)
		}
	}
	if m := whole.Messages; m.Fewest != 9 || m.Median <= m.Fewest || m.Most <= m.Median || m.Most > 25 {
		t.Errorf("messages are %+v, but every run has from 9 to 25", m)
	}
}

func TestTheLargestElectionEnds(t *testing.T) {
	for _, cfg := range []election.Config{{N: 1024}, {N: 1024, Trivial: true, Wake: []model.ID{7, 900}}} {
		if r := fuzzElection(t, cfg, explore.FuzzOptions{Runs: 1}, claims.For(cfg)); r.Verdict != explore.NotFound || r.Ended != 1 {
			t.Errorf("%+v", r)
		}
	}
}

func TestRunsThatDoNotEndAreCounted(t *testing.T) {
	fuzz := func(sys toySystem, props ...properties.Property[toy, string]) *explore.FuzzResult {
		return must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 7, MaxSteps: 50}, props...))
	}
	ends := properties.Terminates[toy, string]("ends", nil)
	if r := fuzz(counting(100), ends); r.Verdict != explore.Incomplete || !r.Bounded || r.CutOff != 7 || r.Steps != 350 {
		t.Errorf("a long run: %+v", r)
	}
	if r := fuzz(bouncing(), ends); r.Verdict != explore.Violated || r.Counterexample.Loop != 2 || len(r.Counterexample.Steps) != 2 {
		t.Errorf("a loop: %+v", r)
	}
	bounded := counting(100)
	bounded.Bound = model.Bound[toy, string]{Name: "ten", Node: func(n toy) bool { return n.N <= 10 }}
	if r := fuzz(bounded, properties.Eventually("flag", flagged(1))); r.Verdict != explore.Incomplete || r.Unjudged[0] != "flag" || r.Pruned != 7 {
		t.Errorf("a bound: %+v", r)
	}
	if r := fuzz(counting(2), properties.Sometimes("flag", flagged(1))); r.Verdict != explore.Incomplete || r.Reason != "no run met flag" {
		t.Errorf("a Sometimes: %+v", r)
	}
}

func TestShrinkingComesNearTheShortest(t *testing.T) {
	skipIfShort(t)
	for _, row := range mutantRows {
		if (row.n > 3 || row.mutant == "retry") && row.steps > 9 && !*long {
			continue
		}
		cfg, lengths := mutant(row.mutant, row.n), []int{}
		for seed := range uint64(3) {
			r := fuzzElection(t, cfg, explore.FuzzOptions{Runs: 20_000_000, Seed: seed}, claim(cfg, row.property))
			must(explore.Replay(must(election.New(cfg)), &r.Counterexample.Trace, claim(cfg, row.property)...))
			lengths = append(lengths, len(r.Counterexample.Steps))
		}
		if slices.Sort(lengths); lengths[0] < row.steps || 4*lengths[1] > 5*row.steps {
			t.Errorf("%v: shrunk to %v steps", row, lengths)
		}
	}
}

func TestShrinkingKeepsToItsProperty(t *testing.T) {
	// Climbing alone violates "alone" in fewer steps than it takes to violate "both".
	both := never("both", func(s toyState) bool { return s.Node(1).N == 5 && s.Node(2).N == 5 })
	alone := never("alone", func(s toyState) bool { return s.Node(1).N == 5 && s.Node(2).N == 0 })
	found := must(explore.Fuzz(t.Context(), climbing(3, 1, 3), explore.Uniform, explore.FuzzOptions{Runs: 1, Seed: 2, NoShrink: true}, both))
	run := must(explore.Shrink(t.Context(), climbing(3, 1, 3), &found.Counterexample.Trace, alone, both))
	if run.Expect.Violated != "both" || len(run.Steps) != 6 || len(found.Counterexample.Steps) == 6 {
		t.Errorf("%s\nwas shrunk to\n%s", found.Counterexample, run)
	}
}

// lock returns a node that must pick the right one of four, so many times in a row, and the claim that it
// never does. How far it has got is in no simple field, so only a search over whole states can tell.
func lock(digits int) (model.System[[]int, string], properties.Property[[]int, string]) {
	sys := model.System[[]int, string]{
		Nodes: 1,
		Init:  func(_ *model.Context[string], n *[]int) { *n = []int{0} },
		Actions: []model.Action[[]int, string]{{
			Name: "dial", When: func(_ model.ID, n []int) bool { return n[0] >= 0 && n[0] < digits },
			Do: func(c *model.Context[string], n *[]int) {
				(*n)[0]++
				if model.Pick(c, []int{0, 1, 2, 3}) != (*n)[0]*7%11%4 {
					(*n)[0] = -1
				}
			},
		}},
	}
	return sys, never("open", func(s model.State[[]int, string]) bool { return s.Node(1)[0] == digits })
}

func TestTheMixSearchesAheadOfItsRuns(t *testing.T) {
	sys, closed := lock(30)
	for _, workers := range []int{1, 4} {
		r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 10_000, Workers: workers, NoShrink: true}, closed))
		if r.Verdict != explore.Violated || len(r.Counterexample.Steps) != 30 {
			t.Errorf("%+v", r)
		}
	}
}

func TestALongerCampaignBeginsWithAShorterOne(t *testing.T) {
	for _, digits := range []int{3, 5, 30} {
		sys, closed := lock(digits)
		fuzz := func(runs int) *explore.FuzzResult {
			return must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: runs, NoShrink: true}, closed))
		}
		long := fuzz(1 << 30)
		enough, short := fuzz(long.Runs), fuzz(long.Runs-1)
		if enough.Verdict != explore.Violated || enough.Steps != long.Steps || short.Verdict != explore.NotFound || short.Steps != long.Steps-digits {
			t.Errorf("%d digits:\n%+v\n%+v\n%+v", digits, long, enough, short)
		}
	}
}

func TestLoopsAreSoughtInEveryRun(t *testing.T) {
	// One run in a thousand falls into the loop. Most of the others are cut off as they count.
	sys := toySystem{Nodes: 1, Actions: []toyAction{{Name: "go", Fair: true, Do: func(c *toyContext, n *toy) {
		switch {
		case n.Flag:
			n.N ^= 1
		case n.N < 10 && n.N >= 0 && model.Pick(c, []bool{false, true}):
			n.N++
			n.Flag = n.N == 10
		default:
			n.N = min(n.N, 0) - 1
		}
	}}}}
	opts := explore.FuzzOptions{Runs: 50_000, MaxSteps: 20}
	r := must(explore.Fuzz(t.Context(), sys, explore.Uniform, opts, properties.Terminates[toy, string]("ends", nil)))
	if r.Verdict != explore.Violated || r.Counterexample.Loop != 2 || r.CutOff < 100 {
		t.Errorf("%+v", r)
	}
}
