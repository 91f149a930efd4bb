package explore_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/examples/rings"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/ranks/rankstest"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
)

// onRanks returns an inquiry that so many ranks share.
func onRanks(ctx context.Context, size int, inquire func(context.Context) inquiry) inquiry {
	return func(opts explore.Options) (*explore.Costs, error) {
		return rankstest.Run(ctx, size, func(ctx context.Context, _ int) (*explore.Costs, error) { return inquire(ctx)(opts) })
	}
}

func checks[N, M any](sys model.System[N, M], props ...properties.Property[N, M]) func(context.Context) inquiry {
	return func(ctx context.Context) inquiry { return checking(ctx, sys, props...) }
}

func costs[N, M any](sys model.System[N, M], cost properties.Cost[M]) func(context.Context) inquiry {
	return func(ctx context.Context) inquiry {
		return func(opts explore.Options) (*explore.Costs, error) { return explore.Cost(ctx, sys, opts, cost) }
	}
}

// useSmallBags makes even a small level take several relays.
func useSmallBags(t *testing.T) {
	usual := search.BagWords
	search.BagWords = 40
	t.Cleanup(func() { search.BagWords = usual })
}

// wantAsAlone wants some ranks to give the answer that one process does, runs included, in one go or in several.
func wantAsAlone(ctx context.Context, t failer, dir string, r *rand.Rand, inquire func(context.Context) inquiry) {
	size, opts := 2+r.IntN(3), explore.Options{NoReduce: r.IntN(4) == 0, Workers: 1 + r.IntN(2)}
	alone := must(inquire(ctx)(opts))
	shared, err := onRanks(ctx, size, inquire)(opts)
	if err != nil {
		t.Fatalf("%d ranks: %v", size, err)
	}
	if got, want := answerOf(shared), answerOf(alone); got != want {
		t.Fatalf("alone:\n%s\non %d ranks:\n%s", want, size, got)
	}
	if r.IntN(4) == 0 {
		inSittings(t, dir, r, onRanks(ctx, size, inquire))
	}
}

func TestRanksAgreeWithOneProcess(t *testing.T) {
	skipIfShort(t)
	useSmallBags(t)
	dir := t.TempDir()
	forSystems(t, func(rt *rapid.T, tb table, ref *reference[cell, int]) {
		r, props := rand.New(rand.NewPCG(uint64(len(ref.states)), 1)), tb.properties()
		wantAsAlone(t.Context(), rt, dir, r, checks(tb.system(), props[r.IntN(len(props))]))
		wantAsAlone(t.Context(), rt, dir, r, costs(tb.system(), tb.cost))
	})
	forTimetables(t, func(rt *rapid.T, ref *ticking) {
		_, props := glimpses()
		wantAsAlone(t.Context(), rt, dir, rand.New(rand.NewPCG(uint64(len(ref.states)), 1)), checks(ref.system(1), props...))
	})
}

func TestRanksAgreeUnderEachReduction(t *testing.T) {
	useSmallBags(t)
	dir := t.TempDir()
	forCrowds(t, cmp.Or(*crowds/20, 40), func(t trial) {
		r, dir := rand.New(rand.NewPCG(t.seed, 4)), filepath.Join(dir, fmt.Sprint(t.seed))
		props := slices.DeleteFunc(t.properties(), func(peerProperty) bool { return r.IntN(5) > 0 })
		wantAsAlone(t.Context(), t, dir, r, checks(t.ref.sys, props...))
		wantAsAlone(t.Context(), t, dir, r, costs(t.ref.sys, t.cost))
	})
}

func TestRanksShareTheErrandsToo(t *testing.T) {
	props := append([]properties.Property[rings.Node, int]{oneLeaderInTheOpen}, rings.PetersonClaims...)
	r := must(onRanks(t.Context(), 3, checks(rings.Peterson(30, false), props...))(explore.Options{MaxStates: 1000}))
	if want := []explore.Verdict{explore.Incomplete, explore.Holds, explore.Holds}; !slices.Equal(verdictsOf(&r.Result), want) {
		t.Errorf("%v, want %v", r.Findings, want)
	}
}

func TestRanksFindWhatOneProcessDoesInEachMutant(t *testing.T) {
	skipIfShort(t)
	for i, row := range mutantRows {
		if row.n <= 3 || *long {
			cfg := mutant(row.mutant, row.n)
			inquire := checks(must(election.New(cfg)), claim(cfg, row.property)...)
			wantAsAlone(t.Context(), t, t.TempDir(), rand.New(rand.NewPCG(uint64(i), 5)), inquire)
		}
	}
}

