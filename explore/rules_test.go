package explore_test

// Each test here breaks a rule that the manual gives, and wants an error that names the
// function and the field. Those for the rules about values are in values_test.go.

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

func wantWords(t *testing.T, how string, err error, words []string) {
	t.Helper()
	if slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(fmt.Sprint(err), w) }) {
		t.Errorf("%s: the error is %v, want one with %q", how, err, words)
	}
}

// caught wants an exhaustive search to refuse a system.
func caught[N, M any](t *testing.T, sys model.System[N, M], p properties.Property[N, M], words ...string) {
	t.Helper()
	_, err := explore.Check(t.Context(), sys, explore.Options{}, p)
	wantWords(t, "Check", err, words)
}

// caughtEveryWay wants a random search to refuse it too.
func caughtEveryWay[N, M any](t *testing.T, sys model.System[N, M], p properties.Property[N, M], words ...string) {
	t.Helper()
	caught(t, sys, p, words...)
	_, err := explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 100}, p)
	wantWords(t, "Fuzz", err, words)
}

func fine[N, M any]() properties.Property[N, M] {
	return never("fine", func(model.State[N, M]) bool { return false })
}

type ledger struct {
	Ticks int
	Log   []int
}

type ledgerState = model.State[ledger, string]

// writing ticks so many times, and at the last tick writes a log that is out of order.
func writing(ticks int) model.System[ledger, string] {
	return model.System[ledger, string]{Nodes: 1, Actions: []model.Action[ledger, string]{{
		Name: "tick", When: func(_ model.ID, n ledger) bool { return n.Ticks < ticks },
		Do: func(_ *toyContext, n *ledger) {
			n.Ticks++
			if n.Ticks == ticks {
				n.Log = append(make([]int, 0, 4), 2, 1)
			}
		},
	}}}
}

func TestWhatOnlyReadsMustNotWrite(t *testing.T) {
	sorts := func(s ledgerState) bool { slices.Sort(s.Node(1).Log); return false }
	for ticks, check := range map[int]func(*testing.T, model.System[ledger, string], properties.Property[ledger, string], ...string){
		2: caughtEveryWay[ledger, string], 5000: caught[ledger, string],
	} {
		check(t, writing(ticks), never("sorted", sorts), "the check of the property sorted", "Log", "node 1")
		check(t, writing(ticks), properties.Sometimes("sorted", sorts), "the goal of the property sorted", "Log")
		check(t, writing(ticks), properties.AtEnd("sorted", rejecting(sorts)), "the check of the property sorted", "Log")
		check(t, writing(ticks), properties.LeadsTo("sorted", sorts, sorts), "the trigger of the property sorted", "Log")

		sys := writing(ticks)
		sys.Actions = append(sys.Actions, model.Action[ledger, string]{
			Name: "peek", When: func(_ model.ID, n ledger) bool { slices.Sort(n.Log); return false }, Do: func(*toyContext, *ledger) {},
		})
		check(t, sys, fine[ledger, string](), `the guard of "peek"`, "Log")

		sys = writing(ticks)
		sys.Bound = model.Bound[ledger, string]{Name: "b", Node: func(n ledger) bool { slices.Sort(n.Log); return true }}
		check(t, sys, fine[ledger, string](), "Bound.Node", "Log")
		sys.Bound = model.Bound[ledger, string]{Name: "b", State: func(s ledgerState) bool { return !sorts(s) }}
		check(t, sys, fine[ledger, string](), "Bound.State", "Log")
	}
}

func TestAMessageInFlightMustNotBeWritten(t *testing.T) {
	sys := model.System[int, []int]{
		Nodes: 1,
		Actions: []model.Action[int, []int]{{
			Name: "send", When: func(_ model.ID, n int) bool { return n == 0 },
			Do: func(c *model.Context[[]int], n *int) { *n++; c.Send(1, []int{2, 1}) },
		}},
		Receive: func(*model.Context[[]int], *int, model.ID, []int) {},
	}
	caughtEveryWay(t, sys, never("peek", func(s model.State[int, []int]) bool {
		for _, e := range s.InFlight() {
			slices.Sort(e.Msg)
		}
		return false
	}), "the check of the property peek", "message")
	caughtEveryWay(t, sys, properties.ChainAtMost[int]("peek", 9, func(m []int) properties.Link {
		slices.Sort(m)
		return properties.Apart
	}), "the link of the property peek", "message")
}

