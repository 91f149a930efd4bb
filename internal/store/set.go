package store

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A Pair is two numbers of PairBits bits each, in the low bits of a word. The
// bits above are the caller's, and a Set ignores them.
type Pair uint64

// PairBits is the width of each half of a Pair.
const PairBits = 29

// MakePair joins two numbers.
func MakePair(left, right uint32) Pair { return Pair(left)<<PairBits | Pair(right) }

// Half returns the left number for 0 and the right for 1.
func (p Pair) Half(i int) uint32 { return uint32(p>>(PairBits*(1-i)&63)) & (1<<PairBits - 1) }

// A Set is an exact set of pairs, safe for concurrent use. It stores about four
// bytes of each.
//
// A pair is mapped one-to-one to a point, a 32-bit number that looks random, and
// a tile, which is small while the halves are. The top of the point picks a shard,
// and the rest a home in that shard's [table].
type Set struct {
	mem    *Memory
	hints  [Shards]hint
	shards [Shards]shard
}

const (
	shardBits = 5
	// Shards is the number of parts of a set.
	Shards    = 1 << shardBits
	pointBits = 32 - shardBits // within a shard
)

type shard struct {
	sync.Mutex
	table
	_ [64]byte
}

// A hint is where a shard's slots were lately, for prefetching without its lock.
type hint struct{ start, bytes atomic.Uintptr }

// NewSet returns an empty set.
func NewSet(mem *Memory) *Set { return &Set{mem: mem} }

// Close frees the set.
func (s *Set) Close() {
	for i := range s.shards {
		Free(s.mem, s.shards[i].slots)
		s.shards[i].table = table{}
	}
}

// scatter sets each hash to a pair's point, in the high half of a word, and its
// tile, which is never 0, in the low half.
func scatter(pairs []Pair, hashes []uint64) {
	hashes = hashes[:len(pairs)]
	for i, p := range pairs {
		left, right := uint32(p>>PairBits), uint32(p)
		a, b := left<<(32-PairBits)>>(48-PairBits), right<<(32-PairBits)>>(48-PairBits)
		// Rosenberg and Strong's pairing fills a square shell by shell.
		shell := max(a, b)
		tile := shell*shell + shell + a - b + 1
		x := (left<<16 | right&0xffff) ^ tile*0x9e3779b9
		x = (x ^ x>>16) * 0x7feb352d
		x = (x ^ x>>15) * 0x846ca68b
		hashes[i] = uint64(x)<<32 | uint64(tile)
	}
}

func shardOf(h uint64) uint64 { return h >> (64 - shardBits) }

func pointOf(h uint64) uint64 { return h << shardBits >> (64 - pointBits) }

// prepare hashes the pairs, and prefetches their homes.
func (s *Set) prepare(pairs []Pair, scratch *Scratch) []uint64 {
	scratch.hashes, scratch.addresses = Sized(scratch.hashes, len(pairs)), Sized(scratch.addresses, 2*len(pairs))
	scatter(pairs, scratch.hashes)
	addresses := scratch.addresses
	for i, h := range scratch.hashes {
		hint := &s.hints[shardOf(h)]
		at := hint.start.Load() + uintptr(pointOf(h)*uint64(hint.bytes.Load())>>pointBits)
		two := addresses[2*i : 2*i+2]
		two[0], two[1] = at-4, at+52
	}
	prefetch.Lines(addresses)
	return scratch.hashes
}

// StampBits is how many bits of its depth a set keeps beside each pair, until it is
// frozen. They are enough to find the way back from a state.
const StampBits = 4

// Stamp returns what a set keeps of a depth.
func Stamp(depth int) byte { return byte(depth % (1 << StampBits)) }

// Stamp returns the stamp that a pair was first added with, if it was. No Add may be
// under way.
func (s *Set) Stamp(pair Pair) (stamp byte, ok bool) {
	var hash [1]uint64
	scatter([]Pair{pair}, hash[:])
	t := &s.shards[shardOf(hash[0])]
	at, ok := t.find(hash[0])
	if !ok {
		return 0, false
	}
	return t.note(at), true
}

// Add inserts the pairs with a stamp, and sets fresh for the first of each that was
// not there.
func (s *Set) Add(pairs []Pair, stamp byte, fresh []bool, scratch *Scratch) error {
	hashes := s.prepare(pairs, scratch)
	var counts, ends [Shards]uint32
	for _, h := range hashes {
		counts[shardOf(h)]++
	}
	var waiting uint64
	for i, start := 0, uint32(0); i < Shards; i++ {
		ends[i], start, waiting = start, start+counts[i], waiting|uint64(min(counts[i], 1))<<i
	}
	scratch.places = Sized(scratch.places, len(pairs))
	order := scratch.places
	for i, h := range hashes {
		order[ends[shardOf(h)]] = uint32(i)
		ends[shardOf(h)]++
	}

	// The first round passes over the shards that another worker holds.
	for patient := false; waiting != 0; patient = true {
		for rest := waiting; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest)
			sh := &s.shards[i]
			if patient {
				Lock(&sh.Mutex)
			} else if !sh.TryLock() {
				continue
			}
			err := sh.add(s.mem, hashes, order[ends[i]-counts[i]:ends[i]], stamp, fresh)
			s.publish(i)
			sh.Unlock()
			if err != nil {
				return err
			}
			waiting &^= 1 << i
		}
	}
	return nil
}

// A Note is a byte that belongs to one pair of a frozen set, and starts as 0. It
// lies beside the pair, so it costs no cache miss of its own.
//
// Goroutines may race to set a note, as long as they all set it to one value: a
// byte cannot tear, and tells of no other memory.
type Note struct{ at *byte }

// Get reads the note.
//
//go:norace
func (n Note) Get() int { return int(*n.at) }

// Set writes the note.
//
//go:norace
func (n Note) Set(value byte) { *n.at = value }

// Hash differs between notes, mostly in its low bits.
func (n Note) Hash() uintptr { return uintptr(unsafe.Pointer(n.at)) }

// Freeze ends the adding to a shard, and gives its pairs new notes. Different
// shards may be frozen at once.
func (s *Set) Freeze(i int) error {
	sh := &s.shards[i]
	if sh.count == 0 {
		return nil
	}
	defer s.publish(i)
	return sh.rebuild(s.mem, sh.count+sh.count/5+16, 8)
}

func (s *Set) publish(i int) {
	if sh, hint := &s.shards[i], &s.hints[i]; prefetch.Address(sh.slots, 0) != hint.start.Load() {
		hint.start.Store(prefetch.Address(sh.slots, 0))
		hint.bytes.Store(uintptr(sh.homes * sh.width))
	}
}

// Locate sets the note of each pair, all of which must be in the frozen set.
func (s *Set) Locate(pairs []Pair, notes []Note, scratch *Scratch) {
	// In a large set each pair is on a page of its own, and the TLB holds only so many.
	for some := range slices.Chunk(pairs, 128) {
		for i, h := range s.prepare(some, scratch) {
			t := &s.shards[shardOf(h)]
			entry := t.entry(h)
			at := t.seek(t.home(pointOf(h)), entry)
			if t.load(at) != entry {
				panic("store: a pair is not in the set")
			}
			notes[i] = Note{&t.slots[at*t.width+t.width-1]}
		}
		notes = notes[len(some):]
	}
}
