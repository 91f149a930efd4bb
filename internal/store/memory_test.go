package store

import (
	"errors"
	"slices"
	"testing"
)

func TestReserveOpensOnRequest(t *testing.T) {
	mem := newMemory(t, 1<<20)
	if _, err := Alloc[byte](mem, 1<<20); !errors.Is(err, ErrMemory) {
		t.Errorf("Alloc into the closed reserve: %v", err)
	}
	mem.Relax(true)
	if _, err := Alloc[byte](mem, 1<<20); err != nil {
		t.Errorf("Alloc into the open reserve: %v", err)
	}
	if err := mem.Check(1); !errors.Is(err, ErrMemory) {
		t.Errorf("Check past the budget: %v", err)
	}
}

func TestGrowKeepsTheElements(t *testing.T) {
	mem := newMemory(t, 0)
	var got, want []uint32
	for i := range uint32(100_000) {
		var err error
		got, err = Grow(mem, got, 1)
		must(t, err)
		got = append(got, i)
		want = append(want, i)
	}
	if !slices.Equal(got, want) || mem.Used() != 4*int64(cap(got)) {
		t.Errorf("the elements differ, or %d bytes are used for room for %d", mem.Used(), cap(got))
	}
}

func TestGroupKeepsOrder(t *testing.T) {
	mem := newMemory(t, 1<<20)
	items := func(yield func(key, value uint32) bool) {
		for value, key := range []uint32{2, 0, 2, 3, 0} {
			yield(key, uint32(value))
		}
	}
	groups, err := Group(mem, 4, items)
	must(t, err)
	for key, want := range [][]uint32{{1, 4}, {}, {0, 2}, {3}} {
		if got := groups.Of(uint32(key)); !slices.Equal(got, want) {
			t.Errorf("key %d has %v, want %v", key, got, want)
		}
	}
	groups.Free(mem)
	if _, err := Group(mem, 1<<20, items); !errors.Is(err, ErrMemory) || mem.Used() != 0 {
		t.Errorf("Group past the budget: %v, with %d bytes used", err, mem.Used())
	}
}
