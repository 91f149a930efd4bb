package search

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/explore/internal/graph"
	"github.com/canvassmc/canvass/explore/internal/prefetch"
	"github.com/canvassmc/canvass/explore/internal/store"
)

// A descent finds the most that a run can still cost from each state, in one
// byte a state. It is a depth-first search over batches: to settle a batch, it
// first settles those of its successors that are open. Workers all start from the
// root, take batches in different orders, and share what they settle.
type descent struct {
	*expander
	prices []int
	most   []uint32 // a byte for each position in the visited set: 0 if open, or cost+1
	quit   *atomic.Bool
	rand   *rand.Rand
	frames []*frame
	best   []int
	recent []uint32 // a lossy set of positions
}

type frame struct {
	states []store.Pair
	at     []uint32
	edges  []edge
	to     []uint32 // positions
	open   []opening
}

type opening struct {
	state store.Pair
	at    uint32
}

const recentSize = 4 * maxBatch

// maxDescent is where a descent gives up: a cycle would lead it down for ever.
const maxDescent = 512

// Longest returns the greatest cost of any run, and such a run. That also shows
// that there is no cycle. It needs a finished [Breadth], and returns nil if a run
// is too long or too dear for it; then only the [Space.Graph] can tell.
func (s *Space) Longest(prices []int) (int, *graph.Lasso) {
	s.Watch.begin("most")
	size := s.visited.Freeze()
	most, err := store.Alloc[uint32](s.Watch.Memory, size/4+1)
	store.Must(err)
	defer store.Free(s.Watch.Memory, most)
	root := []opening{{state: s.roots[0]}}
	var at [1]uint32
	s.visited.Locate(s.roots[:1], at[:], new(store.Scratch))
	root[0].at = at[0]

	var quit atomic.Bool
	start := func(worker int) *descent {
		return &descent{
			expander: s.expander(worker), prices: prices, most: most, quit: &quit,
			rand: rand.New(rand.NewPCG(uint64(worker), 0)), recent: make([]uint32, recentSize),
		}
	}
	store.Must(Parallel(min(s.Workers, 1+size/(64*s.batch)), &quit, func(worker int) error {
		start(worker).settle(root, 0)
		quit.Store(true)
		return nil
	}))
	d := start(0)
	total := d.value(root[0].at) - 1
	if total < 0 {
		return 0, nil
	}
	return total, d.follow(root[0])
}

func (d *descent) value(at uint32) int {
	return int(uint8(atomic.LoadUint32(&d.most[at/4]) >> (at % 4 * 8)))
}

// open fills in the steps of f.states.
func (d *descent) open(f *frame) {
	d.expand(f.states)
	f.edges, f.to = append(f.edges[:0], d.edges...), store.Sized(f.to, len(d.to))
	d.visited.Locate(d.to, f.to, &d.scratch)
}

func (d *descent) settle(batch []opening, depth int) bool {
	if depth == len(d.frames) {
		d.frames = append(d.frames, &frame{})
	}
	f := d.frames[depth]
	f.states, f.at, f.open = f.states[:0], f.at[:0], f.open[:0]
	for _, o := range batch {
		if seen := &d.recent[o.at%recentSize]; *seen != o.at+1 && d.value(o.at) == 0 {
			*seen, f.states, f.at = o.at+1, append(f.states, o.state), append(f.at, o.at)
		}
	}
	for _, at := range f.at {
		d.recent[at%recentSize] = 0
	}
	if len(f.states) == 0 {
		return true
	}
	if depth == maxDescent || d.quit.Load() {
		return false
	}
	d.open(f)
	f.open = store.Sized(f.open, len(f.to))
	prefetch.Each(unsafe.Slice((*byte)(unsafe.Pointer(&d.most[0])), 4*len(d.most)), f.to)
	n := 0
	for e, at := range f.to {
		f.open[n] = opening{d.to[e], at}
		n += one(d.value(at) == 0)
	}
	if batches := (n + d.batch - 1) / d.batch; batches > 0 {
		offset := d.rand.IntN(batches)
		for k := range batches {
			k = (k + offset) % batches
			if !d.settle(f.open[k*n/batches:(k+1)*n/batches], depth+1) {
				return false
			}
		}
	}
	d.best = store.Sized(d.best, len(f.at))
	clear(d.best)
	for i, e := range f.edges {
		d.best[e.from] = max(d.best[e.from], d.prices[e.via]+d.value(f.to[i]))
	}
	for i, at := range f.at {
		best := max(d.best[i], 1)
		if best > 255 {
			return false
		}
		atomic.OrUint32(&d.most[at/4], uint32(best)<<(at%4*8))
	}
	return true
}

// follow returns the first run from a settled state that costs the most.
func (d *descent) follow(from opening) *graph.Lasso {
	run, f := &graph.Lasso{}, &frame{}
	for {
		f.states = append(f.states[:0], from.state)
		d.open(f)
		want := d.value(from.at)
		if len(f.to) == 0 || want == 1 && d.ends(0) {
			return run
		}
		e := 0
		for d.prices[f.edges[e].via]+d.value(f.to[e]) != want {
			e++
		}
		run.Stem, from = append(run.Stem, f.edges[e].via), opening{d.to[e], f.to[e]}
	}
}
