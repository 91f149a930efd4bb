package store

import (
	"unsafe"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A Note is a byte that belongs to one pair of a frozen set, and starts as 0. It
// lies beside the pair, so it costs no cache miss of its own.
//
// Goroutines may race to set a note, as long as they all set it to one value: a
// byte cannot tear, and tells of no other memory.
type Note struct{ at *byte }

// noteBits is the width of a note.
const noteBits = 8

// Get reads the note.
//
//go:norace
func (n Note) Get() int { return int(*n.at) }

// Set writes the note.
//
//go:norace
func (n Note) Set(value byte) { *n.at = value }

// Address returns where the note lies. It differs between notes, mostly in its low bits.
func (n Note) Address() uintptr { return uintptr(unsafe.Pointer(n.at)) }

// Freeze ends the adding to shard i, and gives its pairs new notes in the place of
// their stamps or earlier notes. Different shards may be frozen at once.
//
// If the slots have the bits to spare, as they do when the shard is frozen already,
// it works in place. Otherwise it moves the pairs to wider slots.
func (s *Set) Freeze(i int) error {
	sh := &s.shards[i]
	if sh.count == 0 {
		return nil
	}
	if sh.notesFit() {
		sh.freezeInPlace()
		return nil
	}
	// Nothing more will be added, so fewer free slots make up for the wider ones.
	err := sh.rebuild(s.mem, sh.count+sh.count/5+16, noteBits)
	s.updateHint(uint64(i))
	return err
}

// Locate sets the note of each pair, all of which must be in the frozen set.
func (s *Set) Locate(pairs []Pair, notes []Note, scratch *Scratch) {
	codes := scratch.encode(pairs)
	var lines [prefetch.Stride]homeLines
	fetch := func(start, end int) {
		for i, c := range codes[start:end] {
			lines[i%len(lines)] = s.linesOf(c)
		}
		prefetchHomes(lines[:end-start])
	}
	find := func(start, end int) {
		notes := notes[start:end]
		for i, c := range codes[start:end] {
			sh := &s.shards[shardOf(c)]
			remainder := sh.remainderOf(c)
			at := sh.seek(sh.home(pointOf(c)), remainder)
			if sh.load(at) != remainder {
				panic("store: a pair is not in the set")
			}
			notes[i] = Note{sh.lastByte(at)}
		}
	}
	prefetch.Pipeline(len(pairs), fetch, find)
}
