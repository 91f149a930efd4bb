package store

import (
	"fmt"
	"testing"
)

// The benchmarks do the same work on each round, on so many items, so that counts
// of instructions can be compared as well as times.
const benchItems = 1 << 20

var benchBatches = []int{1, 2, 256}

// benchPairs returns pairs whose halves have so many bits. Each comes twice.
func benchPairs(bits int) []Pair {
	pairs := make([]Pair, benchItems)
	for i := range pairs {
		x := uint64(i%(benchItems/2)+1) * 0x9e3779b97f4a7c15
		pairs[i] = MakePair(uint32(x>>(64-bits)), uint32(x>>8)&(1<<bits-1))
	}
	return pairs
}

func benchSet(b *testing.B, mem *Memory, pairs []Pair, batch int) *Set {
	set := NewSet(mem)
	fresh := make([]bool, batch)
	var scratch Scratch
	for i := 0; i < len(pairs); i += batch {
		if err := set.Add(pairs[i:i+batch], 1, fresh, &scratch); err != nil {
			b.Fatal(err)
		}
	}
	return set
}

func freezeAll(b *testing.B, set *Set) {
	for i := range Shards {
		if err := set.Freeze(i); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSetAdd(b *testing.B) {
	pairs := benchPairs(18)
	for _, batch := range benchBatches {
		b.Run(fmt.Sprint(batch), func(b *testing.B) {
			for b.Loop() {
				benchSet(b, NewMemory(1<<30), pairs, batch).Close()
			}
		})
	}
}

// The narrower halves leave room to freeze in place, and the wider do not.
func BenchmarkSetFreeze(b *testing.B) {
	for _, bits := range []int{16, 18} {
		pairs := benchPairs(bits)
		b.Run(fmt.Sprint(bits), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				set := benchSet(b, NewMemory(1<<30), pairs, 256)
				b.StartTimer()
				freezeAll(b, set)
				set.Close()
			}
		})
	}
}

func BenchmarkSetLocate(b *testing.B) {
	pairs := benchPairs(18)
	set := benchSet(b, NewMemory(1<<30), pairs, 256)
	defer set.Close()
	freezeAll(b, set)
	notes := make([]Note, len(pairs))
	var scratch Scratch
	for b.Loop() {
		set.Locate(pairs, notes, &scratch)
	}
}

func BenchmarkIntern(b *testing.B) {
	keys := make([][2]uint64, benchItems)
	for i := range keys {
		keys[i] = [2]uint64{uint64(i % 512), uint64(i / 512 % 256)}
	}
	for _, batch := range benchBatches {
		b.Run(fmt.Sprint(batch), func(b *testing.B) {
			ids := make([]uint32, batch)
			var scratch Scratch
			for b.Loop() {
				interner := NewInterner[[2]uint64](NewMemory(1<<30), benchItems)
				for i := 0; i < len(keys); i += batch {
					if err := interner.Intern(keys[i:i+batch], ids, &scratch); err != nil {
						b.Fatal(err)
					}
				}
				interner.Close()
			}
		})
	}
}

func BenchmarkQueue(b *testing.B) {
	for _, batch := range benchBatches {
		b.Run(fmt.Sprint(batch), func(b *testing.B) {
			queue := NewQueue(NewMemory(1 << 30))
			defer queue.Close()
			pairs := make([]Pair, batch)
			for b.Loop() {
				for range benchItems / batch {
					if err := queue.Put(pairs); err != nil {
						b.Fatal(err)
					}
					queue.Take(pairs)
				}
			}
		})
	}
}
