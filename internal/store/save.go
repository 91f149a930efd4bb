package store

import (
	"encoding/binary"
	"io"
	"unsafe"
)

// This file writes containers as they lie in memory, so only the same program can read them.

// Bytes returns the memory of some elements that hold no pointers.
func Bytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), sizeOf[T](len(s)))
}

// Elements undoes [Bytes]. The memory must be aligned for them, as that of a whole allocation is.
func Elements[T any](b []byte) []T {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), int64(len(b))/sizeOf[T](1))
}

// Write writes some parts as one slice.
func Write[T any](w io.Writer, parts ...[]T) error {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	err := binary.Write(w, binary.LittleEndian, int64(length))
	for i := 0; i < len(parts) && err == nil; i++ {
		_, err = w.Write(Bytes(parts[i]))
	}
	return err
}

// ReadEach reads a slice a piece at a time. Each piece is valid until use returns.
func ReadEach[T any](r io.Reader, use func(piece []T) error) error {
	var left int64
	err := binary.Read(r, binary.LittleEndian, &left)
	buffer := make([]T, min(left, 1+smallBlock/sizeOf[T](1)))
	for left > 0 && err == nil {
		piece := buffer[:min(int64(len(buffer)), left)]
		left -= int64(len(piece))
		if _, err := io.ReadFull(r, Bytes(piece)); err != nil {
			return err
		}
		err = use(piece)
	}
	return err
}

// Read reads a slice into a block, which is the caller's to [Free].
func Read[T any](mem *Memory, r io.Reader) ([]T, error) {
	var length int64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	block, err := Alloc[T](mem, int(length))
	if err != nil {
		return nil, err
	}
	_, err = io.ReadFull(r, Bytes(block[:length]))
	return block[:length], err
}

// Blocks returns all that is in the queue, in order, until it next changes.
func (q *Queue) Blocks() [][]Pair {
	blocks := append(append([][]Pair{}, q.full...), q.back, q.refused)
	blocks[0] = blocks[0][q.taken:]
	return blocks
}

// A shardHead is a shard without its slots.
type shardHead struct {
	Homes, Count, Width           int64
	ExtraBits, TileBits, TopShift uint8
	Tiles                         uint32
	HomeStep                      uint64
}

// Save writes the set. No Add may be under way, but notes may be set meanwhile.
func (s *Set) Save(w io.Writer) (err error) {
	for i := 0; i < Shards && err == nil; i++ {
		sh := &s.shards[i]
		head := shardHead{int64(sh.homes), int64(sh.count), int64(sh.width), sh.extraBits, sh.tileBits, sh.topShift, sh.tiles, sh.homeStep}
		err = binary.Write(w, binary.LittleEndian, head)
		if err == nil {
			err = Write(w, sh.slots)
		}
	}
	return err
}

// Load replaces the set with one that was saved.
func (s *Set) Load(r io.Reader) error {
	s.Close()
	for i := range uint64(Shards) {
		var h shardHead
		if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
			return err
		}
		slots, err := Read[byte](s.mem, r)
		if err != nil {
			return err
		}
		s.shards[i].shard = shard{slots, int(h.Homes), int(h.Count), int(h.Width), h.ExtraBits, h.TileBits, h.TopShift, h.Tiles, h.HomeStep}
		s.updateHint(i)
	}
	return nil
}
