package search

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// Above its two numbers, the pair of a successor holds the [lts.Mover] of the step.
const (
	moverShift = 2 * store.PairBits
	stateMask  = 1<<moverShift - 1
)

const maxBatch = 512

// An expander finds the successors of a batch of states, for one goroutine.
//
// It makes many passes over the batch, each a short loop with no calls in it. What one
// pass will read, the one before has prefetched. Where a branch would be a toss-up, a pass
// writes to the end of a list in any case, and then adds 0 or 1 to its length. Arrays have
// fixed sizes, and are indexed modulo those, which spares the bounds checks.
type expander struct {
	*Space
	judge       Judge
	packer      packer
	chooser     lts.Chooser     // or nil
	representer lts.Representer // or nil

	// sleepSets makes it leave out the steps that are asleep: see [lts.Mover].
	//
	// Say node i stepped into this state, and a node j < i can take a step that it
	// could have taken before that. The two steps commute, so the successor is also
	// reached, as soon and at the same cost, by a run in which i steps last. Of all
	// such runs to a state, one whose last mover is highest is never left out.
	sleepSets bool
	// omitted marks more transitions to leave out, if it is set.
	omitted []bool
	// spells has it give the successors as rows, since they may belong to other ranks.
	spells bool

	// The results. No numbering affects the order of the steps.
	edges   []edge
	to      []store.Pair // of each edge, unless it spells
	spelled []uint32     // the row of each, if it does
	cut     []edge       // the steps that lead beyond the bound
	failed  []edge       // the steps whose handlers panic or break a rule
	steps   int          // those asleep included
	putOff  int          // the steps of the nodes that were not chosen

	states  []store.Pair
	unnoted []store.Pair
	movers  int // those of the states are below that
	facts   [maxBatch]facts
	column  [maxBatch]uint32 // the cells of the node in hand
	starter [maxBatch]int    // the only node that may move in each state, or anyNode
	awake   [maxBatch]uint16 // the states in which that node may have to move
	quick   [fewMoves*maxBatch + fewMoves]task
	slow    []task
	tables  []lts.Table // of each node, for the chooser
	waits   []bool      // by state and node: it has not been chosen
	scratch store.Scratch

	spareEdges []edge // for sorting
	spareTo    []store.Pair
}

// facts are what the cells of a state say about it.
type facts struct {
	locals uint64 // side by side, unless that has tooLarge set
	flags  lts.Flags
	mover  lts.Mover
}

const tooLarge = 1 << 63

// An edge is a step from a state of the batch, by its index there.
type edge struct{ from, via uint32 }

// A task is a move to make: the index of a state in the batch, above the index of the move
// in its node's table.
type task uint64

func newTask(state uint16, move uint32) task { return task(state)<<32 | task(move) }
func (t task) state() uint16                 { return uint16(t >> 32) }
func (t task) move() uint32                  { return uint32(t) }

// A packer does the part of expanding that depends on the size of a state.
type packer interface {
	// load fetches the states of the batch.
	load()
	// slots sets one slot of each state, and row returns all those of one state.
	slots(slot int, values []uint32)
	row(state int) []uint32
	// apply makes moves of a node. They are all in the results after a flush.
	apply(node int, moves []lts.Move, tasks []task)
	flush()
	// enter sets the states of some rows, of which there are at most a chunk.
	enter(rows []uint32, states []store.Pair)
}

// expander returns that of a worker, with no options set. It is large, so it serves
// one pass after another.
func (s *Space) expander(worker int) *expander {
	if s.expanders[worker] == nil {
		x := &expander{Space: s}
		x.packer = s.layout.newPacker(x)
		if s.NewChooser != nil {
			x.chooser = s.NewChooser()
		}
		if s.NewRepresenter != nil {
			x.representer = s.NewRepresenter()
		}
		s.expanders[worker] = x
	}
	x := s.expanders[worker]
	x.judge = s.NewJudge()
	x.sleepSets, x.spells = false, false
	x.omitted = nil
	return x
}

