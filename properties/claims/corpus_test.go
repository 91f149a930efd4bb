package claims_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties/claims"
	"github.com/canvassmc/canvass/trace"
)

func TestCorpus(t *testing.T) {
	violated := map[string]bool{}
	exploretest.Corpus(t, "../../testdata", func(tr *trace.Trace) (system, []claims.Claim) {
		cfg := election.Config{N: tr.Nodes, Network: tr.Network, Crashes: tr.Crashes, Trivial: tr.Protocol == "trivial"}
		_, cfg.Mutant, _ = strings.Cut(tr.Protocol, "mutant=")
		sys, err := election.New(cfg)
		if err != nil {
			t.Error(err)
		}
		if violated[cfg.Mutant], violated[tr.Expect.Violated] = true, true; tr.Expect.Violated != "" {
			return sys, slices.Concat(claims.For(cfg), claims.Extra(cfg))
		}
		return sys, claims.For(cfg)
	})
	for _, m := range election.Mutants() {
		if !violated[m.Name] {
			t.Errorf("the corpus has no trace of the mutant %s", m.Name)
		}
	}
	for _, c := range claims.For(election.Config{N: 3}) {
		if !violated[c.Name] {
			t.Errorf("the corpus has no violation of %s", c.Name)
		}
	}
}

func TestExtraClaims(t *testing.T) {
	for _, row := range []struct {
		cfg      election.Config
		violated string
	}{
		{election.Config{N: 2}, "leader-has-majority"},
		{election.Config{N: 3}, ""},
		{election.Config{N: 4}, ""},
		{election.Config{N: 3, Mutant: "tie-attacker"}, "elected"},
		{election.Config{N: 3, Majority: true}, "passive-is-captured"},
	} {
		sys, err := election.New(row.cfg)
		if err != nil {
			t.Fatal(err)
		}
		exploretest.CheckWith(t, sys, exploretest.Options{Expect: row.violated}, claims.Extra(row.cfg)...)
	}
}
