package learn_test

import (
	"errors"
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

func noPoll() error { return nil }

func TestALineageMeansTheSameToOtherRules(t *testing.T) {
	for _, live := range []bool{false, true} {
		sys := toy.Relay(3)
		sys.Live = live
		sys.Init = func(c *model.Context[int], _ *toy.Relayer) { c.Send(1, 1) }
		here, there := newRules(t, sys), newRules(t, sys)
		states := ltstest.Explore(here)
		ltstest.Must(there.Steps(2, lts.Contents{0})) // so that it numbers things in another order
		to := new(learn.Translation)
		ltstest.Must(0, there.Adopt(ltstest.Must(here.Lineage(learn.Extent{}, here.Extent())), to, noPoll))
		renumbered := false
		for _, state := range states {
			var translated lts.Start
			for i, cell := range state.Cells {
				contents := lts.Contents{to.Local(i, cell.Local())}
				for _, letter := range cell.Inbox() {
					contents = append(contents, to.Letter(letter))
				}
				translated.Cells = append(translated.Cells, contents)
				renumbered = renumbered || !slices.Equal(contents, cell)
			}
			if got, want := describe(there, translated), describe(here, state.Start); !slices.Equal(got, want) {
				t.Fatalf("%q is translated to %q", want, got)
			}
		}
		if !renumbered {
			t.Error("both rules have the same numbers, so no translation was needed")
		}
	}
}

func TestALineageOfOtherHandlersIsRefused(t *testing.T) {
	other := toy.Relay(3)
	other.Receive = func(_ *model.Context[int], n *toy.Relayer, _ model.ID, _ int) { n.Heard += 2 }
	here, there := newRules(t, toy.Relay(3)), newRules(t, other)
	ltstest.Explore(here)
	if err := there.Adopt(ltstest.Must(here.Lineage(learn.Extent{}, here.Extent())), new(learn.Translation), noPoll); !errors.Is(err, learn.ErrOtherSystem) {
		t.Errorf("the error is %v", err)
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
