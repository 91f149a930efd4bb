package learn

import (
	"math"
	"slices"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
)

// The methods in this file draw conclusions from the used transitions, so they hold only once the search has
// finished.

// vertices numbers the locals of all nodes together.
type vertices []uint32 // the first number of each node, and then the count

func (r *Rules) vertices() vertices {
	first := make(vertices, len(r.sites)+1)
	for i, s := range r.sites {
		first[i+1] = first[i] + uint32(len(s.locals))
	}
	return first
}

func (v vertices) count() int                   { return int(v[len(v)-1]) }
func (v vertices) from(t lts.Transition) uint32 { return v[t.Node] + t.From }
func (v vertices) next(t lts.Transition) uint32 { return v[t.Node] + t.Next }

// components returns a number for each vertex, which is equal for those that some
// transitions lead from either to the other.
func (r *Rules) components(v vertices, transitions []uint32) []uint32 {
	edges := make([][2]uint32, len(transitions))
	for i, id := range transitions {
		t := r.Transition(id)
		edges[i] = [2]uint32{v.from(t), v.next(t)}
	}
	return graph.FromEdges(v.count(), edges).Components(nil, nil)
}

// Recurrent marks the transitions that may lie on a loop. If none does, every run is finite.
func (r *Rules) Recurrent() []bool {
	marks := make([]bool, r.Transitions())
	for _, id := range r.RecurrentAmong(slices.Clone(r.used)) {
		marks[id] = true
	}
	return marks
}

// RecurrentAmong keeps those of some transitions that may lie on a loop of them.
//
// A transition that an endless run takes again and again lies on a cycle of such
// transitions of its node, and any letter that it consumes is sent by one. So
// transitions that fail either test are struck out, until none is left or all pass.
func (r *Rules) RecurrentAmong(left []uint32) []uint32 {
	v := r.vertices()
	left = slices.DeleteFunc(left, func(id uint32) bool { return r.env.Rationed(r.Event(id)) })
	const rounds = 64 // to stop early only keeps more
	for before, round := -1, 0; len(left) != before && len(left) > 0 && round < rounds; round++ {
		before = len(left)
		component := r.components(v, left)
		left = r.supplied(slices.DeleteFunc(left, func(id uint32) bool {
			t := r.Transition(id)
			return component[v.from(t)] != component[v.next(t)]
		}))
	}
	return left
}

// supplied keeps as many of some transitions as can be, if each letter that one of them consumes
// must be sent by one.
func (r *Rules) supplied(transitions []uint32) []uint32 {
	senders, consumers := make([]int, r.letters.Len()), map[uint32][]uint32{}
	for _, id := range transitions {
		for _, send := range r.Sends(id) {
			senders[send.Letter]++
		}
	}
	var struck []uint32
	starves := func(id uint32) bool {
		t := r.transitions.At(id)
		return r.env.Consumes(t.kind) && senders[t.Letter] == 0
	}
	for _, id := range transitions {
		if t := r.transitions.At(id); starves(id) {
			struck = append(struck, id)
		} else if r.env.Consumes(t.kind) {
			consumers[t.Letter] = append(consumers[t.Letter], id)
		}
	}
	for i := 0; i < len(struck); i++ {
		for _, send := range r.Sends(struck[i]) {
			senders[send.Letter]--
			if senders[send.Letter] == 0 {
				struck = append(struck, consumers[send.Letter]...)
			}
		}
	}
	return slices.DeleteFunc(transitions, starves)
}

// Prices returns the cost of each used transition.
func (r *Rules) Prices(b monitor.Budget) (prices []int, err error) {
	prices = make([]int, r.Transitions())
	var sent []*node.Envelope
	for _, id := range r.used {
		sent = r.Sent(sent[:0], id)
		prices[id], err = b.Price(r.Event(id), sent)
		if err != nil {
			return nil, err
		}
	}
	return prices, nil
}

// Retirements marks the transitions, given their prices, that no longest run needs.
// Such a one costs and sends nothing, and leaves its node with nothing to do ever
// again. The node may as well stay as it is, and take no more steps.
func (r *Rules) Retirements(prices []int) []bool {
	v, marks := r.vertices(), make([]bool, len(prices))
	if !r.Shape().Commutes {
		return marks
	}
	quiet := func(id uint32) bool {
		return prices[id] == 0 && len(r.Sends(id)) == 0 && r.transitions.At(id).change == 0
	}
	working := make([]bool, v.count())
	for _, id := range r.used {
		if t := r.Transition(id); !quiet(id) || t.Next != t.From {
			working[v.from(t)] = true
		}
	}
	for _, id := range r.used {
		t := r.Transition(id)
		marks[id] = quiet(id) && t.Next != t.From && t.Flags&lts.Disruptive == 0 && !working[v.next(t)]
	}
	return marks
}

// Estimate returns a lower bound on what it costs to get from some locals, one for each
// node, to one of the ends. Each node must get to its part in that end by steps of its own.
func (r *Rules) Estimate(prices []int, ends [][]uint32) func(locals []uint32) int {
	v := r.vertices()
	into := make([][]uint32, v.count())
	for _, id := range r.used {
		next := v.next(r.Transition(id))
		into[next] = append(into[next], id)
	}
	known := map[uint32][]int32{} // by goal, the distance from each local of its node
	var all [][][]int32           // those for each node, for each end
	for _, end := range ends {
		var parts [][]int32
		for node, goal := range end {
			if known[v[node]+goal] == nil {
				known[v[node]+goal] = r.distances(prices, into[v[node]:v[node+1]], goal)
			}
			parts = append(parts, known[v[node]+goal])
		}
		all = append(all, parts)
	}
	return func(locals []uint32) int {
		least := int64(far)
		for _, parts := range all {
			var sum int64
			for node, l := range locals {
				sum += int64(parts[node][l])
			}
			least = min(least, sum)
		}
		return int(least)
	}
}

// far is the distance to what cannot be reached.
const far = math.MaxInt32

// distances returns the least cost from each local of a node to a goal, given the
// transitions into each.
func (r *Rules) distances(prices []int, into [][]uint32, goal uint32) []int32 {
	distance := slices.Repeat([]int32{far}, len(into))
	distance[goal] = 0
	for todo := []uint32{goal}; len(todo) > 0; todo = todo[1:] {
		for _, id := range into[todo[0]] {
			from := r.Transition(id).From
			cost := min(int64(distance[todo[0]])+int64(prices[id]), far-1)
			if cost < int64(distance[from]) {
				distance[from] = int32(cost)
				todo = append(todo, from)
			}
		}
	}
	return distance
}
