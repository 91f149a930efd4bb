// Package toy has tiny systems for the tests of several packages.
package toy

import (
	"testing"

	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// Relay returns a ring of nodes that count what they hear. Each may start a token once, with
// 1 or 2 hops to go. So a run that ends has sent from one to two messages for each node.
func Relay(nodes int) model.System[Relayer, int] {
	pass := func(c *model.Context[int], hops int) { c.Send(c.Self()%model.ID(nodes)+1, hops) }
	return model.System[Relayer, int]{
		Nodes: nodes,
		Actions: []model.Action[Relayer, int]{{
			Name: "start", Fair: true,
			When: func(_ model.ID, n Relayer) bool { return !n.Started },
			Do: func(c *model.Context[int], n *Relayer) {
				n.Started = true
				pass(c, model.Pick(c, []int{1, 2}))
			},
		}},
		Receive: func(c *model.Context[int], n *Relayer, _ model.ID, hops int) {
			n.Heard++
			if hops > 1 {
				pass(c, hops-1)
			}
		},
	}
}

// A Relayer is a node of a [Relay].
type Relayer struct {
	Started bool
	Heard   int
}

// HearsAtMost claims that node 1 of a [Relay] hears no more than so many tokens.
func HearsAtMost(tokens int) properties.Property[Relayer, int] {
	return properties.Always("quiet", func(s model.State[Relayer, int]) error {
		if s.Node(1).Heard > tokens {
			return properties.Errorf("node %d has heard too much", model.ID(1))
		}
		return nil
	})
}

// Erase returns a system and some properties as the engine has them.
func Erase[N, M any](t testing.TB, sys model.System[N, M], props ...properties.Property[N, M]) (*node.Machine, monitor.Claims) {
	t.Helper()
	machine, err := node.NewMachine(node.Erase(sys))
	if err != nil {
		t.Fatal(err)
	}
	var all monitor.Claims
	for _, p := range props {
		claims, err := monitor.Flatten(monitor.Property(p))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, claims...)
	}
	return machine, all
}

// Climb builds a counter that must get to 5, and whose bound cuts it short above limit.
func Climb(limit int) (model.System[int, int], []properties.Property[int, int]) {
	sys := model.System[int, int]{
		Nodes: 1,
		Actions: []model.Action[int, int]{{
			Name: "up", Fair: true,
			When: func(_ model.ID, n int) bool { return n < 5 },
			Do:   func(_ *model.Context[int], n *int) { *n++ },
		}},
		Bound: model.Bound[int, int]{Name: "the limit", Node: func(n int) bool { return n <= limit }},
	}
	top := properties.Eventually("top", func(s model.State[int, int]) bool { return s.Node(1) == 5 })
	return sys, []properties.Property[int, int]{top}
}
