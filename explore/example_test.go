package explore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// Node 1 sends "a" and then "b". Node 2 hears them in that order only if links are FIFO.
func ExampleCheck() {
	sys := model.System[string, string]{
		Nodes: 2,
		Init: func(c *model.Context[string], _ *string) {
			if c.Self() == 1 {
				c.Send(2, "a")
				c.Send(2, "b")
			}
		},
		Receive: func(_ *model.Context[string], heard *string, _ model.ID, m string) { *heard += m },
	}
	inOrder := properties.AtEnd("in-order", func(s model.State[string, string]) error {
		if heard := s.Node(2); heard != "ab" {
			return fmt.Errorf("node 2 heard %s", heard)
		}
		return nil
	})
	for _, unordered := range []bool{false, true} {
		sys.Network.Unordered = unordered
		result, err := explore.Check(context.Background(), sys, explore.Options{}, inOrder)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Verdict)
	}
	// Output:
	// holds
	// violated
}

// Fifty nodes greet each other, which is far too many orders to try them all.
func ExampleFuzz() {
	sys := model.System[int, string]{
		Nodes:   50,
		Init:    func(c *model.Context[string], _ *int) { c.Broadcast("hello") },
		Receive: func(_ *model.Context[string], greetings *int, _ model.ID, _ string) { *greetings++ },
	}
	quiet := properties.Always("quiet", func(s model.State[int, string]) error {
		if s.Node(1) > 3 {
			return properties.Errorf("node %d has been greeted too often", model.ID(1))
		}
		return nil
	})
	result, err := explore.Fuzz(context.Background(), sys, explore.Uniform, explore.FuzzOptions{Seed: 1}, quiet)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "after", len(result.Counterexample.Steps), "steps")
	// Output: violated after 4 steps
}

// Node 3 thanks node 1, but only if it hears from that one first.
func ExampleCost() {
	sys := model.System[bool, string]{
		Nodes: 3,
		Init: func(c *model.Context[string], _ *bool) {
			if c.Self() != 3 {
				c.Send(3, "hello")
			}
		},
		Receive: func(c *model.Context[string], heard *bool, from model.ID, _ string) {
			if !*heard && from == 1 {
				c.Send(from, "thanks")
			}
			*heard = true
		},
	}
	costs, err := explore.Cost(context.Background(), sys, explore.Options{}, properties.Messages)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(costs.Fewest, "to", costs.Most, "messages")
	// Output: 2 to 3 messages
}
