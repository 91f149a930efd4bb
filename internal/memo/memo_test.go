package memo_test

import (
	"slices"
	"testing"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/lts/ltstest"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
)

// walk takes every step of some states through a memo, and checks where each leads.
func walk(t *testing.T, m *memo.Memo, states []ltstest.State) {
	for _, state := range states {
		slots := ltstest.Must(m.Number(state.Start))
		var got []ltstest.Edge
		for node, id := range slots {
			cells, moves, err := m.Cells(node, []uint32{id})
			if err != nil {
				t.Fatal(err)
			}
			for _, move := range moves[cells[id].First():][:cells[id].Count] {
				next := successor(m, slots, node, move)
				to := state.Edges[len(got)].To
				if want := ltstest.Must(m.Number(states[to].Start)); !slices.Equal(next, want) {
					t.Fatalf("transition %d leads to %v, want %v", move.Transition, next, want)
				}
				got = append(got, ltstest.Edge{Via: move.Transition, To: to})
			}
		}
		if !slices.Equal(got, state.Edges) {
			t.Fatalf("the steps of %v are %v, want %v", state.Cells, got, state.Edges)
		}
	}
}

func successor(m *memo.Memo, slots []uint32, node int, move lts.Move) []uint32 {
	next := slices.Clone(slots)
	next[node] ^= move.Change
	for _, send := range m.Sends(move.Transition) {
		var change [1]uint32
		ltstest.Must(0, m.Arrive(next[send.To:send.To+1], []uint32{send.Letter}, change[:]))
		next[send.To] ^= change[0]
	}
	return next
}

func newMemo(t *testing.T, rules *ltstest.Rules) *memo.Memo {
	memory := store.NewMemory(0)
	t.Cleanup(memory.Close)
	return ltstest.Must(memo.New(rules, rules.Receiver, false, memory))
}

func TestTheRulesAreAskedOnce(t *testing.T) {
	for seed := range uint64(20) {
		rules := ltstest.Generate(seed)
		states, m := ltstest.Explore(rules), newMemo(t, rules)
		walk(t, m, states)
		rules.Asked = 0
		walk(t, m, states)
		if rules.Asked != 0 {
			t.Fatalf("seed %d: the rules were asked %d times more", seed, rules.Asked)
		}
	}
}

func TestReverseFindsEveryStepIntoAState(t *testing.T) {
	for seed := range uint64(20) {
		rules := ltstest.Generate(seed)
		states, m := ltstest.Explore(rules), newMemo(t, rules)
		walk(t, m, states)
		reverse := ltstest.Must(m.Reverse())
		for _, state := range states {
			for _, e := range state.Edges {
				if !leadsBack(reverse, e.Via, int(rules.Table[e.Via].Node), ltstest.Must(m.Number(state.Start)), ltstest.Must(m.Number(states[e.To].Start))) {
					t.Fatalf("seed %d: transition %d from %v is not found", seed, e.Via, state.Cells)
				}
			}
		}
	}
}

func leadsBack(reverse lts.Reverse, transition uint32, node int, before, after []uint32) bool {
	for via, options := range reverse.Into(after, node) {
		if via == transition && slices.EqualFunc(options, before, slices.Contains[[]uint32]) {
			return true
		}
	}
	return false
}
