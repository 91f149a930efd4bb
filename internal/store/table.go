package store

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A table is one shard of a [Set], compacted by Cleary's quotienting. Its entries
// are the numbers (point, tile), kept in order and never far from the home that
// the point gives. So a slot need hold only the low bits of its entry: the high
// bits follow from where it is. A free slot is zero.
type table struct {
	slots    []byte
	homes    int
	count    int
	width    int // bytes in a slot, which holds an entry and above it a note
	noteBits uint8
	tiles    uint32 // the bits set in any tile
	tileBits uint8  // at least enough for those
	unused   uint8  // bits of a word that an entry does not have
	pace     uint64 // how much entries grow from one home to the next, rounded up
}

const (
	reach    = 120 // how far from home an entry may lie
	maxHomes = 1 << (pointBits - 1)
)

func (t *table) home(point uint64) int { return int(point * uint64(t.homes) >> pointBits) }

// entry returns the bits of h that a slot holds, at the top of a word: the
// difference of two entries then has the sign of that of the whole numbers.
func (t *table) entry(h uint64) uint64 {
	return (pointOf(h)<<(t.tileBits&63) | uint64(uint32(h))) << (t.unused & 63)
}

// unit is the difference between entries whose points differ by one.
func (t *table) unit() uint64 { return 1 << ((t.tileBits + t.unused) & 63) }

// word returns the eight bytes from slot i on. No bounds check is needed: the last
// slots always stay free, and every scan stops at a free slot.
func (t *table) word(i int) []byte {
	return (*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.slots)), i*t.width))[:]
}

func (t *table) load(i int) uint64 { return binary.LittleEndian.Uint64(t.word(i)) << (t.unused & 63) }

// note returns the bits of slot i that lie above its entry.
func (t *table) note(i int) byte { return t.slots[i*t.width+t.width-1] >> (8 - t.noteBits) }

// slot returns the contents of a slot, at the bottom of a word.
func (t *table) slot(entry uint64, note byte) uint64 {
	return entry>>(t.unused&63) | uint64(note)<<((64-t.unused)&63)
}

// find returns the slot of a hash, if the table holds it.
func (t *table) find(h uint64) (at int, ok bool) {
	if t.count == 0 || uint64(uint32(h))>>t.tileBits != 0 {
		return 0, false
	}
	entry := t.entry(h)
	at = t.seek(t.home(pointOf(h)), entry)
	return at, t.load(at) == entry
}

// before returns 1 if a slot holds an entry below the given one, and otherwise 0.
// It does not branch.
func before(there, entry uint64) int { return int((there - entry) & (there | -there) >> 63) }

// seek returns the slot, from a home on, where an entry is or belongs. It is nearly
// always among the first eight, which a binary search covers with no branch.
func (t *table) seek(at int, entry uint64) int {
	at += 4 * before(t.load(at+3), entry)
	at += 2 * before(t.load(at+1), entry)
	at += before(t.load(at), entry)
	for before(t.load(at), entry) != 0 {
		at++
	}
	return at
}

func (t *table) add(mem *Memory, hashes []uint64, order []uint32, stamp byte, fresh []bool) error {
	homes, tiles := t.homes, t.tiles
	for _, i := range order {
		tiles |= uint32(hashes[i])
	}
	if (t.count+len(order))*4 > homes*3 {
		homes = t.bigger() + 2*len(order)
	}
	for t.tiles = tiles; ; homes = t.bigger() {
		if homes > t.homes || uint64(tiles)>>t.tileBits != 0 {
			if err := t.rebuild(mem, homes, StampBits); err != nil {
				return err
			}
		}
		if order = t.insertAll(hashes, order, stamp, fresh); len(order) == 0 {
			return nil
		}
	}
}

// insertAll stops at a hash that does not fit, and returns the rest of the order.
func (t *table) insertAll(hashes []uint64, order []uint32, stamp byte, fresh []bool) []uint32 {
	for k, i := range order {
		home, entry := t.home(pointOf(hashes[i])), t.entry(hashes[i])
		at := t.seek(home, entry)
		if fresh[i] = t.load(at) != entry; fresh[i] && !t.insert(entry, stamp, at, reach-2-(at-home)) {
			return order[k:]
		}
	}
	return nil
}

