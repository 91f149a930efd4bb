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
//
// It makes several passes over the batch, each a short loop. What one pass will
// read, the one before has prefetched; and where a branch would be a toss-up, a
// pass writes in any case and adds 0 or 1 to a count.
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

	// The results. Steps are in the order of the states that they leave.
	edges   []edge
	to      []store.Pair // of each edge
	cut     []edge       // the steps that lead beyond the bound
	end     []bool       // of each state
	steps   int          // those left out included
	stopAt  int          // the first state that the search must stop at, or -1
	failure uint32       // the transition that fails there, or None

	states  []store.Pair
	packed  []uint64 // their words
	cells   []uint32 // their cells
	keys    []uint64 // their locals, or 0 if those do not fit
	tasks   []task
	moves   [][]cache.Move // of each node
	next    []uint64       // the words of the successors
	picked  []int32
	halves  []uint64
	ids     []uint32
	scratch store.Scratch
	passed  []uint64 // a lossy set of the keys that the judge has passed
	judged  int
}

type edge struct{ from, via uint32 }

// A task is a move to make.
type task struct {
	move        uint32
	state, node uint16
}

func (s *Space) newExpander() *expander {
	return &expander{Space: s, judge: s.NewJudge(), moves: make([][]cache.Move, len(s.Memo.Nodes))}
}

func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// cellsOf returns state i of the last batch.
func (x *expander) cellsOf(i int) []uint32 { return x.cells[i*len(x.fields):][:len(x.fields)] }

// expand sets the results for a batch.
func (x *expander) expand(states []store.Pair) {
	x.Watch.states.Add(int64(len(states)))
	x.states, x.edges, x.to, x.cut = states, x.edges[:0], x.to[:0], x.cut[:0]
	x.stopAt, x.failure = len(states), cache.None
	x.Watch.Poll()
	x.load()
	x.plan()
	for tasks := range slices.Chunk(x.tasks, 1+1<<16/x.words) {
		x.name(x.apply(tasks))
		x.Watch.Poll()
	}
	for i := 0; x.judging && i <= min(x.stopAt, len(states)-1); i++ {
		if x.stops(i) {
			x.stopAt, x.failure = i, cache.None
		}
	}
	if x.stopAt == len(states) {
		x.stopAt = -1
	}
}

// load unpacks the states.
func (x *expander) load() {
	n, words, length := len(x.states), x.words, len(x.fields)
	x.packed, x.cells, x.ids = sized(x.packed, n*words), sized(x.cells, n*length), sized(x.ids, n)
	for half, start := range [2]int{0, x.split} {
		for i, p := range x.states {
			x.ids[i] = p.Half(half)
		}
		x.Space.halves[half].Load(x.ids, x.packed[start:], words)
	}
	packed, cells := x.packed, x.cells
	for j, f := range x.fields {
		for i := range n {
			cells[i*length+j] = f.get(packed[i*words:])
		}
	}
}

// plan lists the moves to make.
func (x *expander) plan() {
	n, length, nodes := len(x.states), len(x.fields), x.Memo.Nodes
	x.end, x.keys = sized(x.end, n), sized(x.keys, n)
	tasks, count, steps := x.tasks[:cap(x.tasks)], 0, 0
	localBits, sleepy := uint(63/len(nodes))&63, x.sleepy && x.Memo.Commutes
	for i, pair := range x.states {
		var flags cache.Flags
		var key, spill uint64
		mover := int(pair>>moverShift) * one(sleepy)
		for j, id := range x.cells[i*length:][:len(nodes)] {
			c := nodes[j].Known(id)
			if c == nil {
				c = nodes[j].Learn(id)
			}
			first, moves := c.Moves()
			flags, key, spill, steps = flags|c.Flags, key<<localBits|uint64(c.Local), spill|uint64(c.Local), steps+moves
			if len(tasks) < count+moves+4 {
				tasks = slices.Grow(tasks, moves+4)
				tasks = tasks[:cap(tasks)]
			}
			t, asleep := task{first, uint16(i), uint16(j)}, one(j < mover)
			if moves > 4 || asleep&one(uint16(c.Flags&cache.Special)|c.Senders>>(mover&15)&1 != 0) != 0 {
				for _, m := range nodes[j].Moves()[first:][:moves] {
					tasks[count] = t
					count += (asleep ^ 1) | one(int(m.Sender) == mover) | one(m.Flags&cache.Special != 0)
					t.move++
				}
				continue
			}
			four := tasks[count:][:4]
			four[0], four[1], four[2], four[3] = t, task{first + 1, t.state, t.node}, task{first + 2, t.state, t.node}, task{first + 3, t.state, t.node}
			count += moves * (asleep ^ 1)
		}
		x.end[i], x.keys[i] = flags&cache.Forced == 0, (key|1<<63)*uint64(one(spill>>localBits == 0))
		if flags&cache.Failed != 0 {
			x.stopAt = min(x.stopAt, i)
		}
	}
	x.tasks, x.steps = tasks[:count], steps
	for j := range nodes {
		x.moves[j] = nodes[j].Moves()
	}
}

