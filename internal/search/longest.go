package search

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/graph"
	"github.com/canvassmc/canvass/internal/store"
)

// A descent finds the most that a run can still cost from each state, and keeps one
// more than that in the state's note. A state is open while its note is 0, and then settled.
//
// It is a depth-first search over batches: to settle a batch, it first settles
// those of its successors that are open. Workers all start from the initial states, take
// batches in different orders, and share what they settle.
type descent struct {
	*expander
	pricing
	quit      *atomic.Bool
	rand      *rand.Rand
	meanwhile func() // or nil
	frames    []*frame
	sieve     sieve
	values    []byte // of some notes
}

// A pricing has the price of each transition, and those to leave out, if any.
type pricing struct {
	Prices  []int
	Omitted []bool
}

// A frame is a batch that is waiting for its successors to be settled.
type frame struct {
	states []noted
	edges  []edge
	ahead  []store.Note // of where each edge leads
	open   []noted
}

// noted is a state with its note.
type noted struct {
	state store.Pair
	note  store.Note
}

// maxDescent is where a descent gives up: a cycle would lead it down for ever.
const maxDescent = 512

// Longest returns the greatest cost of any run, and such a run. That also shows
// that there is no cycle. It leaves out the omitted transitions, which neither
// may depend on. It needs a finished [Breadth], and returns no run if one is too
// long or too dear for it; then only the [Space.Graph] can tell.
func (s *Space) Longest(prices []int, omitted []bool) (most int, run *graph.Lasso, err error) {
	defer catch(&err)
	s.Watch.Begin("most")
	p := pricing{prices, omitted}
	if s.Ranks == nil {
		s.descend(p)
	} else {
		must(s.Ranks.Order(Request{Descend: &p}, func() error { return s.descendTogether(p) }))
	}
	notes := s.notesOf(s.roots)
	if slices.Contains(notes, 0) {
		return 0, nil, nil
	}
	s.settled = true
	dearest := slices.Max(notes)
	return int(dearest) - 1, s.follow(s.roots[slices.Index(notes, dearest)], dearest, p), nil
}

// descend settles the initial states, or else leaves some open.
func (s *Space) descend(p pricing) {
	if !s.descending {
		must(s.freeze())
	}
	s.descending = true
	roots := s.notedRoots()
	s.parallel(func(worker int, quit *atomic.Bool) {
		d := &descent{expander: s.expander(worker), pricing: p, quit: quit, sieve: make(sieve, 4*s.batch)}
		d.rand = rand.New(rand.NewPCG(uint64(worker), 0))
		d.omitted = p.Omitted
		if worker == 0 {
			d.meanwhile = s.Meanwhile
		}
		d.settleAll(roots, 0)
		quit.Store(true)
	})
	s.descending = false
}

// notedRoots returns the initial states that this rank owns, with their notes.
func (s *Space) notedRoots() (roots []noted) {
	states := s.ownRoots()
	notes := make([]store.Note, len(states))
	s.visited.Locate(states, notes, new(store.Scratch))
	for i, root := range states {
		roots = append(roots, noted{root, notes[i]})
	}
	return roots
}

// settleAll settles any number of states, in batches, beginning with one drawn at random.
// Like settle, it reports whether it could.
func (d *descent) settleAll(open []noted, depth int) bool {
	if len(open) == 0 {
		return true
	}
	batches := (len(open) + d.batch - 1) / d.batch
	first := d.rand.IntN(batches)
	for i := range batches {
		k := (first + i) % batches
		if !d.settle(open[k*len(open)/batches:(k+1)*len(open)/batches], depth) {
			return false
		}
	}
	return true
}

