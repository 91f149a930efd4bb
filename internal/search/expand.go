package search

import (
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
)

// Above its two numbers, the pair of a successor holds the [memo.Mover] of the step.
const (
	moverShift = 2 * store.PairBits
	stateMask  = 1<<moverShift - 1
)

// An expander finds the successors of a batch of states, for one goroutine.
//
// It makes many passes over the batch, each a short loop with no calls in it. What
// one pass will read, the one before has prefetched; and where a branch would be
// a toss-up, a pass writes in any case and adds 0 or 1 to a count.
type expander struct {
	*Space
	judge  Judge
	packer packer

	// following lets a step start to follow a chain.
	following bool
	// sleepy makes it leave out the steps that commute to an earlier place.
	//
	// Say node i stepped into this state, and a node j < i can take a step that it
	// could have taken before that. The two steps commute, so the successor is also
	// reached, as soon and at the same cost, by a run in which i steps last. Of all
	// such runs to a state, one whose last mover is highest is never left out.
	sleepy bool

	// shunned marks the transitions to leave out, if it is set.
	shunned []bool

	// The results. No numbering affects the order of the steps.
	edges  []edge
	to     []store.Pair // of each edge
	cut    []edge       // the steps that lead beyond the bound
	failed []edge       // the steps whose handlers panic or break a rule
	steps  int          // those left out included

	states  []store.Pair
	facts   [maxBatch]facts
	cells   [maxBatch]uint32 // of the node in hand
	plain   [8*maxBatch + 8]task
	busy    [maxBatch]uint16
	tasks   []task
	scratch store.Scratch
}

const maxBatch = 512

// facts are what the cells of a state say about it.
type facts struct {
	locals uint64 // packed, unless the top bit is set
	flags  memo.Flags
	mover  memo.Mover
}

type edge struct{ from, via uint32 }

// A task is a move to make: a state in the batch above, and an index among the
// node's moves below.
type task uint64

// A packer does the part of expanding that depends on the size of a state.
type packer interface {
	// load fetches the states of the batch.
	load()
	// column sets the cells of one node in each state, and row those of one state.
	column(node int, cells []uint32)
	row(state int) []uint32
	// apply makes moves of a node. They are all in the results after a flush.
	apply(node int, tasks []task)
	flush()
}

// expander returns that of a worker, with no options set. It is large, so it serves
// one phase after another.
func (s *Space) expander(worker int) *expander {
	if s.expanders[worker] == nil {
		x := &expander{Space: s}
		x.packer, s.expanders[worker] = s.newPacker(x), x
	}
	x := s.expanders[worker]
	x.judge, x.following, x.sleepy, x.shunned = s.NewJudge(), false, false, nil
	return x
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// ends reports whether a run may end in state i of the last batch.
func (x *expander) ends(i int) bool { return x.facts[i].flags&memo.Forced == 0 }

// rests reports whether a fair run may stop in state i of the last batch.
func (x *expander) rests(i int) bool { return x.facts[i].flags&memo.Due == 0 }

// expand sets the results for a batch.
func (x *expander) expand(states []store.Pair) {
	x.Watch.Poll()
	x.Watch.states.Add(int64(len(states)))
	x.states, x.edges, x.to, x.cut = states, x.edges[:0], x.to[:0], x.cut[:0]
	x.failed, x.steps = x.failed[:0], 0
	sleepy := memo.Mover(one(x.sleepy && x.Memo.Commutes))
	for i, p := range states {
		x.facts[i] = facts{mover: memo.Mover(p>>moverShift) * sleepy}
	}
	x.packer.load()
	// The first step to reach a state then tends to have the highest mover.
	for node := len(x.Memo.Nodes) - 1; node >= 0; node-- {
		ids := x.cells[:len(states)]
		x.packer.column(node, ids)
		cells := x.Memo.Nodes[node].Cells(ids)
		plain, odd := x.plan(node, cells, x.note(node, cells))
		x.packer.apply(node, plain)
		x.packer.apply(node, x.planOdd(node, cells, odd))
	}
	x.packer.flush()
}

// note adds the cells of a node to the facts, and lists the states in which some of
// its moves may have to be made.
func (x *expander) note(node int, cells []memo.Cell) (busy []uint16) {
	bits := 63 / len(x.Memo.Nodes)
	limit, shift, steps, count := uint64(1)<<bits-1, node*bits&63, 0, uint(0)
	var wakers [64]uint16 // by mover: any of these bits in a cell makes it busy
	for mover := range memo.Mover(min(2*len(x.Memo.Nodes), len(wakers))) {
		wakers[mover] = mover.Wakes(node)
	}
	for i := range uint(len(x.states)) {
		c, f := &cells[x.cells[i%maxBatch]], &x.facts[i%maxBatch]
		f.locals |= uint64(c.Local)<<shift | (limit-uint64(c.Local))&(1<<63)
		f.flags |= c.Flags
		steps += int(c.Count)
		x.busy[count%maxBatch] = uint16(i)
		count += uint(one(c.Wakers&wakers[f.mover%64] != 0))
	}
	x.steps += steps
	return x.busy[:count]
}

// plan lists the moves of the cells that have at most eight, all to be made. It
// also lists the states with other cells.
func (x *expander) plan(node int, cells []memo.Cell, busy []uint16) (tasks []task, odd []uint16) {
	var count, others uint
	for _, i := range busy {
		c := &cells[x.cells[i%maxBatch]]
		isOdd := uint(one(c.Count > 8)) | uint(one(node < x.facts[i%maxBatch].mover.Node()))
		t, eight := task(i)<<32|task(c.First()), (*[8]task)(x.plain[count%(8*maxBatch):])
		eight[0], eight[1], eight[2], eight[3], eight[4], eight[5], eight[6], eight[7] = t, t+1, t+2, t+3, t+4, t+5, t+6, t+7
		x.busy[others%maxBatch] = i
		count, others = count+uint(c.Count)&(isOdd-1), others+isOdd
	}
	return x.plain[:count], x.busy[:others]
}

func (x *expander) planOdd(node int, cells []memo.Cell, odd []uint16) []task {
	tasks, moves := x.tasks[:0], x.Memo.Nodes[node].Moves()
	for _, i := range odd {
		c, mover := &cells[x.cells[i]], x.facts[i].mover
		for k := c.First(); k < c.First()+c.Count; k++ {
			if m := &moves[k]; node >= mover.Node() || m.Flags&memo.Special != 0 || m.Follows(mover) {
				tasks = append(tasks, task(i)<<32|task(k))
			}
		}
	}
	x.tasks = tasks
	return tasks
}
