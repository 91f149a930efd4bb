package explore_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A timetable is a generated system with timers and an observer.
type timetable struct {
	Network                           model.Network
	Fuel, Crashes, Losses, Partitions int
	Delay                             int
	Drifts, Eventually, Live          bool
	Acting                            int // a bit for each node that has an action
	Rules                             [][cellStates][causes]timedRule
}

// The causes of a step. There are two messages, and two timers.
const (
	onStart   = 0
	onAction  = 1
	onMessage = 2
	onTimer   = 4
	causes    = 6
)

var timerNames = []string{"a", "b"}

type timedRule struct {
	Next, Msg int
	To        model.ID
	Settings  []timerSetting
	Records   bool
}

type timerSetting struct {
	Timer, Least, Most int
	Stop               bool
}

var timetables = rapid.Custom(func(t *rapid.T) timetable {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "rules"), 1))
	oneIn := func(n int) bool { return r.IntN(n) == 0 }
	nodes := []int{1, 2, 2, 2, 3}[r.IntN(5)]
	tb := timetable{
		Network: model.Network{Unordered: oneIn(2), Resetting: oneIn(2)},
		Fuel:    1 + r.IntN(2), Crashes: r.IntN(4) / 3, Losses: r.IntN(4) / 3, Delay: r.IntN(4),
		Drifts: oneIn(4), Live: oneIn(8), Acting: r.IntN(8) & r.IntN(8),
		Rules: make([][cellStates][causes]timedRule, nodes),
	}
	tb.Eventually = tb.Delay > 0 && oneIn(4)
	if nodes == 2 && oneIn(4) {
		tb.Partitions = 1
	}
	forward := oneIn(2)
	for i := range tb.Rules {
		for state := range cellStates {
			for cause := range causes {
				rule := timedRule{Next: r.IntN(cellStates), Msg: r.IntN(2), To: model.ID(r.IntN(nodes + 1)), Records: oneIn(4)}
				if forward {
					rule.Next = max(rule.Next, state)
				}
				for range []int{0, 0, 1, 1, 2}[r.IntN(5)] {
					rule.Settings = append(rule.Settings, tb.drawSetting(r))
				}
				tb.Rules[i][state][cause] = rule
			}
			tb.Rules[i][state][onAction].Next = 1 + r.IntN(2)
		}
	}
	return tb
})

func (tb timetable) drawSetting(r *rand.Rand) timerSetting {
	set := timerSetting{Timer: r.IntN(2), Least: r.IntN(4), Stop: r.IntN(5) == 0}
	set.Most = set.Least + r.IntN(3)/2
	if tb.Drifts {
		set.Least, set.Most = 2*set.Least, 2*set.Most
	}
	return set
}

func (tb timetable) acts(id model.ID, n cell) bool { return tb.Acting>>(id-1)&1 == 1 && n.State == 0 }

// system returns the system in which a tick takes so long.
func (tb timetable) system(tick time.Duration) cellSystem {
	follow := func(c *model.Context[int], n *cell, cause int) {
		rule := tb.Rules[c.Self()-1][n.State][cause]
		n.State = rule.Next
		if rule.To != 0 && n.Fuel > 0 {
			n.Fuel--
			c.Send(rule.To, rule.Msg)
		}
		for _, set := range rule.Settings {
			if set.Stop {
				c.StopTimer(timerNames[set.Timer])
			} else {
				c.SetTimerBetween(timerNames[set.Timer], time.Duration(set.Least)*tick, time.Duration(set.Most)*tick)
			}
		}
		if rule.Records {
			c.Record(true)
		}
	}
	start := func(c *model.Context[int], n *cell, before cell) {
		n.Fuel = before.Fuel
		follow(c, n, onStart)
	}
	sys := cellSystem{
		Nodes: len(tb.Rules), Network: tb.Network, Crashes: tb.Crashes, Losses: tb.Losses, Partitions: tb.Partitions, Live: tb.Live,
		Clocks:  model.Clocks{Delay: time.Duration(tb.Delay) * tick, Eventually: tb.Eventually},
		Init:    func(c *model.Context[int], n *cell) { start(c, n, cell{Fuel: tb.Fuel}) },
		Recover: start,
		Actions: []model.Action[cell, int]{{Name: "act", When: tb.acts, Do: func(c *model.Context[int], n *cell) { follow(c, n, onAction) }}},
		Receive: func(c *model.Context[int], n *cell, _ model.ID, m int) { follow(c, n, onMessage+m) },
		Timeout: func(c *model.Context[int], n *cell, timer string) {
			follow(c, n, onTimer+slices.Index(timerNames, timer))
		},
	}
	if tb.Drifts {
		sys.Clocks.Drift = 0.5
	}
	return sys
}

