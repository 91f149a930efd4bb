package store

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSetAgreesWithMap(t *testing.T) {
	// The widest halves need slots of 7 bytes, and the narrowest repeat often.
	for _, bits := range []int{4, 9, 16, 18, 23, PairBits} {
		mem := NewMemory(0)
		set, want, r := NewSet(mem), map[Pair]bool{}, rand.New(rand.NewPCG(1, uint64(bits)))
		var all []Pair
		var stamps []byte
		for round := range 300 {
			pairs := make([]Pair, 1+r.IntN(2000))
			for i := range pairs {
				limit := uint32(1) << (bits*(round+1)/300 + 1) / 2
				if pairs[i] = MakePair(r.Uint32N(limit), r.Uint32N(limit)); len(all) > 0 && r.IntN(3) == 0 {
					pairs[i] = all[r.IntN(len(all))]
				}
			}
			fresh := make([]bool, len(pairs))
			if err := set.Add(pairs, Stamp(round), fresh, new(Scratch)); err != nil {
				t.Fatal(err)
			}
			for i, p := range pairs {
				if fresh[i] == want[p] {
					t.Fatalf("%d bits, round %d: pair %x has fresh = %v", bits, round, p, fresh[i])
				}
				if want[p] = true; fresh[i] {
					all = append(all, p)
					stamps = append(stamps, Stamp(round))
				}
			}
		}
		for i, p := range all {
			if stamp, ok := set.Stamp(p); !ok || stamp != stamps[i] {
				t.Fatalf("%d bits: pair %x has the stamp %d, %v, want %d", bits, p, stamp, ok, stamps[i])
			}
			if _, ok := set.Stamp(p ^ 1<<(i%58)); ok != want[p^1<<(i%58)] {
				t.Fatalf("%d bits: pair %x is found = %v", bits, p^1<<(i%58), ok)
			}
		}
		for range 2 {
			for i := range Shards {
				if err := set.Freeze(i); err != nil {
					t.Fatal(err)
				}
			}
			notes := make([]Note, len(all))
			set.Locate(all, notes, new(Scratch))
			for i, note := range notes {
				if note.Get() != 0 {
					t.Fatalf("%d bits: pair %x has no fresh note of its own", bits, all[i])
				}
				note.Set(255)
			}
		}
		mem.Close()
	}
}

func TestInternerNumbersInOrder(t *testing.T) {
	mem := NewMemory(0)
	defer mem.Close()
	table, want, r := NewInterner[[2]uint64](mem, 1<<20), map[[2]uint64]uint32{}, rand.New(rand.NewPCG(1, 2))
	for range 200 {
		keys, ids := make([][2]uint64, 1000), make([]uint32, 1000)
		for i := range keys {
			keys[i] = [2]uint64{r.Uint64N(300) << 40, r.Uint64N(300)}
		}
		if err := table.Intern(keys, ids, new(Scratch)); err != nil {
			t.Fatal(err)
		}
		for i, id := range ids {
			key := keys[i]
			if _, ok := want[key]; !ok {
				want[key] = uint32(len(want))
			}
			if id != want[key] {
				t.Fatalf("key %v has number %d, want %d", key, id, want[key])
			}
		}
		back := make([][2]uint64, len(keys))
		if table.Load(ids, back); !slices.Equal(back, keys) {
			t.Fatal("Load does not return the keys")
		}
	}
}

func TestQueueKeepsOrder(t *testing.T) {
	mem := NewMemory(0)
	defer mem.Close()
	queue, r := NewQueue(mem), rand.New(rand.NewPCG(3, 4))
	var put, taken Pair
	for range 500 {
		batch := make([]Pair, r.IntN(5000))
		for i := range batch {
			batch[i], put = put, put+1
		}
		if err := queue.Put(batch); err != nil {
			t.Fatal(err)
		}
		batch = make([]Pair, r.IntN(min(int(put-taken), 3000)+1))
		queue.Take(batch)
		for _, got := range batch {
			if taken++; got != taken-1 {
				t.Fatalf("took %d, want %d", got, taken-1)
			}
		}
	}
}

func TestLimitsAreErrors(t *testing.T) {
	mem := NewMemory(1 << 20)
	defer mem.Close()
	if _, err := Alloc[byte](mem, 64<<20); !errors.Is(err, ErrMemory) {
		t.Errorf("Alloc past the budget: %v", err)
	}
	if err := NewInterner[[1]uint64](mem, 2).Intern([][1]uint64{{1}, {2}, {3}}, make([]uint32, 3), new(Scratch)); !errors.Is(err, ErrFull) {
		t.Errorf("Intern past the limit: %v", err)
	}
}
