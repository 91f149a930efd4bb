package store

import (
	"math"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/prefetch"
)

// A Table maps a pair of numbers (a, b) to a number. Put is for the one writer, and
// Get and GetAll for any number of readers. b must be less than [math.MaxUint32].
//
// It probes as an [index] does, but keeps each key and value in the slot itself, so
// that a look-up costs one cache miss and not two.
type Table struct {
	slots atomic.Pointer[tableSlots] // never nil, and always more than half free
	arena *Arena

	_     [cacheLine - 16]byte // keeps the writes to count out of the readers' line
	count int                  // of the slots that are taken
}

type tableSlots []tableSlot

type tableSlot struct {
	mark  uint32 // b+1, or 0 while the slot is free; written last
	a     uint32 // never changes once mark is set
	value uint32 // read and written atomically, like mark
}

// noTableSlots is the one free slot of every empty table. It is never filled.
var noTableSlots = make(tableSlots, 1)

// NewTable returns an empty table that takes its memory from an arena.
func NewTable(arena *Arena) *Table {
	t := &Table{arena: arena}
	t.slots.Store(&noTableSlots)
	return t
}

// Get returns the value of a pair, if it has one.
func (t *Table) Get(a, b uint32) (uint32, bool) {
	slots := *t.slots.Load()
	slot, ok := slots.seek(slots.home(a, b), a, b)
	if !ok {
		return 0, false
	}
	return atomic.LoadUint32(&slot.value), true
}

// GetAll sets values[i] to the value of the pair (as[i], bs[i]), for each index of
// as. If the pair has none, it leaves rubbish there and appends i to missing, which
// it returns. values must not overlap as or bs.
func (t *Table) GetAll(as, bs, values []uint32, missing []uint32) []uint32 {
	slots := *t.slots.Load()
	bs = bs[:len(as)]
	values = values[:len(as)]
	for i, a := range as {
		values[i] = slots.home(a, bs[i])
	}
	prefetch.Each(slots, values)
	for i := 0; i < len(as); i++ {
		i += slots.getWhileFound(as[i:], bs[i:], values[i:])
		if i < len(as) {
			missing = append(missing, uint32(i))
		}
	}
	return missing
}

// Put sets the value of a pair. After an error the table is as it was.
func (t *Table) Put(a, b, value uint32) error {
	if b == math.MaxUint32 {
		return ErrFull
	}
	slots := *t.slots.Load()
	slot, ok := slots.seek(slots.home(a, b), a, b)
	if ok {
		atomic.StoreUint32(&slot.value, value)
		return nil
	}
	if 2*(t.count+1) >= len(slots) {
		if err := t.grow(); err != nil {
			return err
		}
		return t.Put(a, b, value)
	}
	slot.a = a
	atomic.StoreUint32(&slot.value, value)
	atomic.StoreUint32(&slot.mark, b+1)
	t.count++
	return nil
}

// Slots returns the number of slots. Each pair is in one, until the next Put.
func (t *Table) Slots() int { return len(*t.slots.Load()) }

// Slot returns the pair and the value in a slot, unless it is free. Nobody may be
// writing.
func (t *Table) Slot(i int) (a, b, value uint32, ok bool) {
	slot := &(*t.slots.Load())[i]
	mark := atomic.LoadUint32(&slot.mark)
	if mark == 0 {
		return 0, 0, 0, false
	}
	return slot.a, mark - 1, atomic.LoadUint32(&slot.value), true
}

// grow moves the pairs to slots of which two in seven are taken.
func (t *Table) grow() error {
	size := 7*int64(t.count)/2 + 16
	if size > math.MaxInt32 {
		return ErrFull
	}
	block, err := Alloc[tableSlot](t.arena.mem, int(size))
	if err != nil {
		return err
	}
	bigger := tableSlots(block)
	old := *t.slots.Load()
	for i := range old {
		if a, b, _, ok := t.Slot(i); ok {
			slot, _ := bigger.seek(bigger.home(a, b), a, b)
			*slot = old[i]
		}
	}
	if t.slots.Swap(&bigger) != &noTableSlots {
		retire(t.arena, old)
	}
	return nil
}

func (s tableSlots) home(a, b uint32) uint32 {
	return homeOf((uint64(a)<<32|uint64(b))*goldenRatio, len(s))
}

// seek returns the slot of a pair, given its home, or else the free slot where it
// belongs.
func (s tableSlots) seek(at, a, b uint32) (*tableSlot, bool) {
	for ; ; at++ {
		at = wrap(at, len(s))
		slot := &s[at]
		mark := atomic.LoadUint32(&slot.mark)
		if mark == 0 || mark == b+1 && slot.a == a {
			return slot, mark != 0
		}
	}
}

// getWhileFound replaces the home of each pair with its value, up to the first pair
// that has none, and returns how many it replaced. Its loop makes no call, and so
// keeps its variables in registers.
func (s tableSlots) getWhileFound(as, bs, homes []uint32) int {
	bs = bs[:len(as)]
	homes = homes[:len(as)]
	for i, a := range as {
		slot, ok := s.seek(homes[i], a, bs[i])
		if !ok {
			return i
		}
		homes[i] = atomic.LoadUint32(&slot.value)
	}
	return len(as)
}
