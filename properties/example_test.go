package properties_test

import (
	"context"
	"fmt"
	"log"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A request is answered only if answering is Fair, since any other action may never happen.
func ExampleLeadsTo() {
	type state = model.State[string, string]
	served := properties.LeadsTo("served",
		func(s state) bool { return s.Node(1) == "asked" },
		func(s state) bool { return s.Node(1) == "answered" })
	for _, fair := range []bool{true, false} {
		sys := model.System[string, string]{
			Nodes: 1,
			Init:  func(_ *model.Context[string], n *string) { *n = "asked" },
			Actions: []model.Action[string, string]{{
				Name: "answer", Fair: fair,
				Do: func(_ *model.Context[string], n *string) { *n = "answered" },
			}},
		}
		result, err := explore.Check(context.Background(), sys, explore.Options{}, served)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Verdict)
	}
	// Output:
	// holds
	// violated
}
