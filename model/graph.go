package model

import (
	"fmt"
	"maps"
	"slices"
)

// A Graph lists, for each node, the nodes that it has a link to. A two-way link is listed at
// both ends, and a node can always send to itself. Package graphs has the usual shapes.
type Graph map[ID][]ID

// A Link is the way from one node to another.
type Link struct{ From, To ID }

// Links returns those between different nodes, in order and each once.
func (g Graph) Links() (links []Link) {
	for _, from := range slices.Sorted(maps.Keys(g)) {
		for _, to := range slices.Compact(slices.Sorted(slices.Values(g[from]))) {
			if to != from {
				links = append(links, Link{from, to})
			}
		}
	}
	return links
}

// Validate returns an error if the graph names a node that is not one of so many.
func (g Graph) Validate(nodes int) error {
	for _, from := range slices.Sorted(maps.Keys(g)) {
		for _, id := range append([]ID{from}, g[from]...) {
			if id < 1 || int(id) > nodes {
				return fmt.Errorf("the graph names node %d, but the nodes are 1 to %d", id, nodes)
			}
		}
	}
	return nil
}
