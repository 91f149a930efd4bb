// Package memo makes an [lts.System] of any [lts.Rules], by remembering their answers in
// tables. It asks the rules about each cell once, and about each letter that arrives at
// it once. After that, a step is a few look-ups that take no lock.
package memo

import (
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/prefetch"
	"github.com/canvassmc/canvass/internal/store"
)

// A Memo is a system whose tables are filled as a search asks.
type Memo struct {
	lts.Labels
	rules    lts.Rules
	receiver func(letter uint32) int
	shape    lts.Shape
	memory   *store.Memory
	arena    *store.Arena
	nodes    []tables
	initial  [][]uint32
	// annotator is the rules, if they are one.
	annotator lts.Annotator

	log log

	arriving sync.Mutex   // held to write arrivals
	arrivals *store.Table // from a cell and a letter, to the change in the cell's number
}

// tables are those of one node.
type tables struct {
	learning sync.Mutex // held to write them, and to ask the rules about the node
	contents *store.Lists
	cells    *store.Array[lts.Cell]
	moves    *store.Array[lts.Move]
	scratch  []lts.Move
	broken   error    // has left the tables unfit to learn more
	_        [64]byte // keeps each lock in a cache line of its own
}

// New returns a memo that knows only the initial states. receiver gives the node that a
// letter goes to. If wide is set, it makes room for more cells, after [lts.ErrNarrow].
func New(rules lts.Rules, receiver func(letter uint32) int, wide bool, memory *store.Memory) (*Memo, error) {
	m := &Memo{Labels: rules, rules: rules, receiver: receiver, shape: rules.Shape(), memory: memory, arena: store.NewArena(memory)}
	// Few slots fit two words at any width.
	m.shape.Wide = m.shape.Wide || wide || m.shape.Slots <= 4
	m.annotator, _ = rules.(lts.Annotator)
	m.arrivals = store.NewTable(m.arena)
	m.nodes = make([]tables, m.shape.Nodes)
	for i := range m.nodes {
		n := &m.nodes[i]
		n.contents = store.NewLists(m.arena)
		n.cells = store.NewArray[lts.Cell](m.arena)
		n.moves = store.NewArray[lts.Move](m.arena)
	}
	starts, err := rules.Starts()
	if err != nil {
		return nil, err
	}
	for _, start := range starts {
		state, err := m.Number(start)
		if err != nil {
			return nil, err
		}
		m.initial = append(m.initial, state)
	}
	return m, nil
}

// Shape is part of [lts.Labels].
func (m *Memo) Shape() lts.Shape { return m.shape }

// Initial is part of [lts.System].
func (m *Memo) Initial() [][]uint32 { return m.initial }

// Tidy is part of [lts.System].
func (m *Memo) Tidy() { m.arena.Tidy() }

// Number returns the slots of a state. No search may be under way.
func (m *Memo) Number(state lts.Start) (slots []uint32, err error) {
	slots = make([]uint32, len(state.Cells))
	for node := 0; node < len(slots) && err == nil; node++ {
		slots[node], err = m.intern(node, state.Cells[node])
	}
	return append(slots, state.Globals...), err
}

// Contents returns what a cell holds. Like Cell and Local, it is safe for concurrent use.
func (m *Memo) Contents(node int, cell uint32) lts.Contents { return m.nodes[node].contents.At(cell) }

// Cell returns the one that holds something.
func (m *Memo) Cell(node int, contents lts.Contents) (id uint32, err error) {
	n := &m.nodes[node]
	store.Lock(&n.learning)
	defer n.learning.Unlock()
	known := m.Count(node)
	if n.broken == nil {
		id, n.broken = m.intern(node, contents)
	}
	if n.broken == nil && m.Count(node) > known {
		n.broken = m.note(askedCell, node, contents...)
	}
	return id, n.broken
}

// Local returns the local of a cell.
func (m *Memo) Local(node int, cell uint32) uint32 { return m.nodes[node].cells.At(cell).Local }

// Count returns how many cells a node has. During a search, the caller must hold the node's lock.
func (m *Memo) Count(node int) int { return m.nodes[node].cells.Len() }