var recorders = properties.Observe(func(last *lastTwo, node model.ID, _ bool) { *last = lastTwo{node, last[0]} })

func sightOf(s cellState) sight {
	v := sight{Recorded: properties.Observed(s, recorders)}
	for i := range s.Len() {
		v.Nodes[i], v.Down[i] = s.Node(model.ID(i+1)), s.Down(model.ID(i+1))
	}
	return v
}

// A glimpse is a state, the state at an end, or the two states of a step.
type glimpse struct {
	kind          string
	before, after sight
}

// glimpses returns properties that hold, and that note all that they are shown.
func glimpses() (map[glimpse]bool, []cellProperty) {
	var mu sync.Mutex
	seen := map[glimpse]bool{}
	note := func(kind string, before, after cellState) error {
		mu.Lock()
		defer mu.Unlock()
		if g := (glimpse{kind, sightOf(before), sightOf(after)}); kind != "step" || g.before != g.after {
			seen[g] = true
		}
		return nil
	}
	return seen, []cellProperty{
		properties.With(recorders, properties.Always("state", func(s cellState) error { return note("state", s, s) })),
		properties.With(recorders, properties.AtEnd("end", func(s cellState) error { return note("end", s, s) })),
		properties.With(recorders, properties.EachStep("step", func(a, b cellState) error { return note("step", a, b) })),
	}
}

func (r *ticking) glimpses() map[glimpse]bool {
	seen := map[glimpse]bool{}
	for i, s := range r.states {
		seen[glimpse{"state", s.sight, s.sight}] = true
		if r.ends(i) {
			seen[glimpse{"end", s.sight, s.sight}] = true
		}
		for _, e := range r.edges[i] {
			if after := r.states[e.to].sight; after != s.sight {
				seen[glimpse{"step", s.sight, after}] = true
			}
		}
	}
	return seen
}

func forTimetables(t *testing.T, check func(*rapid.T, *ticking)) {
	shareSmallSystems(t)
	rapid.Check(t, func(t *rapid.T) {
		ref := newTicking(timetables.Draw(t, "system"), 1500)
		if ref == nil || len(ref.states) < 10 {
			t.Skip("too large, or too small")
		}
		check(t, ref)
	})
}

func wantAmong(t *rapid.T, some, all map[glimpse]bool, otherwise string) {
	for g := range maps.Keys(some) {
		if !all[g] {
			t.Fatalf("%s: %+v", otherwise, g)
		}
	}
}

func TestTimeAgreesWithTicks(t *testing.T) {
	forTimetables(t, func(rt *rapid.T, ref *ticking) {
		want, sys := ref.glimpses(), ref.system(time.Millisecond)
		for _, opts := range everyWay {
			got, props := glimpses()
			r := must(explore.Check(t.Context(), sys, opts, props...))
			wantAmong(rt, got, want, "the search makes up")
			wantAmong(rt, want, got, "the search misses")
			if slower := must(explore.Check(t.Context(), ref.system(time.Second), opts, props...)); slower.States != r.States {
				rt.Fatalf("%d states, and %d if all takes a thousand times as long", r.States, slower.States)
			}
		}
		got, props := glimpses()
		must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 50, MaxSteps: 30}, props...))
		wantAmong(rt, got, want, "a random run makes up")
	})
}

