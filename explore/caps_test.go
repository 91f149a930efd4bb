package explore_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// grid has so many nodes that each count up to top.
func grid(nodes, top int) toySystem {
	return toySystem{Nodes: nodes, Actions: []toyAction{{
		Name: "up", When: func(_ model.ID, n toy) bool { return n.N < top }, Do: func(_ *toyContext, n *toy) { n.N++ },
	}}}
}

func sumIs(total int) func(toyState) bool {
	return func(s toyState) bool {
		sum := 0
		for _, n := range s.Nodes() {
			sum += n.N
		}
		return sum == total
	}
}

func TestAViolationSurvivesTheMemoryCap(t *testing.T) {
	skipIfShort(t)
	// The last of half a million states is the bad one. Whatever the cap, the search either
	// does not get there, or shows the run.
	shown := 0
	for limit := int64(4 << 20); limit < 24<<20; limit += 4 << 20 {
		met := false
		full := never("full", func(s toyState) bool {
			met = met || sumIs(48)(s)
			return sumIs(48)(s)
		})
		r := must(explore.Check(t.Context(), grid(6, 8), explore.Options{Workers: 1, MaxMemory: limit}, full))
		if r.Counterexample != nil && len(r.Counterexample.Steps) == 48 {
			shown++
		} else if r.Verdict != explore.Incomplete || r.Depth == 48 {
			t.Errorf("in %d bytes: %s", limit, summary(r))
		}
	}
	if shown == 0 {
		t.Error("no cap was large enough")
	}
}

