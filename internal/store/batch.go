package store

import (
	"slices"
	"sync"
)

const (
	// cacheLine is the bytes that move between processors as one. Fields that
	// different goroutines write are kept this far apart.
	cacheLine = 64

	// smallBatch is the longest batch that is quicker to handle one item at a
	// time than to prefetch.
	smallBatch = 2

	// refillBatch is how many keys at a time move to a new index.
	refillBatch = 256
)

// Scratch is working space for one goroutine's batches. The zero value is ready to
// use. Nothing in it lasts from one call to the next.
type Scratch struct {
	hashes  []uint64 // one for each item of the batch
	numbers []uint32 // slots, or positions in the batch
	lines   []homeLines
	notes   []Note
}

// encode returns the codes of some pairs.
func (s *Scratch) encode(pairs []Pair) []code {
	s.hashes = Sized(s.hashes, len(pairs))
	encode(pairs, s.hashes)
	return s.hashes
}

// Sized returns a slice of length n, in the memory of s if that is large enough.
// Its elements may hold anything.
func Sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Lock locks a mutex that is seldom held for long. It spins for a while, because
// waking a goroutine takes far longer than most waits.
func Lock(mu *sync.Mutex) {
	for range 1 << 15 {
		if mu.TryLock() {
			return
		}
	}
	mu.Lock()
}
