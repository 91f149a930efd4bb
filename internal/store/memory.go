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

// ErrFull says that a container holds as much as it can number.
var ErrFull = errors.New("the tables are full")

// Memory is the budget of one search, and owns what was allocated from it. It
// counts only what that search holds, so other work in the process, which may be
// another search, does not use it up. It is safe for concurrent use.
type Memory struct {
	limit int64   // or 0, to follow what the machine has free
	whole *Memory // the budget that this is a scope of, or nil

	allocated atomic.Int64 // the bytes from Alloc and Charge that are not yet given back
	relaxed   atomic.Bool  // whether the reserve is open: see Relax

	mu       sync.Mutex                   // guards the fields below
	mapped   map[unsafe.Pointer]mmap.MMap // the blocks that are off the heap, by address
	share    int64                        // the limit that follows the machine
	sharedAt time.Time                    // when that was worked out
}

// NewMemory returns a budget of so many bytes. Zero means three quarters of what
// the machine or container can spare, which changes as others take memory.
func NewMemory(limit int64) *Memory {
	return &Memory{limit: limit, mapped: map[unsafe.Pointer]mmap.MMap{}, share: initialShare, sharedAt: time.Now()}
}

// Scope returns a part of the budget that can be closed on its own. It draws on the
// same limit.
func (m *Memory) Scope() *Memory {
	scope := NewMemory(0)
	scope.whole = m
	return scope
}

// count notes bytes that were allocated, or freed if they are negative.
func (m *Memory) count(bytes int64) {
	m.allocated.Add(bytes)
	if m.whole != nil {
		m.whole.count(bytes)
	}
}

// Used returns the bytes that the search holds.
func (m *Memory) Used() int64 { return m.allocated.Load() }

// Charge counts bytes that the search keeps on the Go heap, or gives them back if
// they are negative. They count twice, since the collector lets the heap double.
func (m *Memory) Charge(bytes int) { m.count(2 * int64(bytes)) }

// Relax opens, or closes again, the reserve: an eighth of the budget that is kept
// for showing what a search has found.
func (m *Memory) Relax(open bool) {
	if m.whole != nil {
		m.whole.Relax(open)
	}
	m.relaxed.Store(open)
}

// Check returns [ErrMemory] unless there is room for so many more bytes.
func (m *Memory) Check(more int64) error {
	if m.whole != nil {
		return m.whole.Check(more)
	}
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

// initialShare is what a search may take before it asks the system how much is free.
// Asking would take longer than a small search does.
const initialShare = 16 << 20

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

// Close frees all that is still allocated. Nothing else may be using the budget.
func (m *Memory) Close() {
	for at := range m.mapped {
		m.unmap(at)
	}
	m.count(-m.Used())
}
