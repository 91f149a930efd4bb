package echo_test

import (
	"testing"

	"github.com/canvassmc/canvass/examples/echo"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
	"github.com/canvassmc/canvass/properties"
)

func TestEveryGraphCostsTwoMessagesAnEdge(t *testing.T) {
	family := explore.OnGraphs(echo.New(4, false), graphs.Connected(4), echo.Claims...)
	if r := exploretest.CheckFamily(t, family, exploretest.Options{}); r.Members != 38 {
		t.Errorf("%d graphs were searched, want 38", r.Members)
	}
	for _, m := range family {
		costs, err := explore.Cost(t.Context(), m.System, explore.Options{}, properties.Messages)
		if links := m.System.Graph.Links(); err != nil || costs.Fewest != len(links) || costs.Most != len(links) {
			t.Errorf("on %s: %+v, %v", graphs.List(links), costs, err)
		}
	}
}

func TestTheMutantFailsFirstOnATree(t *testing.T) {
	family := explore.OnGraphs(echo.New(4, true), graphs.Connected(4), echo.Claims...)
	r := exploretest.CheckFamily(t, family, exploretest.Options{Expect: "root-is-last"})
	if got := graphs.Format(r.Counterexample.Graph, 4); got != "1-2,2-3,2-4" {
		t.Errorf("it fails on %s", got)
	}
}

func TestItNeedsAConnectedGraphOfTwoWayLinks(t *testing.T) {
	sys := echo.New(3, false)
	sys.Graph = model.Graph{1: {2}}
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "termination"}, echo.Claims...)
}
