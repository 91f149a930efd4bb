package explore_test

import (
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
	"github.com/canvassmc/canvass/trace"
)

func BenchmarkCheck(b *testing.B) {
	five := election.Config{N: 5}
	for _, c := range []struct {
		name  string
		cfg   election.Config
		props []claims.Claim
	}{
		{"n=2", election.Config{N: 2}, claims.For(election.Config{N: 2})},
		{"n=3", election.Config{N: 3}, claims.For(election.Config{N: 3})},
		{"n=4", election.Config{N: 4}, claims.For(election.Config{N: 4})},
		{"n=5", five, claims.For(five)},
		{"liveness", five, claim(five, "elected")},
		{"counterexample", mutant("owner-survives", 5), claim(five, "unique-leader")},
	} {
		b.Run(c.name, func(b *testing.B) {
			for sys := must(election.New(c.cfg)); b.Loop(); {
				must(explore.Check(b.Context(), sys, explore.Options{}, c.props...))
			}
		})
	}
}

func BenchmarkCost(b *testing.B) {
	for sys := must(election.New(election.Config{N: 5})); b.Loop(); {
		must(explore.Cost(b.Context(), sys, explore.Options{}, properties.Messages))
	}
}

func BenchmarkTrace(b *testing.B) {
	cfg := mutant("no-warning", 32)
	sys, props := must(election.New(cfg)), claim(cfg, "disjoint-territories")
	found := must(explore.Fuzz(b.Context(), sys, explore.Uniform, explore.FuzzOptions{NoShrink: true}, props...)).Counterexample
	b.Run("shrink", func(b *testing.B) {
		for b.Loop() {
			must(explore.Shrink(b.Context(), sys, &found.Trace, props...))
		}
	})
	b.Run("replay", func(b *testing.B) {
		for data := found.Bytes(); b.Loop(); {
			must(explore.Replay(sys, must(trace.Parse("", data)), props...))
		}
	})
}