func TestTimedRunsCanHappenAtTheirTimes(t *testing.T) {
	forTimetables(t, func(rt *rapid.T, ref *ticking) {
		sys, shunned := ref.system(time.Millisecond), ref.states[len(ref.states)-1].sight
		p := properties.With(recorders, properties.Always("shunned", func(s cellState) error {
			if sightOf(s) == shunned {
				return errors.New("it is reached")
			}
			return nil
		}))
		exact := must(explore.Check(t.Context(), sys, explore.Options{}, p)).Counterexample
		if exact == nil {
			rt.Fatalf("no run gets to %+v", shunned)
		}
		random := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 50, MaxSteps: 30}, p)).Counterexample
		for _, run := range []*trace.Run{exact, random} {
			if run != nil {
				wantOnTime(rt, ref, must(explore.Replay(sys, must(trace.Parse("generated", run.Bytes())), p)))
			}
		}
	})
}

// wantOnTime follows a run in the reference, tick by tick. It leaves out clocks that drift, whose own
// ticks a run does not show.
func wantOnTime(t *rapid.T, ref *ticking, run *trace.Run) {
	states, now := []int{0}, time.Duration(0)
	for i, step := range run.Steps {
		for ; now < run.Frames[i].At; now += time.Millisecond {
			states = ref.after(states, model.Step{})
		}
		if states = ref.after(states, step); !ref.Drifts && (states == nil || now != run.Frames[i].At) {
			t.Fatalf("step %d cannot happen at its time:\n%s", i+1, run)
		}
	}
}

// A claim of liveness must not hold if a run in which time goes on violates it.
func TestTimedLivenessMissesNoRun(t *testing.T) {
	skipIfShort(t)
	verdicts := map[explore.Verdict]int{}
	forTimetables(t, func(rt *rapid.T, ref *ticking) {
		if ref.Delay == 0 || ref.Drifts {
			rt.Skip("time alone does not make its runs fair")
		}
		for state := range cellStates {
			verdicts[wantLiveness(t.Context(), rt, ref, state)]++
		}
	})
	if verdicts[explore.Holds] == 0 || verdicts[explore.Violated] == 0 {
		t.Errorf("the verdicts are %v", verdicts)
	}
}

func wantLiveness(ctx context.Context, t *rapid.T, ref *ticking, state int) explore.Verdict {
	sys := ref.system(time.Millisecond)
	p := properties.Eventually("goal", func(s cellState) bool { return s.Node(1).State == state })
	goal := func(s sight) bool { return s.Nodes[0].State == state }
	r := must(explore.Check(ctx, sys, explore.Options{}, p))
	if ref.avoids(goal) && r.Verdict != explore.Violated {
		t.Fatalf("time can pass for ever without the goal, yet: %s", summary(r))
	}
	if r.Counterexample != nil {
		must(explore.Replay(sys, must(trace.Parse("generated", r.Counterexample.Bytes())), p))
	}
	return r.Verdict
}

// Each message burns fuel, so a state shows how many have been sent.
func (r *ticking) messages() (fewest, most int) {
	fewest = none
	for i, s := range r.states {
		sent := len(r.Rules)*r.Fuel - s.Nodes[0].Fuel - s.Nodes[1].Fuel - s.Nodes[2].Fuel
		most = max(most, sent)
		if r.ends(i) {
			fewest = min(fewest, sent)
		}
	}
	return fewest, most
}

func TestTimedCostAgreesWithTicks(t *testing.T) {
	forTimetables(t, func(rt *rapid.T, ref *ticking) {
		sys := ref.system(time.Millisecond)
		fewest, most := ref.messages()
		c := must(explore.Cost(t.Context(), sys, explore.Options{}, properties.Messages))
		if c.Cheapest == nil {
			c.Fewest = none
		}
		if c.Fewest != fewest || c.Most != most {
			rt.Fatalf("messages are %d to %d, want %d to %d", c.Fewest, c.Most, fewest, most)
		}
		if r := must(explore.Check(t.Context(), sys, explore.Options{}, properties.CostAtMost[cell, int]("cost", most-1, properties.Messages))); r.Verdict != explore.Violated {
			rt.Fatalf("the most is %d, and with a limit below that: %s", most, summary(r))
		}
		r := must(explore.Check(t.Context(), sys, explore.Options{}, properties.Terminates[cell, int]("ends", nil)))
		if endless := ref.stepsForEver(); endless != (r.Verdict == explore.Violated) {
			rt.Fatalf("that some run is endless is %t, yet: %s", endless, summary(r))
		}
	})
}
