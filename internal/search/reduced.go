package search

import (
	"slices"
	"unsafe"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// This file is where the search meets the reductions that need whole states: an [lts.Chooser]
// and an [lts.Representer].

// choose sets x.waits for the batch.
func (x *expander) choose() {
	nodes := x.shape.Nodes
	x.tables = store.Sized(x.tables, nodes)
	for node := range x.tables {
		x.tables[node].Cells, x.tables[node].Moves = x.loadColumn(node)
	}
	x.waits = store.Sized(x.waits, nodes*len(x.states))
	for i := range x.states {
		var movers []int
		if len(x.shape.Starters) == 0 || x.starter[i] == anyNode {
			movers = x.chooser.Choose(x.packer.row(i), x.tables)
		}
		waits := x.waits[i*nodes:][:nodes]
		for node := range waits {
			waits[node] = len(movers) > 0
		}
		for _, node := range movers {
			waits[node] = false
		}
	}
}

// waitForChosen drops the states in which a node has not been chosen to move.
func (x *expander) waitForChosen(node int, cells []lts.Cell, awake []uint16) []uint16 {
	return slices.DeleteFunc(awake, func(i uint16) bool {
		waits := x.waits[int(i)*x.shape.Nodes+node]
		if waits {
			x.steps -= int(cells[x.column[i]].Count)
			x.putOff += int(cells[x.column[i]].Count)
		}
		return waits
	})
}

// represent replaces each successor in hand by its representative.
func (p *packed[H]) represent() {
	fields := p.fields
	p.rows = store.Sized(p.rows, p.count*len(fields))
	for slot, f := range fields {
		for k := range p.count {
			p.rows[k*len(fields)+slot] = f.get(unsafe.Pointer(&p.next[uint(k)%chunk]))
		}
	}
	changed, err := p.representer.Represent(p.rows)
	must(err)
	for _, k := range changed {
		next := &p.next[uint(k)%chunk]
		*next = [2]H{}
		for slot, value := range p.rows[k*len(fields):][:len(fields)] {
			fields[slot].xor(unsafe.Pointer(next), value)
		}
	}
}

// walkTo returns a shortest path to each sighting, by walking from the start. A representative
// cannot be rewound, since the tables do not say which state of its orbit a step led to.
func (s *Space) walkTo(sightings []*Sighting) [][]uint32 {
	w := s.newWalk("counterexample")
	defer w.close()
	paths, left := make([][]uint32, len(sightings)), len(sightings)
	end := w.run(guide{
		reach: func(at uint32, i int) (done bool) {
			for k, sighting := range sightings {
				if sighting.state == w.states[i]&stateMask {
					paths[k] = w.pathTo(at).Stem
					left--
				}
			}
			return left == 0
		},
		admit: func(_, _, _ uint32, fresh bool) bool { return fresh },
	})
	if end == graph.None {
		must(errNoWayBack)
	}
	return paths
}