func TestAViolationSurvivesTheDeadline(t *testing.T) {
	skipIfShort(t)
	// The run is too long for the runs in place, so the search is the first to get there.
	stopping := func(cancel func()) properties.Property[toy, string] {
		return never("top", func(s toyState) bool {
			if s.Node(1).N == 1500 {
				cancel()
			}
			return s.Node(1).N == 1500
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if r := must(explore.Check(ctx, grid(1, 1500), explore.Options{}, stopping(cancel))); r.Counterexample == nil {
		t.Errorf("Check: %s", summary(r))
	}
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	if r := must(explore.Fuzz(ctx, grid(1, 1500), explore.Uniform, explore.FuzzOptions{Runs: 1}, stopping(cancel))); r.Counterexample == nil {
		t.Errorf("Fuzz: %+v", r)
	}

	// If the handlers are too slow to be run again, the verdict still stands.
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	slow := grid(1, 1500)
	slow.Actions[0].Do = func(_ *toyContext, n *toy) {
		n.N++
		if ctx.Err() != nil {
			time.Sleep(10 * time.Millisecond)
		}
	}
	r := must(explore.Check(ctx, slow, explore.Options{}, stopping(cancel)))
	if r.Verdict != explore.Violated || r.Property != "top" || r.Counterexample != nil || !strings.Contains(r.Reason, "could not be rebuilt") {
		t.Errorf("with slow handlers: %s", summary(r))
	}
}

func TestStuckCodeDoesNotOutliveTheDeadline(t *testing.T) {
	// Each case ends its own context, and then blocks until the test is over.
	for culprit, plant := range map[string]func(sys *toySystem, p *properties.Property[toy, string], stall func()){
		`the action "up", when node 1 does up, has not returned`: func(sys *toySystem, _ *properties.Property[toy, string], stall func()) {
			sys.Actions[0].Do = func(*toyContext, *toy) { stall() }
		},
		`the guard of "up" at node 1 has not returned`: func(sys *toySystem, _ *properties.Property[toy, string], stall func()) {
			sys.Actions[0].When = func(model.ID, toy) bool { stall(); return false }
		},
		"the property fine has not returned": func(_ *toySystem, p *properties.Property[toy, string], stall func()) {
			*p = properties.Always("fine", func(toyState) error { stall(); return nil })
		},
	} {
		for _, random := range []bool{false, true} {
			t.Run(culprit, func(t *testing.T) {
				t.Parallel()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				sys, p := grid(1, 3), fine[toy, string]()
				plant(&sys, &p, func() { cancel(); <-t.Context().Done() })
				var verdict explore.Verdict
				var reason string
				if random {
					r := must(explore.Fuzz(ctx, sys, explore.Mix, explore.FuzzOptions{}, p))
					verdict, reason = r.Verdict, r.Reason
				} else {
					r := must(explore.Check(ctx, sys, explore.Options{}, p))
					verdict, reason = r.Verdict, r.Reason
				}
				if verdict != explore.Incomplete || !strings.HasSuffix(reason, culprit) {
					t.Errorf("%s: %s", verdict, reason)
				}
			})
		}
	}
}

func TestCapsHoldInsideOnePick(t *testing.T) {
	picked := 0
	wide := toySystem{Nodes: 1, Actions: []toyAction{{
		Name: "draw", When: func(_ model.ID, n toy) bool { return !n.Flag },
		Do: func(c *toyContext, n *toy) {
			picked++
			for n.Flag = true; n.N < 1<<19; {
				n.N = 2*max(n.N, 1) + model.Pick(c, []int{0, 1})
			}
		},
	}}}
	for reason, opts := range map[string]explore.Options{"more than 100 states": {MaxStates: 100}, "used up its memory": {MaxMemory: 4 << 20}} {
		picked = 0
		if r := must(explore.Check(t.Context(), wide, opts)); !strings.Contains(r.Reason, reason) || picked > 1<<16 {
			t.Errorf("after %d of its 2^19 ways: %s", picked, summary(r))
		}
	}
	expectError(t, acting(func(c *model.Context[any], _ *toy) {
		for model.Pick(c, []bool{true, false}) {
		}
	}), "node 1 does act", "picks more than")
}

func TestAHandlerMustNotSendForEver(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	expectError(t, acting(func(c *model.Context[any], _ *toy) {
		for {
			c.Send(1, 0)
		}
	}), "node 1 does act", "sends more than")
}

func TestTheMemoryCapCountsOnlyItsOwnSearch(t *testing.T) {
	var neighbour [][]byte
	var once sync.Once
	hoards := never("hoards", func(s toyState) bool {
		if sumIs(20)(s) {
			once.Do(func() { neighbour = append(neighbour, make([]byte, 128<<20)) })
		}
		return false
	})
	if r := must(explore.Check(t.Context(), grid(6, 7), explore.Options{MaxMemory: 32 << 20}, hoards)); r.Verdict != explore.Holds {
		t.Error(summary(r))
	}
	runtime.KeepAlive(neighbour)
}

func TestAFiniteModelIsNotCalledEndless(t *testing.T) {
	sys := grid(2, 1000)
	sys.Init, sys.Receive = sending(strings.Fields(strings.Repeat("m ", 40))...), func(c *toyContext, _ *toy, _ model.ID, _ string) { c.Defer() }
	r := must(explore.Check(t.Context(), sys, explore.Options{MaxStates: 50_000, NoReduce: true}))
	if r.Verdict != explore.Incomplete || strings.Contains(r.Reason, "endless") || strings.Contains(r.Reason, "link") {
		t.Error(summary(r))
	}
}

func TestTheSearchForAShorterRunKeepsToMaxStates(t *testing.T) {
	// The reduced search drops the noise, and has few states. The plain one has thousands.
	noise := strings.Fields("a b c d e f g h i j k l")
	sys := toySystem{Nodes: 2, Network: unordered, Init: sending(noise...), Receive: func(*toyContext, *toy, model.ID, string) {}}
	for limit, shortest := range map[int]bool{100: false, 0: true} {
		r := must(explore.Check(t.Context(), sys, explore.Options{MaxStates: limit}, properties.AtEnd("p", failing)))
		if r.Verdict != explore.Violated || r.Shortest != shortest {
			t.Errorf("with at most %d states: shortest is %v in %s", limit, r.Shortest, summary(r))
		}
	}
}
