package explore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

type (
	wordSystem = model.System[string, string]
	wordState  = model.State[string, string]
)

// saying returns a system in which node 1 sends each letter of a text to node 2, which keeps what it hears.
func saying(text string) wordSystem {
	return wordSystem{
		Nodes: 2,
		Init: func(c *model.Context[string], _ *string) {
			for i := 0; i < len(text) && c.Self() == 1; i++ {
				c.Send(2, text[i:i+1])
			}
		},
		Receive: func(_ *model.Context[string], heard *string, _ model.ID, m string) { *heard += m },
	}
}

func hears(text string) properties.Property[string, string] {
	return properties.Always("unheard", func(s wordState) error {
		if s.Node(2) == text {
			return errors.New("it is heard")
		}
		return nil
	})
}

// wantVerdict checks a property in every way, and by random runs, and replays what those find.
func wantVerdict[N, M any](t *testing.T, sys model.System[N, M], p properties.Property[N, M], want explore.Verdict) {
	t.Helper()
	runs := []*trace.Run{must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 2000, MaxSteps: 30}, p)).Counterexample}
	for _, opts := range everyWay {
		r := must(explore.Check(t.Context(), sys, opts, p))
		if r.Verdict != want {
			t.Fatalf("%s, want %s", summary(r), want)
		}
		runs = append(runs, r.Counterexample)
	}
	for _, run := range runs {
		if (run != nil) != (want == explore.Violated) {
			t.Fatalf("the verdict is %s, and a search gives the run %v", want, run)
		}
		if run != nil {
			must(explore.Replay(sys, must(trace.Parse("found", run.Bytes())), p))
		}
	}
}

func TestResendUntilAcknowledged(t *testing.T) {
	sys := model.System[bool, string]{
		Nodes:   2,
		Network: model.Network{Unordered: true, Duplicating: true, Lossy: true},
		Actions: []model.Action[bool, string]{{
			Name: "resend", Fair: true,
			When: func(self model.ID, acked bool) bool { return self == 1 && !acked },
			Do:   func(c *model.Context[string], _ *bool) { c.Send(2, "data") },
		}},
		Receive: func(c *model.Context[string], acked *bool, from model.ID, m string) {
			if m == "data" {
				c.Send(from, "ack")
			} else {
				*acked = true
			}
		},
	}
	acked := properties.Eventually("acked", func(s model.State[bool, string]) bool { return s.Node(1) })
	wantVerdict(t, sys, acked, explore.Violated)
	sys.Losses = 2
	wantVerdict(t, sys, acked, explore.Holds)
	sys.Losses, sys.Network.FairLoss = 0, true
	wantVerdict(t, sys, acked, explore.Holds)
	sys.Partitions = 1
	wantVerdict(t, sys, acked, explore.Violated)
	sys.Heals = true
	wantVerdict(t, sys, acked, explore.Holds)
}

func TestStrongFairness(t *testing.T) {
	sys := model.System[int, int]{Nodes: 1, Actions: []model.Action[int, int]{
		{Name: "blink", Fair: true, When: func(_ model.ID, n int) bool { return n < 2 }, Do: func(_ *model.Context[int], n *int) { *n ^= 1 }},
		{Name: "catch", Fair: true, When: func(_ model.ID, n int) bool { return n == 1 }, Do: func(_ *model.Context[int], n *int) { *n = 2 }},
	}}
	caught := properties.Eventually("caught", func(s model.State[int, int]) bool { return s.Node(1) == 2 })
	wantVerdict(t, sys, caught, explore.Violated)
	sys.Actions[1].StronglyFair = true
	wantVerdict(t, sys, caught, explore.Holds)
}

func TestNothingSentBeforeACrashArrivesOnLinksThatReset(t *testing.T) {
	stale := properties.Always("fresh", func(s wordState) error {
		if s.Node(2) == "backlate" {
			return errors.New("the request has outlived a crash")
		}
		return nil
	})
	for _, faulty := range []model.ID{1, 2} {
		sys := saying("r")
		sys.Crashes, sys.Faulty = 1, []model.ID{faulty}
		sys.Recover = func(c *model.Context[string], n *string, _ string) {
			*n = "back"
			c.Broadcast("hello")
		}
		sys.Network.Unordered = true
		sys.Receive = func(_ *model.Context[string], n *string, _ model.ID, m string) {
			switch {
			case m == "hello":
				*n = "back"
			case *n == "back":
				*n += "late"
			}
		}
		wantVerdict(t, sys, stale, explore.Violated)
		sys.Network.Resetting = true
		wantVerdict(t, sys, stale, explore.Holds)
	}
}