func (m *Memo) intern(node int, contents lts.Contents) (uint32, error) {
	n := &m.nodes[node]
	id, fresh, err := n.contents.Intern(contents)
	switch {
	case err != nil || !fresh:
		return id, err
	case !m.shape.Wide && id >= 1<<lts.NarrowBits-1:
		return 0, lts.ErrNarrow
	case m.annotator != nil:
		if err := m.annotator.Numbered(node, contents); err != nil {
			return 0, err
		}
	}
	return n.cells.Append(lts.Cell{Local: contents.Local()})
}

// Cells is part of [lts.System].
func (m *Memo) Cells(node int, ids []uint32) ([]lts.Cell, []lts.Move, error) {
	n := &m.nodes[node]
	cells := n.cells.All()
	prefetch.Each(cells, ids)
	for i, id := range ids {
		if !cells[id].Known() {
			err := m.learnCells(node, ids[i:])
			return n.cells.All(), n.moves.All(), err
		}
	}
	return cells, n.moves.All(), nil
}

func (m *Memo) learnCells(node int, ids []uint32) error {
	n := &m.nodes[node]
	store.Lock(&n.learning)
	defer n.learning.Unlock()
	for i := 0; i < len(ids) && n.broken == nil; i++ {
		if !n.cells.At(ids[i]).Known() {
			n.broken = m.learnCell(node, ids[i])
		}
		if n.broken != nil {
			m.noteFailure(node, ids[i])
		}
	}
	return n.broken
}

func (m *Memo) learnCell(node int, id uint32) error {
	n := &m.nodes[node]
	steps, err := m.rules.Steps(node, n.contents.At(id))
	if err != nil {
		return err
	}
	n.scratch = n.scratch[:0]
	for _, step := range steps.List {
		move := lts.NewMove(step.Transition, m.Transition(step.Transition), m.Sends(step.Transition))
		if move.Flags.Leads() {
			next, err := m.intern(node, step.Next)
			if err != nil {
				return err
			}
			move.Change = id ^ next
		}
		n.scratch = append(n.scratch, move)
	}
	if err := m.note(askedSteps, node, id); err != nil {
		return err
	}
	first, err := n.moves.Append(n.scratch...)
	if err == nil {
		n.cells.At(id).SetMoves(first, n.scratch, steps.Flags)
	}
	return err
}

// Arrive is part of [lts.System].
func (m *Memo) Arrive(cells, letters, changes []uint32) (err error) {
	var few [64]uint32
	for _, i := range m.arrivals.GetAll(cells, letters, changes, few[:0]) {
		changes[i], err = m.learnArrival(cells[i], letters[i])
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Memo) learnArrival(cell, letter uint32) (change uint32, err error) {
	node := m.receiver(letter)
	n := &m.nodes[node]
	store.Lock(&n.learning)
	defer n.learning.Unlock()
	if change, known := m.arrivals.Get(cell, letter); known || n.broken != nil {
		return change, n.broken
	}
	change, n.broken = m.askArrival(node, cell, letter)
	return change, n.broken
}

func (m *Memo) askArrival(node int, cell, letter uint32) (change uint32, err error) {
	n := &m.nodes[node]
	contents, err := m.rules.Arrive(node, n.contents.At(cell), letter)
	if err != nil {
		return 0, err
	}
	next, err := m.intern(node, contents)
	if err != nil {
		return 0, err
	}
	if err := m.note(askedArrival, node, cell, letter); err != nil {
		return 0, err
	}
	store.Lock(&m.arriving)
	defer m.arriving.Unlock()
	return cell ^ next, m.arrivals.Put(cell, letter, cell^next)
}

// Compare is part of [lts.System]. The last node counts most, so that in the least of some
// states the first nodes tend to be those that have moved.
func (m *Memo) Compare(a, b []uint32) int {
	for node := range slices.Backward(a[:len(m.nodes)]) {
		if a[node] != b[node] {
			return m.rules.Compare(node, m.Contents(node, a[node]), m.Contents(node, b[node]))
		}
	}
	return m.rules.CompareGlobals(a[len(m.nodes):], b[len(m.nodes):])
}
