package store

import (
	"encoding/binary"
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/explore/internal/prefetch"
)

// A Pair is two numbers of PairBits bits each, in the low bits of a word. The
// bits above are the caller's, and a Set ignores them.
type Pair uint64

// PairBits is the width of each half of a Pair.
const PairBits = 29

// MakePair joins two numbers.
func MakePair(left, right uint32) Pair { return Pair(left)<<PairBits | Pair(right) }

// Half returns the left number for 0 and the right for 1.
func (p Pair) Half(i int) uint32 { return uint32(p>>(PairBits*(1-i))) & (1<<PairBits - 1) }

// A Set is an exact set of pairs, safe for concurrent use.
//
// It stores about four bytes of each, by Cleary's quotienting. A pair is mapped
// one-to-one to a point, a 32-bit number that looks random, and a tile, which is
// small while the halves are. The point picks a home slot. Entries are kept in
// the order of (point, tile) and never far from home, so a slot need hold only
// the low bits of that number: the high bits follow from where it is.
type Set struct {
	mem    *Memory
	hints  [shardCount]hint
	shards [shardCount]shard
}

const (
	shardBits  = 5
	shardCount = 1 << shardBits
	pointBits  = 32 - shardBits // within a shard
	reach      = 120            // how far from home an entry may lie
)

type shard struct {
	sync.Mutex
	table
	first int // of its slots, among those of all shards
	_     [64]byte
}

// A hint is where a shard's slots were lately, for prefetching without its lock.
type hint struct{ start, bytes atomic.Uintptr }

func (s *Set) prefetch(h uint64) {
	hint := &s.hints[shardOf(h)]
	at := hint.start.Load() + uintptr(pointOf(h)*uint64(hint.bytes.Load())>>pointBits)
	prefetch.Line(at - 4)
	prefetch.Line(at + 40)
}

type table struct {
	slots    []byte
	homes    int
	count    int
	width    int    // bytes in a slot
	tiles    uint32 // the bits set in any tile
	tileBits uint   // at least enough for those
	unused   uint   // bits of a word that a slot does not have
	pace     uint64 // how much entries grow from one home to the next, rounded up
}

// NewSet returns an empty set.
func NewSet(mem *Memory) *Set { return &Set{mem: mem} }

// Close frees the table.
func (s *Set) Close() {
	for i := range s.shards {
		Free(s.mem, s.shards[i].slots)
		s.shards[i].table = table{}
	}
}

// scatter returns the point in the high half of a word and the tile, which is
// never 0, in the low half.
func scatter(p Pair) uint64 {
	left, right := p.Half(0), p.Half(1)
	a, b := left>>16, right>>16
	tile := b*b + a + 1 // Szudzik's pairing
	if a >= b {
		tile = a*a + a + b + 1
	}
	x := (left<<16 | right&0xffff) ^ tile*0x9e3779b9
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return uint64(x^x>>16)<<32 | uint64(tile)
}

func shardOf(h uint64) int { return int(h >> (64 - shardBits)) }

func pointOf(h uint64) uint64 { return h >> 32 & (1<<pointBits - 1) }

func (t *table) home(point uint64) int { return int(point * uint64(t.homes) >> pointBits) }

// entry returns the bits of h that a slot holds, at the top of a word: the
// difference of two entries then has the sign of that of the whole numbers.
func (t *table) entry(h uint64) uint64 {
	return (pointOf(h)<<(t.tileBits&63) | h&(1<<32-1)) << (t.unused & 63)
}

func (t *table) load(i int) uint64 {
	return binary.LittleEndian.Uint64(t.slots[i*t.width:]) << (t.unused & 63)
}

func (t *table) store(i int, entry uint64) {
	at := t.slots[i*t.width:]
	kept := binary.LittleEndian.Uint64(at) &^ (^uint64(0) >> (t.unused & 63))
	binary.LittleEndian.PutUint64(at, kept|entry>>(t.unused&63))
}

// seek returns the slot where h is or belongs.
func (t *table) seek(h uint64) (at int, found bool) {
	entry := t.entry(h)
	for at = t.home(pointOf(h)); ; at++ {
		if there := t.load(at); there == 0 || int64(there-entry) >= 0 {
			return at, there == entry
		}
	}
}

// insert puts h at its slot and moves those after it up. It fails, with the
// table unchanged, if that might take any entry out of reach of its home.
func (t *table) insert(h uint64, at int) bool {
	slack := reach - 2 - (at - t.home(pointOf(h)))
	if slack < 0 {
		return false
	}
	// The first few entries after h are in reach because h is. Each later one is
	// if its point is not below floor.
	entry := t.entry(h)
	floor, end := entry+t.unit(), at
	for there := t.load(end); there != 0; there = t.load(end) {
		if end++; end-at > slack {
			if floor += t.pace; int64(there-floor) < 0 {
				return false
			}
		}
	}
	if end >= t.homes+reach-1 {
		return false
	}
	copy(t.slots[(at+1)*t.width:], t.slots[at*t.width:end*t.width])
	t.store(at, entry)
	t.count++
	return true
}

// unit is the difference between entries whose points differ by one.
func (t *table) unit() uint64 { return 1 << t.tileBits << t.unused }

