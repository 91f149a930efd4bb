package explore_test

// Each test here is a kind of fault that some other checker has had, as a tiny
// system with its right answer.

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A toy is the node of most of them.
type toy struct {
	N    int
	Flag bool
}

type (
	toySystem  = model.System[toy, string]
	toyContext = model.Context[string]
	toyAction  = model.Action[toy, string]
	toyState   = model.State[toy, string]
)

func only(id model.ID) func(model.ID, toy) bool {
	return func(self model.ID, _ toy) bool { return self == id }
}

// sending has node 1 send the messages to node 2 at start-up.
func sending(messages ...string) func(*toyContext, *toy) {
	return func(c *toyContext, _ *toy) {
		for i := 0; i < len(messages) && c.Self() == 1; i++ {
			c.Send(2, messages[i])
		}
	}
}

func flagged(id model.ID) func(toyState) bool {
	return func(s toyState) bool { return s.Node(id).Flag }
}

func never[N, M any](name string, bad func(model.State[N, M]) bool) properties.Property[N, M] {
	return properties.Always(name, rejecting(bad))
}

func rejecting[N, M any](bad func(model.State[N, M]) bool) func(model.State[N, M]) error {
	return func(s model.State[N, M]) error {
		if bad(s) {
			return errors.New("it happened")
		}
		return nil
	}
}

var everyWay = []explore.Options{{NoReduce: true, Workers: 1}, {NoReduce: true, Workers: 8}, {Workers: 1}, {Workers: 8}}

// A want is what a check must give. Its zero fields are not looked at.
type want struct {
	verdict     explore.Verdict
	steps, loop int
	counts      counts // without reduction
	text        string // in the counterexample or the reason
	caps        explore.Options
}

func expect[N, M any](t *testing.T, sys model.System[N, M], w want, props ...properties.Property[N, M]) {
	t.Helper()
	shareSmallSystems(t)
	for _, way := range everyWay {
		opts := w.caps
		opts.NoReduce, opts.Workers = way.NoReduce, way.Workers
		r := must(explore.Check(t.Context(), sys, opts, props...))
		got := w
		got.verdict = r.Verdict
		if run := r.Counterexample; run != nil && w.steps+w.loop > 0 {
			got.steps, got.loop = len(run.Steps)-run.Loop, run.Loop
		}
		if opts.NoReduce && w.counts.transitions > 0 {
			got.counts = counts{r.States, r.Transitions, r.Depth}
		} else if opts.NoReduce && w.counts.states > 0 {
			got.counts.states = r.States
		}
		if got.verdict != w.verdict || got.steps != w.steps || got.loop != w.loop || got.counts != w.counts || !strings.Contains(summary(r), w.text) {
			t.Errorf("%+v: %s\nwant %+v", way, summary(r), w)
		}
	}
}

func TestLivenessWherePathsJoin(t *testing.T) {
	for _, pair := range [][2]string{{"x", "y"}, {"y", "x"}} {
		sys := toySystem{Nodes: 2, Network: unordered, Init: sending("x", "y"),
			Receive: func(_ *toyContext, n *toy, _ model.ID, m string) { n.N, n.Flag = n.N+1, n.N == 0 && m == pair[0] }}
		expect(t, sys, want{verdict: explore.Violated, steps: 2, counts: counts{states: 4}, text: "1. node 2 gets " + pair[1]},
			properties.Eventually("lit", flagged(2)))
	}
}

func bouncing() toySystem {
	return toySystem{Nodes: 2, Init: sending("token"),
		Receive: func(c *toyContext, _ *toy, from model.ID, m string) { c.Send(from, m) }}
}

func TestLivenessOnACycle(t *testing.T) {
	expect(t, bouncing(), want{verdict: explore.Violated, loop: 2}, properties.Eventually("done", flagged(1)))
}

