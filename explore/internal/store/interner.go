package store

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/explore/internal/prefetch"
)

// An Interner numbers keys of a fixed count of words, from 0 in the order first
// seen. It is safe for concurrent use. It works on batches, so that their cache
// misses overlap.
type Interner struct {
	mem   *Memory
	width int
	limit int

	moving sync.RWMutex // held for writing while the arrays are replaced
	adding sync.Mutex
	count  int
	room   int
	keys   []uint64
	index  []uint32 // number+1 under idMask, and bits of the hash above
	idMask uint32
}

// NewInterner returns an empty interner for at most limit keys.
func NewInterner(mem *Memory, width, limit int) *Interner {
	return &Interner{mem: mem, width: width, limit: limit, index: make([]uint32, 1)}
}

// Len returns the number of keys. No call of Intern may be under way.
func (t *Interner) Len() int { return t.count }

// Close frees the table.
func (t *Interner) Close() {
	Free(t.mem, t.keys)
	Free(t.mem, t.index)
	t.keys, t.index = nil, nil
}

// Load copies the key of each id to the start of a stride of out.
func (t *Interner) Load(ids []uint32, out []uint64, stride int) {
	t.moving.RLock()
	defer t.moving.RUnlock()
	keys, width := t.keys, t.width
	for _, id := range ids {
		prefetch.At(keys, int(id)*width)
	}
	for i, id := range ids {
		for w := range width {
			out[i*stride+w] = keys[int(id)*width+w]
		}
	}
}

func hashWords(key []uint64) uint64 {
	h := uint64(0x9e3779b97f4a7c15)
	for _, word := range key {
		hi, lo := bits.Mul64(h^word, 0xd6e8feb86659fd93)
		h = hi ^ lo
	}
	return h * 0x9e3779b97f4a7c15
}

func (t *Interner) home(h uint64) int { return int(h >> 32 * uint64(len(t.index)) >> 32) }

// Scratch is working space for one goroutine's batches.
type Scratch struct {
	hashes []uint64
	order  []int32
}

func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

const absent = ^uint32(0)

// Intern sets ids to the numbers of the keys, which lie end to end.
func (t *Interner) Intern(keys []uint64, ids []uint32, s *Scratch) error {
	width := t.width
	s.hashes, s.order = sized(s.hashes, len(ids)), sized(s.order, len(ids))
	hashes, missing := s.hashes, t.lookUp(keys, ids, s)
	if len(missing) == 0 {
		return nil
	}

	t.adding.Lock()
	defer t.adding.Unlock()
	if t.count+len(missing) > t.room {
		if err := t.grow(t.count + len(missing)); err != nil {
			return err
		}
	}
	for _, i := range missing {
		key, h := keys[int(i)*width:][:width], hashes[i]
		id, at := t.find(key, h)
		if id == absent {
			id = uint32(t.count)
			copy(t.keys[t.count*width:], key)
			t.count++
			atomic.StoreUint32(&t.index[at], uint32(h)&^t.idMask|(id+1))
		}
		ids[i] = id
	}
	return nil
}

// lookUp sets the ids of the keys that are there, and returns the indexes of the rest.
func (t *Interner) lookUp(keys []uint64, ids []uint32, s *Scratch) []int32 {
	t.moving.RLock()
	defer t.moving.RUnlock()
	width, hashes, rest, count := t.width, s.hashes, s.order, 0
	for i := range ids {
		hashes[i] = hashWords(keys[i*width:][:width])
		prefetch.At(t.index, t.home(hashes[i]))
	}
	for i, h := range hashes {
		ids[i] = t.candidate(h)
		prefetch.At(t.keys, int(ids[i])*width)
	}
	for i, id := range ids {
		var difference uint64
		for w := 0; w < width && id != absent; w++ {
			difference |= keys[i*width+w] ^ t.keys[int(id)*width+w]
		}
		if difference != 0 {
			ids[i], _ = t.find(keys[i*width:][:width], hashes[i])
		}
		if ids[i] == absent {
			rest[count] = int32(i)
			count++
		}
	}
	return rest[:count]
}

// candidate returns the number of the first key that looks as if its hash were h.
func (t *Interner) candidate(h uint64) uint32 {
	for at := t.home(h); ; at++ {
		if at == len(t.index) {
			at = 0
		}
		if slot := atomic.LoadUint32(&t.index[at]); slot == 0 || (slot^uint32(h))&^t.idMask == 0 {
			return slot&t.idMask - 1
		}
	}
}

// find returns the number of key, or absent and the slot where it belongs.
func (t *Interner) find(key []uint64, h uint64) (id uint32, at int) {
probe:
	for at = t.home(h); ; at++ {
		if at == len(t.index) {
			at = 0
		}
		slot := atomic.LoadUint32(&t.index[at])
		if slot == 0 {
			return absent, at
		}
		if (slot^uint32(h))&^t.idMask != 0 {
			continue
		}
		id = slot&t.idMask - 1
		for w, word := range key {
			if t.keys[int(id)*len(key)+w] != word {
				continue probe
			}
		}
		return id, at
	}
}

func (t *Interner) grow(need int) error {
	if need > t.limit {
		return ErrFull
	}
	room := max(2*need, 64)
	if need > 1<<24 {
		room = min(need+need/4, t.limit)
	}
	index, err := Alloc[uint32](t.mem, room/3*4+4)
	if err != nil {
		return err
	}
	keys, err := Alloc[uint64](t.mem, room*t.width)
	if err != nil {
		return err
	}
	// Readers go on with the old arrays while the new ones are filled.
	copy(keys, t.keys[:t.count*t.width])
	next := Interner{index: index, idMask: 1<<bits.Len(uint(room)) - 1}
	var hashes [256]uint64
	for first := 0; first < t.count; first += len(hashes) {
		batch := hashes[:min(len(hashes), t.count-first)]
		for i := range batch {
			batch[i] = hashWords(keys[(first+i)*t.width:][:t.width])
			prefetch.At(index, next.home(batch[i]))
		}
		for i, h := range batch {
			at := next.home(h)
			for index[at] != 0 {
				if at++; at == len(index) {
					at = 0
				}
			}
			index[at] = uint32(h)&^next.idMask | uint32(first+i+1)
		}
	}
	t.moving.Lock()
	defer t.moving.Unlock()
	t.Close()
	t.keys, t.index, t.idMask, t.room = keys, index, next.idMask, room
	return nil
}
