package store

import "golang.org/x/sys/unix"

// adviseHuge asks for huge pages, which spare a probe most of its misses in the
// TLB. A refusal costs only speed.
func adviseHuge(block []byte) { _ = unix.Madvise(block, unix.MADV_HUGEPAGE) }
