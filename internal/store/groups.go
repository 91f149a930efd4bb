package store

import "iter"

// Groups are lists of numbers, one list for each key from 0 up, laid end to end.
type Groups struct {
	ends   []uint32 // the list of key k is values[ends[k]:ends[k+1]]
	values []uint32
}

// Group sorts pairs of a key and a value into lists, each in the order given. It
// goes through the pairs twice, and never stops early.
func Group(m *Memory, keys int, pairs iter.Seq2[uint32, uint32]) Groups {
	ends, err := Alloc[uint32](m, keys+2)
	Must(err)
	for key := range pairs {
		ends[key+2]++
	}
	for key := range keys {
		ends[key+2] += ends[key+1]
	}
	values, err := Alloc[uint32](m, int(ends[keys+1]))
	Must(err)
	// Now ends[key+1] is where the list of key starts. Filling it moves that to its end.
	for key, value := range pairs {
		values[ends[key+1]] = value
		ends[key+1]++
	}
	return Groups{ends, values}
}

// Of returns the list of a key.
func (g Groups) Of(key uint32) []uint32 { return g.values[g.ends[key]:g.ends[key+1]] }

// Free releases the lists.
func (g Groups) Free(m *Memory) {
	Free(m, g.ends)
	Free(m, g.values)
}
