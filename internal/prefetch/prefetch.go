// Package prefetch asks the processor for memory ahead of its use. Plain loads
// would do, but hold up the instructions after them and take three times as long.
package prefetch

import "unsafe"

// Address returns where s[i] is or would be.
func Address[T any](s []T, i uintptr) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(s))) + i*unsafe.Sizeof(s[0])
}

// Each starts to fetch s[i] for each index, which need not be in range. It leaves
// alone a slice small enough to be in the cache already.
func Each[T any](s []T, indexes []uint32) {
	if size := unsafe.Sizeof(s[0]); uintptr(len(s))*size > 128<<10 {
		elements(Address(s, 0), size, indexes)
	}
}