func TestFairnessIsOfSteps(t *testing.T) {
	flip := func(_ *toyContext, n *toy) { n.N ^= 1 }
	sys := toySystem{Nodes: 1, Actions: []toyAction{{Name: "U", Do: flip}, {Name: "F", Do: flip, Fair: true}}}
	done := properties.Eventually("done", flagged(1))
	expect(t, sys, want{verdict: explore.Violated, loop: 2, text: "does F"}, done)
	sys.Actions[1].Do = func(_ *toyContext, n *toy) { n.N, n.Flag = n.N^1, true }
	expect(t, sys, want{verdict: explore.Holds}, done)
	sys.Actions[0].Fair, sys.Actions[1].Fair = true, false
	expect(t, sys, want{verdict: explore.Violated, loop: 2, text: "does U"}, done)
}

func TestAnIdleNodeChangesNoVerdict(t *testing.T) {
	sys := toySystem{Nodes: 2, Init: sending("put"), Receive: func(_ *toyContext, n *toy, _ model.ID, _ string) { n.Flag = true }}
	for range 2 {
		expect(t, sys, want{verdict: explore.Holds, counts: counts{2, 1, 1}},
			properties.Eventually("put", flagged(2)), properties.EventuallyAlways("stays", flagged(2)),
			properties.Terminates[toy, string]("ends", nil))
		expect(t, sys, want{verdict: explore.Violated, steps: 1}, properties.AtEnd("empty", rejecting(flagged(2))))
		sys.Nodes, sys.Actions = 3, []toyAction{{Name: "idle", When: only(3), Do: func(*toyContext, *toy) {}}}
	}
}

func climbing(nodes int, first ...int) toySystem {
	return toySystem{Nodes: nodes, Actions: []toyAction{{
		Name: "climb", When: func(_ model.ID, n toy) bool { return n.N < 5 },
		Do: func(c *toyContext, n *toy) {
			if n.N++; n.N == 1 {
				n.N = model.Pick(c, first)
			}
		},
	}}}
}

func TestDepthDoesNotVary(t *testing.T) {
	for range 10 {
		expect(t, climbing(4, 1, 3), want{verdict: explore.Holds, counts: counts{1296, 5184, 12}})
	}
}

func TestADepthBoundHidesNothingWithinIt(t *testing.T) {
	atFive := never("five", func(s toyState) bool { return s.Node(1).N == 5 })
	for _, order := range [][]int{{1, 3}, {3, 1}} {
		expect(t, climbing(1, order...), want{verdict: explore.Violated, steps: 3, caps: explore.Options{MaxDepth: 3}}, atFive)
		expect(t, climbing(1, order...), want{verdict: explore.Incomplete, text: "depth bound of 2", caps: explore.Options{MaxDepth: 2}}, atFive)
		expect(t, climbing(1, order...), want{verdict: explore.Holds, caps: explore.Options{MaxDepth: 3}})
	}
}

func TestEqualMessagesStayApart(t *testing.T) {
	sys := toySystem{Nodes: 2, Network: unordered, Init: sending("inc", "inc"),
		Receive: func(_ *toyContext, n *toy, _ model.ID, _ string) { n.N++ }}
	below := func(limit int) properties.Property[toy, string] {
		return never("count", func(s toyState) bool { return s.Node(2).N >= limit })
	}
	expect(t, sys, want{verdict: explore.Violated, steps: 2, counts: counts{states: 3}}, below(2))
	expect(t, sys, want{verdict: explore.Holds, counts: counts{states: 3}}, below(3))
	for _, sys.Network = range []model.Network{{Unordered: true, Duplicating: true}, {Duplicating: true}} {
		expect(t, sys, want{verdict: explore.Violated, steps: 3}, below(3))
	}
}

func collecting[N any](t *testing.T, states int, add func(*N, model.ID)) {
	t.Helper()
	expect(t, model.System[N, int]{
		Nodes: 5,
		Init: func(c *model.Context[int], _ *N) {
			if c.Self() < 5 {
				c.Send(5, 0)
			}
		},
		Receive: func(_ *model.Context[int], n *N, from model.ID, _ int) { add(n, from) },
	}, want{verdict: explore.Holds, counts: counts{states: states}})
}

