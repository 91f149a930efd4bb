// Package rings has two elections on a one-way ring: that of Chang and Roberts, and that of
// Peterson, which Dolev, Klawe and Rodeh found too. Both need FIFO links.
package rings

import (
	"slices"

	"github.com/canvassmc/canvass/model"
)

// next returns the node after this one. On a one-way ring that is its only peer, and on any
// other graph it is the next peer up, and around.
func next[M any](c *model.Context[M]) model.ID {
	peers := c.Peers()
	if len(peers) == 0 {
		return c.Self()
	}
	i, _ := slices.BinarySearch(peers, c.Self())
	return peers[i%len(peers)]
}

// those returns the nodes that match.
func those[N, M any](s model.State[N, M], match func(N) bool) (ids []model.ID) {
	for id, n := range s.Nodes() {
		if match(n) {
			ids = append(ids, id)
		}
	}
	return ids
}
