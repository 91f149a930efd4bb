package search

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/store"
)

// This file takes states to the ranks that own them. A state travels as a row: its slots in the
// leader's numbers, and then its mover.

// Ranks are the processes that share a search. Each visits and expands only the states that it owns.
type Ranks struct {
	*ranks.Team
	Glossary
	// Order has each follower pass a request to [Space.Serve], while the leader does its own part.
	Order func(r Request, own func() error) error
}

// A Glossary translates between the numbers of this rank's system and those of the leader's.
type Glossary interface {
	// Update is collective. It has every system learn what the others have.
	Update() error
	// Inward is from the leader's numbers, and Outward to them. Both are empty at the leader.
	Inward() lts.Numberings
	Outward() lts.Numberings
	// Transitions is inward too.
	Transitions() lts.Numbering
}

// isFollower reports whether another rank leads the search.
func (cfg *Config) isFollower() bool { return cfg.Ranks != nil && !cfg.Ranks.Leads() }

// rowWidth returns the words in a row.
func (s *Space) rowWidth() int { return s.shape.Slots + 1 }

// A grid says which rank owns a state. A hash of the first nodes' cells picks a line of the grid, and a
// hash of the others' picks a column. So a rank meets only a part of the halves on each side, where one
// hash of the whole state would show it nearly all. With 12 ranks, that is a third and a quarter.
type grid struct{ lines, columns, nodes int }

func newGrid(ranks, nodes int) grid {
	lines := 1
	for n := 2; n*n <= ranks && nodes > 1; n++ {
		if ranks%n == 0 {
			lines = n
		}
	}
	return grid{lines, ranks / lines, nodes}
}

func (g grid) owner(row []uint32) int {
	return pick(row[:g.nodes/2], g.lines)*g.columns + pick(row[g.nodes/2:g.nodes], g.columns)
}

// pick hashes some cells to a number below n.
func pick(cells []uint32, n int) int {
	var hash uint64
	for _, cell := range cells {
		hash = (hash ^ hash>>32 ^ uint64(cell)) * 0x9e3779b97f4a7c15
	}
	return int(hash >> 32 * uint64(n) >> 32)
}

// owns reports whether the state with some slots is this rank's.
func (s *Space) owns(slots []uint32) bool {
	if s.Ranks == nil {
		return true
	}
	slots = slices.Clone(slots)
	s.Ranks.Outward().Translate(slots, len(slots))
	return s.grid.owner(slots) == s.Ranks.Rank()
}

// ownRoots returns the initial states that this rank owns.
func (s *Space) ownRoots() []store.Pair {
	return slices.DeleteFunc(slices.Clone(s.roots), func(root store.Pair) bool { return !s.owns(s.layout.unpack(root)) })
}

// A bag holds states on their way out.
type bag struct {
	rows   []uint32   // in this rank's numbers, until they are sorted
	owners []int32    // of each row
	sorted [][]uint32 // the rows, by owner
}

// sort finds the owners of the rows in a bag. The glossary must be up to date.
func (s *Space) sort(b *bag) {
	width := s.rowWidth()
	s.Ranks.Outward().Translate(b.rows, width)
	b.owners = b.owners[:0]
	b.sorted = store.Sized(b.sorted, s.Ranks.Size())
	for rank := range b.sorted {
		b.sorted[rank] = b.sorted[rank][:0]
	}
	for row := range slices.Chunk(b.rows, width) {
		owner := s.grid.owner(row)
		b.owners = append(b.owners, int32(owner))
		b.sorted[owner] = append(b.sorted[owner], row...)
	}
}

// deliver is collective. It sends off some sorted bags, and returns the rows that have come from each rank.
func (s *Space) deliver(bags []*bag) [][]uint32 {
	if len(bags) == 1 {
		return ranks.Exchange(s.Ranks.Team, bags[0].sorted)
	}
	s.outgoing = store.Sized(s.outgoing, s.Ranks.Size())
	for rank := range s.outgoing {
		s.outgoing[rank] = s.outgoing[rank][:0]
		for _, b := range bags {
			s.outgoing[rank] = append(s.outgoing[rank], b.sorted[rank]...)
		}
	}
	return ranks.Exchange(s.Ranks.Team, s.outgoing)
}

// A parcel is some rows that have come, and the place of the first among all that have.
type parcel struct {
	rows  []uint32
	first int
}

// parcels cuts what has come into pieces for workers, and counts the states.
func (s *Space) parcels(in [][]uint32) (parcels []parcel, states int) {
	for _, all := range in {
		for rows := range slices.Chunk(all, chunk*s.rowWidth()) {
			parcels = append(parcels, parcel{rows, states})
			states += len(rows) / s.rowWidth()
		}
	}
	return parcels, states
}

// receive returns the states of a parcel, until the expander is next used.
func (x *expander) receive(p parcel) []store.Pair {
	x.Ranks.Inward().Translate(p.rows, x.rowWidth())
	x.to = store.Sized(x.to, len(p.rows)/x.rowWidth())
	x.packer.enter(p.rows, x.to)
	return x.to
}

// share has the workers take so many items, and returns the first error.
func (s *Space) share(items int, do func(worker, item int)) error {
	var claimed atomic.Int64
	var quit atomic.Bool
	return limit.Parallel(min(s.Workers, items), &quit, func(worker int) (err error) {
		defer catch(&err)
		for item := int(claimed.Add(1)) - 1; item < items && !quit.Load(); item = int(claimed.Add(1)) - 1 {
			do(worker, item)
		}
		return nil
	})
}

// spell adds the successors in hand to the results, as rows.
func (p *packed[H]) spell() {
	width, count := p.rowWidth(), uint(p.count)
	base := len(p.spelled)
	p.spelled = slices.Grow(p.spelled, p.count*width)[:base+p.count*width]
	rows := p.spelled[base:]
	for slot, f := range p.fields {
		for k := range count {
			rows[int(k)*width+slot] = f.get(unsafe.Pointer(&p.next[k%chunk]))
		}
	}
	for k := range count {
		m := &p.made[k%chunk]
		rows[int(k+1)*width-1] = uint32(m.Mover)
		p.edges = append(p.edges, edge{uint32(m.from), m.Transition})
	}
}

func (p *packed[H]) enter(rows []uint32, states []store.Pair) {
	width, count := p.rowWidth(), uint(len(states))
	clear(p.next[:count])
	for slot, f := range p.fields {
		for k := range count {
			f.xor(unsafe.Pointer(&p.next[k%chunk]), rows[int(k)*width+slot])
		}
	}
	for h, ids := range [2]*[chunk]uint32{&p.ids, &p.picked} {
		for k := range count {
			p.keys[k%chunk] = p.next[k%chunk][h&1]
		}
		must(p.halves[h].Intern(p.keys[:count], ids[:], &p.scratch))
	}
	for k := range count {
		states[k] = withMover(store.MakePair(p.ids[k%chunk], p.picked[k%chunk]), rows[int(k+1)*width-1])
	}
}

func withMover(state store.Pair, mover uint32) store.Pair {
	return state | store.Pair(mover)<<moverShift
}

// appendRow appends that of one state, in this rank's numbers.
func (s *Space) appendRow(rows []uint32, state store.Pair) []uint32 {
	return append(append(rows, s.layout.unpack(state)...), uint32(state>>moverShift))
}

// stateOf undoes appendRow.
func (s *Space) stateOf(row []uint32) store.Pair {
	return withMover(s.layout.intern(row[:s.shape.Slots]), row[s.shape.Slots])
}
