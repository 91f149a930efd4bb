// Package memo remembers the steps of a system, so that a search runs user code
// only the first time a node meets an event.
//
// A local is a state of one node, a letter is a message on a link, and a cell is
// a local with its inbox of letters. Each gets a small number, and a state of
// the system is a cell for each node. A transition is a step of a local, and a
// move is a step of a cell.
package memo

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// None is no letter.
const None = ^uint32(0)

// ErrNarrow says that a node has more cells than fit.
var ErrNarrow = errors.New("too many cells")

// ErrStates says that there are more states than a search may visit.
var ErrStates = errors.New("too many states")

// Flags say what is special about a transition, a move, or any move of a cell.
type Flags uint16

// The flags.
const (
	Forced    Flags = 1 << iota // it is no fault, so a run cannot end while it is enabled
	Due                         // it is fair, so a fair run cannot stop while it is enabled
	Pruned                      // it leads beyond the bound
	Failed                      // its handler panicked or broke a rule
	Counted                     // it reads or changes the Tally
	Resend                      // it is a step, and has its Urgency, only if it puts something new in flight
	Fanout                      // it sends more than one message
	Unguarded                   // of a cell: a guard panics
	Deferring                   // of a cell: it defers a message

	// Special moves need a look in each state to tell whether they are steps.
	Special = Pruned | Failed | Counted | Resend
)

// A Cell is what a search needs to know of one.
type Cell struct {
	Local  uint32
	first  uint32 // its moves start at first-1; 0 until they are known
	Count  uint32 // of its moves
	Wakers uint16 // see Mover.Wakes
	Flags  Flags
}

// A Move is a step of a cell.
type Move struct {
	Change     uint32 // the cell before, xor the cell after but before anything sent arrives
	Transition uint32
	Letter     uint32 // the first that it sends, or None
	To         uint16 // the node index that Letter goes to
	Flags      Flags
	Mover      Mover
	sender     uint8 // the node index%256 that it handles a message from, or else its own
}

// A Mover says in six bits who took a step: its node index, above the bit sentBack.
// It is 0 for a node whose index does not fit.
type Mover uint8

// sentBack is set if the step sent to a node with a lower index.
const sentBack Mover = 1

// Node returns the node index.
func (m Mover) Node() int { return int(m >> 1) }

// The bits of Cell.Wakers. The rest stand for the senders of what its moves handle.
const (
	anyMove     = 1 << 15
	specialMove = 1 << 14
)

func senderBit(node int) uint16 { return 1 << (node % 14) }

// Wakes returns the bits of which a cell of a node has one if, after this step,
// any of its moves is special, is of no lower node, or follows.
func (m Mover) Wakes(node int) uint16 {
	switch {
	case node >= m.Node():
		return anyMove
	case m&sentBack != 0:
		return specialMove | senderBit(m.Node())
	}
	return specialMove
}

// Follows reports whether a step of a higher node may have enabled the move.
func (m *Move) Follows(step Mover) bool { return step&sentBack != 0 && int(m.sender) == step.Node() }

// A Send is a letter and the node index that it goes to.
type Send struct {
	Letter uint32
	To     int
}

// A Transition is a step of a local.
type Transition struct {
	Sends []Send
	Flags Flags
	// Urgency is Forced and Due as they would be if it were no Resend.
	Urgency Flags
	Node    int // its index

	from, next uint32 // locals
	handled    uint32 // a letter, or None
	consumes   bool
	crash      bool
	opens      uint32 // the chain that it starts to follow, or 0
	adds       uint32 // the messages that it adds to the chain followed
}

// A Tally is the part of a state that belongs to no node: the crashes so far,
// and which chain is being followed and its size. See [Options].
type Tally uint32

const (
	chainShift = 8
	sizeShift  = 12
	// MaxChains is the most chain properties that can be followed.
	MaxChains = 1<<(sizeShift-chainShift) - 1
	// MaxChainSize is above the greatest limit that a chain can have.
	MaxChainSize = 1 << 16
)

func (t Tally) chain() uint32 { return uint32(t) >> chainShift & MaxChains }

// Memo is the part of a [Cache] that a search reads at every step. It is safe
// for concurrent use, and takes no lock on a hit.
type Memo struct {
	Nodes []Node
	// CellBits is enough for the number of any cell, and for the Tally.
	CellBits int
	// Tallied says that a state has a Tally after its cells.
	Tallied bool
	// Commutes says that steps of two nodes, once both are enabled, lead to one
	// state in either order.
	Commutes bool
	// Roots are the initial states. All but the first follow a chain.
	Roots [][]uint32

	crashes      uint32
	limits       []int // of each chain
	transitions  table[Transition]
	arrivals     atomic.Pointer[arrivals]
	learnArrival func(cell, letter uint32) uint32

	arena       *arena
	remembering sync.Mutex
	arrived     int
}

// Transition returns the transition with that number.
func (m *Memo) Transition(id uint32) *Transition { return m.transitions.at(id) }

// Count returns the tally after a transition, or false if the tally forbids it.
// Only if follow is set may it start to follow a chain.
func (m *Memo) Count(tally Tally, id uint32, follow bool) (Tally, bool) {
	t := m.Transition(id)
	switch {
	case t.crash && uint32(uint8(tally)) >= m.crashes:
		return tally, false
	case t.opens != 0 && (!follow || tally.chain() != 0):
		return tally, false
	}
	return tally + t.increment(), true
}

// increment returns what a transition adds to the tally.
func (t *Transition) increment() Tally {
	if t.crash {
		return 1
	}
	return Tally(t.opens<<chainShift + min(t.adds, MaxChainSize)<<sizeShift)
}

// Exceeded returns the index in Options.Chains of the chain that a state follows, if
// that has grown past its limit, and otherwise -1.
func (m *Memo) Exceeded(state []uint32) int {
	if !m.Tallied {
		return -1
	}
	t := Tally(state[len(m.Nodes)])
	if t.chain() == 0 || int(t>>sizeShift) <= m.limits[t.chain()-1] {
		return -1
	}
	return int(t.chain() - 1)
}

// A Node holds the cells of one node.
type Node struct {
	cells table[Cell]
	moves table[Move]
	learn func(cells []uint32)
}

// Cells returns all cells, with the moves of the given ones known.
func (n *Node) Cells(ids []uint32) []Cell {
	cells := *n.cells.all.Load()
	prefetch.Each(cells, ids)
	if ids = unknown(cells, ids); len(ids) > 0 {
		n.learn(ids)
	}
	return *n.cells.all.Load()
}

// unknown returns ids from the first cell whose moves are not known.
func unknown(cells []Cell, ids []uint32) []uint32 {
	for i, id := range ids {
		if atomic.LoadUint32(&cells[id].first) == 0 {
			return ids[i:]
		}
	}
	return nil
}

// Moves returns the moves of all the cells known so far.
func (n *Node) Moves() []Move { return *n.moves.all.Load() }

// First returns where the moves of c start in [Node.Moves]. No numbering affects
// their order.
func (c *Cell) First() uint32 { return c.first - 1 }
