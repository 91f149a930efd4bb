package explore_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// racing has node 2 send itself a message, and then do something. It keeps the names of the timers that fire.
func racing(do func(*toyContext)) wordSystem {
	return wordSystem{
		Nodes: 2,
		Init: func(c *toyContext, _ *string) {
			if c.Self() == 2 {
				c.Send(2, "go")
			}
		},
		Receive: func(c *toyContext, _ *string, _ model.ID, _ string) { do(c) },
		Timeout: func(_ *toyContext, fired *string, timer string) { *fired += timer },
	}
}

func TestTimersFireInTheOrderOfTheirTimes(t *testing.T) {
	for _, c := range []struct {
		a, b  [2]time.Duration
		drift float64
		want  explore.Verdict
	}{
		{a: [2]time.Duration{150, 150}, b: [2]time.Duration{151, 151}, want: explore.Holds},
		{a: [2]time.Duration{150, 150}, b: [2]time.Duration{150, 150}, want: explore.Violated},
		{a: [2]time.Duration{150, 300}, b: [2]time.Duration{200, 200}, want: explore.Violated},
		// Both timers go by one clock, however far off that is.
		{a: [2]time.Duration{150, 150}, b: [2]time.Duration{151, 151}, drift: 0.5, want: explore.Holds},
	} {
		sys := racing(func(ctx *toyContext) {
			ctx.SetTimerBetween("a", c.a[0], c.a[1])
			ctx.SetTimerBetween("b", c.b[0], c.b[1])
		})
		sys.Clocks.Drift = c.drift
		wantVerdict(t, sys, hears("ba"), c.want)
	}
}

// Node 1 asks until an answer comes within its patience. Only a bound on delay makes sure that one does.
func TestPartialSynchronyGivesLiveness(t *testing.T) {
	ask := func(c *toyContext, n *string) {
		*n = "waiting"
		c.Send(2, "question")
		c.SetTimer("patience", 25*time.Millisecond)
	}
	sys := wordSystem{
		Nodes: 2,
		Init: func(c *toyContext, n *string) {
			if c.Self() == 1 {
				ask(c, n)
			}
		},
		Timeout: func(_ *toyContext, n *string, _ string) { *n = "late" },
		Receive: func(c *toyContext, n *string, _ model.ID, m string) {
			switch {
			case m == "question":
				c.Send(1, "answer")
			case *n == "late":
				ask(c, n)
			default:
				*n = "done"
				c.StopTimer("patience")
			}
		},
	}
	done := properties.Eventually("done", func(s wordState) bool { return s.Node(1) == "done" })
	for clocks, want := range map[model.Clocks]explore.Verdict{
		{}: explore.Violated,
		{Delay: 10 * time.Millisecond, Eventually: true}: explore.Holds,
		{Delay: 20 * time.Millisecond, Eventually: true}: explore.Violated,
	} {
		sys.Clocks = clocks
		wantVerdict(t, sys, done, want)
	}
}

func TestABadTimerIsAnErrorWithItsRun(t *testing.T) {
	for words, do := range map[string]func(*toyContext){
		"cannot be negative": func(c *toyContext) { c.SetTimer("a", -time.Second) },
		"the empty range":    func(c *toyContext) { c.SetTimerBetween("a", 2, 1) },
		"needs a name":       func(c *toyContext) { c.SetTimer(" ", 1) },
		"the longest is":     func(c *toyContext) { c.SetTimer("a", math.MaxInt64) },
		"only 64 running": func(c *toyContext) {
			for name := range rune(65) {
				c.SetTimer(string('A'+name), 1)
			}
		},
	} {
		caughtEveryWay(t, racing(do), hears("never"), words)
		_, err := explore.Check(t.Context(), racing(do), explore.Options{})
		if _, hasRun := errors.AsType[*explore.RunError](err); !hasRun {
			t.Errorf("%v comes with no run", err)
		}
	}
}

func TestBadClocksAreRefused(t *testing.T) {
	for words, spoil := range map[string]func(*wordSystem){
		"has no Timeout":      func(s *wordSystem) { s.Timeout = nil },
		"drift of the clocks": func(s *wordSystem) { s.Clocks.Drift = 1 },
		"delay of messages":   func(s *wordSystem) { s.Clocks.Delay = -1 },
		"but no Delay":        func(s *wordSystem) { s.Clocks.Eventually = true },
		"links that duplicate": func(s *wordSystem) {
			s.Clocks.Delay, s.Network.Duplicating = 1, true
		},
		"defers": func(s *wordSystem) {
			*s = racing((*toyContext).Defer)
			s.Clocks.Delay = 1
		},
	} {
		sys := racing(func(c *toyContext) { c.SetTimer("a", 1) })
		spoil(&sys)
		caughtEveryWay(t, sys, hears("never"), words)
	}
}

func TestTooManyDeadlinesAreRefused(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	sys := saying(strings.Repeat("a", 1025))
	sys.Clocks.Delay = 1
	caughtEveryWay(t, sys, hears("never"), "more than 1024")
}

func TestAClaimAboutStepsNeedsAStep(t *testing.T) {
	anyStep := properties.EachStep("any", func(_, _ wordState) error { return nil })
	for text, want := range map[string]explore.Verdict{"": explore.Incomplete, "a": explore.Holds} {
		if r := must(explore.Check(t.Context(), saying(text), explore.Options{}, anyStep)); r.Verdict != want {
			t.Errorf("%s, want %s", summary(r), want)
		}
	}
	wantVerdict(t, saying("ab"), properties.EachStep("ordered", func(before, after wordState) error {
		if before.Node(2) == "a" && after.Node(2) == "ab" {
			return errors.New("b follows a")
		}
		return nil
	}), explore.Violated)
}

func TestAnObserverThatSeesNoEventProvesNothing(t *testing.T) {
	sys := racing(func(c *toyContext) { c.Record(new("event")) })
	counter := properties.Observe(func(n *int, _ model.ID, _ string) { *n++ })
	p := properties.With(counter, never("seen", func(s wordState) bool { return properties.Observed(s, counter) > 0 }))
	exact, random := must(explore.Check(t.Context(), sys, explore.Options{}, p)), must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 10}, p))
	const want = "no step records an event of type string, so seen was never put to the test"
	if exact.Verdict != explore.Incomplete || random.Verdict != explore.Incomplete || exact.Reason != want || random.Reason != want {
		t.Errorf("%s\n%+v", summary(exact), random)
	}
}

func TestAnObserverKeepsTheRules(t *testing.T) {
	sys := racing(func(c *toyContext) { c.Record("event") })
	reading := func(o properties.Observer[int]) properties.Property[string, string] {
		return never("negative", func(s wordState) bool { return properties.Observed(s, o) < 0 })
	}
	counter := properties.Observe(func(n *int, _ model.ID, _ string) { *n++ })
	if r := must(explore.Check(t.Context(), sys, explore.Options{}, reading(counter))); !strings.Contains(r.Counterexample.Reason, "properties.With") {
		t.Errorf("a property that lacks its observer gives: %s", summary(r))
	}

	calls := 0
	forgetful := properties.Observe(func(n *int, _ model.ID, _ string) {
		calls++
		*n = calls
	})
	_, err := explore.Check(t.Context(), sys, explore.Options{Workers: 1}, properties.With(forgetful, reading(forgetful)))
	wantWords(t, "Check", err, []string{"observer", "deterministic"})
}
