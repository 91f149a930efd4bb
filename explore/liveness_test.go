package explore_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
)

func failing(toyState) error { return errors.New("it is wrong") }

// retrying tries again and again, with ever higher numbers, up to a bound of three. A
// try succeeds, and sets the flag, if it picks true among the outcomes.
func retrying(outcomes ...bool) toySystem {
	return toySystem{
		Nodes: 1,
		Actions: []toyAction{{
			Name: "try", Fair: true, When: func(_ model.ID, n toy) bool { return !n.Flag },
			Do: func(c *toyContext, n *toy) { *n = toy{n.N + 1, model.Pick(c, outcomes)} },
		}},
		Bound: model.Bound[toy, string]{Name: "three tries", Node: func(n toy) bool { return n.N <= 3 }},
	}
}

func tried(times int) func(toyState) bool {
	return func(s toyState) bool { return s.Node(1).N == times }
}

func TestOneLuckyRunProvesNoLiveness(t *testing.T) {
	for _, p := range []properties.Property[toy, string]{
		properties.Terminates[toy, string]("p", nil), properties.Eventually("p", flagged(1)),
		properties.EventuallyAlways("p", flagged(1)), properties.LeadsTo("p", tried(1), flagged(1)),
	} {
		const reason = "the bound cuts 2 runs short while p is still open; no counterexample lies within the bound"
		expect(t, retrying(true, false), want{verdict: explore.Incomplete, text: reason}, p)
		r := must(explore.Check(t.Context(), retrying(true, false), explore.Options{}, p))
		run := r.Findings[0].CutRun
		if !r.Bounded || r.Cut != 2 || len(run.Steps) != 3 || !strings.Contains(run.Reason, "where node 1 does try, picks true") {
			t.Errorf("%+v, with the run\n%s", r, run)
		}
	}
}

func TestWhatIsSettledWithinTheBoundHolds(t *testing.T) {
	expect(t, retrying(false), want{verdict: explore.Holds},
		properties.Eventually("second", tried(2)), properties.LeadsTo("next", tried(1), tried(3)),
		properties.Sometimes("third", tried(3)), never("fourth", tried(4)))
}

func TestABoundMayHideWhatAClaimIsAbout(t *testing.T) {
	for reason, p := range map[string]properties.Property[toy, string]{
		"no run that meets it lies within the bound":              properties.Sometimes("p", tried(4)),
		"no run ends, so p was never put to the test":             properties.AtEnd("p", failing),
		"no run comes to rest, so p was never put to the test":    properties.AtRest("p", failing),
		"the trigger never holds, so p was never put to the test": properties.LeadsTo("p", tried(4), flagged(1)),
	} {
		expect(t, retrying(false), want{verdict: explore.Incomplete, text: reason}, p)
	}
}

func TestAnUnrelatedBoundHidesNoViolation(t *testing.T) {
	sys := retrying(false)
	sys.Nodes = 2
	sys.Actions[0].When = only(1)
	expect(t, sys, want{verdict: explore.Incomplete}, properties.Eventually("served", flagged(2)))
}

func TestAClaimAboutEndsNeedsAnEnd(t *testing.T) {
	r := must(explore.Check(t.Context(), bouncing(), explore.Options{}, properties.AtEnd("p", failing)))
	if r.Verdict != explore.Incomplete || r.Bounded || r.Reason != "no run ends, so p was never put to the test" {
		t.Errorf("%+v", r)
	}
}

func TestRandomRunsThatAreAllCutJudgeNothing(t *testing.T) {
	for _, p := range []properties.Property[toy, string]{
		properties.Terminates[toy, string]("p", nil), properties.AtEnd("p", failing), properties.AtRest("p", failing),
		properties.Eventually("p", flagged(1)), properties.EventuallyAlways("p", tried(3)), properties.LeadsTo("p", tried(1), flagged(1)),
	} {
		r := must(explore.Fuzz(t.Context(), retrying(false), explore.Mix, explore.FuzzOptions{Runs: 20}, p))
		if r.Verdict != explore.Incomplete || !r.Bounded || !strings.HasPrefix(r.Reason, "no run could be judged for p") {
			t.Errorf("kind %d: %+v", specOf(p).Kind, r)
		}
	}
	r := must(explore.Fuzz(t.Context(), retrying(false), explore.Mix, explore.FuzzOptions{Runs: 20}, properties.Eventually("p", tried(2))))
	if r.Verdict != explore.NotFound {
		t.Errorf("with a goal that is met: %+v", r)
	}
}

