package explore

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/store"
)

// observations are what the judges note in passing, for the phases after the search.
type observations struct {
	rests   atomic.Bool // some state is at rest
	changes atomic.Bool // some step has been judged
	// restsUnmet says of each response that some state rests without its goal.
	restsUnmet []atomic.Bool
	// reads says, by claim and node, that the one has read the other.
	reads [][]atomic.Bool

	mu sync.Mutex
	// ends has the locals of the states in which runs end, up to one more than maxEnds.
	ends map[string][]uint32
	// samples are states for the audit: the first with each local in it, some ends and, if
	// the types can hide things, many others.
	samples []sample
	// lineups has the locals of every state, if a budget needs them. It is nil once they are
	// too many to be of use.
	lineups *store.Lists
	arena   *store.Arena // of lineups
}

type sample struct {
	state []uint32
	flags lts.Flags
}

const (
	maxEnds    = 256     // the most that an estimate of costs tries
	maxSampled = 1 << 18 // slots, in all the samples
)

func newObservations(claims monitor.Claims, nodes int, memory *store.Memory) *observations {
	seen := &observations{restsUnmet: make([]atomic.Bool, len(claims)), ends: map[string][]uint32{}}
	for range claims {
		seen.reads = append(seen.reads, make([]atomic.Bool, nodes))
	}
	if slices.ContainsFunc(claims, isLimited) {
		seen.arena = store.NewArena(memory)
		seen.lineups = store.NewLists(seen.arena)
	}
	return seen
}

// isLimited reports whether a claim is a budget with a finite limit. The budget that [Cost] makes has none.
func isLimited(c monitor.Named) bool {
	budget, ok := c.Claim.(monitor.Budget)
	return ok && budget.Limit < math.MaxInt
}

// A sampler picks the samples of one judge.
type sampler struct {
	sampled [][]bool // for each node, by local
	judged  int
	// The judge has seen that there is no room for more.
	endsFull, samplesFull, lineupsFull bool
}

func (j *judge) observe(state []uint32, flags lts.Flags) {
	if flags.Rests() {
		j.raise(&j.seen.rests)
	}
	if flags.Ends() && !j.endsFull {
		j.noteEnd()
	}
	if !j.samplesFull && j.isSample(flags) {
		j.seen.mu.Lock()
		defer j.seen.mu.Unlock()
		j.notable = true
		j.seen.samples = append(j.seen.samples, sample{slices.Clone(state), flags})
		j.samplesFull = len(j.seen.samples)*len(state) >= maxSampled
	}
}

// raise sets a flag of the observations.
func (j *judge) raise(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
		j.notable = true
	}
}

// noteReads keeps the nodes that claim i has just read, if a partial order needs them.
func (j *judge) noteReads(i int) {
	if !j.using.has(partialOrder) {
		return
	}
	for node, watched := range j.watched[i] {
		if j.read[node] && !watched {
			j.raise(&j.seen.reads[i][node])
		}
	}
}

// noteEnd keeps the locals of the state shown, in which a run ends.
func (j *judge) noteEnd() {
	locals := slices.Clone(j.state.Numbers)
	j.seen.mu.Lock()
	defer j.seen.mu.Unlock()
	j.endsFull = len(j.seen.ends) > maxEnds
	if key := fmt.Sprint(locals); !j.endsFull && j.seen.ends[key] == nil {
		j.seen.ends[key] = locals
		j.notable = true
	}
}

// noteLineup keeps the locals of the state shown.
func (j *judge) noteLineup() {
	seen := j.seen
	store.Lock(&seen.mu)
	defer seen.mu.Unlock()
	if seen.lineups != nil {
		_, fresh, err := seen.lineups.Intern(j.state.Numbers)
		j.notable = j.notable || fresh
		seen.arena.Tidy()
		if err != nil || seen.lineups.Len()*len(j.state.Numbers) > 1<<20+j.breadth.States {
			seen.lineups = nil
		}
	}
	j.lineupsFull = seen.lineups == nil
}

// localsOf appends the number of each node's local in a state.
func (a *attempt) localsOf(dst, state []uint32) []uint32 {
	for node, cell := range state[:a.nodes()] {
		dst = append(dst, a.memo.Local(node, cell))
	}
	return dst
}

// isSample reports whether the state shown is worth an audit.
func (j *judge) isSample(flags lts.Flags) bool {
	mayHide := j.machine.MayHide()
	if j.machine.Unchangeable() && !mayHide {
		return false
	}
	j.judged++
	wanted := flags.Ends() && j.judged <= 1<<16 || mayHide && (j.judged <= 2048 || j.judged%1024 == 0)
	for node, local := range j.state.Numbers {
		if sampled := j.sampled[node]; int(local) >= len(sampled) || !sampled[local] {
			j.noteSampled(node, int(local))
			wanted = true
		}
	}
	return wanted
}

func (s *sampler) noteSampled(node, local int) {
	if local >= len(s.sampled[node]) {
		s.sampled[node] = append(s.sampled[node], make([]bool, local+1)...)
	}
	s.sampled[node][local] = true
}
