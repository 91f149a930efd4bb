package etcdraft

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type state = model.State[Node, Msg]

// Claims returns what the election promises. A change of leader takes two terms.
func Claims(cfg Config) []properties.Property[Node, Msg] {
	claims := []properties.Property[Node, Msg]{
		properties.EveryPair[Node, Msg]("one-leader-a-term", func(n Node) []uint64 { return n.Led }, shareNoTerm),
		properties.Sometimes("a-leader", func(s state) bool { return leaders(s) > 0 }),
	}
	if cfg.Terms > 1 && cfg.Nodes > 1 {
		claims = append(claims, properties.Sometimes("a-change-of-leader", func(s state) bool { return leaders(s) > 1 }))
	}
	return claims
}

func shareNoTerm(a, b []uint64) error {
	for _, term := range a {
		if slices.Contains(b, term) {
			return fmt.Errorf("both have led term %d", term)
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
