package store

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A Key is a few words. Code is compiled for each size, which makes the smallest
// more than twice as fast as loops over a slice would.
type Key interface {
	[1]uint64 | [2]uint64 | [4]uint64 | [32]uint64 | [1025]uint64
}

// An Interner numbers keys from 0, in the order first seen. It is safe for
// concurrent use. It works on batches, so that their cache misses overlap.
type Interner[K Key] struct {
	mem   *Memory
	limit int

	moving sync.RWMutex // held for writing while the arrays are replaced
	_      [64]byte
	index
	keys []K
	_    [64]byte

	adding      sync.Mutex
	count, room int
}

// An index is a hash table of numbers. A slot holds number+1 under the mask, and
// bits of the hash above it.
type index struct {
	slots []uint32
	mask  uint32
}

// NewInterner returns an empty interner for at most limit keys.
func NewInterner[K Key](mem *Memory, limit int) *Interner[K] {
	return &Interner[K]{mem: mem, limit: limit, index: index{slots: make([]uint32, 1)}}
}

// Len returns the number of keys. No call of Intern may be under way.
func (t *Interner[K]) Len() int { return t.count }

// Close frees the table.
func (t *Interner[K]) Close() {
	Free(t.mem, t.keys)
	Free(t.mem, t.slots)
	t.keys, t.slots = nil, nil
}

// Load sets keys to those with the given numbers.
func (t *Interner[K]) Load(ids []uint32, keys []K) {
	t.moving.RLock()
	all, keys := t.keys, keys[:len(ids)]
	prefetch.Each(all, ids)
	for i, id := range ids {
		keys[i] = all[id]
	}
	t.moving.RUnlock()
}

// Keys returns the keys by their numbers, until the next call of Intern.
func (t *Interner[K]) Keys() []K { return t.keys[:t.count] }

// Indexed reports whether Find can be trusted, which it cannot after some errors.
func (t *Interner[K]) Indexed() bool { return t.count <= t.room }

// Find returns the number of a key, if it has one. No call of Intern may be under way.
func (t *Interner[K]) Find(key K) (id uint32, ok bool) {
	var h [1]uint64
	var home [1]uint32
	hash([]K{key}, len(t.slots), h[:], home[:])
	id, _ = t.seek(key, h[0], home[0])
	return id, id != absent
}

// seek returns the number of a key, or else absent, and the slot that it belongs in.
func (t *Interner[K]) seek(key K, h uint64, home uint32) (id, slot uint32) {
	id, slot = t.probe(home, h)
	for id != absent && t.keys[id] != key {
		id, slot = t.probe(slot+1, h)
	}
	return id, slot
}

// Scratch is working space for one goroutine's batches.
type Scratch struct {
	hashes    []uint64
	places    []uint32
	addresses []uintptr
}

// Sized returns a slice of length n, in the memory of s if that is large enough.
func Sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

const absent = ^uint32(0)

// hash sets the hash and the home slot of each key.
func hash[K Key](keys []K, slots int, hashes []uint64, homes []uint32) {
	hashes, homes = hashes[:len(keys)], homes[:len(keys)]
	for i := range keys {
		var h uint64
		for w := range len(keys[i]) {
			h = (h ^ keys[i][w]) * 0xd6e8feb86659fd93
			h ^= h >> 32
		}
		h *= 0x9e3779b97f4a7c15
		hashes[i], homes[i] = h, home(h, slots)
	}
}

func home(h uint64, slots int) uint32 { return uint32(h >> 32 * uint64(slots) >> 32) }

// probe returns the first number from a slot on whose key may have the hash h, or
// else absent, and its slot.
func (x index) probe(at uint32, h uint64) (id, slot uint32) {
	for ; ; at++ {
		if int(at) >= len(x.slots) {
			at = 0
		}
		if there := atomic.LoadUint32(&x.slots[at]); there^uint32(h) <= x.mask || there == 0 {
			return there&x.mask - 1, at
		}
	}
}

func (x index) probeAll(hashes []uint64, homes, ids []uint32) {
	homes, ids = homes[:len(hashes)], ids[:len(hashes)]
	for i, h := range hashes {
		// Whether the first slot is another key's is a toss-up, so no branch asks.
		at := homes[i]
		there := atomic.LoadUint32(&x.slots[at])
		at += uint32((uint64(x.mask) - uint64(there^uint32(h))) & -uint64(there) >> 63)
		ids[i], _ = x.probe(at, h)
	}
}