func TestRanksShareTheMemoryAndResumeWhenOneRunsOut(t *testing.T) {
	skipIfShort(t)
	sys, far := tallying(7, 1000)
	sys.Actions[0].When = func(self model.ID, n toy) bool { return n.N < 7*int(self) }
	opts := explore.Options{NoReduce: true, Workers: 1, MaxMemory: 8 << 20}
	if r := must(checking(t.Context(), sys, far)(opts)); r.Verdict != explore.Incomplete {
		t.Fatalf("one process: %+v", r)
	}
	if r := must(onRanks(t.Context(), 4, checks(sys, far))(opts)); r.Verdict != explore.Holds {
		t.Fatalf("four ranks: %+v", r)
	}
	opts.Checkpoint, opts.MaxMemory = t.TempDir(), 0
	stopped := must(rankstest.Run(t.Context(), 4, func(ctx context.Context, rank int) (*explore.Costs, error) {
		opts := opts
		if rank == 2 {
			opts.MaxMemory = 1 << 20
		}
		return checking(ctx, sys, far)(opts)
	}))
	if stopped.Verdict != explore.Incomplete || stopped.Reason != "rank 2 has used up its memory" {
		t.Fatalf("%+v", stopped)
	}
	r := must(onRanks(t.Context(), 4, checks(sys, far))(opts))
	if r.Verdict != explore.Holds || r.States != 2_097_152 || r.Transitions != 12_845_056 || r.Resumed == 0 || len(must(os.ReadDir(opts.Checkpoint))) > 0 {
		t.Errorf("%+v", r)
	}
}

func TestAGraphThatFitsNoRankLeavesItsClaimIncomplete(t *testing.T) {
	skipIfShort(t)
	sys, far := tallying(6, 1000)
	sys.Actions[0].When = func(self model.ID, n toy) bool { return n.N < 6*int(self) }
	sys.Actions = append(sys.Actions, toyAction{Name: "idle", When: only(1), Do: func(_ *toyContext, n *toy) { n.Flag = !n.Flag }})
	ends := properties.Terminates[toy, string]("ends", nil)
	r := must(onRanks(t.Context(), 2, checks(sys, far, ends))(explore.Options{NoReduce: true, Workers: 1, MaxMemory: 16 << 20}))
	if !slices.Equal(verdictsOf(&r.Result), []explore.Verdict{explore.Holds, explore.Incomplete}) || !strings.Contains(r.Reason, "whole graph") {
		t.Errorf("%+v", r)
	}
}

func TestRanksThatDifferGiveNoVerdict(t *testing.T) {
	sys, far := tallying(3, 1000)
	sys.Actions[0].When = func(self model.ID, n toy) bool { return n.N < 9*int(self) }
	faster, larger := sys, sys
	faster.Actions = slices.Clone(sys.Actions)
	faster.Actions[0].Do = func(c *toyContext, n *toy) { n.N += 2 * int(c.Self()) }
	larger.Nodes++
	_, near := tallying(3, 4)
	for want, other := range map[string]func(context.Context) inquiry{
		"the handlers do not do the same at every rank":    checks(faster, far),
		"rank 1: it has another model":                     checks(larger, far),
		"the properties do not say the same at every rank": checks(sys, near),
	} {
		_, err := rankstest.Run(t.Context(), 2, func(ctx context.Context, rank int) (*explore.Costs, error) {
			return []func(context.Context) inquiry{checks(sys, far), other}[rank](ctx)(explore.Options{NoReduce: true})
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestACheckpointOfRanksIsWholeOrRefused(t *testing.T) {
	skipIfShort(t)
	cfg, dir := election.Config{N: 4}, t.TempDir()
	inquire := checks(must(election.New(cfg)), claims.For(cfg)...)
	sit := func(size, most int) (*explore.Costs, error) {
		return onRanks(t.Context(), size, inquire)(explore.Options{Checkpoint: dir, MaxStates: most})
	}
	must(sit(3, 5000))
	leaders := filepath.Join(dir, "search-0.checkpoint")
	earlier := must(os.ReadFile(leaders))
	if _, err := sit(2, 0); !strings.Contains(fmt.Sprint(err), "was saved by 3 ranks, and there are now 2") {
		t.Errorf("with fewer ranks the error is %v", err)
	}
	// As if the job were killed after the followers had saved, and before the leader had.
	must(sit(3, 10_000))
	later := must(os.ReadFile(leaders))
	must(0, os.WriteFile(leaders, earlier, 0o600))
	if r := must(sit(3, 20_000)); r.Resumed == 0 || r.Resumed > 10_000 {
		t.Errorf("it has resumed at %d states", r.Resumed)
	}
	latest := must(os.ReadFile(leaders))
	must(0, os.WriteFile(leaders, later, 0o600))
	if _, err := sit(3, 0); !strings.Contains(fmt.Sprint(err), "was not saved together") {
		t.Errorf("with the files of two saves the error is %v", err)
	}
	must(0, os.WriteFile(leaders, latest, 0o600))
	if r := must(sit(3, 0)); r.Verdict != explore.Holds || r.States != 27_225 || r.Resumed < 10_000 {
		t.Errorf("%+v", r)
	}
}

func TestRanksSplitACampaign(t *testing.T) {
	for _, cfg := range []election.Config{{N: 4}, mutant("owner-survives", 5)} {
		opts := explore.FuzzOptions{Runs: 1003, CountMessages: true}
		alone := fuzzElection(t, cfg, opts, claims.For(cfg))
		shared := must(rankstest.Run(t.Context(), 3, func(ctx context.Context, _ int) (*explore.FuzzResult, error) {
			return explore.Fuzz(ctx, must(election.New(cfg)), explore.Mix, opts, claims.For(cfg)...)
		}))
		got, want := fmt.Sprintf("%+v", shared), fmt.Sprintf("%+v", alone)
		if cfg.Mutant != "" {
			got, want = shared.Counterexample.String(), alone.Counterexample.String()
		}
		if got != want {
			t.Errorf("alone: %s\non three ranks: %s", want, got)
		}
	}
}