func TestNoAnswerMayDependOnCapacity(t *testing.T) {
	hasRoom := func(log []int) bool { return len(log) > 0 && len(log) < cap(log) }
	for _, ticks := range []int{2, 5000} {
		caught(t, writing(ticks), properties.Sometimes("room", func(s ledgerState) bool { return hasRoom(s.Node(1).Log) }),
			"the goal of the property room", "capacity", "Log")
		sys := writing(ticks)
		sys.Actions = append(sys.Actions, model.Action[ledger, string]{
			Name: "fill", When: func(_ model.ID, n ledger) bool { return hasRoom(n.Log) }, Do: func(*toyContext, *ledger) {},
		})
		caught(t, sys, fine[ledger, string](), `the guard of "fill"`, "capacity", "Log")
	}
}

func TestNoAnswerMayDependOnAGlobalPointer(t *testing.T) {
	type node struct {
		Role  *string
		Steps int
	}
	boss := new("boss")
	for _, steps := range []int{2, 300} {
		sys := model.System[node, string]{
			Nodes: 1, Init: func(_ *toyContext, n *node) { n.Role = boss },
			Actions: []model.Action[node, string]{{
				Name: "go", When: func(_ model.ID, n node) bool { return n.Steps < steps }, Do: func(_ *toyContext, n *node) { n.Steps++ },
			}},
		}
		isBoss := func(n node) bool { return n.Steps == steps && n.Role == boss }
		caught(t, sys, never("bossy", func(s model.State[node, string]) bool { return isBoss(s.Node(1)) }), "the property bossy", "pointer", "Role")
		sys.Actions = append(sys.Actions, model.Action[node, string]{
			Name: "rule", When: func(_ model.ID, n node) bool { return isBoss(n) }, Do: func(*toyContext, *node) {},
		})
		caught(t, sys, fine[node, string](), `the guard of "rule"`, "pointer", "Role")
	}
}

func TestAPropertyMustNotReadAnIgnoredField(t *testing.T) {
	type node struct {
		Votes int
		Last  model.ID `canvass:"-"`
	}
	sys := model.System[node, string]{
		Nodes:   3,
		Init:    func(c *toyContext, _ *node) { c.Send(1, "vote") },
		Receive: func(_ *toyContext, n *node, from model.ID, _ string) { *n = node{n.Votes + 1, from} },
	}
	for last := range model.ID(3) {
		wasLast := func(s model.State[node, string]) bool { return s.Node(1).Votes == 3 && s.Node(1).Last == last+1 }
		r, err := explore.Check(t.Context(), sys, explore.Options{}, never("order", wasLast))
		if err != nil || r.Verdict != explore.Violated {
			wantWords(t, "Check", err, []string{"the check of the property order", "ignored field", "Last"})
		}
	}
}

func TestNothingMayCountInSecret(t *testing.T) {
	type node struct {
		Ticks int `canvass:"-"`
		Fired bool
	}
	type action = model.Action[node, string]
	sys := model.System[node, string]{Nodes: 1}
	sys.Actions = []action{{Name: "tick", Do: func(_ *toyContext, n *node) { n.Ticks++; n.Fired = n.Ticks >= 100 }}}
	caughtEveryWay(t, sys, fine[node, string](), `the action "tick"`, "the ignored field", "Ticks")
	sys.Actions = []action{
		{Name: "tick", Do: func(_ *toyContext, n *node) { n.Ticks++ }},
		{Name: "fire", When: func(_ model.ID, n node) bool { return n.Ticks == 1000 }, Do: func(_ *toyContext, n *node) { n.Fired = true }},
	}
	caught(t, sys, fine[node, string](), `the guard of "fire"`, "the ignored field", "Ticks")

	// Here the count grows over a loop of two states, and of two nodes.
	live := model.System[*turnstile, string]{
		Nodes: 2, Live: true,
		Init: func(c *toyContext, n **turnstile) {
			gate, pushes := &turnstile{}, 0
			gate.push = func() {
				pushes++
				gate.Passed = pushes%2 + pushes/200
			}
			*n = gate
			sending("ball")(c, nil)
		},
		Receive: func(c *toyContext, n **turnstile, from model.ID, m string) { (*n).push(); c.Send(from, m) },
	}
	caught(t, live, fine[*turnstile, string](), "Receive", "closure")
}

