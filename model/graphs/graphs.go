// Package graphs has the usual shapes of network, families of them, and their text form.
//
// The nodes of a shape are numbered from 1, and its links go both ways unless its name says
// otherwise. The complete graph is the nil [model.Graph].
package graphs

import (
	"iter"

	"github.com/canvassmc/canvass/model"
)

func join(g model.Graph, a, b model.ID) {
	g[a] = append(g[a], b)
	g[b] = append(g[b], a)
}

func inOrder(nodes int) []model.ID {
	ids := make([]model.ID, max(nodes, 0))
	for i := range ids {
		ids[i] = model.ID(i + 1)
	}
	return ids
}

// ringThrough returns the ring that visits the nodes in some order.
func ringThrough(order []model.ID, twoWay bool) model.Graph {
	g := model.Graph{}
	for i, id := range order {
		if next := order[(i+1)%len(order)]; twoWay {
			join(g, id, next)
		} else {
			g[id] = []model.ID{next}
		}
	}
	return g
}

// Ring joins each node to the next, and the last to the first.
func Ring(nodes int) model.Graph { return ringThrough(inOrder(nodes), true) }

// OneWayRing is a [Ring] in which each node can send only to the next.
func OneWayRing(nodes int) model.Graph { return ringThrough(inOrder(nodes), false) }

// Line joins each node to the next.
func Line(nodes int) model.Graph { return Grid(1, nodes) }

// Star joins node 1 to every other.
func Star(nodes int) model.Graph {
	g := model.Graph{}
	for id := 2; id <= nodes; id++ {
		join(g, 1, model.ID(id))
	}
	return g
}

// Grid numbers its nodes row by row, and joins each to those beside, above and below it.
func Grid(rows, columns int) model.Graph {
	g := model.Graph{}
	for _, id := range inOrder(rows * columns) {
		if int(id)%columns != 0 {
			join(g, id, id+1)
		}
		if int(id) > columns {
			join(g, id, id-model.ID(columns))
		}
	}
	return g
}

// OneWayRings yields the one-way ring in each of the (n-1)! orders of its nodes.
func OneWayRings(nodes int) iter.Seq[model.Graph] {
	return func(yield func(model.Graph) bool) {
		order := inOrder(nodes)
		permute(order, 1, func() bool { return yield(ringThrough(order, false)) })
	}
}

// Rings yields the ring in each order of its nodes. An order and its reverse are one ring.
func Rings(nodes int) iter.Seq[model.Graph] {
	return func(yield func(model.Graph) bool) {
		order := inOrder(nodes)
		permute(order, 1, func() bool {
			isReverse := nodes > 2 && order[1] > order[nodes-1]
			return isReverse || yield(ringThrough(order, true))
		})
	}
}

// permute calls visit with the ids after the first so many in each order, while it returns true.
func permute(ids []model.ID, fixed int, visit func() bool) bool {
	if fixed >= len(ids) {
		return visit()
	}
	for i := fixed; i < len(ids); i++ {
		ids[fixed], ids[i] = ids[i], ids[fixed]
		if !permute(ids, fixed+1, visit) {
			return false
		}
		ids[fixed], ids[i] = ids[i], ids[fixed]
	}
	return true
}

// Connected yields every connected graph of so many nodes. There are 38 of 4 nodes, 728 of 5,
// 26,704 of 6, and nearly two million of 7.
func Connected(nodes int) iter.Seq[model.Graph] {
	var pairs []model.Link
	for _, b := range inOrder(nodes) {
		for a := model.ID(1); a < b; a++ {
			pairs = append(pairs, model.Link{From: a, To: b})
		}
	}
	return func(yield func(model.Graph) bool) {
		for chosen, more := make([]bool, len(pairs)), true; more; more = nextSubset(chosen) {
			g := model.Graph{}
			for i, pair := range pairs {
				if chosen[i] {
					join(g, pair.From, pair.To)
				}
			}
			if reachFrom(g, 1, map[model.ID]bool{}) == nodes && !yield(g) {
				return
			}
		}
	}
}

// nextSubset counts up in binary, and returns false after the last.
func nextSubset(chosen []bool) bool {
	for i := range chosen {
		chosen[i] = !chosen[i]
		if chosen[i] {
			return true
		}
	}
	return false
}

// reachFrom returns how many nodes have been reached, once all that a node leads to have.
func reachFrom(g model.Graph, id model.ID, reached map[model.ID]bool) int {
	if !reached[id] {
		reached[id] = true
		for _, next := range g[id] {
			reachFrom(g, next, reached)
		}
	}
	return len(reached)
}