// expand sets the results for a batch.
func (x *expander) expand(states []store.Pair) {
	must(x.Watch.Advance(len(states)))
	x.begin(states)
	starting := x.findStarters()
	if x.chooser != nil {
		x.choose()
	}
	// With the highest node first, the first step to reach a state tends to have the
	// highest mover, and so the largest sleep set.
	for node := x.shape.Nodes - 1; node >= 0; node-- {
		cells, moves := x.loadColumn(node)
		awake := x.gatherFacts(node, cells)
		if starting {
			awake = x.waitForStarters(node, cells, awake)
		}
		if x.chooser != nil {
			awake = x.waitForChosen(node, cells, awake)
		}
		if len(awake) == 0 {
			continue
		}
		tasks, rest := x.planQuickly(node, cells, awake)
		x.packer.apply(node, moves, x.omit(tasks, moves))
		x.packer.apply(node, moves, x.omit(x.planSlowly(node, cells, moves, rest), moves))
	}
	x.packer.flush()
	if starting {
		x.markStarting()
	}
}

// successor returns the slots of the state that edge e leads to.
func (x *expander) successor(e int) []uint32 {
	if x.spells {
		return x.spelled[e*x.rowWidth():][:x.shape.Slots]
	}
	return x.layout.unpack(x.to[e])
}

// counts returns those of the batch.
func (x *expander) counts() Counts {
	return Counts{Transitions: x.steps, Cut: len(x.cut), PutOff: x.putOff}
}

// loadColumn makes a node the one in hand, and returns its tables.
func (x *expander) loadColumn(node int) ([]lts.Cell, []lts.Move) {
	ids := x.column[:len(x.states)]
	x.packer.slots(node, ids)
	cells, moves, err := x.System.Cells(node, ids)
	must(err)
	return cells, moves
}

func (x *expander) begin(states []store.Pair) {
	x.states = states
	x.edges, x.to, x.spelled = x.edges[:0], x.to[:0], x.spelled[:0]
	x.cut, x.failed = x.cut[:0], x.failed[:0]
	x.steps, x.putOff = 0, 0
	useMovers := lts.Mover(one(x.sleepSets && x.shape.Commutes))
	x.movers = max(1, int(useMovers)*min(2*x.shape.Nodes, lts.Movers))
	for i, p := range states {
		x.facts[i] = facts{mover: lts.Mover(p>>moverShift) * useMovers}
	}
	x.packer.load()
}

// gatherFacts adds the cells of a node to the facts, and lists the states in which some of
// its moves may be awake.
func (x *expander) gatherFacts(node int, cells []lts.Cell) (awake []uint16) {
	bits := 63 / x.shape.Nodes
	largest, shift := uint64(1)<<bits-1, node*bits&63
	var wakers [lts.Movers]lts.Wakers
	for mover := range lts.Mover(x.movers) {
		wakers[mover] = mover.Wakers(node)
	}
	steps, count := 0, uint(0)
	for i := range uint(len(x.states)) {
		c, f := &cells[x.column[i%maxBatch]], &x.facts[i%maxBatch]
		local := uint64(c.Local)
		f.locals |= local << shift
		f.locals |= (largest - local) & tooLarge // that is the sign of the difference
		f.flags |= c.Flags
		steps += int(c.Count)
		x.awake[count%maxBatch] = uint16(i)
		count += uint(one(c.Wakers&wakers[f.mover%lts.Movers] != 0))
	}
	x.steps += steps
	return x.awake[:count]
}

// fewMoves is the most that a cell can have for planQuickly.
const fewMoves = 8

