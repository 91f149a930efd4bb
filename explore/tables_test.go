package explore_test

import (
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// This file generates small systems, each of which is a table of what its nodes do.

// A cell is a node of a generated system, whose handlers are tables.
type cell struct{ State, Fuel int }

type (
	cellSystem   = model.System[cell, int]
	cellState    = model.State[cell, int]
	cellProperty = properties.Property[cell, int]
)

const cellStates, cellMessages = 3, 3

// A way is one way to handle an event. An event with none is ignored.
type way struct {
	Defer, Panic bool
	Next         int
	Sends        [][2]int // to, message
}

// A table is a system. All that would add to the messages in flight burns fuel.
type table struct {
	Network            model.Network
	Graph              model.Graph
	Crashes, Fuel      int
	Losses, Partitions int
	Heals              bool
	Faulty             []model.ID
	Picking            int // a bit for each node that picks its first state
	Recovers, Live     bool
	Bound              int
	Fair, Strong       [2]bool
	Start              [][2]int                             // node 1's sends
	Actions            [][2][cellStates][]way               // by node
	Receive            [][cellStates][cellMessages][]way    // by node
	Truth              [3][cellStates * cellStates * 2]bool // three predicates on states
	Links              [cellMessages]properties.Link
	Limit              int
	Prices             [cellMessages + 1]int
	Inspects           bool // the predicates look at the messages in flight
	Prefix             []int
}

// tables draws the shape of a system, and a seed for its rules. Left to rapid's
// taste for small numbers, most rules would do nothing.
var tables = rapid.Custom(func(t *rapid.T) table {
	// From four nodes on, the search packs its states more tightly, and from seven in
	// more words.
	nodes := rapid.SampledFrom([]int{3, 2, 4, 3, 1, 5, 2, 7}).Draw(t, "nodes")
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "rules"), uint64(nodes)))
	oneIn := func(n int, what string) bool { return (rapid.IntRange(0, 1<<20).Draw(t, what)+r.IntN(n))%n == 0 }
	tb := table{
		Network:  model.Network{Unordered: oneIn(2, "unordered"), Lossy: oneIn(4, "lossy"), Duplicating: oneIn(5, "duplicating")},
		Recovers: oneIn(2, "recovers"), Inspects: oneIn(5, "inspects"), Live: oneIn(6, "live"),
		Fuel: 1 + r.IntN(2), Bound: r.IntN(10), Fair: [2]bool{r.IntN(2) == 0, r.IntN(2) == 0}, Limit: 1 + r.IntN(4),
	}
	if oneIn(4, "crashes") {
		tb.Crashes = 1 + r.IntN(2)
	}
	tb.drawNetwork(nodes, r, oneIn)
	sends := func(from int) (list [][2]int) {
		for range []int{0, 1, 1, 1, 2}[r.IntN(5)] {
			to := 1 + r.IntN(nodes)
			if tb.Graph != nil && !slices.Contains(tb.Graph[model.ID(from)], model.ID(to)) {
				to = from
			}
			list = append(list, [2]int{to, r.IntN(cellMessages)})
		}
		return list
	}
	// Letters die where nodes only ever move on.
	forward, density := oneIn(2, "forward"), 2+r.IntN(3)
	panics := oneIn(8, "panics")
	ways := func(from, state int, mayDefer bool) (list []way) {
		for range []int{1, 1, 2, 0, 0, 0, 0}[r.IntN(2+density)] {
			w := way{Defer: mayDefer && r.IntN(8) == 0, Next: r.IntN(cellStates), Sends: sends(from)}
			w.Panic = panics && r.IntN(8) == 0
			if forward {
				w.Next = max(w.Next, state)
			}
			list = append(list, w)
		}
		return list
	}
	tb.Start, tb.Actions, tb.Receive = sends(1), make([][2][cellStates][]way, nodes), make([][cellStates][cellMessages][]way, nodes)
	for i := range nodes {
		for s := range cellStates {
			// With many nodes, few may act, or the system would be too large.
			if r.IntN(nodes) < 3 && (nodes <= 3 || r.IntN(2) == 0) {
				tb.Actions[i][r.IntN(2)][s] = ways(i+1, s, false)
			}
			if nodes <= 3 && r.IntN(4) == 0 {
				tb.Actions[i][r.IntN(2)][s] = ways(i+1, s, false)
			}
			for m := range cellMessages {
				tb.Receive[i][s][m] = ways(i+1, s, true)
			}
		}
	}
	for i := range tb.Truth {
		for k, odds := 0, 2+r.IntN(6); k < len(tb.Truth[i]); k++ {
			tb.Truth[i][k] = r.IntN(odds) > 0 == (i != 1)
		}
	}
	for m := range cellMessages {
		tb.Links[m], tb.Prices[m] = properties.Link(r.IntN(5)%3), r.IntN(3)
	}
	tb.Prices[cellMessages] = r.IntN(4) / 3
	tb.Prefix = rapid.SliceOfN(rapid.IntRange(0, 9), 1, 4).Draw(t, "prefix")
	return tb
})

