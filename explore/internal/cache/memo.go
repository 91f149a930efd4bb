// Package cache remembers the steps of a system, so that a search runs user code
// only the first time a node meets an event.
//
// A local is a state of one node, a letter is a message on a link, and a cell is
// a local with its inbox of letters. Each gets a small number, and a state of
// the system is a cell for each node. A transition is a step of a local, and a
// move is a step of a cell.
package cache

import (
	"math/bits"
	"sync/atomic"

	"github.com/canvassmc/canvass/explore/internal/prefetch"
)

// None is no letter.
const None = ^uint32(0)

// Flags say what is special about a transition, a move, or any move of a cell.
type Flags uint8

// The flags.
const (
	Forced  Flags = 1 << iota // it is no fault, so a run cannot end while it is enabled
	Pruned                    // it leads beyond the bound
	Failed                    // its handler panicked or broke a rule
	Counted                   // it reads or changes the Tally
	Resend                    // it is a step, and forced, only if it puts something new in flight
	Fanout                    // it sends more than one message

	// Special moves need a look in each state to tell whether they are steps.
	Special = Pruned | Failed | Counted | Resend
)

// A Cell is what a search needs to know of one.
type Cell struct {
	Local   uint32
	first   uint32 // its moves start at first-1; 0 until they are known
	count   uint32
	Senders uint16 // bit i%16 is set if a move handles a message from node index i
	Flags   Flags
}

// A Move is a step of a cell.
type Move struct {
	Next       uint32 // the cell afterwards, before anything sent arrives
	Transition uint32
	Letter     uint32 // the first that it sends, or None
	To         uint16 // the node index that Letter goes to
	Sender     uint8  // the node index%256 that it handles a message from, if any
	Flags      Flags
}

// A Send is a letter and the node index that it goes to.
type Send struct {
	Letter uint32
	To     int
}

// A Transition is a step of a local.
type Transition struct {
	Sends []Send
	Flags Flags

	node       int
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
	// Tallied says that a state has a Tally after its cells.
	Tallied bool
	// Commutes says that steps of two nodes, once both are enabled, lead to one
	// state in either order.
	Commutes bool
	// Roots are the initial states. All but the first follow a chain.
	Roots [][]uint32

	crashes     uint32
	limits      []int // of each chain
	transitions table[Transition]
}

// Transition returns the transition with that number.
func (m *Memo) Transition(id uint32) *Transition { return m.transitions.at(id) }

// Count returns the tally after a transition, or false if the tally forbids it.
// Only if follow is set may it start to follow a chain.
func (m *Memo) Count(tally Tally, id uint32, follow bool) (Tally, bool) {
	t := m.Transition(id)
	if t.crash {
		return tally + 1, uint32(uint8(tally)) < m.crashes
	}
	if t.opens != 0 && (!follow || tally.chain() != 0) {
		return tally, false
	}
	return tally + Tally(t.opens<<chainShift+min(t.adds, MaxChainSize)<<sizeShift), true
}

// Exceeds reports whether the chain followed has grown past its limit.
func (m *Memo) Exceeds(t Tally) bool {
	return t.chain() != 0 && int(t>>sizeShift) > m.limits[t.chain()-1]
}

// A Node holds the cells of one node.
type Node struct {
	cells    table[Cell]
	moves    table[Move]
	arrivals atomic.Pointer[arrivals]
	learner  interface {
		learnMoves(cell uint32) *Cell
		learnArrival(cell, letter uint32) uint32
	}
	_ [64]byte // keeps one node's writes out of the cache line of the next
}

// Known returns a cell if its moves are known, and otherwise nil.
func (n *Node) Known(id uint32) *Cell {
	if c := &(*n.cells.all.Load())[id]; atomic.LoadUint32(&c.first) != 0 {
		return c
	}
	return nil
}

// Learn returns a cell whose moves are known.
func (n *Node) Learn(id uint32) *Cell { return n.learner.learnMoves(id) }

// Moves returns the moves of all the cells known so far.
func (n *Node) Moves() []Move { return *n.moves.all.Load() }

// Moves returns where those of c lie in [Node.Moves]. No numbering affects their
// order.
func (c *Cell) Moves() (first uint32, count int) { return c.first - 1, int(c.count) }

// Expect prefetches what Arrive will read.
func (n *Node) Expect(cell, letter uint32) {
	t := n.arrivals.Load()
	prefetch.At(t.slots, int(t.home(cell, letter)))
}

// Arrive returns what a cell becomes when a letter is sent to it.
func (n *Node) Arrive(cell, letter uint32) uint32 {
	if a, ok := n.arrivals.Load().find(cell, letter); ok {
		return a.next
	}
	return n.learner.learnArrival(cell, letter)
}

// A table is a list that one goroutine at a time appends to while others read
// the elements that they have been told of.
type table[T any] struct {
	all atomic.Pointer[[]T]
	len int
}

func (t *table[T]) at(i uint32) *T { return &(*t.all.Load())[i] }

func (t *table[T]) add(items ...T) uint32 {
	all := t.all.Load()
	if all == nil || t.len+len(items) > len(*all) {
		bigger := make([]T, t.len+t.len/2+len(items)+8)
		if all != nil {
			copy(bigger, *all)
		}
		all = &bigger
		t.all.Store(all)
	}
	t.len += copy((*all)[t.len:], items)
	return uint32(t.len - len(items))
}

// arrivals is a hash table with one writer at a time and any number of readers.
type arrivals struct {
	slots []arrival
	count int
}

type arrival struct {
	cell         uint32 // plus one, written last; 0 in a free slot
	letter, next uint32
}

func (t *arrivals) home(cell, letter uint32) uint64 {
	i, _ := bits.Mul64((uint64(cell)<<32|uint64(letter))*0x9e3779b97f4a7c15, uint64(len(t.slots)))
	return i
}

// find returns the slot of a cell and a letter, or else a free one.
func (t *arrivals) find(cell, letter uint32) (*arrival, bool) {
	for i := t.home(cell, letter); ; i++ {
		if i == uint64(len(t.slots)) {
			i = 0
		}
		a := &t.slots[i]
		if there := atomic.LoadUint32(&a.cell); there == 0 || there == cell+1 && a.letter == letter {
			return a, there != 0
		}
	}
}

func (t *arrivals) put(cell, letter, next uint32) {
	a, _ := t.find(cell, letter)
	a.letter, a.next = letter, next
	atomic.StoreUint32(&a.cell, cell+1)
	t.count++
}

func (n *Node) remember(cell, letter, next uint32) {
	t := n.arrivals.Load()
	if 2*t.count >= len(t.slots)-1 {
		bigger := &arrivals{slots: make([]arrival, 2*len(t.slots)+16)}
		for _, a := range t.slots {
			if a.cell != 0 {
				bigger.put(a.cell-1, a.letter, a.next)
			}
		}
		t = bigger
		n.arrivals.Store(t)
	}
	t.put(cell, letter, next)
}
