package explore_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/examples/rings"
	"github.com/canvassmc/canvass/examples/twophase"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type (
	ringState   = model.State[rings.Node, int]
	commitState = model.State[twophase.Node, twophase.Phase]
	countState  = model.State[int, int]
)

// counters returns nodes that each count up to their top, and never talk.
func counters(tops ...int) model.System[int, int] {
	return model.System[int, int]{Nodes: len(tops), Actions: []model.Action[int, int]{{
		Name: "up", Fair: true,
		When: func(self model.ID, n int) bool { return n < tops[self-1] },
		Do:   func(_ *model.Context[int], n *int) { *n++ },
	}}}
}

func wantReduced(t *testing.T, r *explore.Result, verdict explore.Verdict, reduction string, states int) {
	t.Helper()
	if r.Verdict != verdict || !slices.Contains(r.Reductions, reduction) || states > 0 && r.States != states {
		t.Errorf("%s with %v; want %s under %s, in %d states; unused: %v", summary(r), r.Reductions, verdict, reduction, states, r.Unused)
	}
}

func verdictsOf(r *explore.Result) (all []explore.Verdict) {
	for _, f := range r.Findings {
		all = append(all, f.Verdict)
	}
	return all
}

var oneLeaderInTheOpen = properties.Always("opaque", func(s ringState) error {
	leaders := 0
	for _, n := range s.Nodes() {
		if n.Leader {
			leaders++
		}
	}
	return falsity(leaders <= 1)
})

func TestARingTakesOneOrderOfItsSteps(t *testing.T) {
	r := must(explore.Check(t.Context(), rings.Peterson(60, false), explore.Options{}, rings.PetersonClaims...))
	wantReduced(t, r, explore.Holds, "partial-order", 421)
	c := must(explore.Cost(t.Context(), rings.Peterson(60, false), explore.Options{}, properties.Messages))
	if c.Fewest != 420 || c.Most != 420 {
		t.Errorf("the messages are %d to %d", c.Fewest, c.Most)
	}
}

func TestANodeThatNoPropertyReadsIsInvisible(t *testing.T) {
	apart := properties.Always("apart", func(s countState) error { return falsity(s.Node(1) != 1 || s.Node(2) != 2) })
	r := must(explore.Check(t.Context(), counters(1, 2, 10, 11, 12, 13, 14), explore.Options{}, apart))
	if r.Verdict != explore.Violated || len(r.Counterexample.Steps) != 3 {
		t.Error(summary(r))
	}
	r = must(explore.Check(t.Context(), counters(1, 1, 10, 11, 12, 13, 14), explore.Options{}, apart))
	wantReduced(t, r, explore.Holds, "partial-order", 63)
}

func TestAReductionThatOnePropertyRefusesServesTheOthers(t *testing.T) {
	props := append([]properties.Property[rings.Node, int]{oneLeaderInTheOpen}, rings.PetersonClaims...)
	r := must(explore.Check(t.Context(), rings.Peterson(30, false), explore.Options{MaxStates: 1000}, props...))
	if want := []explore.Verdict{explore.Incomplete, explore.Holds, explore.Holds}; !slices.Equal(verdictsOf(r), want) || !r.Capped {
		t.Errorf("%v, want %v", r.Findings, want)
	}
	if why := r.Unused["partial-order"]; !strings.Contains(why, "the property opaque reads every node") {
		t.Errorf("the reason is %q", why)
	}
}

func TestEachPropertyMayHoldUnderItsOwnReduction(t *testing.T) {
	sum := properties.Always("sum", func(s countState) error { return falsity(s.Node(1)+s.Node(2)+s.Node(3)+s.Node(4) <= 20) })
	sys := counters(5, 5, 5, 5)
	lopsided := properties.CostAtMost[int]("cost", 5, func(e model.Event[int], _ []*model.Envelope[int]) int {
		if e.Kind == model.Act && e.Node == 1 {
			return 1
		}
		return 0
	})
	r := must(explore.Check(t.Context(), sys, explore.Options{MaxStates: 200}, sum, lopsided))
	if r.Verdict != explore.Holds || len(r.Coverage.Gaps()) > 0 {
		t.Errorf("%s: %v", summary(r), r.Findings)
	}
}

func TestAnEndlessNodeHidesNoViolation(t *testing.T) {
	sys := counters(1<<30, 2)
	low := properties.Always("low", func(s countState) error { return falsity(s.Node(2) < 2) })
	r := must(explore.Check(t.Context(), sys, explore.Options{MaxStates: 2000}, low))
	if r.Verdict != explore.Violated || !r.Shortest || len(r.Counterexample.Steps) != 2 {
		t.Error(summary(r))
	}
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, low)); r.Verdict != explore.Violated || r.States > 10_000 {
		t.Error(summary(r))
	}
	high := properties.Sometimes("high", func(s countState) bool { return s.Node(2) == 2 })
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, high)); r.Verdict != explore.Holds {
		t.Error(summary(r))
	}
}