// apply puts the successors into x.next, and returns the tasks that have one.
func (x *expander) apply(tasks []task) []task {
	words, nodes := x.words, x.Memo.Nodes
	x.next, x.picked = sized(x.next, len(tasks)*words), sized(x.picked, len(tasks))
	next, sending, count := x.next, x.picked, 0
	var flags cache.Flags
	for i, t := range tasks {
		m, state := &x.moves[t.node][t.move], next[i*words:][:words]
		for w, word := range x.packed[int(t.state)*words:][:words] {
			state[w] = word
		}
		x.fields[t.node].set(state, m.Next)
		sending[count] = int32(i)
		count, flags = count+one(m.Letter != cache.None), flags|m.Flags
	}
	for _, i := range sending[:count] {
		m := &x.moves[tasks[i].node][tasks[i].move]
		nodes[m.To].Expect(x.fields[m.To].get(next[int(i)*words:]), m.Letter)
	}
	for _, i := range sending[:count] {
		m, state := &x.moves[tasks[i].node][tasks[i].move], next[int(i)*words:]
		f := x.fields[m.To]
		if f.set(state, nodes[m.To].Arrive(f.get(state), m.Letter)); m.Flags&cache.Fanout != 0 {
			for _, s := range x.Memo.Transition(m.Transition).Sends[1:] {
				f := x.fields[s.To]
				f.set(state, nodes[s.To].Arrive(f.get(state), s.Letter))
			}
		}
	}
	if flags&cache.Special == 0 && !x.Bounded {
		return tasks
	}
	count = 0
	for i, t := range tasks {
		if m, state := &x.moves[t.node][t.move], next[i*words:][:words]; x.leads(int(t.state), m, state) {
			tasks[count] = t
			count += copy(next[count*words:], state) / words
		} else {
			x.steps--
		}
	}
	return tasks[:count]
}

// leads reports whether a move from state i is a step to a successor, and if so
// finishes that.
func (x *expander) leads(i int, m *cache.Move, next []uint64) bool {
	if m.Flags&cache.Failed != 0 {
		if i == x.stopAt && x.failure == cache.None {
			x.failure = m.Transition
		}
		return false
	}
	if m.Flags&cache.Resend != 0 {
		if slices.Equal(next, x.packed[i*x.words:][:x.words]) {
			return false
		}
		x.end[i] = false
	}
	if m.Flags&cache.Counted != 0 {
		f := x.fields[len(x.fields)-1]
		tally, ok := x.Memo.Count(cache.Tally(f.get(next)), m.Transition, x.judging)
		if !ok {
			return false
		}
		f.set(next, uint32(tally))
	}
	within := m.Flags&cache.Pruned == 0
	if within && x.Bounded {
		x.ids = x.ids[:0]
		for _, f := range x.fields {
			x.ids = append(x.ids, f.get(next))
		}
		within = x.judge.Within(x.ids)
	}
	if !within {
		x.cut = append(x.cut, edge{uint32(i), m.Transition})
	}
	return within
}

// name adds the successors in x.next to the results. A half that a move leaves as
// it was keeps its number.
func (x *expander) name(tasks []task) {
	base := len(x.to)
	for _, t := range tasks {
		mover := store.Pair(t.node) << moverShift * store.Pair(one(t.node < 1<<(64-moverShift)))
		x.to = append(x.to, x.states[t.state]&stateMask|mover)
		x.edges = append(x.edges, edge{uint32(t.state), x.moves[t.node][t.move].Transition})
	}
	to, words := x.to[base:], x.words
	for half, span := range [2][2]int{{0, x.split}, {x.split, words}} {
		start, width := span[0], span[1]-span[0]
		x.halves = sized(x.halves, len(tasks)*width)
		keys, changed, count := x.halves, x.picked, 0
		for i, t := range tasks {
			var difference uint64
			for w := range width {
				word := x.next[i*words+start+w]
				keys[count*width+w], difference = word, difference|(word^x.packed[int(t.state)*words+start+w])
			}
			changed[count] = int32(i)
			count += one(difference != 0)
		}
		x.ids = sized(x.ids, count)
		must(x.Space.halves[half].Intern(keys, x.ids, &x.scratch))
		shift := store.PairBits * (1 - half) & 63
		for k, id := range x.ids {
			p := &to[changed[k]]
			*p = *p&^((1<<store.PairBits-1)<<shift) | store.Pair(id)<<shift
		}
	}
}

// stops asks the judge about state i, unless it has lately passed one with the
// same locals.
func (x *expander) stops(i int) bool {
	if x.Memo.Tallied && x.Memo.Exceeds(cache.Tally(x.cellsOf(i)[len(x.fields)-1])) {
		return true
	}
	var slot *uint64
	if key := x.keys[i]; key != 0 && !x.end[i] && len(x.passed) > 0 {
		if slot = &x.passed[key*0x9e3779b97f4a7c15>>40&uint64(len(x.passed)-1)]; *slot == key {
			return false
		}
	}
	stop, nodesOnly := x.judge.Stops(x.cellsOf(i), x.end[i])
	if slot != nil && nodesOnly && !stop {
		*slot = x.keys[i]
	}
	if x.judged++; x.judged > 2*len(x.passed) && len(x.passed) < 1<<16 {
		x.passed = make([]uint64, max(4*len(x.passed), 256))
	}
	return stop
}
