package store

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestInternerNumbersInOrder(t *testing.T) {
	mem := NewMemory(0)
	defer mem.Close()
	interner, want, r := NewInterner[[2]uint64](mem, 1<<20), map[[2]uint64]uint32{}, rand.New(rand.NewPCG(1, 2))
	for range 200 {
		keys := make([][2]uint64, batchSize(r, 2000))
		ids := make([]uint32, len(keys))
		for i := range keys {
			keys[i] = [2]uint64{r.Uint64N(300) << 40, r.Uint64N(300)}
		}
		if err := interner.Intern(keys, ids, new(Scratch)); err != nil {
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
		interner.Load(ids, back)
		if !slices.Equal(back, keys) {
			t.Fatal("Load does not return the keys")
		}
	}
}

func TestGoroutinesAgreeOnIDs(t *testing.T) {
	const n = 40_000
	mem := newMemory(t, 0)
	interner := NewInterner[[1]uint64](mem, 1<<20)
	var seen [4][n]uint32
	inParallel(func(worker int, r *rand.Rand) {
		var scratch Scratch
		for rest := r.Perm(n); len(rest) > 0; {
			keys := make([][1]uint64, min(len(rest), batchSize(r, 50)))
			for i := range keys {
				keys[i][0] = uint64(rest[i])
			}
			rest = rest[len(keys):]
			ids := make([]uint32, len(keys))
			err := interner.Intern(keys, ids, &scratch)
			back := make([][1]uint64, len(keys))
			interner.Load(ids, back)
			if err != nil || !slices.Equal(back, keys) {
				t.Errorf("interned %v, loaded %v: %v", keys, back, err)
				return
			}
			for i, key := range keys {
				seen[worker][key[0]] = ids[i]
			}
		}
	})
	if interner.Len() != n || !interner.Indexed() {
		t.Fatalf("there are %d keys, want %d", interner.Len(), n)
	}
	for key := range uint64(n) {
		id, ok := interner.Find([1]uint64{key})
		for worker := range seen {
			if !ok || seen[worker][key] != id {
				t.Fatalf("key %d has the id %d, %v, but goroutine %d got %d", key, id, ok, worker, seen[worker][key])
			}
		}
	}
	interner.Close()
	if mem.Used() != 0 {
		t.Errorf("Close leaves %d bytes", mem.Used())
	}
}

func TestInternerStopsAtItsLimits(t *testing.T) {
	for _, size := range []int{1, 100} {
		for limit, want := range map[int]error{250: ErrFull, 1 << 20: ErrMemory} {
			interner := NewInterner[[1]uint64](newMemory(t, 1<<20), limit)
			keys := make([][1]uint64, size)
			var err error
			for err == nil {
				for i := range keys {
					keys[i][0] = uint64(interner.Len() + i)
				}
				err = interner.Intern(keys, make([]uint32, size), new(Scratch))
			}
			if id, ok := interner.Find([1]uint64{7}); !errors.Is(err, want) || !ok || id != 7 {
				t.Errorf("batches of %d: got %v, want %v; then key 7 has the id %d, %v", size, err, want, id, ok)
			}
		}
	}
}
