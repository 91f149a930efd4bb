package etcdraft

import (
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type state = model.State[Node, Msg]

// Claims returns what the election promises. A change of leader takes two terms.
func Claims(cfg Config) []properties.Property[Node, Msg] {
	claims := []properties.Property[Node, Msg]{
		properties.Always("one-leader-a-term", oneLeaderATerm),
		properties.Sometimes("a-leader", func(s state) bool { return leaders(s) > 0 }),
	}
	if cfg.Terms > 1 && cfg.Nodes > 1 {
		claims = append(claims, properties.Sometimes("a-change-of-leader", func(s state) bool { return leaders(s) > 1 }))
	}
	return claims
}

func oneLeaderATerm(s state) error {
	for a, n := range s.Nodes() {
		for _, term := range n.Led {
			for b := a + 1; int(b) <= s.Len(); b++ {
				if slices.Contains(s.Node(b).Led, term) {
					return properties.Errorf("nodes %d and %d have both led term %d", a, b, term)
				}
			}
		}
	}
	return nil
}

// leaders counts the nodes that have ever led.
func leaders(s state) (count int) {
	for _, n := range s.Nodes() {
		count += min(len(n.Led), 1)
	}
	return count
}
