package docs_test

import (
	"errors"
	"testing"

	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// tickets has two servers that each hand out the next number twice, and tell the other that they have.
func tickets(issuers model.ID) model.System[int, int] {
	return model.System[int, int]{
		Nodes: 2,
		Actions: []model.Action[int, int]{{
			Name: "issue",
			When: func(self model.ID, last int) bool { return self <= issuers && last < 2 },
			Do: func(c *model.Context[int], last *int) {
				*last++
				c.Record(Issued{Ticket: *last})
				c.Broadcast(*last)
			},
		}},
		Receive: func(_ *model.Context[int], last *int, _ model.ID, ticket int) { *last = ticket },
	}
}

type Issued struct{ Ticket int }

func TestTicketsAreUnique(t *testing.T) {
	issued := properties.Observe(func(times *[3]int, _ model.ID, e Issued) { times[e.Ticket]++ })
	unique := properties.With(issued, properties.Always("unique", func(s model.State[int, int]) error {
		for ticket, times := range properties.Observed(s, issued) {
			if times > 1 {
				return properties.Errorf("ticket %d is issued twice", ticket)
			}
		}
		return nil
	}))
	exploretest.Check(t, tickets(1), unique)
	exploretest.CheckWith(t, tickets(2), exploretest.Options{Expect: "unique"}, unique)
}

func TestTheLastTicketNeverFalls(t *testing.T) {
	rises := properties.EachStep("rises", func(before, after model.State[int, int]) error {
		if after.Node(2) < before.Node(2) {
			return errors.New("the last ticket falls")
		}
		return nil
	})
	sys := tickets(1)
	exploretest.Check(t, sys, rises)
	sys.Network.Unordered = true
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "rises"}, rises)
}
