package learn

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A Lineage tells another process with the same system what the numbers of some rules stand for. Those
// depend on who learned what first, and a key cannot be turned back into a value. So it says how to make each thing
// instead: a local by a step that leads to it, and a letter by a step that sends it. That needs no
// decoder of users' values, and works for live objects too. It may come in parts, each of which goes on
// from the last.
type Lineage struct {
	// Only the first part has these: a hash of the first locals, and the letters in flight at the start.
	Start uint64
	First []uint32
	// Steps are the transitions, by their numbers. Each comes after those that make its local and its letter.
	Steps []Descent
	// Registers has the steps of time and of each observer, in the order learned.
	Registers [][]RegisterStep
}

// A Descent is a transition. Those of one reaction are next to each other, and have the same Cause.
type Descent struct {
	Cause
	Next  uint32
	Sends []uint32
	Hash  uint64 // of all that it makes, which shows if another system makes something else
}

// A Cause is a local, with a letter or [lts.None].
type Cause struct {
	Node, Local, Letter uint32
	Behind              int // the Action of its event, if it loses the letter behind another
}

// A RegisterStep leads from one value of a register to another, by a transition.
type RegisterStep struct{ From, Via, Next uint32 }

// An Extent is how much some rules had learned at some time. The zero Extent is before their start.
type Extent struct {
	started     bool
	transitions int
	registers   []int
}

// Equal reports whether nothing was learned between two.
func (e Extent) Equal(other Extent) bool {
	return e.started == other.started && e.transitions == other.transitions && slices.Equal(e.registers, other.registers)
}

// Extent returns the present one. No search may be learning, here or in the methods below.
func (r *Rules) Extent() Extent {
	e := Extent{started: true, transitions: r.Transitions()}
	for _, g := range r.registers {
		e.registers = append(e.registers, len(g.steps))
	}
	return e
}

// Lineage returns that of what the rules have learned between two times.
func (r *Rules) Lineage(since, until Extent) (l Lineage, err error) {
	if !since.started {
		since.registers = make([]int, len(r.registers))
		l.Start = r.hashOfStart()
		l.First, err = r.firstLetters()
	}
	for id := since.transitions; id < until.transitions; id++ {
		l.Steps = append(l.Steps, r.descentOf(uint32(id)))
	}
	for k, g := range r.registers {
		l.Registers = append(l.Registers, g.steps[since.registers[k]:until.registers[k]])
	}
	return l, err
}

func (r *Rules) descentOf(id uint32) Descent {
	t := r.Transition(id)
	d := Descent{Node: uint32(t.Node), Local: t.From, Letter: t.Letter, Next: t.Next, Hash: r.hashOf(id)}
	if r.LosesBehind(id) {
		d.Behind = r.Event(id).Action
	}
	for _, send := range r.Sends(id) {
		d.Sends = append(d.Sends, send.Letter)
	}
	return d
}

func (r *Rules) hashOfStart() (hash uint64) {
	for node := range r.sites {
		hash = store.Scramble(hash, uint64(r.HashLocal(node, 0)))
	}
	return hash
}

func (r *Rules) hashOf(id uint32) uint64 {
	t := r.Transition(id)
	hash := store.Scramble(uint64(t.Flags)<<16|uint64(t.Urgency), uint64(r.HashLocal(int(t.Node), t.Next)))
	for _, send := range r.Sends(id) {
		hash = store.Scramble(hash+uint64(send.To), uint64(r.HashLetter(send.Letter)))
	}
	return hash
}

// HashPrices hashes the used transitions with their prices. The hash does not depend on how they are numbered.
func (r *Rules) HashPrices(prices []int) (sum uint64) {
	for _, id := range r.used {
		t := r.Transition(id)
		cause := uint64(t.Node)<<32 | uint64(r.HashLocal(int(t.Node), t.From))
		if t.Letter != lts.None {
			cause = store.Scramble(cause, uint64(r.HashLetter(t.Letter)))
		}
		sum += store.Scramble(store.Scramble(cause, r.hashOf(id)), uint64(prices[id]))
	}
	return sum
}

// firstLetters returns those of all the initial states.
func (r *Rules) firstLetters() (letters []uint32, err error) {
	starts, err := r.Starts()
	for _, start := range starts {
		for _, cell := range start.Cells {
			letters = append(letters, cell.Inbox()...)
		}
	}
	return letters, err
}
