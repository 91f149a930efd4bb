package prefetch

import (
	"math"
	"slices"
	"testing"
	"unsafe"
)

func TestAddress(t *testing.T) {
	s := make([][3]uint32, 1<<16)
	for _, i := range []uintptr{0, 1, 1000} {
		if got, want := Address(s, i), uintptr(unsafe.Pointer(&s[i])); got != want {
			t.Errorf("element %d is at %#x, want %#x", i, got, want)
		}
	}
}

func TestBadAddressesDoNoHarm(t *testing.T) {
	want := slices.Repeat([]uint64{7}, cachedBytes)
	s := slices.Clone(want)
	Each(s, nil)
	Each(s, []uint32{0, cachedBytes - 1, cachedBytes, math.MaxUint32})
	Lines(nil)
	Lines([]uintptr{0, Address(s, 0), ^uintptr(0)})
	if !slices.Equal(s, want) {
		t.Error("prefetching has changed the memory")
	}
}

func TestPipelineKeepsEachStageAStrideBehind(t *testing.T) {
	for _, n := range []int{0, 1, Stride, 3*Stride + 5} {
		var done [2]int
		stage := func(i int) func(start, end int) {
			return func(start, end int) {
				if start != done[i] || i == 1 && done[0] != min(end+Stride, n) {
					t.Errorf("of %d items, stage %d takes %d to %d after %v", n, i, start, end, done)
				}
				done[i] = end
			}
		}
		Pipeline(n, stage(0), stage(1))
		if done != [2]int{n, n} {
			t.Errorf("of %d items, the stages take %v", n, done)
		}
	}
}
