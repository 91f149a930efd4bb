// Shapes is the canvass command for systems of extreme shapes, which no real protocol has:
// one node with a great many states, one with a very long inbox, and a grid of counters.
package main

import (
	"fmt"

	"github.com/canvassmc/canvass/cli"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type shape = cli.Model[int, int]

func counters(o *cli.Options) (shape, error) {
	top := o.Int("top", 10, "what each node counts to")
	bad := o.Int("bad", -1, "the sum of the counters that violates the claim")
	sys := model.System[int, int]{
		Nodes: o.N(1),
		Live:  o.Bool("live", "rebuild the nodes from their histories"),
		Actions: []model.Action[int, int]{{
			Name: "up",
			When: func(_ model.ID, count int) bool { return count < top },
			Do:   func(_ *model.Context[int], count *int) { *count++ },
		}},
	}
	return shape{System: sys, Properties: sumIsNot(bad)}, nil
}

func inbox(o *cli.Options) (shape, error) {
	letters := o.Int("letters", 2000, "how many the node sends itself at the start")
	sys := model.System[int, int]{
		Nodes: 1,
		Init: func(c *model.Context[int], _ *int) {
			for i := range letters {
				c.Send(1, i)
			}
		},
		Receive: func(_ *model.Context[int], count *int, _ model.ID, _ int) { *count++ },
	}
	return shape{System: sys, Properties: sumIsNot(-1)}, nil
}

func sumIsNot(bad int) []properties.Property[int, int] {
	return []properties.Property[int, int]{properties.Always("sum", func(s model.State[int, int]) error {
		sum := 0
		for _, count := range s.Nodes() {
			sum += count
		}
		if sum == bad {
			return fmt.Errorf("the sum is %d", sum)
		}
		return nil
	})}
}

func main() {
	cli.Main(cli.Define("counters", "nodes that only count", counters), cli.Define("inbox", "a node that reads its own letters", inbox))
}
