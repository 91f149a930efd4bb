// Package ltstest has small systems in numbers alone, for the tests of the packages that
// work on [lts.Rules], and a plain search to hold those against.
package ltstest

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/lts"
)

// A Rule is a transition with what it sends.
type Rule struct {
	lts.Transition
	Sends []lts.Send
}

// Rules are a table of transitions. An inbox is a sorted bag, and letter l goes to node
// l modulo Nodes. Every node starts at local 0.
type Rules struct {
	Nodes int
	Table []Rule
	Asked int // how often Steps and Arrive have been called

	mu   sync.Mutex
	used map[uint32]bool
}

// Add appends a rule. Its letter may be lts.None.
func (r *Rules) Add(node int, from, letter, next uint32, sends ...uint32) {
	rule := Rule{From: from, Next: next, Letter: letter, Node: uint16(node), Sender: uint16(node), Flags: lts.Forced | lts.Due}
	for _, sent := range sends {
		rule.Sends = append(rule.Sends, lts.Send{Letter: sent, To: uint32(r.Receiver(sent))})
	}
	if letter != lts.None {
		rule.Sender = uint16(int(letter) / r.Nodes % r.Nodes)
	}
	if len(sends) > 1 {
		rule.Flags |= lts.Fanout
	}
	r.Table = append(r.Table, rule)
}

// Generate returns some rules in which every step takes its node to a higher local, so that
// every run is finite.
func Generate(seed uint64) *Rules {
	const locals = 4
	random := rand.New(rand.NewPCG(seed, 0))
	r := &Rules{Nodes: 2 + random.IntN(4)}
	letter := func(from, to int) uint32 { return uint32(from*r.Nodes + to) }
	for node := range r.Nodes {
		for range 7 {
			from, handled := random.Uint32N(locals-1), lts.None
			if random.IntN(3) > 0 {
				handled = letter(random.IntN(r.Nodes), node)
			}
			var sends []uint32
			for range random.IntN(3) {
				sends = append(sends, letter(node, random.IntN(r.Nodes)))
			}
			r.Add(node, from, handled, from+1+random.Uint32N(locals-1-from), sends...)
		}
	}
	return r
}

// Receiver returns the node that a letter goes to.
func (r *Rules) Receiver(letter uint32) int { return int(letter) % r.Nodes }

func (r *Rules) Shape() lts.Shape { return lts.Shape{Nodes: r.Nodes, Slots: r.Nodes, Commutes: true} }

func (r *Rules) Transition(id uint32) lts.Transition { return r.Table[id].Transition }
func (r *Rules) Sends(id uint32) []lts.Send          { return r.Table[id].Sends }
func (*Rules) Apply(uint32, []uint32) (bool, error)  { return true, nil }
func (*Rules) CompareGlobals(_, _ []uint32) int      { return 0 }
func (*Rules) Undo(uint32, int, uint32) []uint32     { return nil }
func (*Rules) Compare(_ int, a, b lts.Contents) int  { return slices.Compare(a, b) }

func (r *Rules) Starts() ([]lts.Start, error) {
	start := lts.Start{}
	for range r.Nodes {
		start.Cells = append(start.Cells, lts.Contents{0})
	}
	return []lts.Start{start}, nil
}

func (r *Rules) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Asked++
	if r.used == nil {
		r.used = map[uint32]bool{}
	}
	steps := &lts.Steps{}
	for id, rule := range r.Table {
		place := slices.Index(cell.Inbox(), rule.Letter)
		if int(rule.Node) != node || rule.From != cell.Local() || rule.Letter != lts.None && place < 0 {
			continue
		}
		next := append(lts.Contents{rule.Next}, cell.Inbox()...)
		if place >= 0 {
			next = slices.Delete(next, 1+place, 2+place)
		}
		steps.List = append(steps.List, lts.Step{Transition: uint32(id), First: !r.used[uint32(id)], Next: next})
		r.used[uint32(id)] = true
	}
	return steps, nil
}

func (r *Rules) Arrive(_ int, cell lts.Contents, letter uint32) (lts.Contents, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Asked++
	next := append(slices.Clone(cell), letter)
	slices.Sort(next.Inbox())
	return next, nil
}

// Ignores reports whether a local has a rule for a letter, and only such as do nothing.
func (r *Rules) Ignores(node int, local, letter uint32) (ignores bool, err error) {
	for _, rule := range r.Table {
		if int(rule.Node) == node && rule.From == local && rule.Letter == letter {
			if rule.Next != local || len(rule.Sends) > 0 {
				return false, nil
			}
			ignores = true
		}
	}
	return ignores, nil
}

// Recoveries returns none, since no node goes down.
func (*Rules) Recoveries(int, uint32) ([]uint32, error) { return nil, nil }
