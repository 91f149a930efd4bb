//go:build mpi

package mpi

/*
#cgo pkg-config: ompi-c
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

// start puts back Go's signal handlers, which some of MPI's drivers replace. Go needs its own to turn
// a nil pointer in a handler into a panic.
static void start(int *rank, int *size) {
	struct sigaction handlers[32];
	int provided;
	for (int signal = 1; signal < 32; signal++) sigaction(signal, NULL, &handlers[signal]);
	MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
	for (int signal = 1; signal < 32; signal++) sigaction(signal, &handlers[signal], NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
}

// swap_lengths is where ranks wait for each other. MPI would spin all the while, so a long wait sleeps.
static void swap_lengths(int64_t *out, int64_t *in) {
	MPI_Request request;
	int done = 0;
	double began = MPI_Wtime();
	MPI_Ialltoall(out, 1, MPI_INT64_T, in, 1, MPI_INT64_T, MPI_COMM_WORLD, &request);
	while (!done) {
		MPI_Test(&request, &done, MPI_STATUS_IGNORE);
		if (MPI_Wtime() - began > 0.005) usleep(100);
	}
}

static void pass(void *out, int out_length, int to, void *in, int in_length, int from) {
	MPI_Sendrecv(out, out_length, MPI_BYTE, out_length > 0 ? to : MPI_PROC_NULL, 0,
		in, in_length, MPI_BYTE, in_length > 0 ? from : MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
*/
import "C"

import (
	"unsafe"

	"github.com/canvassmc/canvass/internal/store"
)

// Built says whether this binary has MPI.
const Built = true

// A world is all the processes that the launcher has started. An error in MPI ends them all.
type world struct{ rank, size int }

// Join is collective. It returns nil if no launcher has started this process.
func Join() Job {
	if !Launched() {
		return nil
	}
	var rank, size C.int
	C.start(&rank, &size)
	return world{int(rank), int(size)}
}

func (w world) Rank() int { return w.rank }
func (w world) Size() int { return w.size }
func (w world) Leave()    { C.MPI_Finalize() }

// Exchange goes round a ring: in turn k, each rank sends to the one k after it.
func (w world) Exchange(out, in [][]byte) {
	sending, coming := make([]C.int64_t, w.size), make([]C.int64_t, w.size)
	for rank := range out {
		sending[rank] = C.int64_t(len(out[rank]))
	}
	C.swap_lengths(&sending[0], &coming[0])
	for turn := 1; turn < w.size; turn++ {
		to, from := (w.rank+turn)%w.size, (w.rank+w.size-turn)%w.size
		in[from] = store.Sized(in[from], int(coming[from]))
		pass(out[to], to, in[from], from)
	}
}

// pass sends to one rank and receives from another, in pieces whose lengths fit MPI's counts.
func pass(out []byte, to int, in []byte, from int) {
	const piece = 1 << 30
	for len(out) > 0 || len(in) > 0 {
		sent, received := min(len(out), piece), min(len(in), piece)
		C.pass(unsafe.Pointer(unsafe.SliceData(out)), C.int(sent), C.int(to), unsafe.Pointer(unsafe.SliceData(in)), C.int(received), C.int(from))
		out, in = out[sent:], in[received:]
	}
}
