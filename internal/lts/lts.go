// Package lts is the seam between learning what a protocol does and searching it. It
// describes a labelled transition system in numbers alone.
//
// A local is a state of one node, and a letter is a message on a link. A cell is a local
// with its inbox of letters. A transition is a step of a local, and a move is a step of a
// cell. Each of those has a number. A state is a row of slots: a cell for each node, and
// then one number for each other part of the system, such as the crashes so far.
//
// There are two main interfaces. [Rules] give the steps of one cell at a time: package learn
// gets them from handlers, and the reductions by dead letters, losses and symmetry wrap those. The partial order is
// a [Chooser]. A [System]
// gives the same steps from tables, in batches: package memo makes one of any Rules, and
// package search explores it.
package lts

import (
	"errors"
	"iter"
)

// None is no letter and no transition.
const None = ^uint32(0)

// The ways in which a system can be too large.
var (
	// ErrNarrow says that a node has more cells than fit a slot.
	ErrNarrow = errors.New("too many cells")
	// ErrStates says that there are more states than a search may visit.
	ErrStates = errors.New("too many states")
)

// Flags say what is special about a transition, a move, or any move of a cell.
type Flags uint16

// The flags.
const (
	Forced     Flags = 1 << iota // it is no fault, so a run cannot end while it is enabled
	Due                          // it is fair, so a run cannot rest while it is enabled
	Pruned                       // it leads beyond the bound
	Failed                       // its handler panicked or broke a rule
	Global                       // it reads or changes the slots after the cells
	Resend                       // it is a step only if it puts something new in flight
	Fanout                       // it sends more than one message
	Disruptive                   // it commutes with no other step

	Unguarded // of a cell: a guard panics
	Deferring // of a cell: it defers a message
	Starting  // of a cell: its node has still to pick its first state

	// Special moves need a look in each state, so they are never asleep.
	Special = Pruned | Failed | Global | Resend | Disruptive
)

// Ends reports whether a run ends in a state, given the flags of all its cells.
func (f Flags) Ends() bool { return f&Forced == 0 }

// Leads reports whether a transition or a move with these flags has a next state.
func (f Flags) Leads() bool { return f&(Pruned|Failed) == 0 }

// Rests reports whether a run is at rest in a state, given the flags of all its cells.
func (f Flags) Rests() bool { return f&Due == 0 }

// A Transition is a step of a local. Nodes are numbered from 0 here.
type Transition struct {
	From, Next uint32 // locals
	Letter     uint32 // that it handles, or None
	Node       uint16
	Sender     uint16 // of that letter, or else Node
	Flags      Flags
	Urgency    Flags // Forced and Due, which a Resend or a Global has only where it is a step
	// Gate, unless it is 0, is equal for Global transitions that the slots allow or forbid alike.
	Gate uint8
}

// A Kind is all that there is to a transition, but for its node, locals and letters.
type Kind struct {
	Event, Action  uint32
	Change         uint32 // to the slots after the cells, unless the event says that
	Flags, Urgency Flags
}

// A Send is a letter and the node that it goes to.
type Send struct{ Letter, To uint32 }

// A Shape is what all the states of a system have in common.
type Shape struct {
	Nodes, Slots int
	// Wide says that some slot may need all 32 bits. Otherwise [NarrowBits] are enough.
	Wide bool
	// Commutes says that steps of two nodes, once both are enabled and neither is
	// Special, lead to one state in either order.
	Commutes bool
	// Unordered says that a letter never waits behind another on its link.
	Unordered bool
	// Starters are the nodes that are [Starting] at first, in ascending order. While any is,
	// the lowest of them is the only node that moves.
	Starters []int
}

// NarrowBits lets three slots fit a word.
const NarrowBits = 21

// Labels are what [Rules] and a [System] have in common. Their methods are safe for
// concurrent use.
type Labels interface {
	Shape() Shape
	// Transition returns one by its number, and Sends what it sends, in order.
	Transition(id uint32) Transition
	Sends(id uint32) []Send
	// Apply takes a Global transition on the slots after the cells, or returns false if
	// they forbid it.
	Apply(id uint32, globals []uint32) (bool, error)
	// Undo returns the values that Apply turns into the given one, in one of those slots.
	Undo(id uint32, global int, value uint32) []uint32
}

// The Contents of a cell are its local, and then its letters in the order of its inbox.
type Contents []uint32

// Local returns the local of the cell.
func (c Contents) Local() uint32 { return c[0] }

// Inbox returns its letters.
func (c Contents) Inbox() []uint32 { return c[1:] }

// A Start is an initial state.
type Start struct {
	Cells   []Contents
	Globals []uint32
}

// Steps are all those of one cell.
type Steps struct {
	List  []Step
	Flags Flags // those that belong to the cell, and to none of its steps
}

// A Step is a transition, with the contents that it leaves before what it sends arrives.
type Step struct {
	Transition uint32
	First      bool // no cell has had this transition before
	Next       Contents
}

// Rules give the steps of a system, a cell at a time. Only one goroutine at a time may ask
// about each node. It may change what it is returned, which is valid until it asks again.
type Rules interface {
	Labels
	Starts() ([]Start, error)
	// Steps returns those of a cell, in an order that no numbering affects.
	Steps(node int, cell Contents) (*Steps, error)
	// Arrive returns a cell after a letter has been sent to it.
	Arrive(node int, cell Contents, letter uint32) (Contents, error)
	// Compare orders the cells of a node by what they hold, so that no numbering affects
	// the order. It is safe for concurrent use.
	Compare(node int, a, b Contents) int
	// CompareGlobals does the same for the slots after the cells.
	CompareGlobals(a, b []uint32) int
}

// An Annotator is rules that keep something for each cell of a system that is made of them.
type Annotator interface {
	// Numbered is told of the cells of each node, in the order of their numbers.
	Numbered(node int, cell Contents) error
}

// A System gives the steps of many states at once. Its methods are safe for concurrent use.
type System interface {
	Labels
	// Initial returns the initial states.
	Initial() [][]uint32
	// Cells returns all the cells of a node, and all their moves, with those of the given
	// cells known. The tables are valid until Tidy.
	Cells(node int, ids []uint32) ([]Cell, []Move, error)
	// Arrive sets each change to what sending a letter does to a cell of its receiver,
	// which is the number of the cell before, xor that of the cell after.
	Arrive(cells, letters, changes []uint32) error
	// Compare orders states by what they hold.
	Compare(a, b []uint32) int

	// Tidy frees tables that have been replaced, and Reverse indexes the steps that have
	// been asked for. No other goroutine may be using the system.
	Tidy()
	Reverse() (Reverse, error)
}

// A Table has the cells of one node, and their moves.
type Table struct {
	Cells []Cell
	Moves []Move
}

// A Chooser says which nodes a search lets move. It serves one goroutine.
type Chooser interface {
	// Choose returns those for a state, or none if all must. Every chooser of one search must give
	// the same answer, which is valid until the next call.
	Choose(state []uint32, tables []Table) []int
}

// A Representer says which state a search visits in place of another. It serves one goroutine.
type Representer interface {
	// Represent turns some states, one after another in a slice, into those. It returns the indexes
	// of the ones that it has changed, which are valid until the next call.
	Represent(states []uint32) ([]int, error)
}

// A Reverse finds the steps into a state.
type Reverse interface {
	// Into yields each transition of a node that may lead into a state, with the values
	// that each slot may have had before. Any combination of those leads there. The lists
	// are valid until the next is yielded.
	Into(state []uint32, node int) iter.Seq2[uint32, [][]uint32]
	// Close frees the index.
	Close()
}
