package store

import (
	"math"
	"sync/atomic"
)

// An Array is a list that one writer at a time appends to, while any number of
// readers look at the elements that they have been told of.
//
// The zero value is empty, lives on the Go heap, and may hold pointers.
type Array[T any] struct {
	block atomic.Pointer[[]T] // has at least length elements; nil until there is one
	arena *Arena              // supplies the blocks; nil if the Go heap does

	_      [cacheLine - 16]byte // keeps the writes to length out of the readers' line
	length atomic.Uint32        // raised only after the new elements are in place
}

// maxArrayLen is the most elements whose indexes fit both a uint32 and an int.
const maxArrayLen = min(math.MaxUint32, math.MaxInt)

// NewArray returns an empty array that takes its memory from an arena. T must hold
// no pointers.
func NewArray[T any](arena *Arena) *Array[T] { return &Array[T]{arena: arena} }

// Len returns the number of elements.
func (a *Array[T]) Len() int { return int(a.length.Load()) }

// At returns the address of an element. Append may move the elements, so only the
// writer may write through the address, and only until it next appends.
func (a *Array[T]) At(i uint32) *T { return &(*a.block.Load())[i] }

// All returns the block that holds the elements. It is at least as long as any
// earlier result of Len.
func (a *Array[T]) All() []T {
	if block := a.block.Load(); block != nil {
		return *block
	}
	return nil
}

// Append adds items at the end, and returns the index of the first. After an error
// the array is as it was.
func (a *Array[T]) Append(items ...T) (first uint32, err error) {
	room, err := a.reserve(len(items))
	if err != nil {
		return 0, err
	}
	copy(room, items)
	return a.commit(len(items)), nil
}

// reserve returns the n zeroed places after the last element, for the writer to
// fill before it calls commit.
func (a *Array[T]) reserve(n int) ([]T, error) {
	length := a.Len()
	if n > len(a.All())-length {
		if err := a.grow(n); err != nil {
			return nil, err
		}
	}
	return a.All()[length : length+n], nil
}

// commit makes n reserved places part of the array, and returns the index of the
// first.
func (a *Array[T]) commit(n int) uint32 { return a.length.Add(uint32(n)) - uint32(n) }

// grow moves the elements to a block with room for at least n more.
func (a *Array[T]) grow(n int) error {
	old := a.All()
	length := a.Len()
	need := int64(length) + int64(n)
	if need > maxArrayLen {
		return ErrFull
	}
	block, err := a.alloc(int(min(need+int64(length/2)+8, maxArrayLen)))
	if err != nil {
		return err
	}
	copy(block, old[:length])
	block = block[:min(len(block), maxArrayLen)]
	a.block.Store(&block)
	if a.arena != nil {
		retire(a.arena, old)
	}
	return nil
}

func (a *Array[T]) alloc(n int) ([]T, error) {
	if a.arena == nil {
		return make([]T, n), nil
	}
	return Alloc[T](a.arena.mem, n)
}
