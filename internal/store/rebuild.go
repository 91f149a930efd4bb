package store

import (
	"encoding/binary"
	"math/bits"
)

// capacity returns how many entries a shard takes before it grows. A large one is filled
// further, which costs time and saves memory.
func capacity(homes int) int {
	if homes < 1<<23 {
		return homes / 4 * 3
	}
	return homes / 16 * 13
}

// moreHomes returns the size that a shard grows to. A small one grows fast, to save
// time, and a large one slowly, to save memory.
func moreHomes(homes int) int {
	switch {
	case homes < 1<<17:
		return 4*homes + 16
	case homes < 1<<23:
		return homes + homes/2
	}
	return homes + homes/5
}

// rebuild moves the entries to new slots, with at least so many homes and so many
// bits for the extra. Stamps move with their entries, and notes start as 0. After an
// error the shard is as it was.
func (s *shard) rebuild(mem *Memory, homes int, extraBits uint8) error {
	for {
		next, err := newShard(mem, homes, s.tiles, extraBits)
		if err != nil {
			return err
		}
		ok := s.copyTo(&next)
		if ok {
			Free(mem, s.slots)
			*s = next
			return nil
		}
		Free(mem, next.slots)
		homes = moreHomes(next.homes)
	}
}

// roundedPoints is how many points may be lost to rounding, where homes are turned into points and back.
const roundedPoints = 8

// newShard returns an empty shard with at least so many homes, whose slots are the
// narrowest that hold the tiles and the extra.
func newShard(mem *Memory, homes int, tiles uint32, extraBits uint8) (shard, error) {
	// A slot must tell apart the points of the homes within reach on both sides.
	// With one bit more than a point has, it tells apart any two.
	pointsNear := 2*(reach+4)<<pointBits/uint64(homes) + roundedPoints
	lowPointBits := min(bits.Len64(pointsNear), pointBits+1)
	width := (lowPointBits + bits.Len32(tiles) + int(extraBits) + 7) / 8
	remainderBits := 8*width - int(extraBits)

	slots, err := Alloc[byte](mem, (homes+tailSlots)*width)
	if err != nil {
		return shard{}, err
	}
	s := shard{
		slots:     slots,
		homes:     len(slots)/width - tailSlots,
		width:     width,
		extraBits: extraBits,
		tileBits:  uint8(remainderBits - lowPointBits),
		topShift:  uint8(64 - remainderBits),
		tiles:     tiles,
	}
	high, low := bits.Mul64(s.pointStep(), 1<<pointBits)
	roundedDown, _ := bits.Div64(high, low, uint64(s.homes))
	s.homeStep = roundedDown + 1
	return s, nil
}

// chunkSlots is how many slots are rewritten at a time. A uint8 indexes them with
// no check of the bounds.
const chunkSlots = 256

// A chunk is the content of some slots on the way to others. Reading and writing in
// separate loops lets the first drop free slots, and the second leave gaps, with no
// branch on either.
type chunk struct {
	entries [chunkSlots]uint64 // ascending
	stamps  [chunkSlots]byte   // all 0 on the way to a frozen shard
	count   int                // how many of each are set
}

// copyTo fills an empty shard with the entries of s. It fails if one would be out
// of reach of its home.
func (s *shard) copyTo(next *shard) (ok bool) {
	if s.count == 0 {
		return true
	}
	var c chunk
	at := 0
	end := s.homes + reach
	for start := 0; start < end; start += chunkSlots {
		stop := min(start+chunkSlots, end)
		s.readEntries(&c, start, stop)
		if next.extraBits == StampBits {
			s.readStamps(&c, start, stop)
		}
		at, ok = next.appendChunk(&c, s.tileBits, at)
		if !ok {
			return false
		}
	}
	next.count = s.count
	return true
}

// readEntries sets the entries of a chunk to those in the slots from start to stop.
func (s *shard) readEntries(c *chunk, start, stop int) {
	// These are points, with 32 more bits for a fraction.
	perHome := 1 << (pointBits + 32) / uint64(s.homes)
	last := uint64(s.homes) * perHome
	here := min(uint64(start)*perHome, last)

	slots := s.slots
	width := s.width
	topShift := s.topShift & 63
	onePoint := uint64(1) << (s.tileBits & 63)
	count := 0
	for offset, end := start*width, stop*width; offset < end; offset += width {
		remainder := binary.LittleEndian.Uint64(wordAt(slots, offset)) << topShift
		c.entries[uint8(count)] = nearest((here>>32)*onePoint, remainder, topShift)
		count += oneIfTaken(remainder)
		here = min(here+perHome, last)
	}
	c.count = count
}

