package search

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// This file lets a breadth-first search go on in another process. That one does not expand the saved
// levels again. It skips through them, and shows its judges only the *notable* states, which are the
// few that gave a sighting, told a judge something new, or were picked as spot checks.

// ErrPaused says that a level has stopped because Breadth.Pause has asked. The next call goes on with it.
var ErrPaused = errors.New("paused")

// A Position is how far a search has got.
type Position struct {
	Counts, Prelude Counts
	Width           int
	Halves          [2]uint32 // of the states up to the current level

	// Of the current level:
	Left, Found int // states not yet expanded, and those put in the next level
	Tally       Counts
	// Width, Left and Found are of one rank, and this is of the others.
	Elsewhere struct{ Width, Found int }
}

// Position returns the present one. No worker may be running, here or in the methods below.
func (b *Breadth) Position() Position {
	p := Position{Counts: b.Counts, Prelude: b.prelude, Width: b.width, Halves: b.space.halvesByDepth[b.Depth], Found: int(b.found.Load()), Tally: b.tally}
	p.Elsewhere = b.elsewhere
	p.Left = max(b.width-int(b.claimed.Load()), 0)
	for _, w := range b.started() {
		p.Left += len(w.unfinished)
	}
	return p
}

// AppendNotable moves the notable states that have been met to dst, as rows.
func (b *Breadth) AppendNotable(dst []uint32) []uint32 {
	for _, w := range b.started() {
		for _, state := range w.notable {
			dst = b.space.appendRow(dst, state)
		}
		w.notable = w.notable[:0]
	}
	return dst
}

// SkipTo judges the notable states that were met on the way to a position, and moves on to that. It is
// in the current level, or at the start of the next. The system must have learned all that it had by then.
func (b *Breadth) SkipTo(p Position, notable []uint32) (err error) {
	defer catch(&err)
	b.judgeAgain(b.worker(0), notable)
	if p.Counts.Depth > b.Depth {
		push(b.space.Memory, &b.space.halvesByDepth, p.Halves)
	}
	b.Counts = p.Counts
	b.prelude = p.Prelude
	b.width = p.Width
	b.tally = p.Tally
	b.claimed.Store(int64(p.Width - p.Left))
	b.found.Store(int64(p.Found))
	b.elsewhere = p.Elsewhere
	if b.stopped.Load() {
		return ErrOtherVerdict
	}
	return nil
}

// ErrOtherVerdict says that a state which was passed before it was saved now stops the search.
var ErrOtherVerdict = errors.New("the properties do not say what they did")

// Recheck shows every state of a finished search to new judges. It returns [ErrOtherVerdict] if they find
// what the search has not, or if the states have other steps than it has counted.
func (b *Breadth) Recheck() error {
	s := b.space
	s.Watch.Begin("recheck")
	workers := make([]*worker, s.Workers)
	for i := range workers {
		workers[i] = s.newWorker(i)
		workers[i].spells = true // which spares it numbering the successors
	}
	// The more steps sleep the better, since none is taken. But those of a node that waits to start are not counted.
	var sleepiest uint32
	if len(s.shape.Starters) == 0 {
		sleepiest = uint32(min(2*(s.shape.Nodes-1), lts.Movers-2))
	}
	err := s.share(store.Shards, func(worker, shard int) {
		w := workers[worker]
		for states := range s.visited.Pairs(shard) {
			for i, state := range states {
				states[i] = withMover(state, sleepiest)
			}
			for batch := range slices.Chunk(states, s.batch) {
				w.expand(batch)
				w.look()
				w.tally.add(w.counts())
				w.notable = w.notable[:0]
			}
		}
	})
	counts := Counts{States: b.States, Depth: b.Depth}
	for _, w := range workers {
		counts.add(w.tally)
		for mark := range w.sightings {
			if b.Sighting(mark) == nil {
				return cmp.Or(err, ErrOtherVerdict)
			}
		}
	}
	if err == nil && counts != b.Counts {
		return ErrOtherVerdict
	}
	return err
}

// Save writes the visited states and the queue.
func (b *Breadth) Save(out io.Writer) error {
	var queued [][]store.Pair
	for _, w := range b.started() {
		queued = append(queued, w.unfinished)
	}
	if err := b.space.layout.save(out); err != nil {
		return err
	}
	if err := store.Write(out, append(queued, b.queue.Blocks()...)...); err != nil {
		return err
	}
	return b.space.visited.Save(out)
}

// Load gives a new search the states that were saved. It must then skip to where they were.
func (b *Breadth) Load(in io.Reader, renumber Renumbering) error {
	if err := b.space.layout.load(in, renumber); err != nil {
		return err
	}
	b.queue.Close()
	if err := store.ReadEach(in, b.queue.Put); err != nil {
		return err
	}
	return b.space.visited.Load(in)
}

// Positions returns a way to the present position, for a search that keeps no journal: one for each level.
func (b *Breadth) Positions() (way []Position) {
	for depth, halves := range b.space.halvesByDepth {
		way = append(way, Position{Counts: Counts{Depth: depth}, Halves: halves})
	}
	return append(way, b.Position())
}

// A Renumbering gives the present value for one that a slot had in the process that saved it.
type Renumbering func(slot int, old uint32) uint32

func (l *halved[H]) save(out io.Writer) error {
	return errors.Join(store.Write(out, l.halves[0].Keys()), store.Write(out, l.halves[1].Keys()))
}

// load numbers the halves in the order in which they were, so that each pair means what it did.
func (l *halved[H]) load(in io.Reader, renumber Renumbering) (err error) {
	var ids []uint32
	var scratch store.Scratch
	for h := 0; h < len(l.halves) && err == nil; h++ {
		err = store.ReadEach(in, func(keys []H) error {
			for i := range keys {
				keys[i] = l.renumbered(h, keys[i], renumber)
			}
			ids = store.Sized(ids, len(keys))
			return l.halves[h].Intern(keys, ids, &scratch)
		})
	}
	return err
}

// IsDescending reports whether a [Space.Longest] is under way, or has been stopped.
func (s *Space) IsDescending() bool { return s.descending }

// SaveNotes writes what that has settled.
func (s *Space) SaveNotes(out io.Writer) error { return s.visited.Save(out) }

// LoadNotes reads what SaveNotes has written, so that the next Longest resumes. The prices must be the same.
func (s *Space) LoadNotes(in io.Reader) error {
	s.descending = true
	return s.visited.Load(in)
}
