package store

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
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
			pairs := make([]Pair, batchSize(r, 1000))
			for i := range pairs {
				limit := uint32(1) << (bits*(round+1)/300 + 1) / 2
				pairs[i] = MakePair(r.Uint32N(limit), r.Uint32N(limit))
				if len(all) > 0 && r.IntN(3) == 0 {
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
				want[p] = true
				if fresh[i] {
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

// batchSize returns a size below a limit. One in three is a small batch, or empty.
func batchSize(r *rand.Rand, limit int) int {
	if r.IntN(3) == 0 {
		return r.IntN(smallBatch + 1)
	}
	return r.IntN(limit)
}

// inParallel runs work on four goroutines, each with random numbers of its own.
func inParallel(work func(worker int, r *rand.Rand)) {
	var workers sync.WaitGroup
	for worker := range 4 {
		workers.Go(func() { work(worker, rand.New(rand.NewPCG(uint64(worker), 9))) })
	}
	workers.Wait()
}

func TestEachPairIsFreshForOneGoroutine(t *testing.T) {
	const n = 50_000
	set := NewSet(newMemory(t, 0))
	times := make([]atomic.Int32, n)
	inParallel(func(worker int, r *rand.Rand) {
		var scratch Scratch
		for rest := r.Perm(n); len(rest) > 0; {
			batch := rest[:min(len(rest), batchSize(r, 100))]
			rest = rest[len(batch):]
			var pairs []Pair
			for _, i := range batch {
				callersBits := Pair(worker) << (2 * PairBits)
				pairs = append(pairs, MakePair(uint32(7*i), uint32(i%100))|callersBits)
			}
			fresh := make([]bool, len(pairs))
			if err := set.Add(pairs, 0, fresh, &scratch); err != nil {
				t.Error(err)
				return
			}
			for k, i := range batch {
				if fresh[k] {
					times[i].Add(1)
				}
			}
		}
	})
	for i := range times {
		if got := times[i].Load(); got != 1 {
			t.Fatalf("pair %d was fresh %d times", i, got)
		}
	}
}

func TestFreezeInPlaceAndByMoving(t *testing.T) {
	ways := map[bool]int{}
	for bits := 16; bits <= PairBits; bits++ {
		set := NewSet(newMemory(t, 0))
		r := rand.New(rand.NewPCG(2, uint64(bits)))
		pairs := make([]Pair, 10_000)
		for i := range pairs {
			pairs[i] = MakePair(r.Uint32N(1<<bits), uint32(i))
		}
		must(t, set.Add(pairs, 15, make([]bool, len(pairs)), new(Scratch)))
		for i := range Shards {
			ways[set.shards[i].notesFit()]++
			must(t, set.Freeze(i))
		}
		notes := make([]Note, len(pairs))
		set.Locate(pairs, notes, new(Scratch))
		for i, note := range notes {
			if note.Get() != 0 {
				t.Fatalf("%d bits: pair %x has no fresh note of its own", bits, pairs[i])
			}
			note.Set(byte(i) | 1)
		}
		set.Locate(pairs, notes, new(Scratch))
		for i, note := range notes {
			if note.Get() != int(byte(i)|1) {
				t.Fatalf("%d bits: pair %x has lost its note", bits, pairs[i])
			}
		}
	}
	if ways[true] == 0 || ways[false] == 0 {
		t.Errorf("%d shards froze in place and %d moved, want some of each", ways[true], ways[false])
	}
}

// Real codes are spread too evenly to come near the limit of reach.
func TestCrowdedShardKeepsItsEntries(t *testing.T) {
	mem := newMemory(t, 0)
	r := rand.New(rand.NewPCG(3, 3))
	var sh shard
	stamps := map[code]byte{}
	for i := range 5000 {
		point := 1<<pointBits - 1 - r.Uint64N(1<<(pointBits-4))
		c := point<<32 | (1 + r.Uint64N(3))
		b := addition{codes: []code{c}, stamp: Stamp(i), fresh: make([]bool, 1), order: []uint32{0}}
		must(t, sh.add(mem, &b, 0, 1))
		if _, known := stamps[c]; known == b.fresh[0] {
			t.Fatalf("code %x has fresh = %v", c, known)
		} else if !known {
			stamps[c] = b.stamp
		}
	}
	for c, stamp := range stamps {
		if at, ok := sh.find(c); !ok || sh.stamp(at) != stamp {
			t.Fatalf("code %x or its stamp is lost", c)
		}
	}
}

// A shard of a set with billions of pairs has more homes than points. This fills a stretch of one.
func TestAShardMayHaveMoreHomesThanPoints(t *testing.T) {
	if testing.Short() {
		t.Skip("it maps gigabytes")
	}
	const homesEach, points = 3, 1 << 14
	mem, r := newMemory(t, 1<<33), rand.New(rand.NewPCG(4, 4))
	sh := shard{tiles: 63}
	must(t, sh.rebuild(mem, homesEach<<pointBits, StampBits))
	stamps := map[code]byte{}
	for i := range homesEach * points * 4 / 5 {
		c := (1<<pointBits/3+r.Uint64N(points))<<32 | (1 + r.Uint64N(63))
		b := addition{codes: []code{c}, stamp: Stamp(i), fresh: make([]bool, 1), order: []uint32{0}}
		if sh.insertAll(&b, 0, 1) != 1 {
			continue // a whole shard would grow now
		}
		if _, known := stamps[c]; known == b.fresh[0] {
			t.Fatalf("code %x has fresh = %v", c, known)
		} else if !known {
			stamps[c] = b.stamp
		}
	}
	must(t, sh.rebuild(mem, moreHomes(sh.homes), StampBits))
	for c, stamp := range stamps {
		if at, ok := sh.find(c); !ok || sh.stamp(at) != stamp {
			t.Fatalf("code %x or its stamp is lost", c)
		}
	}
	if len(stamps) < 2*points {
		t.Errorf("only %d codes have fitted", len(stamps))
	}
}

func TestSetStopsAtTheBudget(t *testing.T) {
	mem := newMemory(t, 1<<20)
	set := NewSet(mem)
	pairs := make([]Pair, 1000)
	fresh := make([]bool, len(pairs))
	var err error
	for round := uint32(0); err == nil; round++ {
		for i := range pairs {
			pairs[i] = MakePair(round, uint32(i))
		}
		err = set.Add(pairs, 3, fresh, new(Scratch))
	}
	if stamp, ok := set.Stamp(MakePair(0, 0)); !errors.Is(err, ErrMemory) || !ok || stamp != 3 {
		t.Errorf("after the error %v, the first pair has the stamp %d, %v", err, stamp, ok)
	}
	set.Close()
	if mem.Used() != 0 {
		t.Errorf("Close leaves %d bytes", mem.Used())
	}
}

func TestNumberingListsEachPairOnce(t *testing.T) {
	for _, bits := range []int{1, 8, 17, PairBits} {
		set, r := NewSet(NewMemory(0)), rand.New(rand.NewPCG(2, uint64(bits)))
		pairs, left := make([]Pair, 40_000), map[Pair]bool{}
		for i := range pairs {
			pairs[i] = MakePair(r.Uint32N(1<<bits), r.Uint32N(1<<bits))
			left[pairs[i]] = true
		}
		must(t, set.Add(pairs, 0, make([]bool, len(pairs)), new(Scratch)))
		for i := range Shards {
			must(t, set.Freeze(i))
		}
		numbering := set.Number()
		var listed []Pair
		for index := range numbering.Chunks() {
			before := len(listed)
			var first uint32
			listed, first = numbering.Read(listed, index)
			if int(first) != before {
				t.Fatalf("%d bits: chunk %d starts at %d, after %d pairs", bits, index, first, before)
			}
		}
		if len(listed) != len(left) {
			t.Fatalf("%d bits: %d pairs are listed, of %d", bits, len(listed), len(left))
		}
		numbers := make([]uint32, len(pairs))
		numbering.Find(pairs, numbers, new(Scratch))
		for i, p := range pairs {
			if listed[numbers[i]] != p {
				t.Fatalf("%d bits: pair %x has the number of %x", bits, p, listed[numbers[i]])
			}
		}
	}
}
