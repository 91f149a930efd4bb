package memo

import (
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/store"
)

// A table is a list that one goroutine at a time appends to while others read the
// elements that they have been told of. With an arena, it lives off the heap.
type table[T any] struct {
	all   atomic.Pointer[[]T]
	arena *arena
	_     [48]byte // keeps the writes to len out of the readers' cache line
	len   int
}

func (t *table[T]) at(i uint32) *T { return &(*t.all.Load())[i] }

func (t *table[T]) add(items ...T) uint32 {
	var all []T
	if p := t.all.Load(); p != nil {
		all = *p
	}
	if all == nil || t.len+len(items) > len(all) {
		bigger := replace(t.arena, all, t.len+t.len/2+len(items)+8)
		copy(bigger, all[:t.len])
		all = bigger
		t.all.Store(&bigger)
	}
	t.len += copy(all[t.len:], items)
	return uint32(t.len - len(items))
}

// An arena holds arrays that have been replaced until nobody can be reading them.
type arena struct {
	memory  *store.Memory
	mu      sync.Mutex
	retired []func()
}

// replace returns an array of at least n elements to take the place of old.
func replace[T any](a *arena, old []T, n int) []T {
	if a == nil {
		return make([]T, n)
	}
	fresh, err := store.Alloc[T](a.memory, n)
	store.Must(err)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.retired = append(a.retired, func() { store.Free(a.memory, old) })
	return fresh
}

// Tidy frees what was replaced. No search may be under way.
func (m *Memo) Tidy() {
	for _, free := range m.arena.retired {
		free()
	}
	m.arena.retired = nil
}
