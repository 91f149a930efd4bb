package memo

import (
	"iter"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A reverse reads the tables backwards. It knows the moves and the arrivals that had been
// learned when it was made.
type reverse struct {
	*Memo
	sources []store.Groups // for each node, the cells with a move to each cell
	arrived store.Groups   // the slots of the arrivals that lead to each cell, of any node
}

// Reverse is part of [lts.System].
func (m *Memo) Reverse() (_ lts.Reverse, err error) {
	r := &reverse{Memo: m, sources: make([]store.Groups, len(m.nodes))}
	mostCells := 0
	for node := range m.nodes {
		// A table that could not grow may have numbered contents that have no cell.
		cells := m.nodes[node].contents.Len()
		mostCells = max(mostCells, cells)
		r.sources[node], err = store.Group(m.memory, cells, r.movesOf(node))
		if err != nil {
			return nil, err
		}
	}
	r.arrived, err = store.Group(m.memory, mostCells, func(yield func(after, slot uint32) bool) {
		for slot := range m.arrivals.Slots() {
			if cell, _, change, ok := m.arrivals.Slot(slot); ok {
				yield(cell^change, uint32(slot))
			}
		}
	})
	return r, err
}

func (r *reverse) Close() {
	for _, sources := range append(r.sources, r.arrived) {
		sources.Free(r.memory)
	}
}

// movesOf yields the cell after and the cell before each known move of a node.
func (r *reverse) movesOf(node int) iter.Seq2[uint32, uint32] {
	return func(yield func(after, before uint32) bool) {
		for before := range uint32(r.Count(node)) {
			for _, m := range r.moves(node, before) {
				if after, ok := r.after(node, before, m); ok {
					yield(after, before)
				}
			}
		}
	}
}

func (r *reverse) moves(node int, id uint32) []lts.Move {
	n := &r.nodes[node]
	cell := n.cells.At(id)
	if !cell.Known() {
		return nil
	}
	return n.moves.All()[cell.First():][:cell.Count]
}

// after returns the cell that a move leaves its node in, once what the node sends to
// itself has arrived. It returns false for a move that no search has made.
func (r *reverse) after(node int, cell uint32, m lts.Move) (uint32, bool) {
	if !m.Flags.Leads() {
		return 0, false
	}
	cell ^= m.Change
	if m.Flags&lts.Fanout == 0 && (m.Letter == lts.None || int(m.To) != node) {
		return cell, true
	}
	for _, send := range r.Sends(m.Transition) {
		if int(send.To) != node {
			continue
		}
		change, known := r.arrivals.Get(cell, send.Letter)
		if !known {
			return 0, false
		}
		cell ^= change
	}
	return cell, true
}

func (r *reverse) Into(state []uint32, node int) iter.Seq2[uint32, [][]uint32] {
	return func(yield func(uint32, [][]uint32) bool) {
		before := make([][]uint32, len(state))
		sources := r.sources[node].Of(state[node])
		for i, source := range sources {
			if i > 0 && source == sources[i-1] {
				continue // it has several moves to this cell
			}
			for _, m := range r.moves(node, source) {
				after, ok := r.after(node, source, m)
				if !ok || after != state[node] || !r.undo(m, node, state, before) {
					continue
				}
				before[node] = sources[i : i+1]
				if !yield(m.Transition, before) {
					return
				}
			}
		}
	}
}

// undo sets what each slot but its own may have been before a move of a node, and
// reports whether each has some value.
func (r *reverse) undo(m lts.Move, node int, state []uint32, before [][]uint32) bool {
	for slot := range state {
		before[slot] = state[slot : slot+1]
	}
	for _, send := range slices.Backward(r.Sends(m.Transition)) {
		if int(send.To) != node {
			before[send.To] = r.unsend(before[send.To], send.Letter)
		}
	}
	for slot := len(r.nodes); slot < len(state) && m.Flags&lts.Global != 0; slot++ {
		before[slot] = r.Undo(m.Transition, slot-len(r.nodes), state[slot])
	}
	return !slices.ContainsFunc(before, func(values []uint32) bool { return len(values) == 0 })
}

// unsend returns the cells that a letter turns into one of the given ones.
func (r *reverse) unsend(cells []uint32, letter uint32) (before []uint32) {
	for _, cell := range cells {
		for _, slot := range r.arrived.Of(cell) {
			if source, arrived, _, _ := r.arrivals.Slot(int(slot)); arrived == letter {
				before = append(before, source)
			}
		}
	}
	return before
}
