// Package store holds the big tables of a search: exact, free of pointers, and
// off the Go heap.
package store

import (
	"errors"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/shirou/gopsutil/v4/mem"
)

// ErrMemory says that a search has used up its memory.
var ErrMemory = errors.New("out of memory")

// ErrFull says that a table has used up its numbers.
var ErrFull = errors.New("the tables are full")

// Memory is the budget of one search, and owns what was allocated from it. It
// counts only what that search holds, so other work in the process, which may be
// another search, does not use it up. It is safe for concurrent use.
type Memory struct {
	limit int64 // or 0, to follow what the machine has free

	tables  atomic.Int64 // the bytes from Alloc that are not yet freed
	charged atomic.Int64 // the bytes on the Go heap that Charge was told of
	relaxed atomic.Bool

	mu       sync.Mutex
	blocks   map[unsafe.Pointer]mmap.MMap
	share    int64     // the limit that follows the machine
	sharedAt time.Time // when that was worked out
}

// NewMemory returns a budget of so many bytes. Zero means three quarters of what
// the machine or container can spare, which changes as others take memory.
func NewMemory(limit int64) *Memory {
	return &Memory{limit: limit, blocks: map[unsafe.Pointer]mmap.MMap{}, share: unasked, sharedAt: time.Now()}
}

// Used returns the bytes that the search holds.
func (m *Memory) Used() int64 { return m.tables.Load() + m.charged.Load() }

// Charge counts bytes that the search keeps on the Go heap, or gives them back if
// they are negative. They count twice, since the collector lets the heap double.
func (m *Memory) Charge(bytes int) { m.charged.Add(2 * int64(bytes)) }

// Relax opens, or closes again, the eighth of the budget that is kept for showing
// what a search has found.
func (m *Memory) Relax(open bool) { m.relaxed.Store(open) }

// Check returns [ErrMemory] unless there is room for so many more bytes.
func (m *Memory) Check(more int64) error {
	used := m.Used()
	limit := m.limit
	if limit == 0 {
		limit = m.shareOfMachine(used, used+more)
	} else if !m.relaxed.Load() {
		limit -= limit / 8
	}
	if used+more > limit {
		return ErrMemory
	}
	return nil
}

// unasked is what a search may take before it asks the system, which a small search
// has no time for.
const unasked = 16 << 20

// shareOfMachine returns the default limit. It asks the system again if its last
// answer is old, or too small for what is wanted.
func (m *Memory) shareOfMachine(used, wanted int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if wanted > m.share || time.Since(m.sharedAt) > 50*time.Millisecond {
		m.share = (used + available()) / 4 * 3
		m.sharedAt = time.Now()
	}
	if m.relaxed.Load() {
		return m.share + m.share/8
	}
	return m.share
}

// available returns the bytes that this process could still take.
func available() int64 {
	free := containerRoom(os.DirFS("/"))
	if machine, err := mem.VirtualMemory(); err == nil {
		free = min(free, int64(machine.Available))
	}
	// A 32-bit process runs out of addresses first, and Alloc reports that.
	return min(free, math.MaxInt/2)
}

// Close frees all that is still allocated.
func (m *Memory) Close() {
	for at := range m.blocks {
		m.unmap(at)
	}
	m.tables.Store(0)
}

// unmap returns the block at an address to the system, if there is one.
func (m *Memory) unmap(at unsafe.Pointer) {
	m.mu.Lock()
	block, ok := m.blocks[at]
	delete(m.blocks, at)
	m.mu.Unlock()
	if ok {
		_ = block.Unmap() // it fails only for a block that is not mapped
	}
}

const (
	smallBlock = 128 << 10 // below this, the Go heap is quicker than the system
	hugePage   = 2 << 20
)

func sizeOf[T any](n int) int64 { return int64(n) * int64(unsafe.Sizeof(*new(T))) }

// slack returns the most by which Alloc rounds up two blocks of at most this size.
func slack(bytes int64) int64 { return 2 * min(bytes, hugePage) }

// Alloc returns n zeroed elements, or a few more. T must hold no pointers.
func Alloc[T any](m *Memory, n int) ([]T, error) {
	bytes := sizeOf[T](n)
	if bytes < smallBlock {
		m.tables.Add(bytes)
		return make([]T, n), nil
	}
	if bytes > hugePage/2 {
		bytes = (bytes + hugePage - 1) / hugePage * hugePage
	}
	if err := m.Check(bytes); err != nil {
		return nil, err
	}
	block, err := mmap.MapRegion(nil, int(min(bytes, math.MaxInt)), mmap.COPY, mmap.ANON, 0)
	if err != nil {
		return nil, ErrMemory
	}
	adviseHuge(block)
	n = int(bytes / sizeOf[T](1))
	m.tables.Add(sizeOf[T](n))
	at := unsafe.Pointer(unsafe.SliceData(block))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.blocks[at] = block
	return unsafe.Slice((*T)(at), n), nil
}

// Free releases what Alloc or Grow returned.
func Free[T any](m *Memory, s []T) {
	m.tables.Add(-sizeOf[T](cap(s)))
	m.unmap(unsafe.Pointer(unsafe.SliceData(s)))
}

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