func TestAWitnessHidesNoPanicNearTheStart(t *testing.T) {
	sys := counters(9, 2)
	sys.Actions[0].Do = func(c *model.Context[int], n *int) {
		*n++
		if c.Self() == 2 && *n == 2 {
			panic("planted")
		}
	}
	r := must(explore.Check(t.Context(), sys, explore.Options{}, properties.Sometimes("five", func(s countState) bool { return s.Node(1) == 5 })))
	if r.Property != explore.Panic {
		t.Error(summary(r))
	}
}

// The partial order has the server queue every request first, and a queue has an image for each order.
func TestManyImagesHideNoShallowViolation(t *testing.T) {
	skipIfShort(t)
	type locker struct {
		Queue  []model.ID
		Inside bool
	}
	sys := model.System[locker, string]{
		Nodes: 11,
		Init: func(c *model.Context[string], _ *locker) {
			if c.Self() > 1 {
				c.Send(1, "ask")
			}
		},
		Receive: func(c *model.Context[string], n *locker, from model.ID, m string) {
			if m == "grant" {
				n.Inside = true
				return
			}
			n.Queue = append(n.Queue, from)
			if len(n.Queue) <= 2 {
				c.Send(from, "grant")
			}
		},
	}
	r := must(explore.Check(t.Context(), sys, explore.Options{MaxMemory: 200 << 20}, properties.AtMostOne[locker, string]("one", func(n locker) bool { return n.Inside })))
	if r.Verdict != explore.Violated || len(r.Counterexample.Steps) != 4 {
		t.Error(summary(r))
	}
}

func TestALoopPutsNoStepOffForEver(t *testing.T) {
	sys := counters(2, 2)
	sys.Actions[0].Do = func(c *model.Context[int], n *int) { *n = (*n + 1) % (1 + int(c.Self())) }
	low := properties.Always("low", func(s countState) error { return falsity(s.Node(2) < 2) })
	if r := must(explore.CheckWithout(t.Context(), sys, explore.Options{}, 0, low)); r.Verdict != explore.Violated {
		t.Error(summary(r))
	}
}

func TestARunFromAPartialOrderIsShrunk(t *testing.T) {
	// The run that the search finds has every other node count first, and no plain search gets so deep.
	sys := counters(40, 20, 21, 22, 23, 24, 25, 26)
	low := properties.Always("low", func(s countState) error { return falsity(s.Node(1) < 40) })
	r := must(explore.Check(t.Context(), sys, explore.Options{MaxStates: 5000}, low))
	if r.Verdict != explore.Violated || r.Shortest || len(r.Counterexample.Steps) != 40 {
		t.Fatal(summary(r))
	}
	must(explore.Replay(sys, &r.Counterexample.Trace, low))
}

func TestALopsidedPropertyIsAskedOfEveryImage(t *testing.T) {
	for manager := model.ID(1); manager <= 4; manager++ {
		only := properties.Always("only", func(s commitState) error {
			heard := s.Node(5).Heard
			return falsity(len(heard) != 1 || !heard[manager] || s.Node(manager%4+1).Phase != twophase.Aborted)
		})
		r := must(explore.CheckWithout(t.Context(), twophase.New(4), explore.Options{}, explore.PartialOrder, only))
		wantReduced(t, r, explore.Violated, "symmetry", 0)
		if run := must(explore.Replay(twophase.New(4), &r.Counterexample.Trace, only)); len(run.Steps) != 3 || run.Expect.Violated != "only" {
			t.Errorf("for manager %d: %s", manager, run)
		}
	}
}

func TestOneDeepStepBreaksASymmetry(t *testing.T) {
	// The coordinator takes one manager's word for another's, once it has heard from just these two.
	sys := twophase.New(6)
	receive := sys.Receive
	sys.Receive = func(c *model.Context[twophase.Phase], n *twophase.Node, from model.ID, m twophase.Phase) {
		if m == twophase.Prepared && n.Phase == twophase.Working && from == 5 && len(n.Heard) == 2 && n.Heard[2] && n.Heard[4] {
			n.Heard[3] = true
		}
		receive(c, n, from, m)
	}
	r := must(explore.Check(t.Context(), sys, explore.Options{}, twophase.Consistent))
	if r.Verdict != explore.Violated || !r.Shortest || len(r.Counterexample.Steps) != 12 {
		t.Error(summary(r))
	}
}

