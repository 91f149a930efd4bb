package store

import (
	"sync"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A Key is a few words. Code is compiled for each size, which makes the smallest
// more than twice as fast as loops over a slice would.
type Key interface {
	[1]uint64 | [2]uint64 | [4]uint64 | [32]uint64 | [128]uint64 | [1025]uint64
}

// An Interner gives each key an id: 0, 1, 2 and so on, in the order first seen. Any
// number of goroutines may call Intern and Load at once.
//
// Most keys have been seen before, so a batch is first looked up beside other
// goroutines' batches. Only the keys that this leaves over wait for the lock that
// adding takes.
type Interner[K Key] struct {
	mem   *Memory
	limit int // the most keys that there may be

	// moving is held for writing while index and keys are replaced. To use those,
	// hold either moving for reading, or adding.
	moving sync.RWMutex
	_      [cacheLine]byte
	index  index // its refs are ids; at most three quarters full
	keys   []K   // by id; the first count are set, and never change
	_      [cacheLine]byte

	adding sync.Mutex // guards count and room, and is taken before moving
	count  int
	room   int // how many keys fit; 0 if a failure to grow has lost the index
}

// NewInterner returns an empty interner for at most limit keys.
func NewInterner[K Key](mem *Memory, limit int) *Interner[K] {
	return &Interner[K]{mem: mem, limit: limit, index: emptyIndex()}
}

// Close frees the interner.
func (t *Interner[K]) Close() {
	t.index.free(t.mem)
	Free(t.mem, t.keys)
	t.keys = nil
}

// Len returns the number of keys. No call of Intern may be under way.
func (t *Interner[K]) Len() int { return t.count }

// Keys returns the keys by their ids, until the next call of Intern.
func (t *Interner[K]) Keys() []K { return t.keys[:t.count] }

// Indexed reports whether Find can be trusted, which it cannot if the system has
// refused memory that the budget allowed.
func (t *Interner[K]) Indexed() bool { return t.count <= t.room }

// Find returns the id of a key, if it has one. No call of Intern may be under way.
func (t *Interner[K]) Find(key K) (id uint32, ok bool) {
	id, _ = t.seek(&key, hashKey(&key))
	return id, id != absent
}

// Load sets keys to those with the given ids.
func (t *Interner[K]) Load(ids []uint32, keys []K) {
	keys = keys[:len(ids)]
	t.moving.RLock()
	all := t.keys
	if len(ids) > smallBatch {
		prefetch.Each(all, ids)
	}
	for i, id := range ids {
		keys[i] = all[id]
	}
	t.moving.RUnlock()
}

// Intern sets ids to those of the keys, and gives one to each key that is new.
func (t *Interner[K]) Intern(keys []K, ids []uint32, scratch *Scratch) error {
	if len(keys) == 0 {
		return nil
	}
	ids = ids[:len(keys)]
	if len(keys) <= smallBatch && t.adding.TryLock() {
		err := t.internEach(keys, ids)
		t.adding.Unlock()
		return err
	}
	rest := t.lookUp(keys, ids, scratch)
	if len(rest) == 0 {
		return nil
	}
	Lock(&t.adding)
	defer t.adding.Unlock()
	if t.count+len(rest) > t.room {
		if err := t.grow(t.count + len(rest)); err != nil {
			return err
		}
	}
	for _, i := range rest {
		hash := scratch.hashes[i]
		id, slot := t.seek(&keys[i], hash)
		if id == absent {
			id = t.add(&keys[i], hash, slot)
		}
		ids[i] = id
	}
	return nil
}

// internEach is Intern one key at a time. The caller holds t.adding.
func (t *Interner[K]) internEach(keys []K, ids []uint32) error {
	for i := range keys {
		key := &keys[i]
		hash := hashKey(key)
		id, slot := t.seek(key, hash)
		if id == absent && t.count >= t.room {
			if err := t.grow(t.count + 1); err != nil {
				return err
			}
			id, slot = t.seek(key, hash)
		}
		if id == absent {
			id = t.add(key, hash, slot)
		}
		ids[i] = id
	}
	return nil
}

// lookUp sets the id of each key that is the first candidate for its hash. It
// returns the positions of the other keys, nearly all of which are new, and leaves
// the hashes of all in the scratch.
func (t *Interner[K]) lookUp(keys []K, ids []uint32, scratch *Scratch) (rest []uint32) {
	scratch.hashes = Sized(scratch.hashes, len(keys))
	scratch.numbers = Sized(scratch.numbers, len(keys))
	t.moving.RLock()
	hashKeys(keys, len(t.index.slots), scratch.hashes, scratch.numbers)
	hashes, homes, all := scratch.hashes, scratch.numbers, t.keys
	rest = homes[:0] // the last stage overwrites homes that the others are done with
	fetch := func(start, end int) { prefetch.Each(t.index.slots, homes[start:end]) }
	probe := func(start, end int) {
		t.index.probeAll(hashes[start:end], homes[start:end], ids[start:end])
		prefetch.Each(all, ids[start:end])
	}
	compare := func(start, end int) {
		for i := start; i < end; i++ {
			if id := ids[i]; uint(id) >= uint(len(all)) || all[id] != keys[i] {
				rest = append(rest, uint32(i))
			}
		}
	}
	prefetch.Pipeline(len(keys), fetch, probe, compare)
	t.moving.RUnlock()
	return rest
}

// seek returns the id of a key, or else absent and the slot where it belongs.
func (t *Interner[K]) seek(key *K, hash uint64) (id, slot uint32) {
	id, slot = t.index.probe(homeOf(hash, len(t.index.slots)), hash)
	for id != absent && t.keys[id] != *key {
		id, slot = t.index.probe(slot+1, hash)
	}
	return id, slot
}

// add gives the next id to a new key, for which there must be room.
func (t *Interner[K]) add(key *K, hash uint64, slot uint32) (id uint32) {
	id = uint32(t.count)
	t.keys[id] = *key
	t.count++
	t.index.set(slot, hash, id)
	return id
}

// hashKey returns a hash that is the same in every process.
func hashKey[K Key](key *K) uint64 {
	var hash uint64
	for i := range len(*key) {
		hash = (hash ^ (*key)[i]) * 0xd6e8feb86659fd93
		hash ^= hash >> 32
	}
	return hash * goldenRatio
}

// hashKeys sets the hash of each key, and its home among so many slots.
func hashKeys[K Key](keys []K, slots int, hashes []uint64, homes []uint32) {
	hashes = hashes[:len(keys)]
	homes = homes[:len(keys)]
	for i := range keys {
		hash := hashKey(&keys[i])
		hashes[i] = hash
		homes[i] = homeOf(hash, slots)
	}
}

// grow makes room for at least so many keys in all. The caller holds t.adding.
//
// It frees the old index before it allocates anything, and the old keys before the
// new index, to keep the peak of memory low. It asks the budget for that peak
// first, so that a refusal leaves the interner whole.
func (t *Interner[K]) grow(need int) error {
	if need > t.limit {
		return ErrFull
	}
	room := min(roomFor(need, t.room), t.limit)
	slots := room/3*4 + 4
	if err := t.mem.Check(t.peakOfGrowth(room, slots)); err != nil {
		return err
	}
	t.moving.Lock()
	defer t.moving.Unlock()
	t.index.free(t.mem)
	t.room = 0

	keys, err := Alloc[K](t.mem, room)
	if err != nil {
		return err
	}
	copy(keys, t.Keys())
	Free(t.mem, t.keys)
	t.keys = keys[:room]

	t.index, err = newIndex(t.mem, slots, uint32(room))
	if err != nil {
		return err
	}
	refillKeys(t.index, t.Keys())
	t.room = room
	return nil
}

// peakOfGrowth returns the most bytes that grow holds beyond those held now.
func (t *Interner[K]) peakOfGrowth(room, slots int) int64 {
	oldKeys := sizeOf[K](cap(t.keys))
	oldIndex := sizeOf[uint32](cap(t.index.slots))
	newKeys := sizeOf[K](room)
	whileCopying := newKeys - oldIndex
	atTheEnd := whileCopying - oldKeys + sizeOf[uint32](slots)
	return max(whileCopying, atTheEnd) + 2*maxRounding(newKeys)
}

// refillKeys enters all the keys in a new index.
func refillKeys[K Key](x index, keys []K) {
	var hashes [refillBatch]uint64
	var homes [refillBatch]uint32
	for first := 0; first < len(keys); first += refillBatch {
		n := min(len(keys)-first, refillBatch)
		hashKeys(keys[first:first+n], len(x.slots), hashes[:], homes[:])
		prefetch.Each(x.slots, homes[:n])
		for i, home := range homes[:n] {
			x.refill(home, hashes[i], uint32(first+i))
		}
	}
}

// roomFor returns the room to grow to, which is at least need. A small interner
// grows fast, to save time, and a large one slowly, to save memory.
func roomFor(need, room int) int {
	room = max(room, 64)
	for room < need {
		switch {
		case room < 1<<20:
			room *= 2
		case room < 1<<21:
			room += room / 2
		default:
			room += room / 4
		}
	}
	return room
}
