package search

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/store"
)

// This file has what the passes ask of the visited states. With ranks, the leader runs each pass, and
// asks the followers about their states.

// A Request is for a follower's [Space.Serve], in the leader's numbers. One field is set.
type Request struct {
	Reached *pattern
	Notes   []uint32 // rows
	Descend *pricing
}

// A pattern is the states in which each slot has one of the values listed for it, and that may have
// been first reached at a depth.
type pattern struct {
	Options [][]uint32
	Depth   int // or anyDepth
}

const anyDepth = -1

// Serve does a follower's part of a request.
func (s *Space) Serve(r Request) (err error) {
	var answer []uint32
	switch {
	case r.Descend != nil:
		return s.descendTogether(r.Descend.inward(s.Ranks.Transitions()))
	case r.Reached != nil:
		for _, state := range s.reachedHere(r.Reached.inward(s.Ranks.Inward())) {
			answer = s.appendRow(answer, state)
		}
		s.Ranks.Outward().Translate(answer, s.rowWidth())
		err = s.layout.lost()
	default:
		s.Ranks.Inward().Translate(r.Notes, s.rowWidth())
		answer, err = s.notesAmong(r.Notes)
	}
	ranks.Confer(s.Ranks.Team, answer)
	return err
}

// ask returns the followers' answers to a request.
func (s *Space) ask(r Request) (answers [][]uint32) {
	must(s.Ranks.Order(r, func() error {
		answers = ranks.Confer(s.Ranks.Team, []uint32{})[1:]
		return nil
	}))
	return answers
}

func (p pattern) inward(to lts.Numberings) pattern {
	for slot, values := range p.Options {
		for i, value := range values {
			values[i] = to.Of(slot, value)
		}
		p.Options[slot] = slices.DeleteFunc(values, func(value uint32) bool { return value == lts.None })
	}
	return p
}

// reached returns the visited states that fit a pattern. No level may be under way.
func (s *Space) reached(p pattern) []store.Pair {
	states := s.reachedHere(p)
	if s.Ranks == nil || p.Depth == 0 {
		return states
	}
	for row := range slices.Chunk(slices.Concat(s.ask(Request{Reached: &p})...), s.rowWidth()) {
		states = append(states, s.stateOf(row))
	}
	return states
}

func (s *Space) reachedHere(p pattern) []store.Pair {
	return slices.DeleteFunc(s.layout.matching(p.Options), func(state store.Pair) bool { return !s.mayBeAt(state, p.Depth) })
}

// mayBeAt reports whether this rank may have first reached a state at a depth.
func (s *Space) mayBeAt(state store.Pair, depth int) bool {
	if depth == 0 {
		return slices.Contains(s.roots, state)
	}
	stamp, visited := s.visited.Stamp(state)
	if !visited || depth == anyDepth {
		return visited
	}
	known := s.halvesByDepth[depth]
	return stamp == store.Stamp(depth) && state.Half(0) < known[0] && state.Half(1) < known[1]
}

// Visited reports whether the search has reached a state. No level may be under way.
func (s *Space) Visited(state []uint32) (_ bool, err error) {
	defer catch(&err)
	p := pattern{slices.Collect(slices.Chunk(state, 1)), anyDepth}
	return len(s.reachedHere(p)) > 0 || s.Ranks != nil && len(s.reached(p)) > 0, nil
}

// notesOf returns those of some visited states, once the set is frozen.
func (s *Space) notesOf(states []store.Pair) []uint32 {
	if s.Ranks == nil {
		return s.notesHere(states)
	}
	var rows []uint32
	for _, state := range states {
		rows = s.appendRow(rows, state)
	}
	notes, err := s.notesAmong(rows)
	must(err)
	for _, answer := range s.ask(Request{Notes: rows}) {
		for i, note := range answer {
			notes[i] += note
		}
	}
	return notes
}

func (s *Space) notesHere(states []store.Pair) (values []uint32) {
	notes := make([]store.Note, len(states))
	s.visited.Locate(states, notes, new(store.Scratch))
	for _, note := range notes {
		values = append(values, uint32(note.Get()))
	}
	return values
}

// notesAmong returns the note of each row that this rank owns, and 0 for the others.
func (s *Space) notesAmong(rows []uint32) (notes []uint32, err error) {
	defer catch(&err)
	for row := range slices.Chunk(rows, s.rowWidth()) {
		note := []uint32{0}
		if s.owns(row[:s.shape.Slots]) {
			note = s.notesHere([]store.Pair{s.stateOf(row)})
		}
		notes = append(notes, note...)
	}
	return notes, nil
}

// gather has the leader visit every state for itself, and go on alone.
func (s *Space) gather() {
	s.visited.Close()
	s.Ranks, s.Resumable = nil, false
	b, err := s.Breadth()
	must(err)
	defer b.Close()
	for !b.Done() {
		stopped, err := b.Level()
		must(err)
		if stopped {
			must(errOtherJudgement)
		}
	}
}
