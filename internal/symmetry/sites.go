package symmetry

import (
	"slices"
	"sync"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A site lets many goroutines ask the rules about one node, in turns. A search has only one ask
// about each node, but the images of that node's steps are at the others.
type site struct {
	mu    sync.Mutex // held to ask the rules, and to use dead
	rules lts.Rules
	plain Plain
	node  int
	dead  []Fact // the letters that are taken for dead here, and whose images are not yet

	// These hold the answers for the search, which are read after the lock is released.
	steps    lts.Steps
	contents lts.Contents
	heads    []uint32
}

func newSites(rules lts.Rules, plain Plain) []site {
	sites := make([]site, rules.Shape().Nodes)
	for node := range sites {
		sites[node] = site{rules: rules, plain: plain, node: node}
	}
	return sites
}

// factsOf returns the letters of the facts that the steps of a cell rest on.
func (s *site) factsOf(cell lts.Contents) []uint32 {
	s.heads = s.plain.Heads(append(s.heads[:0], lts.None), s.node, cell)
	return s.heads
}

func (s *site) stepsOf(cell lts.Contents) (*lts.Steps, error) {
	store.Lock(&s.mu)
	defer s.mu.Unlock()
	steps, err := s.rules.Steps(s.node, cell)
	if err != nil {
		return nil, err
	}
	s.steps = lts.Steps{List: append(s.steps.List[:0], steps.List...), Flags: steps.Flags}
	s.contents = s.contents[:0]
	for i, step := range steps.List {
		s.contents = append(s.contents, step.Next...)
		s.steps.List[i].Next = slices.Clip(s.contents[len(s.contents)-len(step.Next):])
	}
	return &s.steps, nil
}

func (s *site) arrive(cell lts.Contents, letter uint32) (lts.Contents, error) {
	store.Lock(&s.mu)
	defer s.mu.Unlock()
	after, err := s.rules.Arrive(s.node, cell, letter)
	s.contents = append(s.contents[:0], after...)
	return s.contents, err
}

// react appends the transitions of a fact. It asks about a cell with only that letter in it, so the
// rules take them for ones that the search uses. isImage says that they are to be held against others.
func (s *site) react(dst []uint32, f Fact, isImage bool) ([]uint32, lts.Flags, error) {
	store.Lock(&s.mu)
	defer s.mu.Unlock()
	s.plain.SpareAudits(s.node, isImage)
	defer s.plain.SpareAudits(s.node, false)
	cell := lts.Contents{f.Local, f.Letter}
	if f.Letter == lts.None {
		cell = cell[:1]
	}
	steps, err := s.rules.Steps(s.node, cell)
	if err != nil {
		return dst, 0, err
	}
	for _, step := range steps.List {
		if s.rules.Transition(step.Transition).Letter == f.Letter {
			dst = append(dst, step.Transition)
		}
	}
	return dst, steps.Flags, nil
}
