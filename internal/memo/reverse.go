package memo

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/store"
)

// A Reverse reads what a search has learned backwards, to find the steps into a
// state. It knows the moves and arrivals that had been learned when it was made.
type Reverse struct {
	memo     *Memo
	memory   *store.Memory
	arrivals arrivals
	sources  []store.Groups // for each node, the cells with a move to each cell
	arrived  store.Groups   // the slots of the arrivals that lead to each cell, of any node
}

// Reverse indexes the tables. No search may be learning.
func (m *Memo) Reverse(memory *store.Memory) *Reverse {
	r := &Reverse{memo: m, memory: memory, arrivals: *m.arrivals.Load()}
	mostCells := 0
	for node := range m.Nodes {
		cells := m.Nodes[node].cells.len
		mostCells = max(mostCells, cells)
		r.sources = append(r.sources, store.Group(memory, cells, r.movesOf(node)))
	}
	r.arrived = store.Group(memory, mostCells, func(yield func(after, slot uint32) bool) {
		for slot, a := range r.arrivals {
			if a.letter != 0 {
				yield(a.cell^a.change, uint32(slot))
			}
		}
	})
	return r
}

// Close frees the indexes.
func (r *Reverse) Close() {
	for _, sources := range append(r.sources, r.arrived) {
		sources.Free(r.memory)
	}
}

// movesOf yields the cell after and the cell before each known move of a node.
func (r *Reverse) movesOf(node int) iter.Seq2[uint32, uint32] {
	return func(yield func(after, before uint32) bool) {
		for before := range uint32(r.memo.Nodes[node].cells.len) {
			for _, m := range r.moves(node, before) {
				if after, ok := r.after(node, before, m); ok {
					yield(after, before)
				}
			}
		}
	}
}

func (r *Reverse) moves(node int, id uint32) []Move {
	n := &r.memo.Nodes[node]
	cell := n.cells.at(id)
	if atomic.LoadUint32(&cell.first) == 0 {
		return nil
	}
	return n.Moves()[cell.First():][:cell.Count]
}

// after returns the cell that a move leaves its node in, once what the node sends to
// itself has arrived. It returns false for a move that no search has made.
func (r *Reverse) after(node int, cell uint32, m Move) (uint32, bool) {
	if m.Flags&(Pruned|Failed) != 0 {
		return 0, false
	}
	cell ^= m.Change
	for _, send := range r.memo.Transition(m.Transition).Sends {
		if send.To != node {
			continue
		}
		a, ok := r.arrivals.find(r.arrivals.home(cell, send.Letter), cell, send.Letter)
		if !ok {
			return 0, false
		}
		cell ^= a.change
	}
	return cell, true
}

// Into yields each transition of a node that may lead into a state, with the values
// that each slot of the state may have had before. Any combination of those leads
// there. The lists are valid until the next is yielded.
func (r *Reverse) Into(state []uint32, node int) iter.Seq2[uint32, [][]uint32] {
	return func(yield func(uint32, [][]uint32) bool) {
		before := make([][]uint32, len(state))
		sources := r.sources[node].Of(state[node])
		for i, source := range sources {
			if i > 0 && source == sources[i-1] {
				continue // it has several moves to this cell
			}
			for _, m := range r.moves(node, source) {
				after, ok := r.after(node, source, m)
				if !ok || after != state[node] || !r.undo(m.Transition, state, before) {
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

// undo sets what each slot but the mover's may have been before a transition, and
// reports whether each has some value.
func (r *Reverse) undo(id uint32, state []uint32, before [][]uint32) bool {
	for slot := range state {
		before[slot] = state[slot : slot+1]
	}
	t := r.memo.Transition(id)
	for _, send := range slices.Backward(t.Sends) {
		if send.To == t.Node {
			continue
		}
		before[send.To] = r.unsend(before[send.To], send.Letter)
		if len(before[send.To]) == 0 {
			return false
		}
	}
	if t.Flags&Counted == 0 {
		return true
	}
	last := len(state) - 1
	tally := Tally(state[last]) - t.increment()
	before[last] = []uint32{uint32(tally)}
	_, allowed := r.memo.Count(tally, id, true)
	return allowed
}

// unsend returns the cells that a letter turns into one of the given ones.
func (r *Reverse) unsend(cells []uint32, letter uint32) (before []uint32) {
	for _, cell := range cells {
		for _, slot := range r.arrived.Of(cell) {
			if a := r.arrivals[slot]; a.letter == letter+1 {
				before = append(before, a.cell)
			}
		}
	}
	return before
}
