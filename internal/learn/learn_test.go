package learn_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/lts/ltstest"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/internal/toy"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

func newRules[N, M any](t *testing.T, sys model.System[N, M], props ...properties.Property[N, M]) *learn.Rules {
	start, memory := sim.NewRunner(toy.Erase(t, sys, props...)), store.NewMemory(0)
	t.Cleanup(memory.Close)
	ltstest.Must(0, start.Restart())
	rules := ltstest.Must(learn.New(start, learn.Options{Memory: memory}))
	rules.Restart()
	return rules
}

// describe returns a state in words that no numbering affects.
func describe(rules *learn.Rules, state lts.Start) (words []string) {
	for i, cell := range state.Cells {
		words = append(words, fmt.Sprint(*(*toy.Relayer)(rules.Local(i, cell.Local()).Value)))
		for _, e := range rules.Inbox(nil, cell) {
			words = append(words, fmt.Sprint(e.From, node.TypedEnvelope[int](e).Msg))
		}
	}
	return words
}

func TestANameMeansTheSameToOtherRules(t *testing.T) {
	for _, live := range []bool{false, true} {
		sys := toy.Relay(3)
		sys.Live = live
		sys.Init = func(c *model.Context[int], _ *toy.Relayer) { c.Send(1, 1) }
		here, there := newRules(t, sys), newRules(t, sys)
		states := ltstest.Explore(here)
		namer := ltstest.Must(here.Namer())
		renumbered := 0
		for _, state := range slices.Backward(states) {
			var name learn.Name
			ltstest.Must(0, json.Unmarshal(ltstest.Must(json.Marshal(ltstest.Must(namer.Name(state.Start)))), &name))
			resolved := ltstest.Must(there.Resolve(name))
			if got, want := describe(there, resolved), describe(here, state.Start); !slices.Equal(got, want) {
				t.Fatalf("the name of %q stands for %q", want, got)
			}
			if fmt.Sprint(resolved.Cells) != fmt.Sprint(state.Cells) {
				renumbered++
			}
		}
		if renumbered == 0 {
			t.Error("both rules have the same numbers, so the names were not needed")
		}
	}
}

func TestANameCoversTimeAndObservers(t *testing.T) {
	sys := model.System[int, int]{
		Nodes:   3,
		Init:    func(c *model.Context[int], _ *int) { c.SetTimerBetween("timer", 1, 2) },
		Timeout: func(c *model.Context[int], _ *int, _ string) { c.Record(true) },
	}
	order := properties.Observe(func(digits *int, id model.ID, _ bool) { *digits = *digits*10 + int(id) })
	p := properties.With(order, properties.Always("any", func(model.State[int, int]) error { return nil }))
	here, there := newRules(t, sys, p), newRules(t, sys, p)
	state := ltstest.Must(here.Starts())[0]
	for _, i := range []int{2, 0, 1} {
		fire := ltstest.Must(here.Steps(i, state.Cells[i])).List[0]
		state.Cells[i] = slices.Clone(fire.Next)
		ltstest.Must(here.Apply(fire.Transition, state.Globals))
	}
	resolved := ltstest.Must(there.Resolve(ltstest.Must(ltstest.Must(here.Namer()).Name(state))))
	observed := ltstest.Must(there.Observed(append(make([]uint32, sys.Nodes), resolved.Globals...), 0))
	if got := *(*int)(observed.Value); got != 312 {
		t.Errorf("the name of the order 312 stands for %d", got)
	}
}

func TestOnlyWhatMayRepeatIsRecurrent(t *testing.T) {
	endless := toy.Relay(2)
	endless.Receive = func(c *model.Context[int], _ *toy.Relayer, from model.ID, m int) { c.Send(from, m) }
	for want, sys := range map[bool]model.System[toy.Relayer, int]{false: toy.Relay(2), true: endless} {
		rules := newRules(t, sys)
		ltstest.Explore(rules)
		for id, recurs := range rules.Recurrent() {
			if e := rules.Event(uint32(id)); recurs != (want && e.Kind == model.Deliver) {
				t.Errorf("endless is %t, and for %+v recurrent is %t", want, e, recurs)
			}
		}
	}
}

func TestCeiling(t *testing.T) {
	forgetful := toy.Relay(3) // its tokens are paid for by credit alone
	forgetful.Receive = func(c *model.Context[int], _ *toy.Relayer, from model.ID, hops int) {
		if hops > 1 {
			c.Send(from, hops-1)
		}
	}
	endless := toy.Relay(2)
	endless.Receive = func(c *model.Context[int], _ *toy.Relayer, from model.ID, m int) { c.Send(from, m) }
	for want, sys := range map[int]model.System[toy.Relayer, int]{6: forgetful, 0: endless} {
		rules, lineups := newRules(t, sys), store.NewLists(store.NewArena(store.NewMemory(0)))
		for _, state := range ltstest.Explore(rules) {
			var locals []uint32
			for _, cell := range state.Cells {
				locals = append(locals, cell.Local())
			}
			_, _, err := lineups.Intern(locals)
			ltstest.Must(0, err)
		}
		prices := ltstest.Must(rules.Prices(monitor.Budget{Cost: func(_ node.Event, sent []*node.Envelope) int { return len(sent) }}))
		if got, proved := rules.Ceiling(prices, lineups, t.Context().Err); got != want || proved != (want > 0) {
			t.Errorf("the ceiling is %d, %t, want %d", got, proved, want)
		}
	}
}
