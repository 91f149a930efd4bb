package explore_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
)

// times returns the least depth of a run that ends and the greatest of any, by trying every run.
// The system must have no loop, and no fault that drops messages.
func (r *reference[N, M]) times() (least, most int) {
	type depths map[string][]int // of equal messages on a link, oldest first
	take := func(flying depths, deepest int, e refEdge) (depths, int) {
		flying, depth := maps.Clone(flying), 1
		if m := e.event.Envelope; m != nil {
			key := fmt.Sprint(m.From, m.To, r.message(m))
			depth, flying[key] = flying[key][0]+1, flying[key][1:]
		}
		for _, m := range e.sent {
			key := fmt.Sprint(m.From, m.To, r.message(m))
			flying[key], deepest = append(slices.Clone(flying[key]), depth), max(deepest, depth)
		}
		return flying, deepest
	}
	least = none
	seen := map[string]bool{}
	var visit func(i int, flying depths, deepest int)
	visit = func(i int, flying depths, deepest int) {
		key := fmt.Sprint(i, flying, deepest)
		if seen[key] {
			return
		}
		seen[key], most = true, max(most, deepest)
		if r.ends(i) {
			least = min(least, deepest)
		}
		for _, e := range r.edges[i] {
			next, deeper := take(flying, deepest, e)
			visit(e.to, next, deeper)
		}
	}
	flying, deepest := depths{}, 0
	for _, e := range r.starts {
		flying, deepest = take(flying, deepest, e)
	}
	visit(0, flying, deepest)
	return least, most
}

func TestTimeComplexityAgreesWithReference(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		tb := tables.Draw(rt, "system")
		tb.Network = model.Network{Unordered: tb.Network.Unordered}
		tb.Losses, tb.Partitions, tb.Heals, tb.Bound = 0, 0, false, none
		ref := newReference(tb.system(), nil, 200)
		if ref == nil || ref.panics != none || ref.cyclic() {
			rt.Skip("it is too large, panics or loops")
		}
		least, most := ref.times()
		for _, opts := range everyWay {
			c := must(explore.Time(t.Context(), explore.Family[cell, int]{{System: tb.system()}}, opts))
			if c.Fewest != least || c.Most != most {
				rt.Fatalf("time is from %d to %d, want %d to %d:\n%s\n%s", c.Fewest, c.Most, least, most, c.Cheapest, c.Dearest)
			}
		}
	})
}
