package memo

import (
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/prefetch"
	"github.com/canvassmc/canvass/internal/store"
)

// An arrival is what a letter does to a cell of its receiver.
type arrival struct {
	letter uint32 // plus one, written last; 0 in a free slot
	cell   uint32
	change uint32 // the cell before, xor the cell after
}

// arrivals is a hash table with one writer at a time and any number of readers.
type arrivals []arrival

func (t arrivals) home(cell, letter uint32) uint32 {
	return uint32((uint64(cell)<<32 | uint64(letter)) * 0x9e3779b97f4a7c15 >> 32 * uint64(len(t)) >> 32)
}

// find returns the slot of a cell and a letter, or else a free one.
func (t arrivals) find(at, cell, letter uint32) (*arrival, bool) {
	for ; ; at++ {
		if int(at) >= len(t) {
			at = 0
		}
		a := &t[at]
		if there := atomic.LoadUint32(&a.letter); there == letter+1 && a.cell == cell || there == 0 {
			return a, there != 0
		}
	}
}

func (t arrivals) put(cell, letter, change uint32) {
	a, _ := t.find(t.home(cell, letter), cell, letter)
	a.cell, a.change = cell, change
	atomic.StoreUint32(&a.letter, letter+1)
}

// Arrive returns the change, as an xor, to a cell that a letter is sent to.
func (m *Memo) Arrive(cell, letter uint32) uint32 {
	t := *m.arrivals.Load()
	if a, ok := t.find(t.home(cell, letter), cell, letter); ok {
		return a.change
	}
	return m.learnArrival(cell, letter)
}

// ArriveAll is Arrive for each cell and its letter.
func (m *Memo) ArriveAll(cells, letters, changes []uint32) {
	t := *m.arrivals.Load()
	letters, changes = letters[:len(cells)], changes[:len(cells)]
	for i, cell := range cells {
		changes[i] = t.home(cell, letters[i])
	}
	prefetch.Each(t, changes)
	for i := t.findAll(cells, letters, changes); i < len(cells); i += 1 + t.findAll(cells[i+1:], letters[i+1:], changes[i+1:]) {
		changes[i] = m.Arrive(cells[i], letters[i])
	}
}

// findAll replaces homes with changes, and returns how many it found in a row.
func (t arrivals) findAll(cells, letters, homes []uint32) int {
	letters, homes = letters[:len(cells)], homes[:len(cells)]
	for i, cell := range cells {
		a, ok := t.find(homes[i], cell, letters[i])
		if !ok {
			return i
		}
		homes[i] = a.change
	}
	return len(cells)
}

func (m *Memo) remember(cell, letter, change uint32) {
	store.Lock(&m.remembering)
	defer m.remembering.Unlock()
	t := *m.arrivals.Load()
	if m.arrived++; 2*m.arrived >= len(t) {
		bigger := arrivals(replace(m.arena, t, 7*m.arrived/2+16))
		for _, a := range t {
			if a.letter != 0 {
				bigger.put(a.cell, a.letter-1, a.change)
			}
		}
		t = bigger
		m.arrivals.Store(&bigger)
	}
	t.put(cell, letter, change)
}
