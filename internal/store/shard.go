package store

import (
	"encoding/binary"
	"unsafe"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A shard is one part of a [Set]: a hash table that stores only some bits of each
// key, by Cleary's quotienting.
//
// The entry of a pair is the point and the tile of its [code], read as one number.
// The points are spread evenly over the homes, in order. The entries are kept in
// ascending order, each at its home or less than reach slots after it, with no free
// slot in between. So where a slot is tells the high bits of its entry, and it need
// hold only the low ones: the remainder. A slot is a little-endian number of width
// bytes:
//
//	+-------+-----------------------+------+
//	| extra | low bits of the point | tile |
//	+-------+-----------------------+------+
//	        '---------- remainder ---------'
//
// The extra is a stamp or a note. A free slot is zero, which no tile is.
//
// For example, 2²⁰ homes have 2⁷ points each. The entries that can be near a slot
// have fewer than 2⁸ homes between them, so 15 bits of the point tell them apart.
// Slots of three bytes then have room for a stamp and five bits of tile.
//
// Remainders are handled at the top of a word, where they wrap around as the word
// does. The difference of two that are near each other then has the same sign as
// the difference of their entries.
//
// A shard may have more homes than points. Some homes are then those of no point, and take
// the entries that spill over from the one before.
//
// The zero value is an empty shard with no slots. Shift counts are masked with 63
// throughout, which spares the compiler a test for larger ones.
type shard struct {
	slots []byte // homes+tailSlots slots, or more
	homes int    // how many of the slots are homes
	count int    // how many are taken
	width int    // the bytes in a slot, at most 8

	extraBits uint8  // StampBits, or noteBits once frozen
	tileBits  uint8  // enough for any tile in the shard, and often more
	topShift  uint8  // 64 less the bits of a remainder
	tiles     uint32 // every bit that is set in some tile
	homeStep  uint64 // how much remainders grow from one home to the next, rounded up
}

const (
	// reach is more than the distance of any entry from its home.
	reach = 120
	// tailSlots follow the last home. Those from reach on always stay free.
	tailSlots = reach + 16
)

func (s *shard) home(point uint64) int { return int(point * uint64(s.homes) >> pointBits) }

// remainderOf returns the remainder of a code, at the top of a word.
func (s *shard) remainderOf(c code) uint64 {
	return (pointOf(c)<<(s.tileBits&63) | uint64(tileOf(c))) << (s.topShift & 63)
}

// pointStep returns how much a remainder grows from one point to the next.
func (s *shard) pointStep() uint64 { return 1 << ((s.tileBits + s.topShift) & 63) }

// wordAt returns the eight bytes from an offset on. It does not check the bounds:
// the last slots of a shard stay free, and every scan stops at a free slot.
func wordAt(slots []byte, offset int) []byte {
	return (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(slots)), offset))[:]
}

// load returns the remainder in slot i, at the top of a word, or 0 if it is free.
// The shift drops the extra, and the bytes of the slots that follow.
func (s *shard) load(i int) uint64 {
	return binary.LittleEndian.Uint64(wordAt(s.slots, i*s.width)) << (s.topShift & 63)
}

// store sets slot i of a shard that is not frozen, and leaves the others alone.
func (s *shard) store(i int, remainder uint64, stamp byte) {
	word := wordAt(s.slots, i*s.width)
	slotMask := ^uint64(0) >> ((s.topShift - StampBits) & 63)
	slot := remainder>>(s.topShift&63) | uint64(stamp)<<((64-s.topShift)&63)
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&^slotMask|slot)
}

// lastByte returns the byte of slot i that has the extra at its top.
func (s *shard) lastByte(i int) *byte { return &s.slots[i*s.width+s.width-1] }

func (s *shard) stamp(i int) byte { return *s.lastByte(i) >> (8 - StampBits) }

// fitsTiles reports whether the slots have the bits for a tile, or for a union of
// tiles.
func (s *shard) fitsTiles(tiles uint32) bool { return uint64(tiles)>>(s.tileBits&63) == 0 }

