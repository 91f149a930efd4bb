package twophase_test

import (
	"flag"
	"testing"

	"github.com/canvassmc/canvass/examples/twophase"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
)

var long = flag.Bool("long", false, "also run the searches that take many seconds")

// The counts are those of TLC and Stateright.
func TestPublishedCounts(t *testing.T) {
	counts := map[int]int{3: 288, 5: 8832, 7: 296_448}
	if *long {
		counts[10] = 61_515_776
	}
	for managers, want := range counts {
		plain := exploretest.Options{Search: explore.Options{NoReduce: true}}
		if r := exploretest.CheckWith(t, twophase.New(managers), plain, twophase.Consistent); r.States != want {
			t.Errorf("%d managers: %d states, want %d", managers, r.States, want)
		}
	}
}

// The count is that of Rumur, given the managers as a scalarset.
func TestTheManagersAreInterchangeable(t *testing.T) {
	if r := exploretest.Check(t, twophase.New(10), twophase.Consistent); r.States != 3300 {
		t.Errorf("%d states, with %v", r.States, r.Reductions)
	}
}

func TestItBlocksOnlyIfTheCoordinatorStaysDown(t *testing.T) {
	sys := twophase.New(3)
	exploretest.Check(t, sys, twophase.CanCommit, twophase.Decided)
	sys.Crashes = 1
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "decided"}, twophase.Decided)
	sys.Recover = func(_ *model.Context[twophase.Phase], n *twophase.Node, before twophase.Node) { *n = before }
	exploretest.Check(t, sys, twophase.Consistent, twophase.Decided)
}

func TestTheCoordinatorMustHearFromAll(t *testing.T) {
	sys := twophase.New(3)
	sys.Actions[3].When = sys.Actions[2].When
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "consistent"}, twophase.Consistent)
	sys.Actions = sys.Actions[:3]
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "can-commit"}, twophase.CanCommit)
}
