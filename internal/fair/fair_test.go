package fair_test

import (
	"testing"

	"github.com/canvassmc/canvass/internal/fair"
)

func TestLedger(t *testing.T) {
	type steps = []fair.Step[string]
	act, deliver := fair.Step[string]{Demand: "act", Role: fair.Insists}, fair.Step[string]{Demand: "m", Role: fair.Serves}
	lose, loseFromSet := fair.Step[string]{Demand: "m", Role: fair.Asks}, fair.Step[string]{Demand: "m", Role: fair.AsksIfServable}
	for name, c := range map[string]struct {
		enabled, taken steps
		unmet          int
	}{
		"an action that is passed over":        {steps{act}, nil, 1},
		"an action that is taken":              {steps{act}, steps{act}, 0},
		"a message that is only lost":          {steps{lose}, steps{lose}, 1},
		"a message that could be lost":         {steps{lose, deliver}, nil, 0},
		"a message that also gets through":     {steps{lose, deliver}, steps{lose, deliver}, 0},
		"a message of a set that is only lost": {steps{loseFromSet, deliver}, steps{loseFromSet}, 1},
		"one whose delivery is no step":        {steps{loseFromSet}, steps{loseFromSet}, 0},
	} {
		var ledger fair.Ledger[string]
		ledger.Visit(c.enabled)
		for _, step := range c.taken {
			ledger.Take(step)
		}
		if got := ledger.Unmet(); len(got) != c.unmet {
			t.Errorf("%s leaves %v unmet", name, got)
		}
	}
}