// Add inserts the pairs, and sets fresh for the first of each that was not there.
func (s *Set) Add(pairs []Pair, fresh []bool, scratch *Scratch) error {
	var ends [shardCount + 1]int32
	hashes := scratch.hashes[:0]
	for _, p := range pairs {
		h := scatter(p)
		hashes = append(hashes, h)
		ends[shardOf(h)+1]++
		s.prefetch(h)
	}
	var waiting uint64
	for i := range shardCount {
		if ends[i+1] > 0 {
			waiting |= 1 << i
		}
		ends[i+1] += ends[i]
	}
	order, next := sized(scratch.order, len(pairs)), ends
	for i, h := range hashes {
		order[next[shardOf(h)]] = int32(i)
		next[shardOf(h)]++
	}
	scratch.hashes, scratch.order = hashes, order

	// The first round passes over the shards that another worker holds.
	for patient := false; waiting != 0; patient = true {
		for rest := waiting; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			sh := &s.shards[i]
			if patient {
				sh.Lock()
			} else if !sh.TryLock() {
				continue
			}
			before := unsafe.SliceData(sh.slots)
			err := sh.add(s.mem, hashes, order[ends[i]:ends[i+1]], fresh)
			if unsafe.SliceData(sh.slots) != before {
				s.hints[i].start.Store(uintptr(unsafe.Pointer(&sh.slots[0])))
				s.hints[i].bytes.Store(uintptr(sh.homes * sh.width))
			}
			sh.Unlock()
			if err != nil {
				return err
			}
			waiting &^= 1 << i
		}
	}
	return nil
}

func (t *table) add(mem *Memory, hashes []uint64, order []int32, fresh []bool) error {
	if (t.count+len(order))*8 > t.homes*7 {
		if err := t.rebuild(mem, t.bigger()+2*len(order)); err != nil {
			return err
		}
	}
	for _, i := range order {
		h := hashes[i]
		for {
			homes := t.homes
			if t.tiles |= uint32(h); uint64(t.tiles)>>(t.tileBits&63) == 0 {
				at, found := t.seek(h)
				if fresh[i] = !found; found || t.insert(h, at) {
					break
				}
				homes = t.bigger()
			}
			if err := t.rebuild(mem, homes); err != nil {
				return err
			}
		}
	}
	return nil
}

// bigger grows a small table fast, to save time, and a large one slowly, to
// save memory.
func (t *table) bigger() int {
	switch {
	case t.homes < 1<<19:
		return 2*t.homes + 16
	case t.homes < 1<<23:
		return t.homes + t.homes/3
	}
	return t.homes + t.homes/8
}

// rebuild moves the entries to a table with at least so many homes.
func (t *table) rebuild(mem *Memory, homes int) error {
	if homes > 1<<(pointBits-1) {
		return ErrFull
	}
	// A slot must tell apart the points of the homes within reach on both sides.
	span := min(bits.Len(uint(2*(reach+4)<<pointBits/homes)), pointBits+1)
	next := table{count: t.count, tiles: t.tiles, width: (span + max(bits.Len32(t.tiles), 1) + 7) / 8}
	next.tileBits = uint(8*next.width - span)
	const tail = reach + 64 // slots past the last home
	slots, err := Alloc[byte](mem, (homes+tail)*next.width)
	if err != nil {
		return err
	}
	next.slots, next.homes = slots, min(len(slots)/next.width-tail, 1<<(pointBits-1))
	next.unused = uint(64 - 8*next.width)
	hi, lo := bits.Mul64(next.unit(), 1<<pointBits)
	next.pace, _ = bits.Div64(hi, lo, uint64(next.homes))
	next.pace++

	at, step := -1, uint64(1<<(pointBits+32)/max(t.homes, 1))
	for i := 0; i < t.homes+reach && t.count > 0; i++ {
		entry := t.load(i)
		if entry == 0 {
			continue
		}
		// The entry is the number with those low bits that is nearest to its slot's.
		near := uint64(min(i, t.homes)) * step >> 32 << t.tileBits
		whole := near + uint64(int64(entry-near<<t.unused)>>t.unused)
		point := whole >> t.tileBits
		home := next.home(point)
		if at = max(at+1, home); at-home >= reach-1 {
			Free(mem, slots)
			return t.rebuild(mem, next.bigger())
		}
		binary.LittleEndian.PutUint64(slots[at*next.width:], next.entry(point<<32|whole&(1<<t.tileBits-1))>>next.unused)
	}
	Free(mem, t.slots)
	*t = next
	return nil
}

// Freeze ends the adding, and returns a number above every position.
func (s *Set) Freeze() int {
	total := 0
	for i := range s.shards {
		s.shards[i].first = total
		total += s.shards[i].homes + reach
	}
	return total
}

// Locate sets positions to a distinct number for each pair, all of which must be
// in the frozen set.
func (s *Set) Locate(pairs []Pair, positions []int) {
	for i, p := range pairs {
		positions[i] = int(scatter(p))
		s.prefetch(uint64(positions[i]))
	}
	for i, h := range positions {
		t := &s.shards[shardOf(uint64(h))]
		at, found := t.seek(uint64(h))
		if !found {
			panic("store: a pair is not in the set")
		}
		positions[i] = t.first + at
	}
}
