package store

import "sync"

// A Queue is a first-in, first-out queue of pairs that frees memory as it
// drains. It is safe for concurrent use.
type Queue struct {
	mem    *Memory
	mu     sync.Mutex
	blocks [][]Pair
	taken  int // from the first block
	length int
	spare  []Pair
}

// NewQueue returns an empty queue.
func NewQueue(mem *Memory) *Queue { return &Queue{mem: mem} }

// Close frees the queue.
func (q *Queue) Close() {
	for _, block := range append(q.blocks, q.spare) {
		Free(q.mem, block)
	}
	q.blocks, q.spare = nil, nil
}

// Put adds the pairs at the back.
func (q *Queue) Put(pairs []Pair) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.length += len(pairs)
	for len(pairs) > 0 {
		last := len(q.blocks) - 1
		if last < 0 || len(q.blocks[last]) == cap(q.blocks[last]) {
			block := q.spare
			if q.spare = nil; cap(block) < min(q.length, hugePage/8) {
				Free(q.mem, block)
				if block, err = Alloc[Pair](q.mem, min(2*q.length+64, hugePage/8)); err != nil {
					return err
				}
			}
			q.blocks, last = append(q.blocks, block[:0]), last+1
		}
		n := min(len(pairs), cap(q.blocks[last])-len(q.blocks[last]))
		q.blocks[last], pairs = append(q.blocks[last], pairs[:n]...), pairs[n:]
	}
	return nil
}

// Take fills out from the front. The queue must hold that many pairs.
func (q *Queue) Take(out []Pair) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.length -= len(out)
	for len(out) > 0 {
		n := copy(out, q.blocks[0][q.taken:])
		if out, q.taken = out[n:], q.taken+n; q.taken == cap(q.blocks[0]) {
			Free(q.mem, q.spare)
			q.spare, q.blocks, q.taken = q.blocks[0], q.blocks[1:], 0
		}
	}
}
