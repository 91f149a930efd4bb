package search

import (
	"slices"

	"github.com/canvassmc/canvass/explore/internal/cache"
	"github.com/canvassmc/canvass/explore/internal/store"
)

// Above its two numbers, the pair of a successor holds the index of the node that
// moved, or 0 if that does not fit.
const (
	moverShift = 2 * store.PairBits
	stateMask  = 1<<moverShift - 1
)

// An expander finds the successors of a batch of states, for one goroutine.
type expander struct {
	*Space
	judge Judge

	// judging makes it ask the judge about each state, and follow chains.
	judging bool
	// sleepy makes it leave out the steps that commute to an earlier place.
	//
	// Say node i stepped into this state, and a node j < i can take a step that it
	// could have taken before that. The two steps commute, so the successor is also
	// reached, as soon and at the same cost, by a run in which i steps last. Of all
	// such runs to a state, one whose last mover is highest is never left out.
	sleepy bool

	// The results. State i has the steps first[i] up to first[i+1].
	first  []int
	to     []store.Pair
	via    []uint32
	end    []bool
	cut    []cut // the steps that lead beyond the bound, unless sleepy
	steps  int   // those left out included
	stopAt int   // the state that the search must stop at, or -1
	failed uint32

	packed  []uint64 // the batch
	state   []uint32
	cells   []*cache.Cell
	next    []uint64
	other   []uint32
	pending [2]pending
	ids     []uint32
	scratch store.Scratch
	passed  []uint64 // a lossy set of the vectors of locals that the judge passed
	judged  int
}

type cut struct {
	state int
	via   uint32
}

// pending holds halves whose numbers are still to be put into x.to.
type pending struct {
	keys []uint64
	at   []int32
}

func (s *Space) newExpander() *expander {
	return &expander{
		Space: s, judge: s.NewJudge(),
		state: make([]uint32, len(s.fields)), other: make([]uint32, len(s.fields)),
		cells: make([]*cache.Cell, len(s.Memo.Nodes)), next: make([]uint64, s.words),
	}
}

// name returns the pairs of whole states.
func (x *expander) name(states [][]uint32) []store.Pair {
	for _, state := range states {
		clear(x.next)
		for i, cell := range state {
			x.set(i, cell)
		}
		x.queue(0, x.next[:x.split])
		x.queue(1, x.next[x.split:])
		x.to = append(x.to, 0)
	}
	x.resolve()
	return x.to
}

func (x *expander) get(i int) uint32 {
	f := x.fields[i]
	return uint32(x.next[f.word] >> (f.shift & 63) & x.mask)
}

func (x *expander) set(i int, cell uint32) {
	if uint64(cell) > x.mask {
		panic(abort{ErrNarrow})
	}
	f := x.fields[i]
	x.next[f.word] = x.next[f.word]&^(x.mask<<(f.shift&63)) | uint64(cell)<<(f.shift&63)
}

func (x *expander) unpack(words []uint64, state []uint32) {
	for i, f := range x.fields {
		state[i] = uint32(words[f.word] >> (f.shift & 63) & x.mask)
	}
}

// cellsOf returns state i of the last batch, until the next call.
func (x *expander) cellsOf(i int) []uint32 {
	x.unpack(x.packed[i*x.words:], x.state)
	return x.state
}

// queue asks for a half of the next successor to be numbered.
func (x *expander) queue(half int, key []uint64) {
	p := &x.pending[half]
	for _, word := range key {
		p.keys = append(p.keys, word)
	}
	p.at = append(p.at, int32(len(x.to)))
}

func (x *expander) resolve() {
	for half := range x.pending {
		p := &x.pending[half]
		x.ids = slices.Grow(x.ids[:0], len(p.at))[:len(p.at)]
		must(x.halves[half].Intern(p.keys, x.ids, &x.scratch))
		for i, at := range p.at {
			x.to[at] |= store.Pair(x.ids[i]) << (store.PairBits * (1 - half))
		}
		p.keys, p.at = p.keys[:0], p.at[:0]
	}
}

// expand sets the results for a batch, up to a state that stops the search.
func (x *expander) expand(batch []store.Pair) {
	x.Watch.Poll()
	x.Watch.states.Add(int64(len(batch)))
	x.packed = slices.Grow(x.packed[:0], len(batch)*x.words)[:len(batch)*x.words]
	for half, start := range [2]int{0, x.split} {
		x.ids = x.ids[:0]
		for _, p := range batch {
			x.ids = append(x.ids, p.Half(half))
		}
		x.halves[half].Load(x.ids, x.packed[start:], x.words)
	}
	x.first, x.to, x.via, x.end, x.cut = append(x.first[:0], 0), x.to[:0], x.via[:0], x.end[:0], x.cut[:0]
	x.steps, x.stopAt = 0, -1
	for i, p := range batch {
		stop := x.expandOne(i, p)
		if x.first = append(x.first, len(x.to)); stop {
			x.stopAt = i
			break
		}
	}
	x.resolve()
}