// planQuickly lists the moves of the cells that have only a few, and none asleep. It
// returns the other states too, which it keeps in the memory of awake.
func (x *expander) planQuickly(node int, cells []lts.Cell, awake []uint16) (tasks []task, rest []uint16) {
	var count, others uint
	for _, i := range awake {
		c := &cells[x.column[i%maxBatch]]
		slow := uint(one(c.Count > fewMoves)) | uint(one(node < x.facts[i%maxBatch].mover.Node()))
		writeFew((*[fewMoves]task)(x.quick[count%(fewMoves*maxBatch):]), newTask(i, c.First()))
		count += uint(c.Count) & (slow - 1) // nothing if it is slow
		x.awake[others%maxBatch] = i
		others += slow
	}
	return x.quick[:count], x.awake[:others]
}

// writeFew writes a task and those for the next moves, whether the cell has so many or not.
// It is on the hot path, and is written out because Go does not unroll loops.
func writeFew(tasks *[fewMoves]task, t task) {
	tasks[0], tasks[1], tasks[2], tasks[3] = t, t+1, t+2, t+3
	tasks[4], tasks[5], tasks[6], tasks[7] = t+4, t+5, t+6, t+7
}

// planSlowly lists the moves that are awake in some states, one by one. It leaves out
// those whose gate is shut, since a cell can have hundreds of them.
func (x *expander) planSlowly(node int, cells []lts.Cell, moves []lts.Move, states []uint16) []task {
	tasks := x.slow[:0]
	for _, i := range states {
		c, mover := &cells[x.column[i]], x.facts[i].mover
		var gate uint8 // the last that was tried
		var open bool
		for k := c.First(); k < c.First()+c.Count; k++ {
			m := &moves[k]
			if m.Gate != 0 && m.Gate != gate {
				gate = m.Gate
				open = x.allows(m.Transition, x.packer.row(int(i))[x.shape.Nodes:])
			}
			if m.Gate != 0 && !open {
				x.steps--
			} else if mover.Awake(node, m) {
				tasks = append(tasks, newTask(i, k))
			}
		}
	}
	x.slow = tasks
	return tasks
}

// allows is [lts.Labels.Apply].
func (x *expander) allows(transition uint32, globals []uint32) bool {
	allowed, err := x.System.Apply(transition, globals)
	must(err)
	return allowed
}

// omit drops the tasks whose transitions are to be left out.
func (x *expander) omit(tasks []task, moves []lts.Move) []task {
	if x.omitted == nil {
		return tasks
	}
	kept, omitted := 0, x.omitted
	for _, t := range tasks {
		tasks[kept] = t
		kept += one(!omitted[moves[t.move()].Transition])
	}
	return tasks[:kept]
}

// sortByState puts the steps in the order of the states that they leave, and then
// of their nodes, which is how a reader would try them.
func (x *expander) sortByState() {
	var next [maxBatch + 1]int // where the next step of each state goes
	for _, e := range x.edges {
		next[e.from+1]++
	}
	for i := range x.states {
		next[i+1] += next[i]
	}
	edges, to := store.Sized(x.spareEdges, len(x.edges)), store.Sized(x.spareTo, len(x.to))
	// The expander lists the nodes from the highest down.
	for end := len(x.edges); end > 0; {
		start := x.startOfNode(end)
		for i := start; i < end; i++ {
			place := &next[x.edges[i].from]
			edges[*place], to[*place] = x.edges[i], x.to[i]
			*place++
		}
		end = start
	}
	x.spareEdges, x.edges = x.edges, edges
	x.spareTo, x.to = x.to, to
	slices.SortStableFunc(x.cut, func(a, b edge) int { return int(a.from) - int(b.from) })
}

// startOfNode returns where the steps of one node start, given where they end.
func (x *expander) startOfNode(end int) int {
	node := x.System.Transition(x.edges[end-1].via).Node
	start, _ := slices.BinarySearchFunc(x.edges[:end], node, func(e edge, node uint16) int {
		return int(node) - int(x.System.Transition(e.via).Node)
	})
	return start
}
