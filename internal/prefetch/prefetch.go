// Package prefetch asks the processor for memory ahead of its use.
//
// A look-up in a large table spends most of its time waiting for one cache line: the
// 64 or so bytes that the processor fetches at once. A caller with a batch of
// look-ups first prefetches the lines of all of them, so that the waits overlap, and
// then does them. Plain loads would do too, but they hold up the instructions after
// them and take three times as long.
//
// A prefetch is only a hint. It changes no memory, and a bad address does no harm.
// It is written in assembly, which Go does not inline, so each call takes a batch.
// On processors other than amd64 and arm64 it does nothing.
package prefetch

import "unsafe"

// cachedBytes is the size up to which a slice in use is likely to be in the cache.
const cachedBytes = 128 << 10

// Address returns where s[i] is or would be, for [Lines].
func Address[T any](s []T, i uintptr) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(s))) + i*unsafe.Sizeof(s[0])
}

// Each starts to fetch s[i] for each index, which need not be in range. It leaves
// alone a slice small enough to be in the cache already.
func Each[T any](s []T, indexes []uint32) {
	if size := unsafe.Sizeof(s[0]); uintptr(len(s))*size > cachedBytes {
		elements(Address(s, 0), size, indexes)
	}
}

// Stride is how many items a caller should prefetch at a time. The processor can wait for
// only so many lines at once, and drops the prefetches that come on top of those.
const Stride = 16

// Pipeline takes n items through some stages, [Stride] items at a time. Each stage is given
// the items from start up to end, and works one stride behind the stage before. So what a
// stage prefetches has arrived by the time that the next needs it.
func Pipeline(n int, stages ...func(start, end int)) {
	for front := 0; front < n+Stride*(len(stages)-1); front += Stride {
		for i, stage := range stages {
			if start := front - i*Stride; start >= 0 && start < n {
				stage(start, min(start+Stride, n))
			}
		}
	}
}