func (x *expander) expandOne(index int, pair store.Pair) (stop bool) {
	words, nodes := x.packed[index*x.words:][:x.words], x.Memo.Nodes
	x.unpack(words, x.state)
	var flags cache.Flags
	var locals, spill uint64
	localBits := uint(63/len(nodes)) & 63
	for i := range nodes {
		c := nodes[i].Cell(x.state[i])
		x.cells[i], flags = c, flags|c.Flags
		locals, spill = locals<<localBits|uint64(c.Local), spill|uint64(c.Local)
	}
	mover := 0
	if x.sleepy && x.Memo.Commutes {
		mover = int(pair >> moverShift)
	}
	forced := false
	x.failed = cache.None
	for i, c := range x.cells {
		asleep := i < mover
		if asleep && c.Flags&(cache.Special|cache.Pruned) == 0 && c.Senders>>(mover&15)&1 == 0 {
			x.steps += c.Len()
			forced = forced || c.Flags&cache.Forced != 0
			continue
		}
		moves := nodes[i].Moves(c)
		for k := range moves {
			m := &moves[k]
			skip := asleep && int(m.Sender) != mover
			if skip && m.Flags&(cache.Special|cache.Pruned) == 0 {
				x.steps++
			} else if !x.take(index, i, m, words, pair, skip) {
				continue
			}
			forced = forced || m.Flags&cache.Forced != 0
		}
	}
	x.end = append(x.end, !forced)
	if !x.judging {
		return false
	}
	if x.stops(locals|1<<63, spill>>localBits == 0, !forced) {
		x.failed = cache.None
		return true
	}
	return flags&cache.Failed != 0
}

// take adds the successor by a move of node i, unless skip is set, and reports
// whether the move is enabled.
func (x *expander) take(index, i int, m *cache.Move, words []uint64, pair store.Pair, skip bool) bool {
	if m.Flags&cache.Failed != 0 {
		if x.failed == cache.None {
			x.failed = m.Transition
		}
		return true
	}
	within := m.Flags&cache.Pruned == 0
	if within {
		for w, word := range words {
			x.next[w] = word
		}
		x.set(i, m.Next)
		if m.Flags&cache.Fanout != 0 {
			for _, s := range x.Memo.Transition(m.Transition).Sends {
				x.set(s.To, x.Memo.Nodes[s.To].Arrive(x.get(s.To), s.Letter))
			}
		} else if to := int(m.To); m.Letter != cache.None {
			x.set(to, x.Memo.Nodes[to].Arrive(x.get(to), m.Letter))
		}
		if m.Flags&cache.Special != 0 && !x.enabled(m, words) {
			return false
		}
		if x.Bounded {
			x.unpack(x.next, x.other)
			within = x.judge.Within(x.other)
		}
	}
	if !within {
		if !x.sleepy {
			x.cut = append(x.cut, cut{index, m.Transition})
		}
		return true
	}
	if x.steps++; skip {
		return true
	}
	var to store.Pair
	if i < 1<<(64-moverShift) {
		to = store.Pair(i) << moverShift
	}
	if left := x.next[:x.split]; slices.Equal(left, words[:x.split]) {
		to |= store.MakePair(pair.Half(0), 0)
	} else {
		x.queue(0, left)
	}
	if right := x.next[x.split:]; slices.Equal(right, words[x.split:]) {
		to |= store.MakePair(0, pair.Half(1))
	} else {
		x.queue(1, right)
	}
	x.to, x.via = append(x.to, to), append(x.via, m.Transition)
	if len(x.pending[1].keys)+len(x.pending[0].keys) > 1<<16 {
		x.Watch.Poll()
		x.resolve()
	}
	return true
}

// enabled finishes the successor by a special move, if that is a step here.
func (x *expander) enabled(m *cache.Move, words []uint64) bool {
	if m.Flags&cache.Resend != 0 && slices.Equal(x.next, words) {
		return false
	}
	if m.Flags&cache.Counted == 0 {
		return true
	}
	last := len(x.fields) - 1
	tally, ok := x.Memo.Count(cache.Tally(x.get(last)), m.Transition, x.judging)
	if ok {
		x.set(last, uint32(tally))
	}
	return ok
}

// stops asks the judge about the current state, unless it has lately passed one
// with the same locals. Those are the key, if they fit in it.
func (x *expander) stops(key uint64, fits, end bool) bool {
	if x.Memo.Tallied && x.Memo.Exceeds(cache.Tally(x.state[len(x.cells)])) {
		return true
	}
	var slot *uint64
	if fits && !end && len(x.passed) > 0 {
		if slot = &x.passed[key*0x9e3779b97f4a7c15>>40&uint64(len(x.passed)-1)]; *slot == key {
			return false
		}
	}
	stop, nodesOnly := x.judge.Stops(x.state, end)
	if slot != nil && nodesOnly && !stop {
		*slot = key
	}
	if x.judged++; x.judged > 2*len(x.passed) && len(x.passed) < 1<<16 {
		x.passed = make([]uint64, max(4*len(x.passed), 256))
	}
	return stop
}
