package store

import (
	"iter"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A Numbering gives the pairs of a frozen [Set] the numbers 0, 1, 2 and so on, in the order
// of their slots. It needs no second table. The slots are cut into chunks, the note of a pair
// is its place in its chunk, and the numbering keeps only where each chunk starts.
//
// Its methods are safe for concurrent use.
type Numbering struct {
	set    *Set
	chunks [Shards + 1]int // those of shard i are from chunks[i] up to chunks[i+1]
	firsts []uint32        // the number of the first pair of each chunk
}

// Number numbers the pairs of a frozen set, and uses up their notes.
func (s *Set) Number() *Numbering {
	n := &Numbering{set: s}
	next := uint32(0)
	for i := range s.shards {
		sh := &s.shards[i].shard
		for start := 0; sh.count > 0 && start < sh.homes+reach; start += chunkSlots {
			n.firsts = append(n.firsts, next)
			next += sh.notePlaces(start, min(start+chunkSlots, sh.homes+reach))
		}
		n.chunks[i+1] = len(n.firsts)
	}
	return n
}

// notePlaces counts the pairs in some slots, and gives each its place among them as its note.
func (s *shard) notePlaces(start, stop int) (count uint32) {
	for at := start; at < stop; at++ {
		if s.load(at) != 0 {
			*s.lastByte(at) = byte(count)
			count++
		}
	}
	return count
}

// Chunks returns how many chunks there are.
func (n *Numbering) Chunks() int { return len(n.firsts) }

// Read appends the pairs of a chunk, and returns the number of the first.
func (n *Numbering) Read(dst []Pair, index int) (pairs []Pair, first uint32) {
	i := 0
	for n.chunks[i+1] <= index {
		i++
	}
	return n.set.appendChunk(dst, i, (index-n.chunks[i])*chunkSlots), n.firsts[index]
}

// appendChunk appends the pairs in a chunk of shard i, given its first slot.
func (s *Set) appendChunk(dst []Pair, i, start int) []Pair {
	sh := &s.shards[i].shard
	var c chunk
	sh.readEntries(&c, start, min(start+chunkSlots, sh.homes+reach))
	for _, entry := range c.entries[:c.count] {
		point, tile := entry>>sh.tileBits, entry&(1<<sh.tileBits-1)
		dst = append(dst, decode((uint64(i)<<pointBits|point)<<32|tile))
	}
	return dst
}

// Pairs yields those of shard i, some at a time and in the same memory. The set need not be frozen.
func (s *Set) Pairs(i int) iter.Seq[[]Pair] {
	return func(yield func([]Pair) bool) {
		var pairs []Pair
		sh := &s.shards[i].shard
		for start := 0; sh.count > 0 && start < sh.homes+reach; start += chunkSlots {
			pairs = s.appendChunk(pairs[:0], i, start)
			if !yield(pairs) {
				return
			}
		}
	}
}

// Find sets the number of each pair, all of which must be in the set.
func (n *Numbering) Find(pairs []Pair, numbers []uint32, scratch *Scratch) {
	scratch.notes = Sized(scratch.notes, len(pairs))
	n.set.Locate(pairs, scratch.notes, scratch)
	for k, note := range scratch.notes {
		i := shardOf(scratch.hashes[k]) // Locate has left the codes there
		sh := &n.set.shards[i].shard
		offset := note.Address() - prefetch.Address(sh.slots, 0)
		numbers[k] = n.firsts[n.chunks[i]+int(uint32(offset)/uint32(sh.width*chunkSlots))] + uint32(note.Get())
	}
}