// insert puts an entry at its slot, which is slack short of its reach, and moves
// those after it up. It fails, with the table unchanged, if that might take any
// entry out of reach of its home.
func (t *table) insert(entry uint64, stamp byte, at, slack int) bool {
	end := at
	for t.load(end) != 0 {
		end++
	}
	if slack < 0 || end >= t.homes+reach-1 {
		return false
	}
	// The first few entries after the new one are in reach because it is. Each
	// later one is if it is not below floor.
	for i, floor := at+slack, entry+t.unit(); i < end; i++ {
		if floor += t.pace; int64(t.load(i)-floor) < 0 {
			return false
		}
	}
	copy(t.slots[(at+1)*t.width:], t.slots[at*t.width:end*t.width])
	kept := binary.LittleEndian.Uint64(t.word(at)) &^ (^uint64(0) >> ((t.unused - StampBits) & 63))
	binary.LittleEndian.PutUint64(t.word(at), kept|t.slot(entry, stamp))
	t.count++
	return true
}

// bigger grows a small table fast, to save time, and a large one slowly, to save
// memory.
func (t *table) bigger() int {
	switch {
	case t.homes < 1<<17:
		return 4*t.homes + 16
	case t.homes < 1<<23:
		return t.homes + t.homes/2
	}
	return t.homes + t.homes/5
}

// rebuild moves the entries to a table with at least so many homes, and so many
// bits for a note. Stamps move with their entries, and other notes start as 0.
func (t *table) rebuild(mem *Memory, homes int, noteBits uint8) error {
	if homes > maxHomes {
		return ErrFull
	}
	// A slot must tell apart the points of the homes within reach on both sides.
	span := min(bits.Len64(2*(reach+4)<<pointBits/uint64(homes)), pointBits+1)
	next := table{count: t.count, tiles: t.tiles, noteBits: noteBits}
	next.width = (span + bits.Len32(t.tiles) + int(noteBits) + 7) / 8
	entryBits := 8*next.width - int(noteBits)
	const tail = reach + 16 // slots past the last home
	slots, err := Alloc[byte](mem, (homes+tail)*next.width)
	if err != nil {
		return err
	}
	next.slots, next.homes = slots, min(len(slots)/next.width-tail, maxHomes)
	next.tileBits, next.unused = uint8(entryBits-span), uint8(64-entryBits)
	hi, lo := bits.Mul64(next.unit(), 1<<pointBits)
	next.pace, _ = bits.Div64(hi, lo, uint64(next.homes))
	next.pace++

	var buffer [256]uint64
	var notes [256]byte
	for i, at := 0, 0; i < t.homes+reach && t.count > 0; i += len(buffer) {
		entries := t.entries(i, min(i+len(buffer), t.homes+reach), &buffer, &notes)
		if noteBits != StampBits {
			clear(notes[:])
		}
		at = next.appendAll(entries, &notes, t.tileBits, at)
		if at < 0 {
			Free(mem, slots)
			return t.rebuild(mem, next.bigger(), noteBits)
		}
	}
	Free(mem, t.slots)
	*t = next
	return nil
}

// entries returns the whole entries in a span of slots. Each is the number with
// the low bits stored that is nearest to the first entry of its slot's own home.
func (t *table) entries(start, end int, buffer *[256]uint64, notes *[256]byte) []uint64 {
	step, count := 1<<(pointBits+32)/uint64(t.homes), 0
	for i := start; i < end; i++ {
		entry, near := t.load(i), uint64(min(i, t.homes))*step>>32<<(t.tileBits&63)
		buffer[uint8(count)] = near + uint64(int64(entry-near<<(t.unused&63))>>(t.unused&63))
		notes[uint8(count)] = t.note(i)
		count += int(min(entry, 1))
	}
	return buffer[:count]
}

// appendAll puts ascending entries, whose tiles have so many bits, in the slots
// from at on. It returns the next slot, or -1 if one would be out of reach.
func (t *table) appendAll(entries []uint64, notes *[256]byte, tileBits uint8, at int) int {
	for i, whole := range entries {
		point := whole >> (tileBits & 63)
		home := t.home(point)
		if at = max(at, home); at-home >= reach-1 {
			return -1
		}
		entry := (point<<(t.tileBits&63) | (whole - point<<(tileBits&63))) << (t.unused & 63)
		binary.LittleEndian.PutUint64(t.word(at), t.slot(entry, notes[uint8(i)]))
		at++
	}
	return at
}
