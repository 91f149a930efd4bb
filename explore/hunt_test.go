package explore_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// tallying returns nodes that count on their own, and a claim that is violated after so many steps. It
// weighs the nodes unequally, so that no reduction helps.
func tallying(nodes, steps int) (toySystem, properties.Property[toy, string]) {
	sys := toySystem{Nodes: nodes, Actions: []toyAction{{Name: "up", Do: func(c *toyContext, n *toy) { n.N += int(c.Self()) }}}}
	return sys, never("far", func(s toyState) bool {
		taken := 0
		for id, n := range s.Nodes() {
			taken += n.N / int(id)
		}
		return taken >= steps
	})
}

func TestTheHuntFindsWhatLiesTooDeep(t *testing.T) {
	skipIfShort(t)
	explore.SetHeadStart(t, 0)
	sys, far := tallying(12, 100)
	from := []model.Step{{Kind: model.Act, Node: 7, Name: "up"}, {Kind: model.Act, Node: 3, Name: "up"}}
	var runs [][]model.Step
	for _, workers := range []int{1, 4} {
		r := must(explore.Check(t.Context(), sys, explore.Options{Workers: workers, From: from}, far))
		if r.Verdict != explore.Violated || r.Shortest || len(r.Counterexample.Steps) != 100 {
			t.Fatalf("%+v", r)
		}
		must(explore.Replay(sys, &r.Counterexample.Trace, far))
		runs = append(runs, r.Counterexample.Steps)
	}
	sameNode := func(a, b model.Step) bool { return a.Node == b.Node }
	if !slices.EqualFunc(runs[0], runs[1], sameNode) || !slices.EqualFunc(runs[0][:2], from, sameNode) {
		t.Errorf("one worker finds %v, and four %v", runs[0], runs[1])
	}
}

func TestTheHuntHasATurnWhenMemoryRunsOut(t *testing.T) {
	skipIfShort(t)
	explore.SetHeadStart(t, time.Hour)
	sys, far := tallying(12, 100)
	if r := must(explore.Check(t.Context(), sys, explore.Options{MaxMemory: 8 << 20}, far)); r.Counterexample == nil || r.Reason != "" {
		t.Errorf("out of memory: %+v", r)
	}
	if r := must(explore.Check(t.Context(), sys, explore.Options{MaxMemory: 8 << 20, NoReduce: true}, far)); r.Verdict != explore.Incomplete {
		t.Errorf("a plain search has no hunt: %+v", r)
	}
}

func TestASearchThatIsCloseBehindGivesTheShortestRun(t *testing.T) {
	explore.SetHeadStart(t, 200*time.Millisecond)
	sys, far := tallying(1, 20)
	var slept atomic.Bool
	sys.Actions[0].Do = func(_ *toyContext, n *toy) {
		n.N++
		if !slept.Swap(true) {
			time.Sleep(200 * time.Millisecond) // so that the hunt has a turn
		}
	}
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, far)); !r.Shortest {
		t.Errorf("%+v", r)
	}
}

// livelocked has a livelock between nodes 1 and 2, while node 3 may queue retries without end.
func livelocked() model.System[[]int, string] {
	type handle = *model.Context[string]
	return model.System[[]int, string]{
		Nodes: 3,
		Init: func(c handle, _ *[]int) {
			if c.Self() == 1 {
				c.Send(2, "after you")
			}
		},
		Receive: func(c handle, _ *[]int, from model.ID, m string) { c.Send(from, m) },
		Actions: []model.Action[[]int, string]{{
			Name: "retry", When: func(self model.ID, _ []int) bool { return self == 3 },
			Do: func(c handle, queue *[]int) { *queue = append(*queue, model.Pick(c, []int{1, 2})) },
		}},
	}
}

func TestAShortLoopIsFoundBesideAGrowingQueue(t *testing.T) {
	explore.SetHeadStart(t, 0)
	for _, p := range []properties.Property[[]int, string]{
		properties.Terminates[[]int, string]("ends", nil),
		properties.Eventually("served", func(s model.State[[]int, string]) bool { return len(s.Node(1)) > 0 }),
	} {
		r := must(explore.Check(t.Context(), livelocked(), explore.Options{}, p))
		if r.Verdict != explore.Violated || r.Counterexample.Loop != 2 || len(r.Counterexample.Steps) != 2 {
			t.Errorf("%+v", r)
		}
	}
}

func TestTheHuntReportsABrokenRule(t *testing.T) {
	explore.SetHeadStart(t, 0)
	sys, far := tallying(12, 1000)
	sys.Actions[0].Do = func(c *toyContext, n *toy) {
		n.N += int(c.Self())
		if n.N == 50*int(c.Self()) {
			c.Send(99, "astray")
		}
	}
	_, err := explore.Check(t.Context(), sys, explore.Options{}, far)
	if _, showsRun := errors.AsType[*explore.RunError](err); !showsRun {
		t.Errorf("the error is %v", err)
	}
}

func TestABudgetOfTimeIsNoFailure(t *testing.T) {
	sys, far := tallying(2, 1000)
	for _, budget := range []time.Duration{1, 30 * time.Millisecond} {
		r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{For: budget, MaxSteps: 5}, far))
		if r.Verdict != explore.NotFound || r.Runs == 0 || r.NodeStates < 5 || r.NodeStates > 12 || r.LastNew > r.Runs {
			t.Errorf("for %v: %+v", budget, r)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	if r := must(explore.Fuzz(ctx, sys, explore.Mix, explore.FuzzOptions{For: time.Hour, MaxSteps: 5}, far)); r.Verdict != explore.Incomplete {
		t.Errorf("a timeout within the budget: %+v", r)
	}
}

func TestRanksHuntOnlyWhenMemoryRunsOut(t *testing.T) {
	skipIfShort(t)
	explore.SetHeadStart(t, 0)
	sys, far := tallying(4, 12)
	if r := must(onRanks(t.Context(), 2, checks(sys, far))(explore.Options{})); !r.Shortest {
		t.Errorf("%+v", r)
	}
	sys, far = tallying(12, 100)
	if r := must(onRanks(t.Context(), 2, checks(sys, far))(explore.Options{MaxMemory: 8 << 20})); r.Verdict != explore.Violated {
		t.Errorf("out of memory: %+v", r)
	}
}