func TestALetterIsDeadOnlyIfItsImagesAre(t *testing.T) {
	for _, heeds := range []model.ID{2, 3} {
		// The server picks a client, and then writes to it. The search sees only one of the two picks.
		sys := model.System[int, string]{
			Nodes: 3,
			Actions: []model.Action[int, string]{{
				Name: "serve", When: func(self model.ID, n int) bool { return self == 1 && n >= 0 },
				Do: func(c *model.Context[string], n *int) {
					if *n == 0 {
						*n = int(model.Pick(c, c.Peers()))
						c.Send(model.ID(*n), "noise")
						return
					}
					c.Send(model.ID(*n), "news")
					*n = -1
				},
			}},
			Receive: func(c *model.Context[string], n *int, _ model.ID, m string) {
				if m == "news" && c.Self() == heeds {
					*n = 1
				}
			},
		}
		r := must(explore.CheckWithout(t.Context(), sys, explore.Options{}, explore.PartialOrder, properties.Sometimes("heard", func(s model.State[int, string]) bool { return s.Node(heeds) == 1 })))
		if r.Verdict != explore.Holds {
			t.Errorf("if node %d heeds the news: %s", heeds, summary(r))
		}
	}
}

func TestALetterHasOneImage(t *testing.T) {
	for _, odd := range []model.ID{2, 3} {
		sys := model.System[int, string]{
			Nodes: 3,
			Actions: []model.Action[int, string]{{
				Name: "write", When: func(self model.ID, n int) bool { return self > 1 && n < 2 },
				Do: func(c *model.Context[string], n *int) {
					*n++
					if c.Self() == odd && *n == 2 {
						c.Send(1, "xx")
					} else {
						c.Send(1, "x")
					}
				},
			}},
			Receive: func(_ *model.Context[string], n *int, _ model.ID, _ string) { *n++ },
		}
		// Only the odd node's second message is xx, so its two steps cannot both mirror the other's.
		if why := must(explore.Check(t.Context(), sys, explore.Options{})).Unused["symmetry"]; !strings.Contains(why, "sends xx to 1") {
			t.Errorf("with node %d odd, the reason is %q", odd, why)
		}
	}
}

func TestAPartialOrderKeepsEveryOrderOfRecords(t *testing.T) {
	sys := counters(1, 1)
	sys.Actions[0].Do = func(c *model.Context[int], n *int) {
		*n++
		if c.Self() == 2 || model.Pick(c, []bool{true, false}) {
			c.Record(0)
		}
	}
	order := properties.Observe(func(ids *[]model.ID, id model.ID, _ int) { *ids = append(*ids, id) })
	p := properties.With(order, properties.Always("order", func(s countState) error {
		return falsity(!slices.Equal(properties.Observed(s, order), []model.ID{2, 1}))
	}))
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, p)); r.Verdict != explore.Violated {
		t.Error(summary(r))
	}
}

func TestTheReportSaysWhyNodesAreNotAlike(t *testing.T) {
	sys := model.System[int, string]{
		Nodes: 3,
		Init: func(c *model.Context[string], _ *int) {
			if c.Self() != 2 {
				c.Send(2, "ask")
			}
		},
		Receive: func(c *model.Context[string], _ *int, from model.ID, m string) {
			if m == "ask" && from == 1 {
				c.Send(from, "yes")
			}
		},
	}
	r := must(explore.Check(t.Context(), sys, explore.Options{}))
	for _, want := range []string{"node 2 treats 1 and 3 differently", "node 2 gets ask from 1, sends yes to 1", "node 2 gets ask from 3"} {
		if why := r.Unused["symmetry"]; !strings.Contains(why, want) {
			t.Errorf("the reason lacks %q:\n%s", want, why)
		}
	}
}

func TestTooManyImagesTurnSymmetryOff(t *testing.T) {
	sum := properties.Always("sum", func(s countState) error {
		total := 0
		for _, n := range s.Nodes() {
			total += n
		}
		return falsity(total >= 0)
	})
	r := must(explore.Check(t.Context(), counters(3, 3, 3, 3, 3, 3, 3, 3), explore.Options{}, sum))
	if r.Verdict != explore.Holds || r.States != 1<<16 || !strings.Contains(r.Unused["symmetry"], "too many orders") {
		t.Error(summary(r), r.Unused)
	}
}

