//go:build amd64 || arm64

// Package prefetch asks the processor for memory ahead of its use. A plain load
// would do, but holds up the instructions after it, and takes three times as long.
package prefetch

// Line starts to fetch the cache line at an address, which need not be valid.
func Line(address uintptr)
