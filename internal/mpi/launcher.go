// Package mpi is a [ranks.Group] over MPI. It needs cgo and the build tag mpi, without which
// there is no job to join.
package mpi

import (
	"os"
	"slices"

	"github.com/canvassmc/canvass/internal/ranks"
)

// A Job is one that this process has joined.
type Job interface {
	ranks.Group
	// Leave is collective, and comes last. If a process exits without it, the launcher ends the others.
	Leave()
}

// Launched reports whether this process was started by mpirun, or by srun for MPI.
func Launched() bool {
	return slices.ContainsFunc([]string{"PMIX_RANK", "PMI_RANK"}, func(name string) bool { return os.Getenv(name) != "" })
}