// drawNetwork adds a graph, more kinds of fault, more starts and stronger fairness, each now and then.
func (tb *table) drawNetwork(nodes int, r *rand.Rand, oneIn func(int, string) bool) {
	if oneIn(4, "graph") {
		tb.Graph = model.Graph{}
		for range nodes * nodes {
			from := model.ID(1 + r.IntN(nodes))
			tb.Graph[from] = append(tb.Graph[from], model.ID(1+r.IntN(nodes)))
		}
	}
	if oneIn(6, "losses") {
		tb.Losses = 1 + r.IntN(2)
	}
	if oneIn(4, "partitions") && nodes <= 3 {
		tb.Partitions = 1 + r.IntN(2)/max(nodes-1, 1)
		tb.Heals = r.IntN(2) == 0
	}
	if oneIn(4, "faulty") {
		tb.Faulty = []model.ID{model.ID(1 + r.IntN(nodes))}
	}
	if oneIn(4, "picking") {
		tb.Picking = 1 << r.IntN(nodes)
		tb.Picking |= 1 << r.IntN(nodes)
	}
	tb.Network.Resetting = oneIn(2, "resetting")
	tb.Network.FairLoss = oneIn(5, "fair loss")
	tb.Strong = [2]bool{oneIn(3, "strong"), r.IntN(4) == 0}
}

func (tb table) system() cellSystem {
	follow := func(c *model.Context[int], n *cell, ways []way, free int) {
		if len(ways) == 0 {
			return
		}
		w := ways[model.Pick(c, []int{0, 1}[:len(ways)])]
		if w.Panic {
			panic("planted")
		}
		if w.Defer {
			c.Defer()
			return
		}
		n.State = w.Next
		for i, s := range w.Sends {
			if i >= free && n.Fuel == 0 {
				break
			} else if i >= free {
				n.Fuel--
			}
			c.Send(model.ID(s[0]), s[1])
		}
	}
	freeToAct, freeToAnswer := 0, 1
	if tb.Network.Duplicating && tb.Network.Unordered {
		freeToAct = 1
	} else if tb.Network.Duplicating {
		freeToAnswer = 0
	}
	sys := cellSystem{
		Nodes: len(tb.Actions), Network: tb.Network, Crashes: tb.Crashes, Live: tb.Live,
		Graph: tb.Graph, Losses: tb.Losses, Partitions: tb.Partitions, Heals: tb.Heals, Faulty: tb.Faulty,
		Init: func(c *model.Context[int], n *cell) {
			n.Fuel = tb.Fuel
			if tb.Picking>>(c.Self()-1)&1 == 1 {
				n.State = model.Pick(c, []int{0, 1})
			}
			if c.Self() == 1 && n.State == 0 {
				for _, s := range tb.Start {
					c.Send(model.ID(s[0]), s[1])
				}
			}
		},
		Receive: func(c *model.Context[int], n *cell, _ model.ID, m int) {
			follow(c, n, tb.Receive[c.Self()-1][n.State][m], freeToAnswer)
		},
	}
	for k, name := range []string{"first", "second"} {
		sys.Actions = append(sys.Actions, model.Action[cell, int]{
			Name: name, Fair: tb.Fair[k], StronglyFair: tb.Strong[k],
			When: func(self model.ID, n cell) bool { return len(tb.Actions[self-1][k][n.State]) > 0 },
			Do:   func(c *model.Context[int], n *cell) { follow(c, n, tb.Actions[c.Self()-1][k][n.State], freeToAct) },
		})
	}
	if tb.Recovers {
		sys.Recover = func(_ *model.Context[int], n *cell, before cell) { n.Fuel = before.Fuel }
	}
	switch tb.Bound {
	case 0:
		sys.Bound = model.Bound[cell, int]{Name: "fuel", Node: func(n cell) bool { return n.State < 2 || n.Fuel > 0 }}
	case 1:
		sys.Bound = model.Bound[cell, int]{Name: "links", State: func(s cellState) bool { return len(s.InFlight()) <= 2 }}
	}
	return sys
}

func (tb table) defers(self model.ID, n cell, _ model.ID, m int) bool {
	ways := tb.Receive[self-1][n.State][m]
	return len(ways) > 0 && !slices.ContainsFunc(ways, func(w way) bool { return !w.Defer })
}

func (tb table) cost(e model.Event[int], sent []*model.Envelope[int]) (cost int) {
	for _, m := range sent {
		cost += tb.Prices[m.Msg]
	}
	if e.Envelope != nil && e.Envelope.Msg == 0 {
		cost += tb.Prices[cellMessages]
	}
	return cost
}

func (tb table) properties() []cellProperty {
	truth := func(i int) func(cellState) bool {
		return func(s cellState) bool {
			k := s.Node(1).State*cellStates + s.Node(model.ID(s.Len())).State
			if tb.Inspects && k%2 == 1 && len(s.InFlight())%2 == 1 || !tb.Inspects && s.Node(1).Fuel == 0 {
				k += cellStates * cellStates
			}
			return tb.Truth[i][k]
		}
	}
	check := func(s cellState) error { return falsity(truth(0)(s)) }
	return []cellProperty{
		properties.Always("always", check),
		properties.AtEnd("at-end", check),
		properties.AtRest("at-rest", check),
		properties.Terminates("terminates", check),
		properties.Terminates[cell, int]("never-jams", nil),
		properties.Sometimes("sometimes", truth(1)),
		properties.Eventually("eventually", truth(1)),
		properties.EventuallyAlways("eventually-always", truth(2)),
		properties.LeadsTo("leads-to", truth(1), func(s cellState) bool { return !truth(2)(s) }),
		properties.CostAtMost[cell]("cost", 3*tb.Limit, tb.cost),
		properties.ChainAtMost[cell]("chain", tb.Limit, func(m int) properties.Link { return tb.Links[m] }),
	}
}
