//go:build amd64 || arm64

package prefetch

// Lines starts to fetch the cache line at each address, which need not be valid.
//
//go:noescape
func Lines(addresses []uintptr)

// elements starts to fetch the cache line at base+i*size for each index i.
//
//go:noescape
func elements(base, size uintptr, indexes []uint32)
