package explore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/value"
)

// Coverage says which parts of a system and of its claims have come into play. A claim that
// holds where nothing happens says little.
type Coverage struct {
	// Actions has the steps of each action. Messages has those that send each kind of message,
	// as the first word of its text names it. An exhaustive search counts a step once for each
	// state of its node, and a random one each time that it is taken.
	Actions, Messages map[string]int
	// Triggers says of each LeadsTo, by its name, whether its trigger has held. Chains says of each
	// ChainAtMost whether a chain has opened.
	Triggers, Chains map[string]bool
}

// Gaps names the actions that never ran, and the triggers and chains that never opened.
func (c Coverage) Gaps() []string {
	return slices.Concat(
		unset(c.Actions, "the action %s never ran"),
		unset(c.Triggers, "the trigger of %s never held"),
		unset(c.Chains, "no chain of %s opened"))
}

// unset returns a sentence for each name whose value is zero.
func unset[V comparable](values map[string]V, format string) (sentences []string) {
	var zero V
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] == zero {
			sentences = append(sentences, fmt.Sprintf(format, value.Printable(name)))
		}
	}
	return sentences
}

func newCoverage() Coverage {
	return Coverage{map[string]int{}, map[string]int{}, map[string]bool{}, map[string]bool{}}
}

// coverage returns that of a system, from its totals and whether each claim has opened.
// Claims that share a name must all have.
func (q question) coverage(totals node.Totals, opened func(claim int) bool) Coverage {
	c := newCoverage()
	c.totals().Add(totals)
	for i, claim := range q.claims {
		openings := c.Chains
		if response, ok := claim.Claim.(monitor.Response); ok && response.Debt == monitor.OnTrigger {
			openings = c.Triggers
		} else if _, ok := claim.Claim.(monitor.Chain); !ok {
			continue
		}
		others, shared := openings[claim.Name]
		openings[claim.Name] = opened(i) && (others || !shared)
	}
	return c
}

func (c Coverage) totals() node.Totals { return node.Totals{Actions: c.Actions, Messages: c.Messages} }

// add takes in the coverage of another member of a family.
func (c Coverage) add(other Coverage) {
	c.totals().Add(other.totals())
	for name, opened := range other.Triggers {
		c.Triggers[name] = c.Triggers[name] || opened
	}
	for name, opened := range other.Chains {
		c.Chains[name] = c.Chains[name] || opened
	}
}

// widen takes in the coverage of another search of the same system.
func (c Coverage) widen(other Coverage) {
	for name, steps := range other.Actions {
		c.Actions[name] = max(c.Actions[name], steps)
	}
	for name, steps := range other.Messages {
		c.Messages[name] = max(c.Messages[name], steps)
	}
	c.add(Coverage{Triggers: other.Triggers, Chains: other.Chains})
}

// covered returns the coverage of the steps that the searches have learned.
func (a *attempt) covered() Coverage {
	if a.breadth == nil {
		return newCoverage()
	}
	census := a.rules.Census()
	c := a.coverage(census.Totals(a.machine), func(i int) bool {
		if tracker, ok := a.start.Monitors[i].(*monitor.Tracker); ok {
			return tracker.Opened() || census.Any(func(e *node.Envelope) bool { return tracker.Link(e) == monitor.Opens })
		}
		return a.triggered[i] || a.breadth.Sighting(search.Mark(i)) != nil
	})
	for _, other := range a.earlier {
		c.widen(other)
	}
	return c
}
