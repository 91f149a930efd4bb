package explore_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
)

var unordered = model.Network{Unordered: true}

func summary(r *explore.Result) string {
	return fmt.Sprint(r.Verdict, r.Reason, r.States, r.Transitions, r.Depth, r.Reduced, r.Counterexample)
}

func claim(cfg election.Config, name string) []claims.Claim {
	return slices.DeleteFunc(slices.Concat(claims.For(cfg), claims.Extra(cfg)), func(c claims.Claim) bool { return c.Name != name })
}

func TestElectionAgreesWithReference(t *testing.T) {
	for _, cfg := range []election.Config{
		{N: 1}, {N: 2}, {N: 3}, {N: 4}, {N: 2, Network: unordered}, {N: 3, Network: unordered}, {N: 4, Network: unordered},
		{N: 3, Crashes: 1}, {N: 3, Network: model.Network{Lossy: true}}, {N: 3, Mutant: "retry"}, {N: 3, Mutant: "farewell"},
	} {
		t.Run(fmt.Sprint(cfg), func(t *testing.T) {
			if t.Parallel(); cfg.N > 3 && !*long {
				t.Skip("needs -long")
			}
			sys := must(election.New(cfg))
			ref, r := newReference(sys, nil, none), must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true}))
			if got := (counts{r.States, r.Transitions, r.Depth}); got != ref.counts() {
				t.Errorf("counts are %v, want %v", got, ref.counts())
			}
			for _, p := range claims.For(cfg) {
				want := none
				for _, part := range specsOf(p) {
					judge := ref
					if part.Kind == chainAtMost {
						judge = newReference(sys, &part, none)
					}
					want = min(want, judge.shortest(part))
				}
				r := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true}, p))
				if stem(r.Counterexample) != want || r.Verdict == explore.Incomplete {
					t.Errorf("%s: %s, want %d steps", p.Name, summary(r), want)
				}
			}
			fewest, most := ref.costs(pricingOf[election.Msg](properties.Messages))
			c := must(explore.Cost(t.Context(), sys, explore.Options{}, properties.Messages))
			if c.Fewest != fewest || c.Most != most && (most != none || c.Dearest.Loop == 0) {
				t.Errorf("costs are %d to %d, want %d to %d", c.Fewest, c.Most, fewest, most)
			}
		})
	}
}

// These are from a separate implementation, and the first five also from SPIN, Rumur,
// TLC and Stateright, but for the depth and costs at n=5.
func TestElectionCounts(t *testing.T) {
	skipIfShort(t)
	for _, row := range []struct {
		cfg          election.Config
		want         counts
		fewest, most int
	}{
		{election.Config{N: 1}, counts{2, 1, 1}, 0, 0},
		{election.Config{N: 2}, counts{14, 17, 5}, 3, 5},
		{election.Config{N: 3}, counts{716, 1609, 13}, 6, 14},
		{election.Config{N: 4}, counts{82788, 269058, 24}, 9, 25},
		{election.Config{N: 5}, counts{24463803, 113304714, 30}, 10, 30},
		{election.Config{N: 3, Network: unordered}, counts{1141, 2981, 14}, 6, 14},
		{election.Config{N: 4, Network: unordered}, counts{157305, 591180, 24}, 9, 25},
		{election.Config{N: 4, Majority: true}, counts{91126, 315775, 22}, 7, 23},
		{election.Config{N: 4, Shortcut: true}, counts{58975, 198811, 21}, 9, 21},
		{election.Config{N: 4, Trivial: true}, counts{35651, 128330, 17}, 9, 21},
	} {
		t.Run(fmt.Sprint(row.cfg), func(t *testing.T) {
			if row.cfg.N > 4 && !*long {
				t.Skip("needs -long")
			}
			sys := must(election.New(row.cfg))
			for _, opts := range []explore.Options{{NoReduce: true, Workers: 1}, {NoReduce: true, Workers: 8}, {}} {
				r := must(explore.Check(t.Context(), sys, opts, claims.For(row.cfg)...))
				if got := (counts{r.States, r.Transitions, r.Depth}); r.Verdict != explore.Holds || opts.NoReduce && got != row.want {
					t.Errorf("%+v: %s, want %v", opts, summary(r), row.want)
				}
				c := must(explore.Cost(t.Context(), sys, opts, properties.Messages))
				if c.Fewest != row.fewest || c.Most != row.most || len(c.Cheapest.Messages) != row.fewest || len(c.Dearest.Messages) != row.most {
					t.Errorf("%+v: costs are %d to %d, want %d to %d", opts, c.Fewest, c.Most, row.fewest, row.most)
				}
			}
		})
	}
}

