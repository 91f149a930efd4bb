package reduce

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// Inboxes tell what is in flight to a cell. Their methods are safe for concurrent use.
type Inboxes interface {
	lts.Labels
	Contents(node int, cell uint32) lts.Contents
}

// A Chooser is the partial-order reduction, for one goroutine. In each state it lets only one
// closed set of nodes move.
//
// A set is closed if no node outside it may still give one inside it a new step, by sending on an
// empty link into it, or on any link into it that is unordered. Whatever the others do then
// commutes with the steps of the set, and can wait. A set will not do if it has a step that is
// pinned: one that a property can see, that is [lts.Special], or that could let the set go round
// a loop for ever while the others wait.
type Chooser struct {
	*Forecast
	// Busy are the flags of which some cell of the set must have one. A run must then take a step of
	// the set before it can end, or rest.
	Busy lts.Flags
	// Visible reports whether a property can see a transition.
	Visible func(transition uint32) bool

	pins       [][]pin // by node and cell
	state      []uint32
	tables     []lts.Table
	set, least []int
	inSet      []bool
}

// A pin says whether a cell has a pinned step.
type pin uint8

const (
	unknown pin = iota
	loose
	pinned
)

// Choose is part of [lts.Chooser]. Of the closed sets it takes the first with the fewest steps.
func (c *Chooser) Choose(state []uint32, tables []lts.Table) []int {
	c.state, c.tables = state, tables
	if c.pins == nil {
		c.pins, c.inSet = make([][]pin, len(tables)), make([]bool, len(tables))
	}
	fewest := 0
	for node := range tables {
		fewest += int(c.cell(node).Count)
	}
	c.least = c.least[:0]
	for seed := 0; seed < len(tables) && fewest > 1; seed++ {
		if c.cell(seed).Flags&c.Busy == 0 {
			continue
		}
		if steps := c.closeUp(seed, fewest); steps < fewest {
			fewest = steps
			c.least = append(c.least[:0], c.set...)
		}
		for _, node := range c.set {
			c.inSet[node] = false
		}
	}
	return c.least
}

func (c *Chooser) cell(node int) *lts.Cell { return &c.tables[node].Cells[c.state[node]] }

// closeUp makes c.set the least closed set with a node in it, and returns its steps. It gives up,
// and returns the limit, once they are that many or one is pinned.
func (c *Chooser) closeUp(seed, limit int) (steps int) {
	c.set = append(c.set[:0], seed)
	c.inSet[seed] = true
	for i := 0; i < len(c.set); i++ {
		node := c.set[i]
		steps += int(c.cell(node).Count)
		if steps >= limit || c.isPinned(node) {
			return limit
		}
		for _, link := range c.senders[node] {
			if !c.inSet[link.from] && c.maySend(link, c.cell(link.from).Local) && c.isOpen(link.from, node) {
				c.inSet[link.from] = true
				c.set = append(c.set, link.from)
			}
		}
	}
	return steps
}

// isOpen reports whether a letter that is sent on a link would be next in its queue.
func (c *Chooser) isOpen(from, to int) bool {
	return c.unordered || !slices.ContainsFunc(c.system.Contents(to, c.state[to]).Inbox(), func(letter uint32) bool { return c.sender(letter) == from })
}

func (c *Chooser) isPinned(node int) bool {
	id := int(c.state[node])
	if id >= len(c.pins[node]) {
		c.pins[node] = append(c.pins[node], make([]pin, id+1)...)
	}
	if c.pins[node][id] == unknown {
		c.pins[node][id] = c.pinOf(node)
	}
	return c.pins[node][id] == pinned
}

func (c *Chooser) pinOf(node int) pin {
	cell := c.cell(node)
	if cell.Flags&lts.Special != 0 {
		return pinned
	}
	for _, m := range c.tables[node].Moves[cell.First():][:cell.Count] {
		if c.looping[m.Transition] || c.Visible(m.Transition) {
			return pinned
		}
	}
	return loose
}
