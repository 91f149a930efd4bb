package rings_test

import (
	"slices"
	"testing"

	"github.com/canvassmc/canvass/examples/rings"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
	"github.com/canvassmc/canvass/properties"
)

func TestChangRobertsOnEveryRing(t *testing.T) {
	for nodes, most := range map[int]int{1: 2, 2: 5, 3: 9, 4: 14, 5: 20, 6: 27} {
		if nodes > 4 && testing.Short() {
			continue
		}
		family := explore.OnGraphs(rings.ChangRoberts(nodes, false), graphs.OneWayRings(nodes), rings.ChangRobertsClaims...)
		if nodes < 6 {
			exploretest.CheckFamily(t, family, exploretest.Options{Covered: true})
		}
		costs, err := explore.CostFamily(t.Context(), family, explore.Options{}, properties.Messages)
		if err != nil || costs.Fewest != 2*nodes || costs.Most != most {
			t.Errorf("%d nodes: %+v, %v, want %d to %d messages", nodes, costs, err, 2*nodes, most)
		}
	}
}

func TestChangRobertsNeedsItsRelays(t *testing.T) {
	exploretest.CheckWith(t, rings.ChangRoberts(3, true), exploretest.Options{Expect: "termination"}, rings.ChangRobertsClaims...)
}

func TestTwoRingsHaveTwoLeaders(t *testing.T) {
	two := slices.Values([]model.Graph{{1: {2}, 2: {1}, 3: {4}, 4: {3}}})
	opts := exploretest.Options{Expect: "unique-leader"}
	exploretest.CheckFamily(t, explore.OnGraphs(rings.ChangRoberts(4, false), two, rings.ChangRobertsClaims...), opts)
	exploretest.CheckFamily(t, explore.OnGraphs(rings.Peterson(4, false), two, rings.PetersonClaims...), opts)
}

func TestPeterson(t *testing.T) {
	for nodes := 1; nodes <= 8; nodes++ {
		exploretest.Check(t, rings.Peterson(nodes, false), rings.PetersonClaims...)
	}
	exploretest.CheckWith(t, rings.Peterson(4, true), exploretest.Options{Expect: "termination"}, rings.PetersonClaims...)
}