func TestReceiveMustNotReadAnIgnoredField(t *testing.T) {
	type message struct {
		Payload int `canvass:"-"`
	}
	caught(t, model.System[int, message]{
		Nodes: 1,
		Actions: []model.Action[int, message]{{
			Name: "put", When: func(_ model.ID, n int) bool { return n == 0 },
			Do: func(c *model.Context[message], n *int) { *n = -1; c.Send(1, message{model.Pick(c, []int{1, 2})}) },
		}},
		Receive: func(_ *model.Context[message], n *int, _ model.ID, m message) { *n = m.Payload },
	}, fine[int, message](), "Receive", "the ignored field", "Payload")
}

func TestAGhostVariableIsCaught(t *testing.T) {
	// Either node may win, but only one does in any run.
	var winners sync.Map
	sys := toySystem{
		Nodes: 3, Init: func(c *toyContext, _ *toy) { c.Send(3, "ask") },
		Receive: func(c *toyContext, n *toy, from model.ID, m string) {
			if m == "yes" {
				winners.Store(c.Self(), true)
				n.N = 1
			} else if !n.Flag {
				n.Flag = true
				c.Send(from, "yes")
			}
		},
	}
	caught(t, sys, never("one-winner", func(s toyState) bool {
		_, other := winners.Load(model.ID(2))
		return s.Node(1).N == 1 && other
	}), "the property one-winner", "two answers")

	last := 0
	cycle := toySystem{Nodes: 1, Actions: []toyAction{{Name: "next", Do: func(_ *toyContext, n *toy) { n.N = (n.N + 1) % 3 }}}}
	caught(t, cycle, never("never-falls", func(s toyState) bool {
		fell := s.Node(1).N < last
		last = s.Node(1).N
		return fell
	}), "the property never-falls", "two answers")
}

func TestALateBranchIsAuditedToo(t *testing.T) {
	// A map of two goes astray one time in eight, so the audit misses it once in 5,000.
	sys := toySystem{Nodes: 1, Actions: []toyAction{{
		Name: "work", When: func(_ model.ID, n toy) bool { return n.N <= 9000 },
		Do: func(c *toyContext, n *toy) {
			n.N++
			if n.N == 9000 {
				for m := range map[string]bool{"a": true, "b": true} {
					c.Send(1, m)
				}
			}
		},
	}}, Receive: func(*toyContext, *toy, model.ID, string) {}}
	if _, err := explore.Check(t.Context(), sys, explore.Options{}); err == nil {
		caught(t, sys, fine[toy, string](), `the action "work"`, "not deterministic")
	}
}

func TestACostMustNotBeNegative(t *testing.T) {
	refund := properties.CostAtMost[toy]("refund", 9, func(e model.Event[string], _ []*model.Envelope[string]) int {
		return -len(strings.Repeat("x", either(0, 1)(e.Kind == model.Deliver)))
	})
	caughtEveryWay(t, counting(3), refund, "the property refund", "the price -1")
}

func TestAPatternThatMatchesNothingIsReported(t *testing.T) {
	sys := acting(func(*model.Context[any], *toy) {})
	sys.Ignore = []string{"explore_test.toy.Typo"}
	if r := must(explore.Check(t.Context(), sys, explore.Options{})); !strings.Contains(fmt.Sprint(r.Warnings), "toy.Typo") {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}

// The first run uses the variable up, and every later one finds a system that does nothing.
func TestAVariableThatIsUsedUpIsCaught(t *testing.T) {
	type system = model.System[int, int]
	spending := func(budget int) system {
		return system{Nodes: 1, Actions: []model.Action[int, int]{{
			Name: "spend", Fair: true,
			When: func(model.ID, int) bool { return budget > 0 },
			Do:   func(_ *model.Context[int], n *int) { *n++; budget-- },
		}}}
	}
	for culprit, build := range map[string]func() system{
		`the guard of "spend" at node 1`: func() system { return spending(1) },
		`"spend"`:                        func() system { return spending(3) },
		"Receive": func() system {
			var once sync.Once
			return system{
				Nodes:   1,
				Init:    func(c *model.Context[int], _ *int) { c.Send(1, 3) },
				Receive: func(_ *model.Context[int], n *int, _ model.ID, m int) { once.Do(func() { *n = m }) },
			}
		},
	} {
		three := func(s model.State[int, int]) bool { return s.Node(1) == 3 }
		for _, p := range []properties.Property[int, int]{never("three", three), properties.Eventually("three", three)} {
			_, err := explore.Check(t.Context(), build(), explore.Options{Workers: 1}, p)
			wantWords(t, "Check", err, []string{culprit})
			_, err = explore.Fuzz(t.Context(), build(), explore.Mix, explore.FuzzOptions{Runs: 100, Workers: 1}, p)
			wantWords(t, "Fuzz", err, []string{culprit})
		}
	}
}
