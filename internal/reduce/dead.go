// Package reduce makes a system smaller without changing any verdict. Two reductions are
// [lts.Rules] that wrap other rules: [DeadLetters] and [FewerLosses]. The [Chooser] needs whole
// states, as does package symmetry. None rests on the user's word: each is learned from the
// steps, and checked as the search goes on.
package reduce

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A Source is rules that can also say what a local would do.
type Source interface {
	lts.Rules
	// Ignores reports whether a local would take a letter off its link, and do nothing else.
	Ignores(node int, local, letter uint32) (bool, error)
	// Recoveries returns the locals that one which is down may come back as.
	Recoveries(node int, local uint32) ([]uint32, error)
}

// DeadLetters are rules that drop the letters which can have no effect.
//
// A letter is dead at a local if it would be ignored there and at every local that
// follows. Which locals follow is not known in advance, so an ignored letter is assumed
// dead, and the assumption is checked along each transition as it is first used. If
// that fails, the search must start again with the letter kept alive.
type DeadLetters struct {
	Source
	// Buried, if set, is told of each letter that is assumed to be dead at a local.
	Buried func(node int, local, letter uint32)

	matters func(letter uint32) bool
	memory  *store.Memory
	nodes   []graveyard

	mu      sync.Mutex
	refuted []uint32
	gaveUp  atomic.Bool
}

// A graveyard is what is known of the letters of one node.
type graveyard struct {
	arena *store.Arena
	fates *store.Table // by local and letter
	next  lists        // for each local, where its used transitions lead
	dead  lists        // for each local, the letters that are assumed to be dead there
	kept  lts.Contents // scratch
}

// A fate is what would become of a letter at a local.
type fate uint32

const (
	heeded fate = iota + 1
	ignored
	assumedDead
)

// longestInbox is how many live letters of an inbox are looked at when its node changes.
// Asking about a letter runs a handler, and a long inbox would make that quadratic.
const longestInbox = 32

// DropDeadLetters wraps some rules. It never drops a letter that matters, such as one
// whose delivery has a cost.
func DropDeadLetters(source Source, matters func(letter uint32) bool, memory *store.Memory) *DeadLetters {
	d := &DeadLetters{Source: source, matters: matters, memory: memory, nodes: make([]graveyard, source.Shape().Nodes)}
	for i := range d.nodes {
		d.nodes[i].arena = store.NewArena(memory)
		d.nodes[i].fates = store.NewTable(d.nodes[i].arena)
	}
	return d
}

// Refuted returns the letters that were dropped but are not dead. No search may be learning.
func (d *DeadLetters) Refuted() []uint32 { return d.refuted }

// Exact reports whether every cell so far has had all its dead letters dropped, so that
// the cell of a plain state does not depend on the way there.
func (d *DeadLetters) Exact() bool { return !d.gaveUp.Load() }

// Starts is part of [lts.Rules].
func (d *DeadLetters) Starts() ([]lts.Start, error) {
	starts, err := d.Source.Starts()
	for i := 0; i < len(starts) && err == nil; i++ {
		err = d.Reduce(starts[i])
	}
	return starts, err
}

// Reduce drops the dead letters of a plain state.
func (d *DeadLetters) Reduce(state lts.Start) (err error) {
	for node := 0; node < len(state.Cells) && err == nil; node++ {
		state.Cells[node], err = d.sweep(node, state.Cells[node])
	}
	return err
}

// Steps is part of [lts.Rules].
func (d *DeadLetters) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	steps, err := d.Source.Steps(node, cell)
	for i := 0; err == nil && i < len(steps.List); i++ {
		step := &steps.List[i]
		if step.Next.Local() == cell.Local() || d.Transition(step.Transition).Flags&lts.Pruned != 0 {
			continue
		}
		if step.First {
			err = d.link(node, cell.Local(), step.Next.Local())
		}
		if err == nil {
			step.Next, err = d.sweep(node, step.Next)
		}
	}
	return steps, err
}

