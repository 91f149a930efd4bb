package learn

import (
	"hash/crc32"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/node"
)

// This file has what package symmetry needs, to tell whether two steps are alike.

// Heads appends the letters of a cell that are first in their queues, once its node has started.
// It is safe for concurrent use.
func (r *Rules) Heads(dst []uint32, at int, cell lts.Contents) []uint32 {
	if r.Local(at, cell.Local()).Pending {
		return dst
	}
	inbox := r.Inbox(make([]*node.Envelope, 0, 32), cell)
	for i, letter := range cell.Inbox() {
		if r.env.IsNext(inbox, i) {
			dst = append(dst, letter)
		}
	}
	return dst
}

// SpareAudits says whether to do without the last repeat of new events at a node, once their
// kinds have had their share. Only the goroutine that may ask about the node may call it.
func (r *Rules) SpareAudits(node int, spare bool) { r.sites[node].sparing = spare }

// Reaction returns the transitions of a local on a letter, or with [lts.None] its own. No search
// may be learning.
func (r *Rules) Reaction(node int, local, letter uint32) (transitions []uint32) {
	reaction, err := r.sites[node].react(local, letter)
	for id := reaction.first; err == nil && id < reaction.end(); id++ {
		transitions = append(transitions, id)
	}
	return transitions
}

// Link returns the ends of a letter. Like the methods below, it is safe for concurrent use.
func (r *Rules) Link(letter uint32) (from, to int) {
	e := r.Letter(letter)
	return int(e.From - 1), int(e.To - 1)
}

// Kind is equal for transitions that differ at most in their nodes, locals and letters. What a
// transition does to a register names its node, so nodes that set timers, or whose records are
// observed, are never alike.
func (r *Rules) Kind(id uint32) lts.Kind {
	t := r.transitions.At(id)
	kind := lts.Kind{Event: uint32(t.kind), Action: t.action, Flags: t.Flags, Urgency: t.Urgency}
	if len(r.registers) > 0 {
		kind.Change = t.change
	}
	return kind
}

// SortInbox puts the queues of a cell in their order, and keeps the order within each.
func (r *Rules) SortInbox(cell lts.Contents) {
	slices.SortStableFunc(cell.Inbox(), func(a, b uint32) int { return r.env.Order(r.Letter(a), r.Letter(b)) })
}

// HashLocal returns a number that depends only on what a local holds.
func (r *Rules) HashLocal(node int, local uint32) uint32 {
	return crc32.ChecksumIEEE(r.Local(node, local).Key())
}

// HashLetter does the same for a letter and its link.
func (r *Rules) HashLetter(letter uint32) uint32 {
	e := r.Letter(letter)
	return e.Hash ^ uint32(e.From)<<20 ^ uint32(e.To)<<8 ^ uint32(e.Signal)
}
