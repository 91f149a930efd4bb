package search

import (
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A Mark is something to look out for. A [Judge] numbers its own from 0.
type Mark int

// The marks that the search gives by itself.
const (
	FailedGuard Mark = -1 - iota // a guard panics in the state
	FailedStep                   // a handler panics or breaks a rule, in a step from the state
	CutStep                      // a step from the state goes beyond the bound
)

// A Sighting is a state with some mark, as near the start as any. Of several, it is
// the least in the order of the system, so it does not depend on who came first.
type Sighting struct {
	Depth int
	Via   uint32 // the step that has the mark, or lts.None
	state store.Pair
}

// A lookout judges the states of one worker.
type lookout struct {
	*expander
	sightings map[Mark]*Sighting
	depth     int
	stop      bool // a mark has ended the search

	passed []uint64 // a lossy set of the locals that the judge has passed, plus one
	judged int
}

// look judges the batch that has just been expanded.
func (l *lookout) look() {
	for _, e := range l.cut {
		l.see(CutStep, int(e.from), e.via)
	}
	for _, e := range l.failed {
		l.see(FailedStep, int(e.from), e.via)
		l.stop = true
	}
	for i := range l.states {
		if l.facts[i].flags&lts.Unguarded != 0 {
			l.see(FailedGuard, i, lts.None)
			l.stop = true
		}
		l.judgeState(i)
	}
}

// judgeState asks the judge about state i, unless it has lately passed one with the
// same locals.
func (l *lookout) judgeState(i int) {
	memory, key := l.remembered(i)
	if memory != nil && *memory == key {
		return
	}
	verdict := l.judge.Judge(l.packer.row(i), l.facts[i].flags)
	for _, mark := range verdict.Marks {
		l.see(mark, i, lts.None)
	}
	l.stop = l.stop || verdict.Stop
	if memory != nil && verdict.NodesOnly && len(verdict.Marks) == 0 {
		*memory = key
	}
	l.judged++
	if l.judged > 2*len(l.passed) && len(l.passed) < 1<<16 {
		l.passed = make([]uint64, max(4*len(l.passed), 256))
	}
}

// remembered returns the place in l.passed for the locals of state i, and their key.
// The place is nil if the judge needs more of the state than its locals.
func (l *lookout) remembered(i int) (*uint64, uint64) {
	f := &l.facts[i]
	switch {
	case len(l.passed) == 0 || f.locals&tooLarge != 0 || f.flags&l.Busy == 0:
		return nil, 0
	case l.Urgent != nil && l.Urgent(l.packer.row(i)):
		return nil, 0
	}
	key := f.locals + 1
	return &l.passed[key*0x9e3779b97f4a7c15>>40&uint64(len(l.passed)-1)], key
}

func (l *lookout) see(mark Mark, i int, via uint32) {
	if best := l.sightings[mark]; best == nil || best.Depth == l.depth {
		l.keep(l.sightings, mark, Sighting{l.depth, via, l.states[i] & stateMask})
	}
}

// keep makes a sighting that of its mark, unless there is a better one.
func (s *Space) keep(sightings map[Mark]*Sighting, mark Mark, next Sighting) {
	best := sightings[mark]
	if best == nil || next.Depth < best.Depth || next.Depth == best.Depth && s.compare(next.state, best.state) < 0 {
		sightings[mark] = new(next)
	}
}

// Sighting returns the best state with a mark so far, or nil.
func (b *Breadth) Sighting(mark Mark) *Sighting {
	all := map[Mark]*Sighting{}
	for _, w := range b.workers {
		if w != nil && w.sightings[mark] != nil {
			b.space.keep(all, mark, *w.sightings[mark])
		}
	}
	return all[mark]
}