// Arrive is part of [lts.Rules].
func (d *DeadLetters) Arrive(node int, cell lts.Contents, letter uint32) (lts.Contents, error) {
	drops, err := d.Drops(node, cell.Local(), letter)
	switch {
	case err != nil:
		return nil, err
	case !drops:
		return d.Source.Arrive(node, cell, letter)
	}
	g := &d.nodes[node]
	g.kept = append(g.kept[:0], cell...)
	return g.kept, nil
}

// sweep drops the dead letters of a cell, in place.
func (d *DeadLetters) sweep(node int, cell lts.Contents) (lts.Contents, error) {
	kept := cell[:1]
	for i, letter := range cell.Inbox() {
		if len(kept.Inbox()) == longestInbox {
			d.gaveUp.Store(true)
			return append(kept, cell.Inbox()[i:]...), nil
		}
		drops, err := d.Drops(node, cell.Local(), letter)
		if err != nil {
			return nil, err
		}
		if !drops {
			kept = append(kept, letter)
		}
	}
	return kept, nil
}

// Drops reports whether a letter is taken for dead at a local.
func (d *DeadLetters) Drops(node int, local, letter uint32) (bool, error) {
	f, err := d.fate(node, local, letter)
	if err != nil || f == heeded {
		return false, err
	}
	// A node that is down ignores everything, so it is judged by how it comes back.
	recoveries, err := d.Recoveries(node, local)
	for i := 0; i < len(recoveries) && err == nil && f != heeded; i++ {
		f, err = d.fate(node, recoveries[i], letter)
	}
	if err != nil || f == heeded {
		return false, err
	}
	return true, d.assume(node, local, letter)
}

// Assume takes a letter for dead at a local, or returns false if it is not ignored there.
func (d *DeadLetters) Assume(node int, local, letter uint32) (bool, error) {
	f, err := d.fate(node, local, letter)
	if err != nil || f == heeded {
		return false, err
	}
	return true, d.assume(node, local, letter)
}

func (d *DeadLetters) fate(node int, local, letter uint32) (fate, error) {
	g := &d.nodes[node]
	if f, known := g.fates.Get(local, letter); known {
		return fate(f), nil
	}
	f := heeded
	if !d.matters(letter) {
		ignores, err := d.Ignores(node, local, letter)
		if err != nil {
			return f, err
		}
		if ignores {
			f = ignored
		}
	}
	err := g.fates.Put(local, letter, uint32(f))
	g.arena.Tidy() // only this goroutine reads the table
	return f, err
}

// assume takes a letter to be dead at a local, and so at all that are known to follow.
func (d *DeadLetters) assume(node int, first, letter uint32) error {
	g := &d.nodes[node]
	for todo := []uint32{first}; len(todo) > 0; {
		id := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		f, err := d.fate(node, id, letter)
		switch {
		case err != nil:
			return err
		case f == heeded:
			d.refute(letter)
		case f == ignored:
			if err := d.bury(node, id, letter); err != nil {
				return err
			}
			todo = slices.AppendSeq(todo, g.next.of(id))
		}
	}
	return nil
}

// bury notes that a letter is assumed to be dead at a local.
func (d *DeadLetters) bury(node int, local, letter uint32) error {
	if d.Buried != nil {
		d.Buried(node, local, letter)
	}
	g := &d.nodes[node]
	if err := g.fates.Put(local, letter, uint32(assumedDead)); err != nil {
		return err
	}
	return g.dead.add(d.memory, local, letter)
}

func (d *DeadLetters) refute(letter uint32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refuted = append(d.refuted, letter)
}

// link notes that one local can follow another.
func (d *DeadLetters) link(node int, from, next uint32) error {
	g := &d.nodes[node]
	// Transitions to one local tend to be learned together, and a repeat does no harm.
	if g.next.hasLately(from, next) {
		return nil
	}
	if err := g.next.add(d.memory, from, next); err != nil {
		return err
	}
	for letter := range g.dead.of(from) {
		if err := d.assume(node, next, letter); err != nil {
			return err
		}
	}
	return nil
}
