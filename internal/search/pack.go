package search

import (
	"slices"
	"unsafe"

	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
)

// chunk is how many successors are worked on at once. The arrays have fixed sizes
// so that a loop needs no register, and no bounds check, for each.
const chunk = 1024

type packed[H store.Key] struct {
	*expander
	halves [2]*store.Interner[H]
	loaded [maxBatch][2]H
	state  []uint32

	count int // of the successors in hand
	next  [chunk][2]H
	made  [chunk]made

	picked            [chunk]uint32
	keys              [chunk]H
	ids, letters, out [chunk]uint32
}

// made is a move that has been made, but for its sends.
type made struct {
	memo.Move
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

func (p *packed[H]) column(node int, cells []uint32) {
	f := p.fields[node]
	for i := range cells {
		cells[i] = f.get(unsafe.Pointer(&p.loaded[uint(i)%maxBatch]))
	}
}

func (p *packed[H]) row(i int) []uint32 { return p.unpack(&p.loaded[i]) }

func (p *packed[H]) unpack(state *[2]H) []uint32 {
	cells := p.state[:len(p.fields)]
	for i, f := range p.fields {
		cells[i] = f.get(unsafe.Pointer(state))
	}
	return cells
}

func (p *packed[H]) apply(node int, tasks []task) {
	if p.shunned != nil {
		tasks = shun(tasks, p.Memo.Nodes[node].Moves(), p.shunned)
	}
	for len(tasks) > 0 {
		n := min(len(tasks), chunk-p.count)
		p.move(node, tasks[:n])
		if tasks = tasks[n:]; p.count == chunk {
			p.Watch.Poll()
			p.flush()
		}
	}
}

func shun(tasks []task, moves []memo.Move, shunned []bool) []task {
	n := 0
	for _, t := range tasks {
		tasks[n] = t
		n += one(!shunned[moves[uint32(t)].Transition])
	}
	return tasks[:n]
}

func (p *packed[H]) move(node int, tasks []task) {
	moves, f, k := p.Memo.Nodes[node].Moves(), p.fields[node], uint(p.count)
	for _, t := range tasks {
		m, from := &p.made[k%chunk], uint16(t>>32)
		m.Move, m.from = moves[uint32(t)], from
		p.next[k%chunk] = p.loaded[from%maxBatch]
		f.xor(unsafe.Pointer(&p.next[k%chunk]), m.Change)
		k++
	}
	p.count = int(k)
}

func (p *packed[H]) flush() {
	if flags := p.send(); flags&memo.Special != 0 || p.Bounded {
		p.sift()
	}
	base := len(p.to)
	p.to, p.edges = slices.Grow(p.to, p.count)[:base+p.count], slices.Grow(p.edges, p.count)[:base+p.count]
	p.list(p.to[base:], p.edges[base:])
	p.name(0, p.to[base:])
	p.name(1, p.to[base:])
	p.count = 0
}

// send puts what the moves in hand send in flight, and returns all their flags.
func (p *packed[H]) send() (flags memo.Flags) {
	n := uint(0)
	for k := range uint(p.count) {
		m := &p.made[k%chunk]
		p.picked[n%chunk], flags = uint32(k), flags|m.Flags
		n += uint(one(m.Letter != memo.None))
	}
	fields, picked := p.fields, p.picked[:n]
	for i, k := range picked {
		m := &p.made[k%chunk]
		p.ids[uint(i)%chunk], p.letters[uint(i)%chunk] = fields[m.To].get(unsafe.Pointer(&p.next[k%chunk])), m.Letter
	}
	p.Memo.ArriveAll(p.ids[:n], p.letters[:], p.out[:])
	n = 0
	for i, k := range picked {
		m := &p.made[k%chunk]
		fields[m.To].xor(unsafe.Pointer(&p.next[k%chunk]), p.out[uint(i)%chunk])
		p.picked[n%chunk] = k
		n += uint(one(m.Flags&memo.Fanout != 0))
	}
	for _, k := range p.picked[:n] {
		state := unsafe.Pointer(&p.next[k])
		for _, s := range p.Memo.Transition(p.made[k].Transition).Sends[1:] {
			fields[s.To].xor(state, p.Memo.Arrive(fields[s.To].get(state), s.Letter))
		}
	}
	return flags
}

// sift drops the moves in hand that are no step to a successor.
func (p *packed[H]) sift() {
	n := 0
	for k := range p.count {
		if m := &p.made[k]; m.Flags&memo.Special == 0 && !p.Bounded || p.leads(m, &p.next[k]) {
			p.made[n], p.next[n] = *m, p.next[k]
			n++
		}
	}
	p.steps, p.count = p.steps-(p.count-n), n
}

// leads reports whether a move is a step to a successor, and if so finishes that.
func (p *packed[H]) leads(m *made, next *[2]H) bool {
	from := int(m.from)
	if m.Flags&memo.Failed != 0 {
		p.failed = append(p.failed, edge{uint32(from), m.Transition})
		return false
	}
	if m.Flags&memo.Resend != 0 {
		if *next == p.loaded[from] {
			return false
		}
		p.facts[from].flags |= p.Memo.Transition(m.Transition).Urgency
	}
	if m.Flags&memo.Counted != 0 {
		f := p.fields[len(p.fields)-1]
		before := f.get(unsafe.Pointer(next))
		after, ok := p.Memo.Count(memo.Tally(before), m.Transition, p.following)
		if !ok {
			return false
		}
		f.xor(unsafe.Pointer(next), before^uint32(after))
	}
	if m.Flags&memo.Pruned != 0 || p.Bounded && !p.judge.Within(p.unpack(next)) {
		p.cut = append(p.cut, edge{uint32(from), m.Transition})
		return false
	}
	return true
}

// list writes down the moves in hand, as steps back to the states that they leave.
func (p *packed[H]) list(to []store.Pair, edges []edge) {
	states, edges := p.states, edges[:len(to)]
	for k := range to {
		m := &p.made[uint(k)%chunk]
		to[k], edges[k] = states[m.from]&stateMask|store.Pair(m.Mover)<<moverShift, edge{uint32(m.from), m.Transition}
	}
}

// name gives its number to one half of each successor, where that has changed.
func (p *packed[H]) name(h int, to []store.Pair) {
	n := uint(0)
	for k := range uint(p.count) {
		half := &p.next[k%chunk][h&1]
		p.keys[n%chunk], p.picked[n%chunk] = *half, uint32(k)
		n += uint(one(*half != p.loaded[p.made[k%chunk].from%maxBatch][h&1]))
	}
	store.Must(p.halves[h].Intern(p.keys[:n], p.ids[:], &p.scratch))
	shift := store.PairBits * (1 - h) & 63
	keep := ^(store.Pair(1<<store.PairBits-1) << shift)
	for i, k := range p.picked[:n] {
		to[k] = to[k]&keep | store.Pair(p.ids[uint(i)%chunk])<<shift
	}
}
