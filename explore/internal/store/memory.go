// Package store holds the big tables of a search: exact, free of pointers, and
// off the Go heap.
package store

import (
	"errors"
	"math"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/edsrzf/mmap-go"
	"github.com/shirou/gopsutil/v4/mem"
)

// ErrMemory says that a search has used up its memory.
var ErrMemory = errors.New("out of memory")

// ErrFull says that a table has used up its numbers.
var ErrFull = errors.New("the tables are full")

// mapped counts the bytes that all searches in the process hold off the heap.
var mapped atomic.Int64

// Memory is the budget of one search, and owns what was allocated from it.
type Memory struct {
	limit func() int64
	base  int64

	mu     sync.Mutex
	blocks map[unsafe.Pointer]mmap.MMap
}

// NewMemory returns a budget of so many bytes beyond what the process uses now.
// Zero means most of what the machine or container has free.
func NewMemory(limit int64) *Memory {
	m := &Memory{base: inUse(), blocks: map[unsafe.Pointer]mmap.MMap{}}
	m.limit = sync.OnceValue(func() int64 {
		if limit > 0 {
			return limit
		}
		free := containerLimit() - m.base
		if machine, err := mem.VirtualMemory(); err == nil {
			free = min(free, int64(machine.Available))
		}
		// The rest is for the Go heap, which grows in leaps between checks.
		return free / 4 * 3
	})
	return m
}

var containerLimit = sync.OnceValue(func() int64 {
	if limit, err := memlimit.FromCgroup(); err == nil && limit < math.MaxInt64 {
		return int64(limit)
	}
	return math.MaxInt64
})

func inUse() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	return mapped.Load() + int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()-samples[2].Value.Uint64())
}

// Used returns the bytes that the process has taken since the budget was made.
func (m *Memory) Used() int64 { return max(inUse()-m.base, 0) }

// Check returns [ErrMemory] unless there is room for so many more bytes.
func (m *Memory) Check(more int64) error {
	if m.Used()+more > m.limit() {
		return ErrMemory
	}
	return nil
}

// Close frees all that is still allocated.
func (m *Memory) Close() {
	for at := range m.blocks {
		m.free(at)
	}
}

func (m *Memory) free(at unsafe.Pointer) {
	m.mu.Lock()
	block, ok := m.blocks[at]
	delete(m.blocks, at)
	m.mu.Unlock()
	if ok {
		mapped.Add(-int64(len(block)))
		_ = block.Unmap() // it fails only for a block that is not mapped
	}
}

const (
	smallBlock = 128 << 10 // below this, the Go heap is quicker than the system
	hugePage   = 2 << 20
)

// Alloc returns n zeroed elements, or a few more. T must hold no pointers.
func Alloc[T any](m *Memory, n int) ([]T, error) {
	size := int(unsafe.Sizeof(*new(T)))
	bytes := n * size
	if bytes < smallBlock {
		return make([]T, n), nil
	}
	if bytes > hugePage/2 {
		bytes = (bytes + hugePage - 1) / hugePage * hugePage
	}
	if err := m.Check(int64(bytes)); err != nil {
		return nil, err
	}
	block, err := mmap.MapRegion(nil, bytes, mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, ErrMemory
	}
	adviseHuge(block)
	mapped.Add(int64(bytes))
	at := unsafe.Pointer(unsafe.SliceData(block))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.blocks[at] = block
	return unsafe.Slice((*T)(at), bytes/size), nil
}

// Free releases what Alloc or Grow returned.
func Free[T any](m *Memory, s []T) { m.free(unsafe.Pointer(unsafe.SliceData(s))) }

// Grow returns s with room for n more elements. If it moves s, it frees it.
func Grow[T any](m *Memory, s []T, n int) ([]T, error) {
	if len(s)+n <= cap(s) {
		return s, nil
	}
	bigger, err := Alloc[T](m, len(s)+max(n, len(s)/2))
	if err != nil {
		return s, err
	}
	defer Free(m, s)
	return bigger[:copy(bigger, s)], nil
}
