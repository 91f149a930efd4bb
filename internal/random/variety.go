package random

import (
	"maps"
	"math/bits"
)

// A Variety is how many node states some runs have met.
type Variety struct {
	// NodeStates is exact up to [ExactStates]. Beyond that it is estimated, to about one percent.
	NodeStates int
	// LastNew is the last run to meet one that no earlier run had, counted from 1.
	LastNew int
}

// ExactStates is the most node states that a sample keeps.
const ExactStates = 1 << 15

// A sample counts node states in little memory, by Wegman's adaptive sampling: it keeps those whose
// hashes end in so many zero bits, and asks for one more whenever it is full. What it holds does not
// depend on the order in which they come.
type sample struct {
	zeros    int
	firstRun map[uint64]int // by hash
}

func newSample() *sample { return &sample{firstRun: map[uint64]int{}} }

// meet notes that a run has met a node state, and reports whether the sample has changed.
func (s *sample) meet(hash uint64, run int) bool {
	if bits.TrailingZeros64(hash) < s.zeros {
		return false
	}
	if first, known := s.firstRun[hash]; known && first <= run {
		return false
	}
	s.firstRun[hash] = run
	for len(s.firstRun) > ExactStates {
		s.thinTo(s.zeros + 1)
	}
	return true
}

// thinTo asks for at least so many zero bits.
func (s *sample) thinTo(zeros int) {
	s.zeros = max(s.zeros, zeros)
	maps.DeleteFunc(s.firstRun, func(hash uint64, _ int) bool { return bits.TrailingZeros64(hash) < s.zeros })
}

// variety sums up so many runs. Their numbers have gaps where an episode is unfinished, or of another shard.
func (s *sample) variety(runs int) Variety {
	v := Variety{NodeStates: len(s.firstRun) << s.zeros}
	for _, run := range s.firstRun {
		v.LastNew = max(v.LastNew, min(run+1, runs))
	}
	return v
}
