package cli

import (
	"fmt"
	"iter"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/graphs"
)

const (
	// maxAll is the most nodes that --graph all takes.
	maxAll = 6
	// maxMembers is the most graphs in a protocol's own family.
	maxMembers = 50_000
)

// graphs returns those to check a system of so many nodes on: what --graph asks for, or else the
// model's family, or else its usual graph.
func (s settings) graphs(nodes int, usual model.Graph, family iter.Seq[model.Graph]) (list []model.Graph, err error) {
	switch {
	case s.graph == nil && family == nil:
		return []model.Graph{usual}, nil
	case s.graph == nil:
	case !matches("all", *s.graph):
		g, err := graphs.Parse(*s.graph, nodes)
		return []model.Graph{g}, err
	case nodes > maxAll:
		return nil, fmt.Errorf("--graph all takes at most %d nodes, not %d: there are millions of graphs beyond that", maxAll, nodes)
	default:
		family = graphs.Connected(nodes)
	}
	for g := range family {
		// Large graphs count for more, so that they too are refused at once.
		if len(list) == maxMembers || len(list)*nodes > 10*maxMembers {
			return nil, fmt.Errorf("at %d nodes there are too many graphs to try them all: name one with --graph", nodes)
		}
		list = append(list, g)
	}
	if len(list) == 0 {
		return nil, fmt.Errorf("at %d nodes the protocol has no graph", nodes)
	}
	return list, nil
}
