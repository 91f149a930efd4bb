package store

import (
	"math"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

const (
	smallBlock = 128 << 10 // below this, the Go heap is quicker than the system
	hugePage   = 2 << 20
)

// Alloc returns a block of n zeroed elements, or a few more. T must hold no pointers,
// since the collector does not look into a large block. A small block counts
// against the budget, but is never refused.
func Alloc[T any](m *Memory, n int) ([]T, error) {
	bytes := sizeOf[T](n)
	if onHeap[T](n) {
		m.count(bytes)
		return make([]T, n), nil
	}
	if bytes > hugePage/2 {
		bytes = (bytes + hugePage - 1) / hugePage * hugePage
	}
	at, err := m.mapBlock(bytes)
	if err != nil {
		return nil, err
	}
	n = int(bytes / sizeOf[T](1))
	m.count(sizeOf[T](n))
	return unsafe.Slice((*T)(at), n), nil
}

// Free releases what Alloc or Grow returned, which must still have its start and its
// capacity. It does nothing for nil.
func Free[T any](m *Memory, s []T) {
	m.count(-sizeOf[T](cap(s)))
	if !onHeap[T](cap(s)) {
		m.unmap(unsafe.Pointer(unsafe.SliceData(s)))
	}
}

// Grow returns s with room for n more elements. If it moves s, it frees it. After an
// error it returns s as it was.
func Grow[T any](m *Memory, s []T, n int) ([]T, error) {
	if len(s)+n <= cap(s) {
		return s, nil
	}
	bigger, err := Alloc[T](m, len(s)+max(n, len(s)/2, 16))
	if err != nil {
		return s, err
	}
	copy(bigger, s)
	Free(m, s)
	return bigger[:len(s)], nil
}

// sizeOf returns the bytes in n elements.
func sizeOf[T any](n int) int64 { return int64(n) * int64(unsafe.Sizeof(*new(T))) }

// onHeap reports whether a block of n elements comes from the Go heap.
func onHeap[T any](n int) bool { return sizeOf[T](n) < smallBlock }

// maxRounding returns the most by which Alloc rounds up a block of at most this size.
func maxRounding(bytes int64) int64 { return min(bytes, hugePage) }

// mapBlock takes zeroed memory from the system, if the budget allows.
func (m *Memory) mapBlock(bytes int64) (unsafe.Pointer, error) {
	if err := m.Check(bytes); err != nil {
		return nil, err
	}
	if bytes > math.MaxInt {
		return nil, ErrMemory
	}
	block, err := mmap.MapRegion(nil, int(bytes), mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, ErrMemory
	}
	adviseHuge(block)
	at := unsafe.Pointer(unsafe.SliceData(block))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.mapped[at] = block
	return at, nil
}

// unmap returns the block at an address to the system, if there is one.
func (m *Memory) unmap(at unsafe.Pointer) {
	m.mu.Lock()
	block, ok := m.mapped[at]
	delete(m.mapped, at)
	m.mu.Unlock()
	if ok {
		_ = block.Unmap() // it fails only for a block that is not mapped
	}
}

// Append is append for a slice that is nil or comes from [Alloc]. After an error it
// returns s as it was.
func Append[T any](m *Memory, s []T, item T) ([]T, error) {
	if len(s) >= math.MaxInt32 {
		return s, ErrFull
	}
	s, err := Grow(m, s, 1)
	if err != nil {
		return s, err
	}
	return append(s, item), nil
}