func TestOnlyClaimsAboutNodesDoWithoutLosses(t *testing.T) {
	sys := model.System[int, int]{
		Nodes: 2, Network: model.Network{Unordered: true, Lossy: true},
		Init:    func(c *model.Context[int], _ *int) { c.Send(2, 0) },
		Receive: func(_ *model.Context[int], n *int, _ model.ID, _ int) { *n++ },
	}
	few := properties.Always("few", func(s countState) error { return falsity(s.Node(1)+s.Node(2) <= 2) })
	wantReduced(t, must(explore.Check(t.Context(), sys, explore.Options{}, few)), explore.Holds, "loss", 4)
	all := properties.AtEnd("all", func(s countState) error { return falsity(s.Node(2) == 2) })
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, few, all)); r.Property != "all" {
		t.Error(summary(r))
	}
}

func TestNodesThatSetTimersOrAreObservedAreNotSwapped(t *testing.T) {
	sys := counters(1, 1, 1, 1)
	sys.Actions[0].Do = func(c *model.Context[int], n *int) {
		*n++
		if c.Self() <= 2 {
			c.Record(0)
		}
	}
	order := properties.Observe(func(ids *[]model.ID, id model.ID, _ int) { *ids = append(*ids, id) })
	for _, bad := range [][]model.ID{{1, 2}, {2, 1}} {
		p := properties.With(order, properties.Always("order", func(s countState) error { return falsity(!slices.Equal(properties.Observed(s, order), bad)) }))
		wantReduced(t, must(explore.Check(t.Context(), sys, explore.Options{}, p)), explore.Violated, "symmetry", 0)
	}

	sys = model.System[int, int]{
		Nodes:   2,
		Init:    func(c *model.Context[int], _ *int) { c.SetTimer("t", time.Duration(c.Self())*time.Second) },
		Timeout: func(_ *model.Context[int], n *int, _ string) { *n++ },
	}
	inOrder := properties.Always("in-order", func(s countState) error { return falsity(s.Node(1) >= s.Node(2)) })
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, inOrder)); r.Verdict != explore.Holds || r.Unused["symmetry"] == "" {
		t.Error(summary(r), r.Unused)
	}
}

func TestASettledTriggerStaysCovered(t *testing.T) {
	done := func(node model.ID) func(countState) bool { return func(s countState) bool { return s.Node(node) == 2 } }
	skipped := properties.Sometimes("last-first", func(s countState) bool { return s.Node(3) == 1 && s.Node(1) == 0 })
	r := must(explore.Check(t.Context(), counters(2, 2, 9), explore.Options{}, properties.LeadsTo("follows", done(1), done(2)), skipped))
	if r.Verdict != explore.Holds || len(r.Coverage.Gaps()) > 0 {
		t.Error(summary(r), r.Coverage.Gaps())
	}
}

func TestClaimsAboutViewsBlameTheirNodes(t *testing.T) {
	self := func(n int) int { return n }
	for want, p := range map[string]properties.Property[int, int]{
		"it is true of both node 2 and node 3": properties.AtMostOne[int, int]("p", func(n int) bool { return n == 2 }),
		"node 2 has 2 and node 3 has 3":        properties.Agree[int, int]("p", func(n int) (int, bool) { return n, n > 1 }),
		"nodes 3 and 2: too far apart": properties.EveryPair[int, int]("p", self, func(a, b int) error {
			if a == 3 && b == 2 {
				return errors.New("too far apart")
			}
			return nil
		}),
		"[2 3] are high": properties.Views("p", func(n int) bool { return n > 1 }, func(s model.State[bool, int]) error {
			if s.Node(2) && s.Node(3) {
				return properties.Errorf("%v are high", []model.ID{2, 3})
			}
			return nil
		}),
	} {
		run := must(explore.Check(t.Context(), counters(1, 2, 3), explore.Options{}, p)).Counterexample
		if run == nil || run.Reason != want || !slices.Equal(slices.Sorted(slices.Values(run.Blamed)), []model.ID{2, 3}) {
			t.Errorf("%v, want %q", run, want)
		}
		if r := must(explore.Check(t.Context(), counters(1, 1, 3), explore.Options{}, p)); r.Verdict != explore.Holds && !strings.HasPrefix(want, "node 2 has") {
			t.Error(summary(r))
		}
	}
	for _, p := range []properties.Property[int, int]{
		properties.AtMostOne[int, int]("p", nil), properties.Agree[int, int, int]("p", nil),
		properties.EveryPair[int, int]("p", self, nil), properties.Views[int, int]("p", self, nil),
	} {
		if _, err := explore.Check(t.Context(), counters(1), explore.Options{}, p); err == nil {
			t.Error("a claim with no function is taken")
		}
	}
}
