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
	Via   uint32    // the step that has the mark, or lts.None
	Flags lts.Flags // of all its cells
	state store.Pair
}

// A lookout judges the states of one worker.
type lookout struct {
	*expander
	sightings map[Mark]*Sighting
	depth     int
	stop      bool         // a mark has ended the search
	heard     int          // verdicts
	notable   []store.Pair // if the search is resumable, or this rank is a follower

	passed, passedSteps passes
	watched             [maxBatch]uint64 // the watched slots of each state, side by side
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
	l.readWatched()
	for i := range l.states {
		if l.facts[i].flags&lts.Unguarded != 0 {
			l.see(FailedGuard, i, lts.None)
			l.stop = true
		}
		l.judgeState(i)
	}
	for e := 0; l.Steps && e < len(l.edges); e++ {
		l.judgeStep(e)
	}
}

// maxWatched is how many slots fit the key of a state.
const maxWatched = 2

func (l *lookout) readWatched() {
	clear(l.watched[:len(l.states)])
	for k, slot := range l.Watched[:min(len(l.Watched), maxWatched)] {
		l.packer.slots(slot, l.column[:len(l.states)])
		for i := range l.states {
			l.watched[i] |= uint64(l.column[i]) << (32 * k)
		}
	}
}

// keyOf returns what the judge may see of state i, or false if that does not fit a key.
func (l *lookout) keyOf(i int, via uint32) (passKey, bool) {
	locals := l.facts[i].locals
	return passKey{locals + 1, l.watched[i], via}, locals&tooLarge == 0 && len(l.Watched) <= maxWatched
}

// judgeState asks the judge about state i, unless it has lately passed one that looks the same.
func (l *lookout) judgeState(i int) {
	key, fits := l.keyOf(i, lts.None)
	usual := fits && l.facts[i].flags&l.Busy != 0 && (l.Urgent == nil || !l.Urgent(l.packer.row(i)))
	if usual && l.passed.has(key) {
		return
	}
	if l.hear(l.judge.Judge(l.packer.row(i), l.facts[i].flags), i, lts.None) && usual {
		l.passed.add(key)
	}
}

// judgeStep does the same for an edge, by its index.
func (l *lookout) judgeStep(index int) {
	e := l.edges[index]
	i, t := int(e.from), l.System.Transition(e.via)
	if t.Next == t.From && t.Flags&lts.Global == 0 || l.facts[i].flags&lts.Starting != 0 {
		return
	}
	key, fits := l.keyOf(i, e.via)
	if fits && l.passedSteps.has(key) {
		return
	}
	if l.hear(l.judge.JudgeStep(l.packer.row(i), l.successor(index)), i, e.via) && fits {
		l.passedSteps.add(key)
	}
}

// hear notes a verdict, and reports whether it is a pass that goes for all that looks the same.
func (l *lookout) hear(verdict Verdict, i int, via uint32) bool {
	for _, mark := range verdict.Marks {
		l.see(mark, i, via)
	}
	l.heard++
	if verdict.Notable || l.Resumable && l.isSpotCheck() {
		l.noteState(i)
	}
	l.stop = l.stop || verdict.Stop
	return verdict.NodesOnly && len(verdict.Marks) == 0
}

func (l *lookout) see(mark Mark, i int, via uint32) {
	if best := l.sightings[mark]; best == nil || best.Depth == l.depth {
		l.keep(l.sightings, mark, Sighting{l.depth, via, l.facts[i].flags, l.states[i] & stateMask})
		if l.sightings[mark] != best {
			l.noteState(i)
		}
	}
}

// isSpotCheck picks the first verdicts, and a few of the rest, to be asked for again on resuming. That
// shows whether the properties are still the same.
func (l *lookout) isSpotCheck() bool {
	const firstSlots, stride = 1 << 17, 1024
	return l.heard <= firstSlots/l.shape.Slots || l.heard%stride == 0
}

func (l *lookout) noteState(i int) {
	if l.Resumable || l.isFollower() {
		l.notable = append(l.notable, l.states[i])
	}
}

// keep stores a sighting for its mark, unless the stored one is shallower, or is as deep and has a lesser state.
func (s *Space) keep(sightings map[Mark]*Sighting, mark Mark, next Sighting) {
	best := sightings[mark]
	if best == nil || next.Depth < best.Depth || next.Depth == best.Depth && s.compare(next.state, best.state) < 0 {
		sightings[mark] = new(next)
	}
}

// Slots returns the state of a sighting.
func (s *Space) Slots(sighting *Sighting) []uint32 { return s.layout.unpack(sighting.state) }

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
