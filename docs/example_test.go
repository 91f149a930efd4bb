package docs_test

// The manual quotes these tests.

import (
	"errors"
	"reflect"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/explore/goptertest"
	"github.com/canvassmc/canvass/explore/rapidtest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/properties/claims"
)

func TestEveryoneHears(t *testing.T) {
	type Node struct{ Knows bool }
	sys := model.System[Node, string]{
		Nodes: 4,
		Init: func(c *model.Context[string], n *Node) {
			if c.Self() == 1 {
				c.Send(1, "rumour")
			}
		},
		Receive: func(c *model.Context[string], n *Node, from model.ID, m string) {
			if !n.Knows {
				n.Knows = true
				c.Broadcast(m)
			}
		},
	}
	exploretest.Check(t, sys, properties.Eventually("last-hears", func(s model.State[Node, string]) bool {
		return s.Node(4).Knows
	}))
}

func TestATimer(t *testing.T) {
	type Node struct {
		Acked bool
		Tries int
	}
	sys := model.System[Node, string]{
		Nodes: 2,
		Actions: []model.Action[Node, string]{{
			Name: "timeout",
			When: func(self model.ID, n Node) bool { return self == 1 && !n.Acked && n.Tries < 3 },
			Do: func(c *model.Context[string], n *Node) {
				n.Tries++
				c.Send(2, "ping")
			},
			Fair: true,
		}},
		Receive: func(c *model.Context[string], n *Node, from model.ID, m string) {
			n.Acked = m == "ack"
			if !n.Acked {
				c.Send(from, "ack")
			}
		},
	}
	acked := properties.Eventually("acked", func(s model.State[Node, string]) bool { return s.Node(1).Acked })
	exploretest.Check(t, sys, acked)
	sys.Network.Lossy = true
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "acked"}, acked)
}

func TestQuietReplicasAgree(t *testing.T) {
	sys := model.System[int, int]{
		Nodes: 2,
		Actions: []model.Action[int, int]{{
			Name: "write",
			When: func(self model.ID, n int) bool { return self == 1 && n < 3 },
			Do: func(c *model.Context[int], n *int) {
				*n++
				c.Send(2, *n)
			},
		}},
		Receive: func(c *model.Context[int], n *int, from model.ID, m int) { *n = m },
	}
	agree := properties.AtRest("replicas-agree", func(s model.State[int, int]) error {
		if s.Node(1) != s.Node(2) {
			return errors.New("the backup is behind")
		}
		return nil
	})
	exploretest.Check(t, sys, agree)
	sys.Network.Unordered = true
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "replicas-agree"}, agree)
}

func build(cfg election.Config) (model.System[election.Node, election.Msg], []claims.Claim) {
	sys, err := election.New(cfg)
	if err != nil {
		panic(err)
	}
	return sys, claims.For(cfg)
}

func TestWithRapid(t *testing.T) {
	configs := rapid.Custom(func(t *rapid.T) election.Config {
		return election.Config{N: rapid.IntRange(1, 32).Draw(t, "n"), Shortcut: rapid.Bool().Draw(t, "shortcut")}
	})
	rapidtest.Check(t, configs, build)
}

func TestWithGopter(t *testing.T) {
	configs := gen.Struct(reflect.TypeFor[election.Config](), map[string]gopter.Gen{
		"N": gen.IntRange(1, 32), "Shortcut": gen.Bool(),
	})
	suite := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	suite.Property("the claims hold", goptertest.Prop(t, configs, build))
	suite.TestingRun(t)
}

func TestACostOfYourOwn(t *testing.T) {
	sys, _ := build(election.Config{N: 3})
	warnings := func(e model.Event[election.Msg], sent []*model.Envelope[election.Msg]) int {
		if e.Kind == model.Deliver && e.Envelope.Msg.Kind == election.Warning {
			return 1
		}
		return 0
	}
	costs, err := explore.Cost(t.Context(), sys, explore.Options{}, warnings)
	if err != nil || costs.Fewest != 0 || costs.Most != 2 {
		t.Fatal(costs, err)
	}
}
