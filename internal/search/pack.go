package search

import (
	"slices"
	"unsafe"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// chunk is how many successors are worked on at once.
const chunk = 1024

// packed is the packer for states whose halves are of type H. A successor goes through
// these passes: move, send, sift and represent if need be, list, and then name for each half.
type packed[H store.Key] struct {
	*expander
	halves [2]*store.Interner[H]
	fields []field
	loaded [maxBatch][2]H
	state  []uint32 // what row returns
	rows   []uint32 // the slots of the successors in hand, for a representer

	count int // of the successors in hand
	next  [chunk][2]H
	made  [chunk]made

	// Each pass picks some of the successors, and gathers what it needs of those.
	picked                [chunk]uint32
	keys                  [chunk]H
	ids, letters, changes [chunk]uint32
}

// made is a move that has been made, but for its sends.
type made struct {
	lts.Move
	from uint16
}

func (p *packed[H]) load() {
	for h, half := range p.halves {
		for i, pair := range p.states {
			p.ids[uint(i)%chunk] = pair.Half(h)
		}
		half.Load(p.ids[:len(p.states)], p.keys[:])
		for i := range p.states {
			p.loaded[uint(i)%maxBatch][h] = p.keys[uint(i)%chunk]
		}
	}
}

func (p *packed[H]) slots(slot int, values []uint32) {
	f := p.fields[slot]
	for i := range values {
		values[i] = f.get(unsafe.Pointer(&p.loaded[uint(i)%maxBatch]))
	}
}

func (p *packed[H]) row(i int) []uint32 { return p.unpack(&p.loaded[i]) }

func (p *packed[H]) unpack(state *[2]H) []uint32 {
	slots := p.state[:len(p.fields)]
	for i, f := range p.fields {
		slots[i] = f.get(unsafe.Pointer(state))
	}
	return slots
}

func (p *packed[H]) apply(node int, moves []lts.Move, tasks []task) {
	for len(tasks) > 0 {
		n := min(len(tasks), chunk-p.count)
		p.move(p.fields[node], moves, tasks[:n])
		tasks = tasks[n:]
		if p.count == chunk {
			must(p.Watch.Poll())
			p.flush()
		}
	}
}

// move starts a successor for each task, by changing the cell of the node that moves.
func (p *packed[H]) move(f field, moves []lts.Move, tasks []task) {
	k := uint(p.count)
	for _, t := range tasks {
		m := &p.made[k%chunk]
		m.Move = moves[t.move()]
		m.from = t.state()
		p.next[k%chunk] = p.loaded[t.state()%maxBatch]
		f.xor(unsafe.Pointer(&p.next[k%chunk]), m.Change)
		k++
	}
	p.count = int(k)
}

func (p *packed[H]) flush() {
	flags := p.send()
	if flags&lts.Special != 0 || p.Bounded {
		p.sift()
	}
	if p.representer != nil {
		p.represent()
	}
	if p.spells {
		p.spell()
	} else {
		p.pair()
	}
	p.count = 0
}

// pair adds the successors in hand to the results, as pairs.
func (p *packed[H]) pair() {
	base := len(p.to)
	p.to = slices.Grow(p.to, p.count)[:base+p.count]
	p.edges = slices.Grow(p.edges, p.count)[:base+p.count]
	p.list(p.to[base:], p.edges[base:])
	p.name(0, p.to[base:])
	p.name(1, p.to[base:])
}

// send puts what the moves in hand send in flight, and returns all their flags. Each round
// sends one more letter of each move.
func (p *packed[H]) send() (flags lts.Flags) {
	n := uint(0)
	for k := range uint(p.count) {
		m := &p.made[k%chunk]
		flags |= m.Flags
		p.picked[n%chunk] = uint32(k)
		n += uint(one(m.Letter != lts.None))
	}
	for round, picked := 1, p.picked[:n]; len(picked) > 0; round++ {
		picked = p.nextLetters(p.deliver(picked), round)
	}
	return flags
}

// deliver sends the Letter of each move picked, and returns those that may send more.
func (p *packed[H]) deliver(picked []uint32) []uint32 {
	fields := p.fields
	for i, k := range picked {
		m := &p.made[k%chunk]
		p.ids[uint(i)%chunk] = fields[m.To].get(unsafe.Pointer(&p.next[k%chunk]))
		p.letters[uint(i)%chunk] = m.Letter
	}
	must(p.System.Arrive(p.ids[:len(picked)], p.letters[:len(picked)], p.changes[:len(picked)]))
	n := uint(0)
	for i, k := range picked {
		m := &p.made[k%chunk]
		fields[m.To].xor(unsafe.Pointer(&p.next[k%chunk]), p.changes[uint(i)%chunk])
		p.picked[n%chunk] = k
		n += uint(one(m.Flags&lts.Fanout != 0))
	}
	return p.picked[:n]
}

// nextLetters gives each move picked its letter for a round, and returns those that have one.
func (p *packed[H]) nextLetters(picked []uint32, round int) []uint32 {
	left := picked[:0]
	for _, k := range picked {
		m := &p.made[k%chunk]
		if sends := p.System.Sends(m.Transition); round < len(sends) {
			m.Letter, m.To = sends[round].Letter, uint16(sends[round].To)
			left = append(left, k)
		}
	}
	return left
}

// sift drops the moves in hand that are no step to a successor.
func (p *packed[H]) sift() {
	kept := 0
	for k := range p.count {
		if m := &p.made[k]; m.Flags&lts.Special == 0 && !p.Bounded || p.leads(m, &p.next[k]) {
			p.made[kept] = *m
			p.next[kept] = p.next[k]
			kept++
		}
	}
	p.steps -= p.count - kept
	p.count = kept
}

// leads reports whether a move is a step to a successor, and if so finishes that.
func (p *packed[H]) leads(m *made, next *[2]H) bool {
	e := edge{uint32(m.from), m.Transition}
	if m.Flags&lts.Resend != 0 && *next == p.loaded[m.from] {
		return false
	}
	if m.Flags&lts.Global != 0 && !p.applyGlobal(m.Transition, next) {
		return false
	}
	if m.Flags&(lts.Resend|lts.Global) != 0 {
		p.facts[m.from].flags |= p.System.Transition(m.Transition).Urgency
	}
	switch {
	case m.Flags&lts.Failed != 0:
		p.failed = append(p.failed, e)
	case m.Flags&lts.Pruned != 0 || p.Bounded && !p.judge.Within(p.unpack(next)):
		p.cut = append(p.cut, e)
	default:
		return true
	}
	return false
}

// applyGlobal takes a transition on the slots after the cells, if they allow it.
func (p *packed[H]) applyGlobal(transition uint32, next *[2]H) bool {
	state := unsafe.Pointer(next)
	fields, globals := p.fields[p.shape.Nodes:], p.state[p.shape.Nodes:]
	for i, f := range fields {
		globals[i] = f.get(state)
	}
	if !p.allows(transition, globals) {
		return false
	}
	for i, f := range fields {
		f.xor(state, f.get(state)^globals[i])
	}
	return true
}

// list writes down the moves in hand, as steps back to the states that they leave.
func (p *packed[H]) list(to []store.Pair, edges []edge) {
	states, edges := p.states, edges[:len(to)]
	for k := range to {
		m := &p.made[uint(k)%chunk]
		to[k] = states[m.from]&stateMask | store.Pair(m.Mover)<<moverShift
		edges[k] = edge{uint32(m.from), m.Transition}
	}
}

// name gives its number to one half of each successor, where that has changed.
func (p *packed[H]) name(h int, to []store.Pair) {
	n := uint(0)
	for k := range uint(p.count) {
		half := &p.next[k%chunk][h&1]
		p.keys[n%chunk] = *half
		p.picked[n%chunk] = uint32(k)
		n += uint(one(*half != p.loaded[p.made[k%chunk].from%maxBatch][h&1]))
	}
	if n == 0 {
		return
	}
	must(p.halves[h].Intern(p.keys[:n], p.ids[:], &p.scratch))
	shift := store.PairBits * (1 - h) & 63
	otherBits := ^(store.Pair(1<<store.PairBits-1) << shift)
	for i, k := range p.picked[:n] {
		to[k] = to[k]&otherBits | store.Pair(p.ids[uint(i)%chunk])<<shift
	}
}