func collectingAnywhere[V any](t *testing.T, states int, add func(V, model.ID) V) {
	type hidden struct{ v V }
	collecting(t, states, func(n *V, id model.ID) { *n = add(*n, id) })
	collecting(t, states, func(n *hidden, id model.ID) { n.v = add(n.v, id) })
	collecting(t, states, func(n **hidden, id model.ID) {
		if *n == nil {
			*n = &hidden{}
		}
		(*n).v = add((*n).v, id)
	})
	collecting(t, states, func(n *any, id model.ID) {
		h, _ := (*n).(hidden)
		*n = hidden{add(h.v, id)}
	})
}

func TestEqualSetsAreOneState(t *testing.T) {
	collectingAnywhere(t, 16, func(set map[model.ID]bool, id model.ID) map[model.ID]bool {
		if set == nil {
			set = map[model.ID]bool{}
		}
		set[id] = true
		return set
	})
	collectingAnywhere(t, 65, func(list []model.ID, id model.ID) []model.ID { return append(list, id) })
}

func TestAPrivateLoopHidesNothing(t *testing.T) {
	sys := toySystem{Nodes: 2, Init: sending("bad"),
		Actions: []toyAction{{Name: "flip", When: only(1), Do: func(_ *toyContext, n *toy) { n.N ^= 1 }}},
		Receive: func(_ *toyContext, n *toy, _ model.ID, _ string) { n.Flag = true }}
	expect(t, sys, want{verdict: explore.Violated, steps: 1}, never("bad", flagged(2)))
}

func TestALetterCanComeBackToLife(t *testing.T) {
	sys := toySystem{Nodes: 2, Init: sending("go"),
		Actions: []toyAction{{Name: "arm", When: only(2), Do: func(_ *toyContext, n *toy) { n.N = 1 }}},
		Receive: func(_ *toyContext, n *toy, _ model.ID, _ string) { n.Flag = n.N == 1 }}
	expect(t, sys, want{verdict: explore.Violated, steps: 2}, never("bad", flagged(2)))
}

func counting(limit int) toySystem {
	sys := bouncing()
	sys.Receive = func(c *toyContext, n *toy, from model.ID, m string) {
		if n.N++; n.N < limit {
			c.Send(from, m)
		}
	}
	return sys
}

func TestACapIsNoSuccess(t *testing.T) {
	skipIfShort(t)
	high := never("high", func(s toyState) bool { return s.Node(1).N+s.Node(2).N >= 9000 })
	expect(t, counting(5000), want{verdict: explore.Incomplete, text: "more than 1000 states", caps: explore.Options{MaxStates: 1000}}, high)
	expect(t, counting(5000), want{verdict: explore.Violated, steps: 9000}, high)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r := must(explore.Check(ctx, counting(5000), explore.Options{}, high)); r.Verdict != explore.Incomplete {
		t.Errorf("cancelled: %s", summary(r))
	}
	if r := must(explore.Fuzz(ctx, counting(5), explore.Mix, explore.FuzzOptions{}, high)); r.Verdict != explore.Incomplete {
		t.Errorf("cancelled: %+v", r)
	}
}

func TestABoundThatCutsEveryRunProvesNoLiveness(t *testing.T) {
	sys := counting(100)
	sys.Bound = model.Bound[toy, string]{Name: "three", Node: func(n toy) bool { return n.N <= 3 }}
	two := func(s toyState) bool { return s.Node(1).N == 2 }
	for _, p := range []properties.Property[toy, string]{
		properties.Eventually("p", flagged(1)), properties.EventuallyAlways("p", flagged(1)),
		properties.LeadsTo("p", two, flagged(1)), properties.Terminates[toy, string]("p", nil),
	} {
		expect(t, sys, want{verdict: explore.Incomplete, text: "the bound cuts 1 run short while p is still open"}, p)
	}
	expect(t, sys, want{verdict: explore.Holds}, properties.Eventually("two", two))
}

