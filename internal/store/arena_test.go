package store

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// newMemory returns a budget that is closed when the test ends.
func newMemory(t testing.TB, limit int64) *Memory {
	mem := NewMemory(limit)
	t.Cleanup(mem.Close)
	return mem
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readWhileWriting calls write for 0 up to n. Meanwhile other goroutines call read
// for numbers that have been written, and fail the test if it returns false.
func readWhileWriting(t *testing.T, n uint32, write func(i uint32) error, read func(i uint32) bool) {
	var written atomic.Uint32
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	must(t, write(0))
	written.Store(1)
	for seed := range uint64(3) {
		readers.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for !done.Load() {
				count := written.Load()
				for _, i := range []uint32{count - 1, r.Uint32N(count)} {
					if !read(i) {
						t.Errorf("item %d of %d reads wrong", i, count)
						return
					}
				}
				runtime.Gosched()
			}
		})
	}
	for i := uint32(1); i < n; i++ {
		must(t, write(i))
		written.Store(i + 1)
	}
}

func TestArrayIsReadWhileItGrows(t *testing.T) {
	for _, array := range []*Array[uint32]{{}, NewArray[uint32](NewArena(newMemory(t, 0)))} {
		if array.Len() != 0 || len(array.All()) != 0 {
			t.Fatal("a new array is not empty")
		}
		readWhileWriting(t, 50_000, func(i uint32) error {
			first, err := array.Append(i, ^i)
			if first != 2*i {
				t.Fatalf("Append returned %d, want %d", first, 2*i)
			}
			return err
		}, func(i uint32) bool {
			return *array.At(2 * i) == i && array.All()[2*i+1] == ^i && array.Len() <= len(array.All())
		})
	}
}

func TestListsAreReadWhileTheyGrow(t *testing.T) {
	lists := NewLists(NewArena(newMemory(t, 0)))
	list := func(i uint32) []uint32 { return slices.Repeat([]uint32{i}, 1+int(i%12)) }
	readWhileWriting(t, 40_000, func(i uint32) error {
		_, _, err := lists.Intern(list(i))
		return err
	}, func(i uint32) bool {
		last := uint32(lists.Len() - 1)
		return slices.Equal(lists.At(i), list(i)) && slices.Equal(lists.At(last), list(last))
	})
}

func TestTableIsReadWhileItGrows(t *testing.T) {
	table := NewTable(NewArena(newMemory(t, 0)))
	readWhileWriting(t, 40_000, func(i uint32) error {
		return table.Put(i/7, i%7, i)
	}, func(i uint32) bool {
		value, ok := table.Get(i/7, i%7)
		values := make([]uint32, 2)
		missing := table.GetAll([]uint32{i, i / 7}, []uint32{7, i % 7}, values, nil)
		return ok && value == i && values[1] == i && slices.Equal(missing, []uint32{0})
	})
}

func TestSequencesAgreeWithMap(t *testing.T) {
	arena := NewArena(newMemory(t, 0))
	t.Run("lists", func(t *testing.T) { compareSequences(t, NewLists(arena), arena) })
	t.Run("strings", func(t *testing.T) { compareSequences(t, NewStrings(arena), arena) })
}

func compareSequences[T byte | uint32](t *testing.T, s *Sequences[T], arena *Arena) {
	r := rand.New(rand.NewPCG(5, 6))
	ids := map[string]uint32{}
	for round := range 20_000 {
		items := make([]T, r.IntN(20))
		if round%2000 == 3 {
			items = make([]T, 10_000) // its record outruns the bits of the index
		}
		for i := range items {
			items[i] = T(r.IntN(2))
		}
		key := fmt.Sprint(items)
		want, known := ids[key]
		if id, ok := s.Find(items); ok != known || ok && id != want {
			t.Fatalf("Find(%v) = %d, %v, want %d, %v", items, id, ok, want, known)
		}
		if !known {
			want = uint32(len(ids))
			ids[key] = want
		}
		id, fresh, err := s.Intern(items)
		must(t, err)
		arena.Tidy()
		if id != want || fresh == known || !slices.Equal(s.At(id), items) || s.Len() != len(ids) {
			t.Fatalf("Intern(%v) = %d, %v, want %d, %v", items, id, fresh, want, !known)
		}
	}
}

func TestTableAgreesWithMap(t *testing.T) {
	table := NewTable(NewArena(newMemory(t, 0)))
	r := rand.New(rand.NewPCG(7, 8))
	want := map[[2]uint32]uint32{}
	for range 30_000 {
		a, b := r.Uint32N(200)-1, r.Uint32N(200)
		wanted, known := want[[2]uint32{a, b}]
		if value, ok := table.Get(a, b); value != wanted || ok != known {
			t.Fatalf("Get(%d, %d) = %d, %v, want %d, %v", a, b, value, ok, wanted, known)
		}
		value := r.Uint32()
		must(t, table.Put(a, b, value))
		want[[2]uint32{a, b}] = value
	}
	taken := 0
	for i := range table.Slots() {
		if a, b, value, ok := table.Slot(i); ok {
			taken++
			if want[[2]uint32{a, b}] != value {
				t.Fatalf("slot %d maps (%d, %d) to %d", i, a, b, value)
			}
		}
	}
	if taken != len(want) {
		t.Errorf("%d slots are taken, want %d", taken, len(want))
	}
	if err := table.Put(0, math.MaxUint32, 0); !errors.Is(err, ErrFull) {
		t.Errorf("Put with the greatest b: %v", err)
	}
	if _, ok := table.Get(0, math.MaxUint32); ok {
		t.Error("Get finds the greatest b")
	}
}

func TestTidyFreesWhatWasReplaced(t *testing.T) {
	mem := newMemory(t, 0)
	arena := NewArena(mem)
	array := NewArray[byte](arena)
	for range 10 {
		_, err := array.Append(make([]byte, 100_000)...)
		must(t, err)
	}
	before := mem.Used()
	arena.Tidy()
	if want := int64(cap(array.All())); before <= want || mem.Used() != want {
		t.Errorf("Tidy went from %d bytes to %d, want %d", before, mem.Used(), want)
	}
}

func TestContainersSurviveARefusal(t *testing.T) {
	newArena := func() *Arena { return NewArena(newMemory(t, 1<<20)) }
	fill := func(add func(i uint32) error) (count uint32) {
		for ; ; count++ {
			if err := add(count); errors.Is(err, ErrMemory) {
				return count
			} else if err != nil {
				t.Fatal(err)
			}
		}
	}
	array := NewArray[uint32](newArena())
	n := fill(func(i uint32) error { _, err := array.Append(i); return err })
	if array.Len() != int(n) || *array.At(n - 1) != n-1 {
		t.Error("the array has changed")
	}
	lists := NewLists(newArena())
	n = fill(func(i uint32) error { _, _, err := lists.Intern([]uint32{i}); return err })
	if id, ok := lists.Find([]uint32{n - 1}); !ok || id != n-1 || lists.Len() != int(n) {
		t.Error("the lists have changed")
	}
	table := NewTable(newArena())
	n = fill(func(i uint32) error { return table.Put(i, i, i) })
	if value, ok := table.Get(n-1, n-1); !ok || value != n-1 {
		t.Error("the table has changed")
	}
}