func TestABudgetOfLosses(t *testing.T) {
	sys := saying("abc")
	sys.Losses = 1
	wantVerdict(t, sys, hears("ac"), explore.Violated)
	wantVerdict(t, sys, hears("c"), explore.Holds)
	sys.Nodes, sys.Faulty = 3, []model.ID{3}
	wantVerdict(t, sys, hears("ac"), explore.Holds)
}

func TestAFIFOLinkLosesAnyMessage(t *testing.T) {
	sys := saying("aba")
	sys.Network.Lossy = true
	wantVerdict(t, sys, properties.Always("whole", func(s wordState) error {
		if left := s.InFlight(); len(left) == 2 && left[1].Msg == "b" {
			return errors.New("the last is lost")
		}
		return nil
	}), explore.Violated)
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, hears("bb"))); !slices.Contains(r.Reductions, "loss") {
		t.Errorf("with nothing reading the links, the reductions are %v", r.Reductions)
	}
}

func TestPartialAndOneWayPartitions(t *testing.T) {
	sys := model.System[int, int]{
		Nodes: 3, Partitions: 1,
		Init:    func(c *model.Context[int], _ *int) { c.Broadcast(0) },
		Receive: func(_ *model.Context[int], heard *int, _ model.ID, _ int) { *heard++ },
	}
	for heard, want := range map[[3]int]string{{1, 1, 2}: "partition 1|2", {2, 2, 0}: "partition 1,2>3", {0, 0, 0}: ""} {
		r := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true}, properties.AtEnd("other", func(s model.State[int, int]) error {
			if [3]int{s.Node(1), s.Node(2), s.Node(3)} == heard {
				return errors.New("it is so")
			}
			return nil
		})))
		if want == "" && r.Verdict != explore.Holds || want != "" && !strings.Contains(fmt.Sprint(r.Counterexample), want) {
			t.Errorf("for %v: %s, want %q", heard, summary(r), want)
		}
	}
}

func TestInitMayPick(t *testing.T) {
	for _, live := range []bool{false, true} {
		sys := model.System[[]int, int]{Nodes: 3, Live: live, Init: func(c *model.Context[int], n *[]int) {
			*n = []int{0}
			if c.Self() != 2 {
				(*n)[0] = model.Pick(c, []int{1, 2, 3})
			}
		}}
		sumIsNot := func(bad int) properties.Property[[]int, int] {
			return properties.Always("sum", func(s model.State[[]int, int]) error {
				if s.Node(1)[0]+s.Node(3)[0] == bad {
					return errors.New("it is")
				}
				return nil
			})
		}
		wantVerdict(t, sys, sumIsNot(6), explore.Violated)
		if r := must(explore.Check(t.Context(), sys, explore.Options{MaxStates: 9, MaxDepth: 1}, sumIsNot(1))); r.Verdict != explore.Holds || r.States != 9 || r.Depth != 0 {
			t.Errorf("%s, want 9 initial states", summary(r))
		}
	}
}

func TestASendOnNoLinkIsAnErrorWithItsRun(t *testing.T) {
	sys := saying("a")
	sys.Graph = model.Graph{1: {2}}
	sys.Receive = func(c *model.Context[string], _ *string, from model.ID, _ string) {
		if c.Self() == 2 {
			c.Send(2, "note")
			c.Send(from, "reply")
		}
	}
	sys.Actions = []model.Action[string, string]{{Name: "idle", Do: func(*model.Context[string], *string) {}}}
	_, checkErr := explore.Check(t.Context(), sys, explore.Options{})
	_, fuzzErr := explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{})
	for _, err := range []error{checkErr, fuzzErr} {
		failure, ok := errors.AsType[*explore.RunError](err)
		if !ok || !strings.Contains(err.Error(), "when node 2 gets a from 1: it sends reply to node 1, but has no link") || failure.Run.InFlight() != "a from 1 to 2" {
			t.Errorf("got %v", err)
		}
	}
}