func TestWorkersNeverHang(t *testing.T) {
	before := runtime.NumGoroutine()
	expect(t, toySystem{Nodes: 1}, want{verdict: explore.Holds, counts: counts{states: 1}})
	expect(t, climbing(1, 4), want{verdict: explore.Holds, counts: counts{3, 2, 2}})
	expect(t, toySystem{Nodes: 1}, want{verdict: explore.Violated, text: "after 0 steps"}, never("start", func(toyState) bool { return true }))

	sys := climbing(4, 1, 3)
	sys.Actions = append(sys.Actions, toyAction{Name: "fall", Do: func(*toyContext, *toy) { panic("ouch") },
		When: func(self model.ID, n toy) bool { return self == 2 && n.N == 5 }})
	expect(t, sys, want{verdict: explore.Violated, steps: 4, text: "node 2 panicked: ouch"})
	sys.Actions[1].When = func(_ model.ID, n toy) bool { return 1/(5-n.N) > 1 }
	expect(t, sys, want{verdict: explore.Violated, steps: 3, text: "divide by zero"})
	expect(t, climbing(4, 1, 3), want{verdict: explore.Violated, steps: 3, text: "the property panicked"},
		never("fragile", func(s toyState) bool { return 1/(5-s.Node(3).N) > 1 }))

	for wait := time.Millisecond; runtime.NumGoroutine() > before; wait *= 2 {
		if time.Sleep(wait); wait > 5*time.Second {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	}
}

func TestAnIgnoredMessageBlocksNoLink(t *testing.T) {
	sys := toySystem{Nodes: 2, Init: sending("noise", "bad"),
		Receive: func(_ *toyContext, n *toy, _ model.ID, m string) { n.Flag = n.Flag || m == "bad" }}
	expect(t, sys, want{verdict: explore.Violated, steps: 2}, never("bad", flagged(2)))
}

func expectError[N, M any](t *testing.T, sys model.System[N, M], words ...string) {
	t.Helper()
	for _, opts := range everyWay {
		_, err := explore.Check(t.Context(), sys, opts)
		if slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(fmt.Sprint(err), w) }) {
			t.Errorf("%+v: the error is %v, want one with %q", opts, err, words)
		}
	}
}

func TestHiddenRandomnessIsAnError(t *testing.T) {
	anyPeer := func(c *toyContext, _ *toy) {
		for peer := range map[model.ID]bool{2: true, 3: true} {
			if c.Self() == 1 {
				c.Send(peer, "hello")
			}
			break
		}
	}
	sys := toySystem{Nodes: 3, Receive: func(*toyContext, *toy, model.ID, string) {}, Actions: []toyAction{{
		Name: "greet", When: func(self model.ID, n toy) bool { return self == 1 && !n.Flag },
		Do: func(c *toyContext, n *toy) { n.Flag = true; anyPeer(c, n) },
	}}}
	expectError(t, sys, "node 1 does greet", "ranging over a map")
	if _, err := explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 100}); !strings.Contains(fmt.Sprint(err), "node 1 does greet") {
		t.Errorf("at random, the error is %v", err)
	}
	sys.Actions, sys.Init = nil, anyPeer
	expectError(t, sys, "node 1 starts", "ranging over a map")
}

func TestAnEndlessModelSaysWhatGrows(t *testing.T) {
	skipIfShort(t)
	type diary struct {
		Awake bool
		Log   []int
	}
	caps := explore.Options{MaxMemory: 32 << 20}
	expect(t, model.System[diary, int]{Nodes: 1, Actions: []model.Action[diary, int]{{
		Name: "write", Do: func(_ *model.Context[int], n *diary) { n.Awake, n.Log = !n.Awake, append(n.Log, 0) },
	}}}, want{verdict: explore.Incomplete, text: "used up its memory; the field Log of node 1", caps: caps})
	expect(t, toySystem{Nodes: 2,
		Actions: []toyAction{{Name: "nag", When: only(1), Do: func(c *toyContext, _ *toy) { c.Send(2, "ping") }}},
		Receive: func(c *toyContext, _ *toy, _ model.ID, _ string) { c.Defer() },
	}, want{verdict: explore.Incomplete, text: "the link from node 1 to node 2", caps: caps})
}
