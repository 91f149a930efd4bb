package reduce_test

import (
	"slices"
	"testing"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/lts/ltstest"
	"github.com/canvassmc/canvass/internal/reduce"
	"github.com/canvassmc/canvass/internal/store"
)

const note = 1 // a letter from node 0 to node 1

// deaf returns rules in which node 0 sends a note, which node 1 ignores at both its locals.
func deaf() *ltstest.Rules {
	r := &ltstest.Rules{Nodes: 2}
	r.Add(0, 0, lts.None, 1, note)
	r.Add(1, 0, lts.None, 1)
	r.Add(1, 0, note, 0)
	r.Add(1, 1, note, 1)
	return r
}

func drop(rules *ltstest.Rules, matters bool) *reduce.DeadLetters {
	return reduce.DropDeadLetters(rules, func(uint32) bool { return matters }, store.NewMemory(0))
}

func TestADeadLetterIsDroppedUnlessItMatters(t *testing.T) {
	for matters, want := range map[bool]int{false: 4, true: 6} {
		dead := drop(deaf(), matters)
		if got := len(ltstest.Explore(dead)); got != want || len(dead.Refuted()) > 0 {
			t.Errorf("matters is %t: %d states, want %d; refuted: %v", matters, got, want, dead.Refuted())
		}
	}
}

func TestALetterThatIsHeededLaterIsRefuted(t *testing.T) {
	rules := deaf()
	rules.Add(1, 1, lts.None, 2)
	rules.Add(1, 2, note, 3)
	dead := drop(rules, false)
	ltstest.Explore(dead)
	if !slices.Contains(dead.Refuted(), note) {
		t.Error("the note passes for dead, though node 1 acts on it two steps later")
	}
}
