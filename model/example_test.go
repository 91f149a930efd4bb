package model_test

import (
	"fmt"
	"log"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
)

// A node tosses a coin, and tells the others how it fell.
func ExamplePick() {
	sys := model.System[string, string]{
		Nodes: 2,
		Actions: []model.Action[string, string]{{
			Name: "toss",
			When: func(self model.ID, side string) bool { return self == 1 && side == "" },
			Do: func(c *model.Context[string], side *string) {
				*side = model.Pick(c, []string{"heads", "tails"})
				c.Broadcast(*side)
			},
		}},
		Receive: func(_ *model.Context[string], side *string, _ model.ID, m string) { *side = m },
	}
	steps, err := explore.Enabled(sys, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range steps {
		fmt.Println(step)
	}
	// Output:
	// 1 does toss, picks heads
	// 1 does toss, picks tails
}
