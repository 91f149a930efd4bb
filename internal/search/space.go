// Package search explores the states that a cache describes. It knows nothing of
// the types of nodes and messages.
package search

import (
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
)

// A Judge evaluates the properties for one goroutine. A state is a cell for each
// node.
type Judge interface {
	// Judge evaluates the properties in a state, given the flags of all its cells.
	Judge(state []uint32, flags memo.Flags) Verdict
	// Within reports whether a state is within the bound on whole states.
	Within(state []uint32) bool
}

// A Verdict is what a judge says of one state.
type Verdict struct {
	Marks []Mark // valid until the judge's next call
	// Stop ends the search with the current level.
	Stop bool
	// NodesOnly says that the verdict holds for all busy states with the same nodes.
	NodesOnly bool
}

// Config sets up a Space.
type Config struct {
	Memo     *memo.Memo
	Watch    *Watch
	NewJudge func() Judge
	Workers  int
	// Bounded says that Judge.Within must be asked.
	Bounded bool
	// Busy has the flags of which a state has one unless it is of a kind that the
	// judge has more to ask of, such as the end of a run.
	Busy memo.Flags
	// Compare orders states by what they hold, so that no numbering affects the order.
	Compare func(a, b []uint32) int
}

// Batch is the most states that a worker expands at once. Tests lower it, so that
// small systems too are shared among workers.
var Batch = maxBatch

// A Space names each state by a pair of numbers: those of its two halves, each a
// few cells packed into words.
type Space struct {
	Config
	layout    layout
	fields    []field // of each cell
	newPacker func(*expander) packer
	expanders []*expander // of each worker
	roots     []store.Pair
	visited   *store.Set
	size      int // of visited
	batch     int

	halvesByDepth [][2]uint32 // how many halves the states up to each depth have
}

// New returns the space of cfg.Memo. Like every function here, it must be called
// under [store.Guard].
func New(cfg Config) *Space {
	length, perWord := len(cfg.Memo.Roots[0]), 64/cfg.Memo.CellBits
	s := &Space{Config: cfg, expanders: make([]*expander, cfg.Workers), batch: max(1, min(Batch, 1<<17/(length*length)))}
	switch words := (length + 2*perWord - 1) / (2 * perWord); {
	case words == 1:
		pack[[1]uint64](s, perWord)
	case words == 2:
		pack[[2]uint64](s, perWord)
	case words <= 4:
		pack[[4]uint64](s, perWord)
	case words <= 32:
		pack[[32]uint64](s, perWord)
	default:
		pack[[1025]uint64](s, perWord)
	}
	return s
}
