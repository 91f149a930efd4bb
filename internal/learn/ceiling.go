package learn

import (
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// This file proves a ceiling on the cost of a run, by amortized analysis. It needs a search
// that has finished, but does not look at its states again.
//
// A phase of a node is a greatest set of its locals that can all lead to each other. A node
// never comes back to a phase that it has left. Each letter carries a credit, which its
// sender pays, and which covers all that the letter can cause while nodes stay in their
// phases. So only the steps into a new phase are left to pay for.
//
// In the election, a Capture has a credit of 3, for the Warning, its answer and the answer to
// the attacker. A step to a new stage sends a Capture, and so pays 4.

// Ceiling returns a cost that no run passes, if it can prove one. lineups has the locals of
// each state that the search has visited. It gives up if poll fails.
func (r *Rules) Ceiling(prices []int, lineups *store.Lists, poll func() error) (cost int, proved bool) {
	a := &amortizer{Rules: r, prices: prices, vertices: r.vertices()}
	a.phase = a.components(a.vertices, r.used)
	if !a.grantCredits() {
		return 0, false
	}
	g, costs, err := a.phaseGraph(lineups, poll)
	if err != nil {
		return 0, false
	}
	cost, _ = g.Longest(costs, make([]bool, g.Len()))
	for _, e := range r.start.InFlight() {
		cost += a.credits[r.letterIDs[keyOf(e, 0)]]
	}
	return cost, true
}

type amortizer struct {
	*Rules
	prices   []int
	vertices vertices
	phase    []uint32 // of each vertex
	credits  []int    // of each letter
}

func (a *amortizer) staysInPhase(t lts.Transition) bool {
	return a.phase[a.vertices.from(t)] == a.phase[a.vertices.next(t)]
}

// balance returns what a transition costs, with the credits that it pays and less the one
// that it collects.
func (a *amortizer) balance(id uint32) int {
	sum := a.prices[id]
	for _, send := range a.Sends(id) {
		sum += a.credits[send.Letter]
	}
	if t := a.transitions.At(id); a.env.Consumes(t.kind) {
		sum -= a.credits[t.Letter]
	}
	return sum
}

// grantCredits raises the credits until no step within a phase has anything left to pay. It
// reports whether that can be done.
func (a *amortizer) grantCredits() bool {
	const rounds, mostCredit = 32, 1 << 10 // a cycle of letters would raise them for ever
	a.credits = make([]int, a.letters.Len())
	for range rounds {
		raised := false
		for _, id := range slices.Backward(a.used) {
			t, owed := a.transitions.At(id), a.balance(id)
			if owed <= 0 || !a.staysInPhase(t.Transition) {
				continue
			}
			if !a.env.Consumes(t.kind) || owed > mostCredit-a.credits[t.Letter] {
				return false
			}
			a.credits[t.Letter] += owed
			raised = true
		}
		if !raised {
			return true
		}
	}
	return false
}

// An exit is a way out of a phase.
type exit struct {
	to    uint32 // a phase
	label uint32 // the index of its cost
}

// exits returns those of each phase, and the most that a step through each has to pay.
func (a *amortizer) exits() (byPhase [][]exit, costs []int) {
	byPhase = make([][]exit, len(a.phase))
	labels := map[[2]uint32]uint32{}
	for _, id := range a.used {
		t := a.Transition(id)
		from, to := a.phase[a.vertices.from(t)], a.phase[a.vertices.next(t)]
		if from == to {
			continue
		}
		label, known := labels[[2]uint32{from, to}]
		if !known {
			label = uint32(len(costs))
			labels[[2]uint32{from, to}] = label
			byPhase[from] = append(byPhase[from], exit{to, label})
			costs = append(costs, 0)
		}
		costs[label] = max(costs[label], a.balance(id))
	}
	return byPhase, costs
}

// phaseGraph returns a graph with a vertex for each combination of phases in the lineups, and
// an edge wherever one exit leads from one to another. Every run follows a path in it.
func (a *amortizer) phaseGraph(lineups *store.Lists, poll func() error) (g *graph.Graph, costs []int, err error) {
	memory := a.Memory.Scope()
	defer memory.Close()
	combinations := store.NewLists(store.NewArena(memory))
	phases := make([]uint32, len(a.sites))
	for i := uint32(0); int(i) < lineups.Len() && err == nil; i++ {
		for node, local := range lineups.At(i) {
			phases[node] = a.phase[a.vertices[node]+local]
		}
		_, _, err = combinations.Intern(phases)
	}
	exits, costs := a.exits()
	g = &graph.Graph{Roots: []uint32{0}} // the search judges the initial state first
	for v := uint32(0); int(v) < combinations.Len() && err == nil; v++ {
		first := uint32(len(g.To))
		copy(phases, combinations.At(v))
		for node, phase := range phases {
			for _, e := range exits[phase] {
				phases[node] = e.to
				if to, found := combinations.Find(phases); found {
					g.To = append(g.To, to)
					g.Via = append(g.Via, e.label)
				}
			}
			phases[node] = phase
		}
		g.Out = append(g.Out, graph.Span{First: first, End: uint32(len(g.To))})
		memory.Charge(edgeBytes * (1 + len(g.To) - int(first)))
		err = poll()
	}
	return g, costs, err
}

const edgeBytes = 16