// wrong lists the keys that do not have the numbers guessed for them.
func wrong[K Key](all, keys []K, ids, list []uint32) []uint32 {
	keys, count := keys[:len(ids)], 0
	for i, id := range ids {
		if uint(id) >= uint(len(all)) || all[id] != keys[i] {
			list[count] = uint32(i)
			count++
		}
	}
	return list[:count]
}

// Intern sets ids to the numbers of the keys.
func (t *Interner[K]) Intern(keys []K, ids []uint32, s *Scratch) error {
	s.hashes, s.places = Sized(s.hashes, len(keys)), Sized(s.places, len(keys))
	ids = ids[:len(keys)]
	t.moving.RLock()
	hash(keys, len(t.slots), s.hashes, s.places)
	prefetch.Each(t.slots, s.places)
	t.probeAll(s.hashes, s.places, ids)
	prefetch.Each(t.keys, ids)
	rest := wrong(t.keys, keys, ids, s.places)
	t.moving.RUnlock()
	if len(rest) == 0 {
		return nil
	}

	Lock(&t.adding)
	defer t.adding.Unlock()
	if t.count+len(rest) > t.room {
		if err := t.grow(t.count+len(rest), new(Scratch)); err != nil {
			return err
		}
	}
	for _, i := range rest {
		h := s.hashes[i]
		id, at := t.seek(keys[i], h, home(h, len(t.slots)))
		if id == absent {
			id, t.keys[t.count] = uint32(t.count), keys[i]
			t.count++
			atomic.StoreUint32(&t.slots[at], uint32(h)&^t.mask|(id+1))
		}
		ids[i] = id
	}
	return nil
}

// Lock locks a mutex that is seldom held for long. It spins for a while, because
// waking a goroutine takes far longer than most waits.
func Lock(mu *sync.Mutex) {
	for range 1 << 15 {
		if mu.TryLock() {
			return
		}
	}
	mu.Lock()
}

func (t *Interner[K]) grow(need int, s *Scratch) error {
	if need > t.limit {
		return ErrFull
	}
	room := max(t.room, 64)
	for room < need {
		room = larger(room)
	}
	room = min(room, t.limit)
	// The index goes first, so that the table is never larger than when it is done.
	// The budget is asked before that, so that a refusal leaves the table whole.
	size := room/3*4 + 4
	oldKeys, oldSlots := sizeOf[K](cap(t.keys)), sizeOf[uint32](cap(t.slots))
	if err := t.mem.Check(sizeOf[K](room) + max(sizeOf[uint32](size)-oldKeys, 0) - oldSlots + slack(sizeOf[K](room))); err != nil {
		return err
	}
	t.moving.Lock()
	defer t.moving.Unlock()
	Free(t.mem, t.slots)
	t.index, t.room = index{slots: make([]uint32, 1)}, 0
	keys, err := Alloc[K](t.mem, room)
	if err != nil {
		return err
	}
	copy(keys, t.keys[:t.count])
	Free(t.mem, t.keys)
	t.keys = keys[:room]
	slots, err := Alloc[uint32](t.mem, size)
	if err != nil {
		return err
	}
	next, id := index{slots, 1<<bits.Len(uint(room)) - 1}, uint32(0)
	for batch := range slices.Chunk(keys[:t.count], 256) {
		s.hashes, s.places = Sized(s.hashes, len(batch)), Sized(s.places, len(batch))
		hash(batch, len(slots), s.hashes, s.places)
		prefetch.Each(slots, s.places)
		for i, at := range s.places {
			for slots[at] != 0 {
				if at++; int(at) == len(slots) {
					at = 0
				}
			}
			id++
			slots[at] = uint32(s.hashes[i])&^next.mask | id
		}
	}
	t.index, t.room = next, room
	return nil
}

// larger grows a small table fast, to save time, and a large one slowly, to save
// memory.
func larger(size int) int {
	switch {
	case size < 1<<20:
		return 2 * size
	case size < 1<<21:
		return size + size/2
	}
	return size + size/4
}