func TestADeferredMessageIsNoTermination(t *testing.T) {
	sys := toySystem{Nodes: 2, Init: sending("noise", "work"), Receive: func(c *toyContext, _ *toy, _ model.ID, m string) {
		if m == "work" {
			c.Defer()
		}
	}}
	ends := properties.Terminates[toy, string]("ends", nil)
	for _, sys.Network = range []model.Network{{}, unordered, {Lossy: true}, {Unordered: true, Duplicating: true}} {
		expect(t, sys, want{verdict: explore.Violated, text: "node 2 deferring work from node 1 for ever"}, ends)
	}
	// On a link that is a set, a message that has been handled stays too, and is no fault.
	sys.Init = sending("noise")
	expect(t, sys, want{verdict: explore.Holds}, ends)
}

func TestAnActionThatIsNotFairMayNeverHappen(t *testing.T) {
	sys := toySystem{
		Nodes: 2,
		Actions: []toyAction{{
			Name: "ask", When: func(self model.ID, n toy) bool { return self == 1 && !n.Flag },
			Do: func(c *toyContext, n *toy) { n.Flag = true; c.Send(2, "request") },
		}},
		Receive: func(_ *toyContext, n *toy, _ model.ID, _ string) { n.Flag = true },
	}
	for _, p := range []properties.Property[toy, string]{properties.Eventually("p", flagged(2)), properties.EventuallyAlways("p", flagged(2))} {
		sys.Actions[0].Fair = false
		expect(t, sys, want{verdict: explore.Violated, text: "after 0 steps: the run may stop"}, p)
		if r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 1}, p)); r.Verdict != explore.Violated {
			t.Errorf("at random: %+v", r)
		}
		sys.Actions[0].Fair = true
		expect(t, sys, want{verdict: explore.Holds}, p)
	}
	sys.Actions[0].Fair = false
	expect(t, sys, want{verdict: explore.Holds}, properties.LeadsTo("served", flagged(1), flagged(2)))
}

func TestAClaimAboutEveryRest(t *testing.T) {
	// Node 1 counts to three and tells node 2 each time, or skips the second time.
	replicas := func(skips bool) toySystem {
		return toySystem{
			Nodes: 2,
			Actions: []toyAction{{
				Name: "write", When: func(self model.ID, n toy) bool { return self == 1 && n.N < 3 },
				Do: func(c *toyContext, n *toy) {
					n.N++
					if n.N != 2 || !skips {
						c.Send(2, strings.Repeat("x", n.N))
					}
				},
			}},
			Receive: func(_ *toyContext, n *toy, _ model.ID, m string) { n.N = len(m) },
		}
	}
	agree := rejecting(func(s toyState) bool { return s.Node(1).N != s.Node(2).N })
	expect(t, replicas(false), want{verdict: explore.Holds}, properties.AtRest("agree", agree))
	expect(t, replicas(true), want{verdict: explore.Holds}, properties.AtEnd("agree", agree))
	expect(t, replicas(true), want{verdict: explore.Violated, steps: 3}, properties.AtRest("agree", agree))
	r := must(explore.Fuzz(t.Context(), replicas(true), explore.Mix, explore.FuzzOptions{Runs: 50}, properties.AtRest("agree", agree)))
	if r.Verdict != explore.Violated || len(r.Counterexample.Steps) != 3 {
		t.Errorf("at random: %+v", r)
	}
}

func TestTheElectionMayNotRelyOnAnotherWaking(t *testing.T) {
	skipIfShort(t)
	cfg := mutant("tie-attacker", 4)
	for _, name := range []string{"termination", "elected"} {
		expect(t, must(election.New(cfg)), want{verdict: explore.Violated, steps: 6}, claim(cfg, name)...)
		correct := election.Config{N: 3}
		expect(t, must(election.New(correct)), want{verdict: explore.Holds}, claim(correct, name)...)
	}
}