// readStamps sets the stamps of a chunk to those in the slots from start to stop.
func (s *shard) readStamps(c *chunk, start, stop int) {
	slots := s.slots
	width := s.width
	// With a whole slot at the top of a word, the stamp is the word's top bits.
	shift := (s.topShift - StampBits) & 63
	count := 0
	for offset, end := start*width, stop*width; offset < end; offset += width {
		slot := binary.LittleEndian.Uint64(wordAt(slots, offset)) << shift
		c.stamps[uint8(count)] = byte(slot >> (64 - StampBits))
		count += oneIfTaken(slot)
	}
}

// oneIfTaken returns 0 for the content of a free slot, and otherwise 1. Adding it to
// a count lets the next slot overwrite what was read from a free one.
func oneIfTaken(content uint64) int {
	if content != 0 {
		return 1 // this compiles to no branch
	}
	return 0
}

// nearest returns the entry that has a remainder and is nearest to a guess. With
// remainders of eight bits, the guess 0x1203 and the remainder 0xfe differ by -5 as
// signed bytes, so the entry is 0x11fe.
func nearest(guess, remainder uint64, topShift uint8) uint64 {
	difference := int64(remainder-guess<<topShift) >> topShift
	return guess + uint64(difference)
}

// appendChunk writes a chunk, whose tiles have oldTileBits bits, to the free slots
// from at on. It returns the slot after the last that it took, or fails if an entry
// would be out of reach of its home.
func (s *shard) appendChunk(c *chunk, oldTileBits uint8, at int) (next int, ok bool) {
	// Products stand in for shifts to the left here, because amd64 has only one
	// register for the count of a shift.
	remainderMask := ^uint64(0) >> (s.topShift & 63)
	oneStamp := remainderMask + 1
	// Adding this for each point moves the point from above the old tile bits to
	// above the new ones. It wraps around if those are fewer.
	movePoint := uint64(1)<<s.tileBits - uint64(1)<<oldTileBits
	for i, entry := range c.entries[:c.count] {
		point := entry >> (oldTileBits & 63)
		home := s.home(point)
		at = max(at, home)
		if at-home >= reach-1 {
			return 0, false
		}
		slot := (entry+point*movePoint)&remainderMask | uint64(c.stamps[i])*oneStamp
		// The rest of the word is zeros, and falls on slots that are still free.
		binary.LittleEndian.PutUint64(wordAt(s.slots, at*s.width), slot)
		at++
	}
	return at, true
}

// notesFit reports whether the tiles can spare the bits that notes need beyond the
// present extras.
func (s *shard) notesFit() bool {
	return bits.Len32(s.tiles)+int(noteBits-s.extraBits) <= int(s.tileBits)
}

// freezeInPlace gives each entry a note of 0, with bits that the tiles do not use.
// No entry changes its slot, and free slots stay zero.
//
//	before  | stamp | low bits of the point | 0000 tile |
//	after   | note: 0000 0000 | low bits of the point | tile |
func (s *shard) freezeInPlace() {
	spared := noteBits - s.extraBits
	tileMask := uint64(1)<<(s.tileBits-spared) - 1
	pointMask := ^uint64(0) >> (s.topShift + spared) &^ tileMask
	slots := s.slots
	width := s.width

	// Writing a word spoils the slots after the one that is meant. So a chunk is
	// read before any of it is written, and the word after it is put back.
	var buffer [chunkSlots]uint64
	end := s.homes + reach
	for start := 0; start < end; start += chunkSlots {
		rewritten := buffer[:min(chunkSlots, end-start)]
		offset := start * width
		for i := range rewritten {
			old := binary.LittleEndian.Uint64(wordAt(slots, offset))
			rewritten[i] = old>>(spared&63)&pointMask | old&tileMask
			offset += width
		}
		after := wordAt(slots, offset)
		saved := binary.LittleEndian.Uint64(after)
		offset = start * width
		for _, slot := range rewritten {
			binary.LittleEndian.PutUint64(wordAt(slots, offset), slot)
			offset += width
		}
		binary.LittleEndian.PutUint64(after, saved)
	}
	s.extraBits = noteBits
	s.tileBits -= spared
	s.topShift += spared
}
