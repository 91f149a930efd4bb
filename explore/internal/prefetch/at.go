package prefetch

import "unsafe"

// At starts to fetch s[i], which need not exist.
func At[T any](s []T, i int) {
	Line(uintptr(unsafe.Pointer(unsafe.SliceData(s))) + uintptr(i)*unsafe.Sizeof(s[0]))
}
