package symmetry

import (
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A Guess says which nodes may be interchangeable. A [Symmetry] puts it to the test.
type Guess struct {
	Classes [][]int
	// Conflict is the latest reason for which two nodes are in different classes, or nil.
	Conflict *Conflict
}

// FirstGuess groups the nodes by how they start. The rules must then be restarted.
func FirstGuess(plain Plain, memory *store.Memory) (Guess, error) {
	var all []int
	var facts []Fact
	for node := range plain.Shape().Nodes {
		all = append(all, node)
		facts = append(facts, Fact{node, 0, lts.None})
	}
	return Guess{Classes: [][]int{all}}.refine(plain, facts, nil, memory)
}

// NextGuess returns a better guess after a conflict, by all that the symmetry has seen. The
// plain rules must then be restarted.
func (s *Symmetry) NextGuess(conflict *Conflict) (Guess, error) {
	var facts []Fact
	for _, r := range s.catalog.reactions {
		facts = append(facts, r.Fact)
	}
	return Guess{s.classes, conflict}.refine(s.plain, facts, s.dead, s.catalog.memory)
}

// A trial tries mirrors, one at a time, on what is known.
type trial struct {
	*catalog
	start lts.Start
	known int // the reactions of the catalog that are not mere images
	dead  []Fact
	apart *Conflict // of two nodes that need no trying, or nil
	guess Guess     // so far
}

func (g Guess) refine(plain Plain, facts, dead []Fact, memory *store.Memory) (Guess, error) {
	starts, err := plain.Starts()
	if err != nil {
		return g, err
	}
	t := &trial{catalog: newCatalog(plain, plain, memory), start: starts[0], known: len(facts), dead: dead, apart: g.Conflict}
	t.guess.Conflict = g.Conflict
	for i := 0; i < len(facts) && err == nil; i++ {
		_, err = t.find(facts[i], false)
	}
	for i := 0; i < len(g.Classes) && err == nil; i++ {
		err = t.split(g.Classes[i])
	}
	return t.guess, err
}

// split adds to the guess the classes that one falls into.
func (t *trial) split(class []int) error {
	// Trying each node against all the others would be quadratic, and like nodes are seldom far apart.
	const mostTries = 8
	var parts [][]int
	for _, node := range class {
		recent := parts[max(len(parts)-mostTries, 0):]
		i, err := t.partFor(node, recent)
		switch {
		case err != nil:
			return err
		case i < 0:
			parts = append(parts, []int{node})
		default:
			recent[i] = append(recent[i], node)
		}
	}
	t.guess.Classes = append(t.guess.Classes, slices.DeleteFunc(parts, func(part []int) bool { return len(part) < 2 })...)
	return nil
}

// partFor returns the index of the part that a node belongs in, or -1.
func (t *trial) partFor(node int, parts [][]int) (int, error) {
	for i, part := range parts {
		err := t.try(part[0], node)
		conflict, isConflict := errors.AsType[*Conflict](err)
		if !isConflict {
			return i, err
		}
		if t.apart == nil {
			t.guess.Conflict = conflict // the last is of two neighbours, which users expect to be alike
		}
	}
	return -1, nil
}

// try returns a conflict if what is known tells two nodes apart.
func (t *trial) try(a, b int) error {
	if t.apart != nil && t.apart.A == a && t.apart.B == b {
		return t.apart
	}
	m := newMirror(a, b, len(t.start.Cells))
	err := t.matchStart(m, t.start)
	for i := 0; i < t.known && err == nil; i++ {
		err = t.check(m, i)
	}
	for i := 0; i < len(t.dead) && err == nil; i++ {
		err = m.checkIgnored(t.dead[i], t.plain.Ignores)
	}
	return err
}