// Each row has the smallest n at which a mutant violates a property, and the steps
// of the shortest counterexample there. Only uncapped fails even alone.
var mutantRows = []struct {
	mutant, property string
	n, steps         int
}{
	{"uncapped", "termination", 1, 1},
	{"uncapped", "termination", 2, 3},
	{"half", "unique-leader", 2, 2},
	{"tie-attacker", "termination", 2, 6},
	{"id-only", "stage-population", 3, 7},
	{"stage-or-id", "termination", 3, 8},
	{"no-warning", "disjoint-territories", 3, 6},
	{"no-warning", "unique-leader", 5, 14},
	{"never-recapture", "termination", 3, 8},
	{"stale-owner", "single-owner", 3, 10},
	{"forward-warning", "attack-cost", 3, 10},
	{"farewell", "attack-cost", 3, 9},
	{"retry", "termination", 3, 4},
	{"retry", "message-bound", 3, 18},
	{"owner-survives", "single-owner", 4, 9},
	{"owner-survives", "unique-leader", 5, 20},
	{"no-defer", "termination", 4, 14},
	{"close-ports", "termination", 5, 16},
	{"passive-yields", "stage-population", 5, 11},
	{"dead-owner-yields", "stage-population", 5, 12},
	{"passive-revives", "unique-leader", 4, 22},
}

func mutant(name string, n int) election.Config {
	return election.Config{N: n, Mutant: name, Network: model.Network{Unordered: name == "passive-revives"}}
}

func TestMutants(t *testing.T) {
	for _, row := range mutantRows {
		t.Run(row.mutant+"/"+row.property, func(t *testing.T) {
			if row.n > 4 && !*long {
				t.Skip("needs -long")
			}
			check := func(n int, opts explore.Options) *explore.Result {
				cfg := mutant(row.mutant, n)
				return must(explore.Check(t.Context(), must(election.New(cfg)), opts, claim(cfg, row.property)...))
			}
			for _, noReduce := range []bool{true, false} {
				if row.mutant != "uncapped" {
					if r := check(row.n-1, explore.Options{NoReduce: noReduce}); r.Verdict != explore.Holds {
						t.Errorf("one node fewer: %s", summary(r))
					}
				}
				r := check(row.n, explore.Options{NoReduce: noReduce, Workers: 1})
				if r.Property != row.property || r.Shortest && len(r.Counterexample.Steps) != row.steps || noReduce && !r.Shortest {
					t.Errorf("%s, want %d steps", summary(r), row.steps)
				}
				if again := check(row.n, explore.Options{NoReduce: noReduce, Workers: 8}); summary(again) != summary(r) {
					t.Errorf("one worker: %s\neight: %s", summary(r), summary(again))
				}
			}
		})
	}
}

func TestReductionKeepsEveryVerdictOfEveryMutant(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	for i, m := range election.Mutants() {
		for k, net := range []model.Network{{}, unordered} {
			cfg := election.Config{N: 3 + (i+k)%2, Mutant: m.Name, Network: net}
			for _, p := range slices.Concat(claims.For(cfg), claims.Extra(cfg)) {
				sys := must(election.New(cfg))
				plain := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true}, p))
				if reduced := must(explore.Check(t.Context(), sys, explore.Options{}, p)); reduced.Verdict != plain.Verdict {
					t.Errorf("%v, %s: %s, but without reduction %s", cfg, p.Name, summary(reduced), summary(plain))
				}
			}
		}
	}
}
