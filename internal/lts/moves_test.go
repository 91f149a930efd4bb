package lts_test

import (
	"testing"

	"github.com/canvassmc/canvass/internal/lts"
)

func TestACellWakesIfOneOfItsMovesIsAwake(t *testing.T) {
	const nodes = 20
	for last := range uint16(nodes) {
		for _, sends := range [][]lts.Send{nil, {{To: 0}}, {{To: nodes}}} {
			mover := lts.NewMove(0, lts.Transition{Node: last}, sends).Mover
			for node := range nodes {
				for sender := range uint16(nodes) {
					move := lts.NewMove(0, lts.Transition{Node: uint16(node), Sender: sender}, nil)
					var cell lts.Cell
					cell.SetMoves(0, []lts.Move{move}, 0)
					if mover.Awake(node, &move) && cell.Wakers&mover.Wakers(node) == 0 {
						t.Fatalf("after node %d sends %v, node %d has a move from %d awake, and its cell sleeps", last, sends, node, sender)
					}
				}
			}
		}
	}
}

func TestWhatSleeps(t *testing.T) {
	mover := lts.NewMove(0, lts.Transition{Node: 2}, []lts.Send{{To: 0}}).Mover
	for name, c := range map[string]struct {
		step  lts.Transition
		awake bool
	}{
		"a lower node":          {lts.Transition{Node: 1, Sender: 1}, false},
		"a higher node":         {lts.Transition{Node: 3, Sender: 3}, true},
		"what was just sent":    {lts.Transition{Node: 0, Sender: 2}, true},
		"a step on the globals": {lts.Transition{Node: 1, Sender: 1, Flags: lts.Global}, true},
	} {
		move := lts.NewMove(0, c.step, nil)
		if got := mover.Awake(int(c.step.Node), &move); got != c.awake {
			t.Errorf("%s: awake is %t", name, got)
		}
	}
}
