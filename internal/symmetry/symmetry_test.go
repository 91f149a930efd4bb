package symmetry_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/lts/ltstest"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/internal/symmetry"
)

type plain struct{ *ltstest.Rules }

func (plain) SpareAudits(int, bool)                {}
func (plain) Kind(uint32) lts.Kind                 { return lts.Kind{} }
func (plain) SortInbox(cell lts.Contents)          { slices.Sort(cell.Inbox()) }
func (plain) HashLocal(_ int, local uint32) uint32 { return local }
func (plain) HashLetter(letter uint32) uint32      { return letter }

func (p plain) Link(letter uint32) (from, to int) { return int(letter) / p.Nodes, p.Receiver(letter) }

func (plain) Heads(dst []uint32, _ int, cell lts.Contents) []uint32 {
	return append(dst, cell.Inbox()...)
}

// rollCall has node 0 keep the set of the three others that have written to it. It never notes the
// last if it has heard from just the set deafAt.
func rollCall(deafAt uint32) plain {
	r := &ltstest.Rules{Nodes: 4}
	for node := 1; node < r.Nodes; node++ {
		letter, bit := uint32(node*r.Nodes), uint32(1)<<(node-1)
		r.Add(node, 0, lts.None, 1, letter)
		for heard := range uint32(8) {
			if heard != deafAt || node != 3 {
				r.Add(0, heard, letter, heard|bit)
			}
		}
	}
	return plain{r}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// representatives counts those of all the states, or returns the first error of the rules.
func representatives(rules plain, s *symmetry.Symmetry) (int, error) {
	cells := must(memo.New(s, rules.Receiver, false, store.NewMemory(0)))
	r, seen := s.NewRepresenter(cells), map[string]bool{}
	for todo := slices.Clone(cells.Initial()); len(todo) > 0; todo = todo[1:] {
		seen[fmt.Sprint(todo[0])] = true
		for node, id := range todo[0] {
			table, moves, err := cells.Cells(node, []uint32{id})
			if err != nil {
				return 0, err
			}
			for _, m := range moves[table[id].First():][:table[id].Count] {
				next, change := slices.Clone(todo[0]), []uint32{0}
				next[node] ^= m.Change
				if m.Letter != lts.None {
					must(0, cells.Arrive(next[m.To:m.To+1], []uint32{m.Letter}, change))
					next[m.To] ^= change[0]
				}
				must(r.Represent(next))
				todo = append(todo, next)
			}
		}
	}
	return len(seen), nil
}

func guessed(rules plain) *symmetry.Symmetry {
	memory := store.NewMemory(0)
	guess := must(symmetry.FirstGuess(rules, memory))
	return must(symmetry.New(rules, rules, guess.Classes, memory, func() error { return nil }))
}

func TestAnOrbitHasOneRepresentative(t *testing.T) {
	// Each of the three has not written, or has, or has been heard: 27 states, in 10 orbits.
	rules := rollCall(lts.None)
	if count, err := representatives(rules, guessed(rules)); count != 10 || err != nil {
		t.Errorf("%d representatives, and the error %v", count, err)
	}
}

func TestAStepOfAnyImageCanSplitAClass(t *testing.T) {
	rules := rollCall(0b011)
	s := guessed(rules)
	_, err := representatives(rules, s)
	conflict, ok := errors.AsType[*symmetry.Conflict](err)
	if !ok {
		t.Fatalf("the error is %v", err)
	}
	if got := fmt.Sprint(must(s.NextGuess(conflict)).Classes); got != "[[1 2]]" {
		t.Errorf("the classes are %s", got)
	}
}
