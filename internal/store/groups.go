package store

import "iter"

// Groups are lists of numbers, one list for each key from 0 up, laid end to end.
type Groups struct {
	starts []uint32 // the list of key k is values[starts[k]:starts[k+1]]
	values []uint32
}

// Group sorts values into lists by their keys, each in the order given. Each
// key must be less than keys. It goes through the items twice, and never stops early.
func Group(m *Memory, keys int, items iter.Seq2[uint32, uint32]) (Groups, error) {
	starts, err := Alloc[uint32](m, keys+2)
	if err != nil {
		return Groups{}, err
	}
	for key := range items {
		starts[key+2]++
	}
	for key := range keys {
		starts[key+2] += starts[key+1]
	}
	values, err := Alloc[uint32](m, int(starts[keys+1]))
	if err != nil {
		Free(m, starts)
		return Groups{}, err
	}
	// The counts went in two places further on, so starts[key+1] is now where the list
	// of key starts. Filling the list moves that to where the next one starts.
	for key, value := range items {
		values[starts[key+1]] = value
		starts[key+1]++
	}
	return Groups{starts, values}, nil
}

// Of returns the list of a key.
func (g Groups) Of(key uint32) []uint32 { return g.values[g.starts[key]:g.starts[key+1]] }

// Free releases the lists.
func (g Groups) Free(m *Memory) {
	Free(m, g.starts)
	Free(m, g.values)
}