func (d *descent) settle(batch []noted, depth int) bool {
	if depth == len(d.frames) {
		d.frames = append(d.frames, &frame{})
	}
	f := d.frames[depth]
	f.states, _ = d.sieve.take(f.states, batch)
	if len(f.states) == 0 {
		return true
	}
	if depth == maxDescent || d.quit.Load() {
		return false
	}
	if d.meanwhile != nil {
		d.meanwhile()
	}
	d.lookAhead(f)
	if !d.settleAll(f.open, depth+1) {
		return false
	}
	d.values = store.Sized(d.values, len(f.ahead))
	for e, note := range f.ahead {
		d.values[e] = byte(note.Get())
	}
	return d.settleBy(f.states, f.edges, d.values)
}

// A sieve is a lossy set of the states that are being put together for a frame.
type sieve []store.Note

// take returns the first states that are still open, most of them only once, in the memory of dst.
// It stops when they would fill a quarter of the sieve, and returns the rest too.
func (s sieve) take(dst, states []noted) (taken, rest []noted) {
	dst = store.Sized(dst, min(len(states), len(s)/4))
	n, mask := 0, uintptr(1)<<(bits.Len(uint(len(s)))-1)-1
	for ; len(states) > 0 && n < len(dst); states = states[1:] {
		o := states[0]
		listed := &s[o.note.Address()&mask]
		dst[n] = o
		n += one(*listed != o.note) & one(o.note.Get() == 0)
		*listed = o.note
	}
	// What is left in the sieve is settled, and so does no harm.
	for _, o := range dst[:n] {
		s[o.note.Address()&mask] = store.Note{}
	}
	return dst[:n], states
}

// expandNoted expands a batch whose notes are to be set.
func (x *expander) expandNoted(batch []noted) {
	x.unnoted = store.Sized(x.unnoted, len(batch))
	for i, o := range batch {
		x.unnoted[i] = o.state
	}
	x.expand(x.unnoted)
	must(x.Watch.Cause(nil)) // or steps may be missing, and a note would be false
}

// lookAhead fills in the steps of f.states, and the successors that are open.
func (d *descent) lookAhead(f *frame) {
	d.expandNoted(f.states)
	f.edges, d.edges = d.edges, f.edges
	f.ahead = store.Sized(f.ahead, len(d.to))
	d.visited.Locate(d.to, f.ahead, &d.scratch)
	open, to, n := store.Sized(f.open, len(f.ahead)), d.to, 0
	for e, note := range f.ahead {
		open[n] = noted{to[e], note}
		n += one(note.Get() == 0)
	}
	f.open = open[:n]
}

// settleBy settles a batch, given its steps and the note of where each leads, if the costs fit a note.
func (p pricing) settleBy(batch []noted, edges []edge, ahead []byte) bool {
	var best [maxBatch]uint16
	ahead = ahead[:len(edges)]
	for i, e := range edges {
		cost := uint16(min(p.Prices[e.via], math.MaxUint8)) + uint16(ahead[i])
		best[e.from%maxBatch] = max(best[e.from%maxBatch], cost)
	}
	for i, o := range batch {
		if best[i] > math.MaxUint8 {
			return false
		}
		o.note.Set(byte(max(best[i], 1)))
	}
	return true
}

// follow returns the first run that costs the most from a settled state, which has a note.
func (s *Space) follow(state store.Pair, note uint32, p pricing) *graph.Lasso {
	run, x := &graph.Lasso{}, s.expander(0)
	x.omitted = p.Omitted
	for note > 1 {
		x.expand([]store.Pair{state})
		must(s.Watch.Cause(nil))
		ahead, e := s.notesOf(x.to), 0
		for p.Prices[x.edges[e].via]+int(ahead[e]) != int(note) {
			e++
		}
		run.Stem = append(run.Stem, x.edges[e].via)
		state, note = x.to[e], ahead[e]
	}
	// The rest is free, and leads to an end unless a bound is in the way.
	x.omitted = nil
	for ; ; state = x.to[0] {
		x.expand([]store.Pair{state})
		if x.facts[0].flags.Ends() || len(x.to) == 0 {
			return run
		}
		run.Stem = append(run.Stem, x.edges[0].via)
	}
}
