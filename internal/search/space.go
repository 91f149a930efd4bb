// Package search explores the states of an [lts.System]. It knows nothing of handlers,
// links or properties.
//
// A [Space] packs the slots of a state into two halves, numbers each half, and names the
// state by that pair of numbers. An expander finds the successors of a batch of states.
// [Breadth] visits them all, level by level, and shows each to a [Judge]. The other passes
// come after it: [Space.Runs] finds the way to a state, [Space.Longest] and
// [Space.Cheapest] find the range of a cost, and [Space.Graph] lists every step.
//
// Several processes can share the states: see [Ranks].
package search

import (
	"fmt"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A Judge evaluates the properties for one goroutine.
type Judge interface {
	// Judge evaluates them in a state, given the flags of all its cells.
	Judge(state []uint32, flags lts.Flags) Verdict
	// JudgeStep evaluates the claims about steps, if Config.Steps is set.
	JudgeStep(before, after []uint32) Verdict
	// Within reports whether a state is within the bound on whole states.
	Within(state []uint32) bool
}

// A Verdict is what a judge says of one state.
type Verdict struct {
	Marks []Mark // valid until the judge's next call
	// Stop ends the search with the current level.
	Stop bool
	// NodesOnly says that the verdict holds for all busy states with the same locals and
	// the same Config.Watched slots, or for all steps of one transition from such states.
	NodesOnly bool
	// Notable says that the judge has learned something, and would have to see the state again to resume.
	Notable bool
}

// Config sets up a Space.
type Config struct {
	System   lts.System
	Watch    *limit.Watch
	Memory   *store.Memory
	NewJudge func() Judge
	Workers  int
	// Bounded says that Judge.Within must be asked.
	Bounded bool
	// Steps says that Judge.JudgeStep must be asked, of every step that changes a local or a watched slot.
	Steps bool
	// Watched are the slots after the cells that the judge reads.
	Watched []int
	// A state with none of the Busy flags, such as the end of a run, is always judged. Any other may be skipped if one
	// with the same locals has passed.
	Busy lts.Flags
	// Urgent, if set, reports whether the judge must see a state whatever its locals are.
	Urgent func(state []uint32) bool
	// NewChooser and NewRepresenter, if set, reduce the states for every pass.
	NewChooser     func() lts.Chooser
	NewRepresenter func() lts.Representer
	// Resumable has a [Breadth] keep what it needs to be saved.
	Resumable bool
	// Ranks, unless it is nil, share the search. Then [Breadth.Level] is collective, and only the leader
	// may run the other passes.
	Ranks *Ranks
}

// Batch is the most states that a worker expands at once. Tests lower it, so that
// small systems too are shared among workers.
var Batch = maxBatch

// A Space is the states of a system, as far as they have been visited.
type Space struct {
	Config
	// Meanwhile, if it is set, is called between the batches of one worker of [Space.Longest].
	Meanwhile func()

	shape     lts.Shape
	layout    layout
	expanders []*expander // of each worker
	roots     []store.Pair
	batch     int
	grid      grid
	outgoing  [][]uint32 // rows, by rank

	visited       *store.Set
	counts        Counts      // of the breadth-first search, once it has stopped
	settled       bool        // the notes of visited are those of a finished Longest
	descending    bool        // they are those of one that is not finished
	halvesByDepth [][2]uint32 // how many halves the states up to each depth have
}

// New returns a space that knows only the initial states.
func New(cfg Config) (s *Space, err error) {
	defer catch(&err)
	s = &Space{Config: cfg, shape: cfg.System.Shape(), expanders: make([]*expander, cfg.Workers)}
	// Sleep sets need every order of steps that commute to be there.
	s.shape.Commutes = s.shape.Commutes && cfg.NewChooser == nil && cfg.NewRepresenter == nil
	// The work on a batch grows with the square of the slots, and must end between polls.
	s.batch = max(1, min(Batch, 1<<17/(s.shape.Slots*s.shape.Slots)))
	if cfg.Ranks != nil {
		s.grid = newGrid(cfg.Ranks.Size(), s.shape.Nodes)
	}
	perWord := 64 / lts.NarrowBits
	if s.shape.Wide {
		perWord = 2
	}
	switch words := (s.shape.Slots + 2*perWord - 1) / (2 * perWord); {
	case words == 1:
		pack[[1]uint64](s, perWord)
	case words == 2:
		pack[[2]uint64](s, perWord)
	case words <= 4:
		pack[[4]uint64](s, perWord)
	case words <= 32:
		pack[[32]uint64](s, perWord)
	case words <= 128:
		pack[[128]uint64](s, perWord)
	case words <= 1025:
		pack[[1025]uint64](s, perWord)
	default:
		return nil, fmt.Errorf("a state has %d parts, for nodes, faults and observers, and the search has room for %d", s.shape.Slots, 2*perWord*1025)
	}
	return s, nil
}

// Forget frees the set of visited states, which Runs, Visited, Longest and Graph need.
func (s *Space) Forget() {
	s.visited.Close()
	s.settled = false
}

// parallel runs a pass over the visited states, on as many workers as they are worth.
func (s *Space) parallel(work func(worker int, quit *atomic.Bool)) {
	var quit atomic.Bool
	must(limit.Parallel(min(s.Workers, 1+s.counts.States/(64*s.batch)), &quit, func(worker int) (err error) {
		defer catch(&err)
		work(worker, &quit)
		return nil
	}))
}

// freeze gives every visited state a new note.
func (s *Space) freeze() (err error) {
	defer catch(&err)
	s.settled = false
	var claimed atomic.Int32
	s.parallel(func(int, *atomic.Bool) {
		for shard := claimed.Add(1) - 1; shard < store.Shards; shard = claimed.Add(1) - 1 {
			must(s.Watch.Poll())
			must(s.visited.Freeze(int(shard)))
		}
	})
	return nil
}

// An abort carries an error up from the inner loops. It never leaves this package.
type abort struct{ error }

func must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// catch is deferred by each function through which an abort could leave the package.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case abort:
		*err = r.error
	default:
		panic(r)
	}
}

// one returns 1 for true and 0 for false, without a branch.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
