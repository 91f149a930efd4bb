//go:build !mpi

package mpi

// Built says whether this binary has MPI.
const Built = false

// Join returns nil.
func Join() Job { return nil }
