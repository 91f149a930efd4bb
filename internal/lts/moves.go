package lts

import "sync/atomic"

// A Cell is what a search needs to know of one.
type Cell struct {
	Local  uint32
	first  uint32 // its moves start at first-1; 0 until they are known
	Count  uint32 // of its moves
	Wakers Wakers
	Flags  Flags
}

// Known reports whether the moves of the cell have been learned.
func (c *Cell) Known() bool { return atomic.LoadUint32(&c.first) != 0 }

// SetMoves gives the cell its moves, which start at first in its node's table. Other
// goroutines may be asking whether it is Known.
func (c *Cell) SetMoves(first uint32, moves []Move, flags Flags) {
	c.Count = uint32(len(moves))
	c.Flags = flags
	for _, m := range moves {
		c.Flags |= m.Flags
		c.Wakers |= anyMove | senderBit(int(m.sender))
	}
	if c.Flags&Special != 0 {
		c.Wakers |= specialMove
	}
	atomic.StoreUint32(&c.first, first+1)
}

// First returns where the moves of the cell start in its node's table.
func (c *Cell) First() uint32 { return c.first - 1 }

// A Move is a step of a cell.
type Move struct {
	Change     uint32 // the cell before, xor the cell after but before anything sent arrives
	Transition uint32
	Letter     uint32 // the first that it sends, or None
	To         uint16 // the node that Letter goes to
	Flags      Flags
	Mover      Mover
	Gate       uint8
	sender     uint8 // the low bits of Transition.Sender
}

// NewMove returns a transition as a move that leaves its cell as it is.
func NewMove(id uint32, t Transition, sends []Send) Move {
	m := Move{Transition: id, Letter: None, Flags: t.Flags, Gate: t.Gate, sender: uint8(t.Sender)}
	if !t.Flags.Leads() {
		return m
	}
	if len(sends) > 0 {
		m.Letter = sends[0].Letter
		m.To = uint16(sends[0].To)
	}
	if t.Node < Movers/2 && t.Flags&Disruptive == 0 {
		m.Mover = Mover(t.Node << 1)
		for _, send := range sends {
			if send.To < uint32(t.Node) {
				m.Mover |= sentBack
			}
		}
	}
	return m
}

// A Mover is what a search remembers of the step that first led to a state. It is that
// state's sleep set, in six bits: the steps of lower nodes are asleep there, unless they
// are Special or handle what that step has sent. Such a step commutes with the last, so
// the search also takes the two in the other order, and need not look it up here.
//
//	bits 5 to 1: the node that stepped
//	bit 0:       it sent to a lower node
//
// The zero Mover puts nothing to sleep, and stands for any node whose number does not fit.
type Mover uint8

// Movers is how many there are.
const Movers = 64

const sentBack Mover = 1

// Node returns the node that stepped.
func (m Mover) Node() int { return int(m >> 1) }

// Awake reports whether a move of some node is outside the sleep set.
func (m Mover) Awake(node int, move *Move) bool {
	return node >= m.Node() || move.Flags&Special != 0 || m&sentBack != 0 && int(move.sender) == m.Node()
}

// Wakers sum up the moves of a cell, so that a search can tell at a glance that they are
// all asleep. The low 14 bits stand for the senders of what the moves handle.
type Wakers uint16

const (
	anyMove     Wakers = 1 << 15
	specialMove Wakers = 1 << 14
)

func senderBit(node int) Wakers { return 1 << (node % 14) }

// Wakers returns a mask for Cell.Wakers. If a cell of the node shares no bit with it, all its moves are asleep.
func (m Mover) Wakers(node int) Wakers {
	switch {
	case node >= m.Node():
		return anyMove
	case m&sentBack != 0:
		return specialMove | senderBit(m.Node())
	}
	return specialMove
}
