package store

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
)

func TestQueueKeepsOrder(t *testing.T) {
	for _, most := range []int{3, 100, 5000} {
		mem := newMemory(t, 0)
		queue := NewQueue(mem)
		r := rand.New(rand.NewPCG(3, 4))
		var put, taken Pair
		for range 500 {
			batch := make([]Pair, batchSize(r, most))
			for i := range batch {
				batch[i] = put
				put++
			}
			must(t, queue.Put(batch))
			batch = make([]Pair, min(int(put-taken), batchSize(r, most)))
			queue.Take(batch)
			for _, got := range batch {
				if got != taken {
					t.Fatalf("took %d, want %d", got, taken)
				}
				taken++
			}
		}
		queue.Close()
		if mem.Used() != 0 {
			t.Errorf("Close leaves %d bytes", mem.Used())
		}
	}
}

func TestEachPairLeavesTheQueueOnce(t *testing.T) {
	const each = 50_000
	queue := NewQueue(newMemory(t, 0))
	times := make([]atomic.Int32, 4*each)
	inParallel(func(worker int, r *rand.Rand) {
		// A goroutine takes no more than it has put, so the queue always has enough.
		for put, taken := 0, 0; taken < each; {
			batch := make([]Pair, min(each-put, batchSize(r, 300)))
			for i := range batch {
				batch[i] = Pair(worker*each + put)
				put++
			}
			if err := queue.Put(batch); err != nil {
				t.Error(err)
				return
			}
			batch = make([]Pair, min(put-taken, batchSize(r, 200)))
			queue.Take(batch)
			taken += len(batch)
			for _, p := range batch {
				times[p].Add(1)
			}
		}
	})
	for p := range times {
		if got := times[p].Load(); got != 1 {
			t.Fatalf("pair %d was taken %d times", p, got)
		}
	}
}
