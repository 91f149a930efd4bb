package store

import "sync"

// An Arena supplies the memory of containers that are read while they grow:
// [Array], [Sequences] and [Table]. Each of those has one writer at a time, which
// the caller sees to, and any number of readers, which take no lock.
//
// A container that outgrows its block moves to a larger one. A reader may still be
// looking at the old block, so the arena keeps it until [Arena.Tidy]. The writers
// of different containers may use one arena at the same time.
type Arena struct {
	mem *Memory

	mu      sync.Mutex // guards retired between writers
	retired []func()   // each frees one block that a container has left
}

// NewArena returns an arena that allocates from mem. Closing mem frees it all.
func NewArena(mem *Memory) *Arena { return &Arena{mem: mem} }

// Tidy frees the blocks that containers have left. Nobody may be using one of the
// containers, or use afterwards a pointer or a slice that one returned before.
func (a *Arena) Tidy() {
	if len(a.retired) == 0 {
		return
	}
	for _, free := range a.retired {
		free()
	}
	a.retired = nil
}

// retire frees a block as soon as it is sure that nobody reads it.
func retire[T any](a *Arena, block []T) {
	if onHeap[T](cap(block)) {
		// The collector keeps the block for as long as a reader has it.
		Free(a.mem, block)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.retired = append(a.retired, func() { Free(a.mem, block) })
}