// find returns the slot of a code, if the shard holds it.
func (s *shard) find(c code) (at int, ok bool) {
	if s.count == 0 || !s.fitsTiles(tileOf(c)) {
		return 0, false
	}
	remainder := s.remainderOf(c)
	at = s.seek(s.home(pointOf(c)), remainder)
	return at, s.load(at) == remainder
}

// seek returns the slot, from its home on, where a remainder is or belongs. That is
// nearly always among the first eight, which a binary search covers with no branch.
func (s *shard) seek(at int, remainder uint64) int {
	at += 4 * precedes(s.load(at+3), remainder)
	at += 2 * precedes(s.load(at+1), remainder)
	at += precedes(s.load(at), remainder)
	for precedes(s.load(at), remainder) != 0 {
		at++
	}
	return at
}

// precedes returns 1 if what was loaded from a slot is the remainder of a smaller
// entry than the given one's, and 0 if it is not or the slot is free. It does not
// branch: each of the two questions sets the top bit of a word for yes.
//
// In words of eight bits, 0xf0 precedes 0x10, which has wrapped around. Their
// difference is 0xe0, and 0xf0|-0xf0 is 0xf0, both of which have the top bit.
func precedes(loaded, remainder uint64) int {
	smaller := loaded - remainder
	taken := loaded | -loaded
	return int((smaller & taken) >> 63)
}

// add inserts the codes from start up to end in the order of a batch, and grows the shard
// if it must.
func (s *shard) add(mem *Memory, b *addition, start, end int) error {
	tiles, positions := s.tiles, b.order[start:end]
	for _, i := range positions {
		tiles |= tileOf(b.codes[i])
	}
	s.tiles = tiles
	homes := s.homes
	if s.count+len(positions) > capacity(homes) {
		homes = moreHomes(homes) + 2*len(positions)
	}
	for {
		if homes > s.homes || !s.fitsTiles(s.tiles) {
			if err := s.rebuild(mem, homes, StampBits); err != nil {
				return err
			}
		}
		start = s.insertAll(b, start, end)
		if start == end {
			return nil
		}
		homes = moreHomes(s.homes)
	}
}

// insertAll is add without growing. It returns where it has stopped, which is before the
// end if a code does not fit.
func (s *shard) insertAll(b *addition, start, end int) (stop int) {
	const group = 4 // homes that are prefetched together, one stride ahead
	for k := start; k < end; k++ {
		if k%group == 0 {
			b.prefetch(k+prefetch.Stride, group)
		}
		i := b.order[k]
		c := b.codes[i]
		home := s.home(pointOf(c))
		remainder := s.remainderOf(c)
		at := s.seek(home, remainder)
		fresh := s.load(at) != remainder
		b.fresh[i] = fresh
		if !fresh {
			continue
		}
		ok := s.insert(remainder, b.stamp, home, at)
		if !ok {
			b.fresh[i] = false
			return k
		}
	}
	return end
}

// insert puts a remainder in the slot at which it belongs, and moves each entry from
// there to the next free slot up by one. It fails, with the shard unchanged, if that
// might take an entry out of reach of its home.
func (s *shard) insert(remainder uint64, stamp byte, home, at int) (ok bool) {
	free := at
	for s.load(free) != 0 {
		free++
	}
	lastInReach := home + reach - 2
	if at > lastInReach || free >= s.homes+reach-1 {
		return false
	}
	// The entries that move are larger than the new one, so their homes are no
	// earlier, and those that stay in its reach are safe. For each slot further on,
	// an entry must be one more home's worth larger.
	least := remainder + s.pointStep()
	for i := lastInReach; i < free; i++ {
		least += s.homeStep
		if int64(s.load(i)-least) < 0 {
			return false
		}
	}
	if free > at {
		copy(s.slots[(at+1)*s.width:], s.slots[at*s.width:free*s.width])
	}
	s.store(at, remainder, stamp)
	s.count++
	return true
}
