package store

import (
	"math"
	"unsafe"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// Sequences numbers slices of any length from 0, in the order first seen. Intern
// and Find are for the one writer, and At and Len for any number of readers.
//
// Each sequence is kept as a record of 32-bit words, and the records lie end to
// end. The index refers to a record by its offset, so a look-up touches one slot
// and one record. The lists [7 8] and [9] are stored as
//
//	offset    0    1        2   3   4    5        6
//	        +----+--------+---+---+----+--------+---+
//	records | id | length | items | id | length |   |
//	        | 0  | 2      | 7 | 8 | 1  | 1      | 9 |
//	        +----+--------+---+---+----+--------+---+
//	offsets [0 4]
type Sequences[T byte | uint32] struct {
	records Array[uint32] // bytes are packed four to a word
	offsets Array[uint32] // for each id, where its record starts
	index   index         // at most two thirds full; only the writer uses it
}

// Lists numbers lists of numbers.
type Lists = Sequences[uint32]

// Strings numbers strings of bytes.
type Strings = Sequences[byte]

// The words at the start of a record.
const (
	idWord = iota
	lengthWord
	headerWords
)

// NewLists returns an empty Lists that takes its memory from an arena.
func NewLists(arena *Arena) *Lists { return newSequences[uint32](arena) }

// NewStrings returns an empty Strings that takes its memory from an arena.
func NewStrings(arena *Arena) *Strings { return newSequences[byte](arena) }

func newSequences[T byte | uint32](arena *Arena) *Sequences[T] {
	s := &Sequences[T]{index: emptyIndex()}
	s.records.arena = arena
	s.offsets.arena = arena
	return s
}

// Len returns the number of sequences.
func (s *Sequences[T]) Len() int { return s.offsets.Len() }

// At returns the sequence with an id. The caller must not change it, and may use it
// until the next [Arena.Tidy].
func (s *Sequences[T]) At(id uint32) []T { return itemsOf[T](s.records.At(*s.offsets.At(id))) }

// Find returns the id of a sequence, if it has one.
func (s *Sequences[T]) Find(items []T) (id uint32, ok bool) {
	id, _ = s.seek(items, Hash(Bytes(items)))
	return id, id != absent
}

// Intern returns the id of a sequence, and whether this call gave it one. It keeps
// a copy of the items. After an error the sequences are as they were.
func (s *Sequences[T]) Intern(items []T) (id uint32, fresh bool, err error) {
	hash := Hash(Bytes(items))
	id, slot := s.seek(items, hash)
	if id != absent {
		return id, false, nil
	}
	if s.indexIsFull() {
		if err := s.growIndex(); err != nil {
			return 0, false, err
		}
		_, slot = s.seek(items, hash)
	}
	id, err = s.appendRecord(items)
	if err != nil {
		return 0, false, err
	}
	s.index.set(slot, hash, *s.offsets.At(id))
	return id, true, nil
}

// seek returns the id of a sequence, or else absent and the slot where it belongs.
func (s *Sequences[T]) seek(items []T, hash uint64) (id, slot uint32) {
	for at := homeOf(hash, len(s.index.slots)); ; at = slot + 1 {
		var offset uint32
		offset, slot = s.index.probe(at, hash)
		if offset == absent {
			return absent, slot
		}
		record := s.records.At(offset)
		if string(Bytes(itemsOf[T](record))) == string(Bytes(items)) {
			return headerOf(record)[idWord], slot
		}
	}
}

// appendRecord stores a new sequence, and returns its id.
func (s *Sequences[T]) appendRecord(items []T) (id uint32, err error) {
	if uint64(len(items)) > math.MaxUint32 {
		return 0, ErrFull
	}
	words := headerWords + (len(Bytes(items))+3)/4
	record, err := s.records.reserve(words)
	if err != nil {
		return 0, err
	}
	offset, err := s.offsets.reserve(1)
	if err != nil {
		return 0, err
	}
	record[idWord] = uint32(s.Len())
	record[lengthWord] = uint32(len(items))
	copy(Bytes(record[headerWords:]), Bytes(items))
	offset[0] = s.records.commit(words)
	return s.offsets.commit(1), nil
}

// indexIsFull reports whether the index lacks a slot for the next record, or the
// bits for its offset.
func (s *Sequences[T]) indexIsFull() bool {
	return s.Len() >= len(s.index.slots)/3*2 || uint32(s.records.Len()) >= s.index.refMask
}

// growIndex replaces the index with one that is a third full.
func (s *Sequences[T]) growIndex() error {
	mem := s.records.arena.mem
	slots := min(3*int64(s.Len())+16, maxArrayLen)
	// The records will about double before the slots run out. The rest is to
	// spare, since later sequences tend to be longer.
	offsetLimit := min(4*int64(s.records.Len())+1024, math.MaxUint32)
	bigger, err := newIndex(mem, int(slots), uint32(offsetLimit))
	if err != nil {
		return err
	}
	var hashes [refillBatch]uint64
	var homes [refillBatch]uint32
	for rest := s.offsets.All()[:s.Len()]; len(rest) > 0; {
		batch := rest[:min(len(rest), refillBatch)]
		rest = rest[len(batch):]
		for i, offset := range batch {
			hashes[i] = Hash(Bytes(itemsOf[T](s.records.At(offset))))
			homes[i] = homeOf(hashes[i], len(bigger.slots))
		}
		prefetch.Each(bigger.slots, homes[:len(batch)])
		for i, offset := range batch {
			bigger.refill(homes[i], hashes[i], offset)
		}
	}
	s.index.free(mem)
	s.index = bigger
	return nil
}

// headerOf returns the header of a record, given its first word.
func headerOf(record *uint32) *[headerWords]uint32 {
	return (*[headerWords]uint32)(unsafe.Pointer(record))
}

// itemsOf returns the items of a record, given its first word.
func itemsOf[T byte | uint32](record *uint32) []T {
	length := headerOf(record)[lengthWord]
	if length == 0 {
		return nil // the address of the items may be past the end of the block
	}
	return unsafe.Slice((*T)(unsafe.Add(unsafe.Pointer(record), 4*headerWords)), length)
}