func TestBadNetworksAreRefused(t *testing.T) {
	for want, sys := range map[string]wordSystem{
		"the graph names node 3":     {Nodes: 2, Graph: model.Graph{1: {3}}},
		"losses, not -1":             {Nodes: 2, Losses: -1},
		"partitions, not -1":         {Nodes: 2, Partitions: -1},
		"node 0 cannot be faulty":    {Nodes: 2, Faulty: []model.ID{0}},
		"at most 256 nodes, not 300": {Nodes: 300, Partitions: 1},
	} {
		if _, err := explore.Check(t.Context(), sys, explore.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCoverageNamesWhatNeverHappened(t *testing.T) {
	sys := saying("ab")
	sys.Actions = []model.Action[string, string]{
		{Name: "forget", When: func(_ model.ID, heard string) bool { return heard == "ab" }, Do: func(_ *model.Context[string], heard *string) { *heard = "" }},
		{Name: "panic", When: func(_ model.ID, heard string) bool { return heard == "ba" }, Do: func(*model.Context[string], *string) { panic("no") }},
	}
	heard := func(text string) func(wordState) bool { return func(s wordState) bool { return s.Node(2) == text } }
	opens := func(letter string) func(string) properties.Link {
		return func(m string) properties.Link { return map[bool]properties.Link{true: properties.Opens}[m == letter] }
	}
	props := []properties.Property[string, string]{
		properties.LeadsTo("after-a", heard("a"), heard("ab")), properties.LeadsTo("after-b", heard("b"), heard("ba")),
		properties.ChainAtMost[string]("from-a", 1, opens("a")), properties.ChainAtMost[string]("from-c", 1, opens("c")),
	}
	want := []string{"the action panic never ran", "the trigger of after-b never held", "no chain of from-c opened"}
	exhaustive := must(explore.Check(t.Context(), sys, explore.Options{}, props...)).Coverage
	random := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 100, CountMessages: true}, props...)).Coverage
	for steps, c := range map[int]explore.Coverage{1: exhaustive, 100: random} {
		if !slices.Equal(c.Gaps(), want) || c.Actions["forget"] != steps || c.Messages["b"] != steps {
			t.Errorf("the coverage is %+v, want %d steps of each", c, steps)
		}
	}
}

func TestAFamilyHasOneVerdict(t *testing.T) {
	member := func(text string, nodes int) explore.Member[string, string] {
		sys := saying(text)
		sys.Name, sys.Nodes = text, nodes
		return explore.Member[string, string]{System: sys, Properties: []properties.Property[string, string]{hears("ab"), hears("z")}}
	}
	family := explore.Family[string, string]{member("abc", 4), member("b", 2), member("abd", 3), member("aaaaaaaa", 2), member("a", 5)}
	for _, workers := range []int{1, 4} {
		r := must(explore.CheckFamily(t.Context(), family, explore.Options{Workers: workers, MaxStates: 5}))
		if r.Verdict != explore.Violated || r.Member != 2 || r.Members != 3 || r.Counterexample.Protocol != "abd" {
			t.Errorf("%s, in member %d of %d, want the smallest that fails", summary(r), r.Member, r.Members)
		}
	}
	if r := must(explore.FuzzFamily(t.Context(), family, explore.Mix, explore.FuzzOptions{Runs: 50})); r.Member != 2 || r.Runs != 21 {
		t.Errorf("a random search gives %+v", r)
	}
	if r := must(explore.CheckFamily(t.Context(), family[3:], explore.Options{MaxStates: 5})); r.Verdict != explore.Incomplete || !strings.Contains(r.Reason, "aaaaaaaa: 2 nodes") {
		t.Errorf("%s, want one member to leave it incomplete", summary(r))
	}
	if c := must(explore.CostFamily(t.Context(), family, explore.Options{}, properties.Messages)); c.Fewest != 1 || c.Most != 8 {
		t.Errorf("the costs are %d to %d", c.Fewest, c.Most)
	}
	if _, err := explore.CheckFamily(t.Context(), family[:0], explore.Options{}); err == nil {
		t.Error("a family of none holds")
	}
}

// While the link is cut, an answer adds to its chain and changes nothing else, which is no step.
func TestAChainDoesNotGrowByWhatIsNoStep(t *testing.T) {
	sys := model.System[int, int]{
		Nodes: 2, Network: model.Network{Unordered: true, Duplicating: true}, Partitions: 1,
		Init: func(c *model.Context[int], _ *int) { c.Send(1, 0) },
		Receive: func(c *model.Context[int], _ *int, _ model.ID, m int) {
			if m == 0 {
				c.Send(2, 1)
			}
		},
	}
	link := func(m int) properties.Link { return []properties.Link{properties.Opens, properties.Continues}[m] }
	wantVerdict(t, sys, properties.ChainAtMost[int]("chain", 2, link), explore.Violated)
}
