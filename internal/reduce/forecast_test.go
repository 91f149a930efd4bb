package reduce_test

import (
	"testing"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/lts/ltstest"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/reduce"
	"github.com/canvassmc/canvass/internal/store"
)

func TestAForecastIsWrongOnceALocalProvesToSendMore(t *testing.T) {
	rules := &ltstest.Rules{Nodes: 2}
	rules.Add(0, 0, lts.None, 1, note)
	rules.Add(0, 1, lts.None, 2)
	rules.Add(0, 2, lts.None, 3)
	rules.Add(0, 3, lts.None, 4, note)
	system, err := memo.New(rules, rules.Receiver, false, store.NewMemory(0))
	if err != nil {
		t.Fatal(err)
	}
	forecast := reduce.NewForecast(system, func(uint32) int { return 0 })
	for _, round := range []struct {
		used           []uint32
		wrong, sharper bool
	}{
		{[]uint32{0}, true, true},            // a new link
		{[]uint32{0}, false, false},          // nothing new
		{[]uint32{0, 1, 2}, false, true},     // more locals, which send nothing
		{[]uint32{0, 1, 2, 3}, true, true},   // which they do after all, on the link that is known
		{[]uint32{0, 1, 2, 3}, false, false}, // nothing new
	} {
		r := forecast.Revise(round.used, func([]uint32) []uint32 { return nil })
		if r.Wrong != round.wrong || r.Sharper != round.sharper {
			t.Errorf("with the transitions %v, wrong is %t and sharper is %t", round.used, r.Wrong, r.Sharper)
		}
		forecast = r.Next
	}
}
