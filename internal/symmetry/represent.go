package symmetry

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// Cells are a system that has been made of a [Symmetry].
type Cells interface {
	lts.System
	// Contents returns what a cell holds, and Cell the cell that holds something.
	Contents(node int, cell uint32) lts.Contents
	Cell(node int, contents lts.Contents) (uint32, error)
}

// A Swap is of two nodes in one class, the lower first.
type Swap [2]int

// A Representer turns states into the ones that stand for their orbits, for one goroutine.
//
// The colour of a member in a state is the sum of those in its cells, and the representative has
// each class in the order of that. Members of one colour are left as they come. Nearly always,
// swapping those would change nothing. If it would, an orbit gets more than one representative,
// which costs states and changes no verdict.
type Representer struct {
	*Symmetry
	cells Cells
	sums  []uint32 // by state and member: its colour
	// rounds has the swaps of the last batch: the first of each state, then the second, and so on.
	rounds  [][]job
	changed []int

	sources, keys, images, missing []uint32
	contents                       lts.Contents
}

// A job is a swap, with the index of the state to make it in.
type job struct {
	state int
	Swap
}

// NewRepresenter returns one for the system that has been made of s.
func (s *Symmetry) NewRepresenter(cells Cells) *Representer {
	return &Representer{Symmetry: s, cells: cells, rounds: make([][]job, len(s.members))}
}

// Represent is part of [lts.Representer]. It leaves a state as it is while nodes are starting,
// since those take their turns by number.
func (r *Representer) Represent(states []uint32) (changed []int, err error) {
	slots, members := r.shape.Slots, len(r.members)
	r.sumColours(states)
	for i := range r.rounds {
		r.rounds[i] = r.rounds[i][:0]
	}
	for i := range len(states) / slots {
		if !r.isStarting(states[i*slots:]) {
			r.sort(i, r.sums[i*members:][:members])
		}
	}
	for i := 0; len(r.rounds[i]) > 0 && err == nil; i++ {
		err = r.swapNodes(states, r.rounds[i])
	}
	r.changed = r.changed[:0]
	for _, j := range r.rounds[0] {
		r.changed = append(r.changed, j.state)
	}
	return r.changed, err
}

func (r *Representer) sumColours(states []uint32) {
	slots, members := r.shape.Slots, len(r.members)
	r.sums = store.Sized(r.sums, len(states)/slots*members)
	clear(r.sums)
	for node, array := range r.cellColours {
		all, sums := array.All(), r.sums
		for at := node; at < len(states); at += slots {
			for member, colour := range all[int(states[at])*members:][:members] {
				sums[member] += colour
			}
			sums = sums[members:]
		}
	}
}

func (r *Representer) isStarting(state []uint32) bool {
	if len(r.shape.Starters) == 0 {
		return false
	}
	last := r.shape.Starters[len(r.shape.Starters)-1]
	return r.cells.Contents(last, state[last]).Local() == 0
}

// sort lists the swaps that put each class of a state in order. It is a selection sort that takes
// the last of equal colours, so that a member which is out of place passes many in one swap.
func (r *Representer) sort(state int, colours []uint32) {
	round := 0
	for _, class := range r.classes {
		for i := range len(class) - 1 {
			least := i
			for j := len(class) - 1; j > i; j-- {
				if colours[j] < colours[least] {
					least = j
				}
			}
			if least != i {
				colours[i], colours[least] = colours[least], colours[i]
				r.rounds[round] = append(r.rounds[round], job{state, Swap{class[i], class[least]}})
				round++
			}
		}
		colours = colours[len(class):]
	}
}

// IsOnly reports whether the one state that Represent has just made is sure to be the only
// representative of its orbit.
func (r *Representer) IsOnly(state []uint32) bool {
	for _, class := range r.classes {
		for i, node := range class[1:] {
			if r.sums[r.place[class[i]]] != r.sums[r.place[node]] {
				continue
			}
			image := slices.Clone(state)
			if r.swapNodes(image, []job{{0, Swap{class[i], node}}}) != nil || !slices.Equal(image, state) {
				return false
			}
		}
	}
	return true
}

func swapKey(node int, s Swap) uint32 { return uint32(node<<16 | s[0]<<8 | s[1]) }

// swapNodes turns some states into their images.
func (r *Representer) swapNodes(states []uint32, jobs []job) (err error) {
	slots, nodes := r.shape.Slots, r.shape.Nodes
	r.sources, r.keys = store.Sized(r.sources, len(jobs)*nodes), store.Sized(r.keys, len(jobs)*nodes)
	r.images = store.Sized(r.images, len(jobs)*nodes)
	for k, j := range jobs {
		for node, cell := range states[j.state*slots:][:nodes] {
			r.sources[k*nodes+node] = cell
			r.keys[k*nodes+node] = swapKey(node, j.Swap)
		}
	}
	r.missing = r.swapped.GetAll(r.sources, r.keys, r.images, r.missing[:0])
	for _, i := range r.missing {
		r.images[i], err = r.learnImage(int(i)%nodes, r.sources[i], jobs[int(i)/nodes].Swap)
		if err != nil {
			return err
		}
	}
	for k, j := range jobs {
		state, a, b := states[j.state*slots:][:nodes], j.Swap[0], j.Swap[1]
		copy(state, r.images[k*nodes:])
		state[a], state[b] = state[b], state[a]
	}
	return nil
}

func (r *Representer) learnImage(node int, cell uint32, s Swap) (uint32, error) {
	if image, known := r.swapped.Get(cell, swapKey(node, s)); known {
		return image, nil // an earlier state of the batch had the same cell
	}
	contents := r.cells.Contents(node, cell)
	r.contents = append(r.contents[:0], r.imageOf(thing{node, contents.Local()}, s).id)
	for _, letter := range contents.Inbox() {
		r.contents = append(r.contents, r.imageOf(r.letter(letter), s).id)
	}
	r.plain.SortInbox(r.contents)
	image, err := r.cells.Cell(swap(node, s[0], s[1]), r.contents)
	if err != nil {
		return 0, err
	}
	store.Lock(&r.swapping)
	defer r.swapping.Unlock()
	return image, r.swapped.Put(cell, swapKey(node, s), image)
}

// imageOf returns what a swap makes of a thing. Two nodes of which neither is the first of its
// class change places by way of the first, which takes three mirrors.
func (s *Symmetry) imageOf(t thing, pair Swap) thing {
	lower, higher := s.mirrorsOf[pair[0]][0], s.mirrorsOf[pair[1]][0]
	if higher.a == pair[0] {
		return higher.of(t)
	}
	return lower.of(higher.of(lower.of(t)))
}

// Unfold turns a path among representatives into a run of the system. That ends in the last
// state of the path, or in what some swaps make of that.
func (r *Representer) Unfold(path []uint32, swaps []Swap) (run []uint32, err error) {
	state := slices.Clone(r.cells.Initial()[0])
	for _, id := range path {
		run = append(run, id)
		if !r.Transition(id).Flags.Leads() {
			break
		}
		if err := r.take(state, id); err != nil {
			return nil, err
		}
		if _, err := r.Represent(state); err != nil {
			return nil, err
		}
		// No swap changes the initial state, so the image of a run is a run.
		for _, round := range r.rounds {
			for _, j := range round {
				r.turn(run, j.Swap)
			}
		}
	}
	for _, s := range swaps {
		r.turn(run, s)
	}
	starts := run[:min(len(run), len(r.shape.Starters))]
	slices.SortFunc(starts, func(a, b uint32) int { return cmp.Compare(r.Transition(a).Node, r.Transition(b).Node) })
	return run, nil
}

func (r *Representer) turn(run []uint32, s Swap) {
	for i, id := range run {
		run[i] = r.imageOf(r.mirrors[0].transition(id), s).id
	}
}

// take changes a state by one of its steps.
func (r *Representer) take(state []uint32, id uint32) error {
	t := r.Transition(id)
	cells, moves, err := r.cells.Cells(int(t.Node), state[t.Node:t.Node+1])
	if err != nil {
		return err
	}
	moves = moves[cells[state[t.Node]].First():]
	state[t.Node] ^= moves[slices.IndexFunc(moves, func(m lts.Move) bool { return m.Transition == id })].Change
	for _, send := range r.Sends(id) {
		var change [1]uint32
		if err := r.cells.Arrive(state[send.To:send.To+1], []uint32{send.Letter}, change[:]); err != nil {
			return err
		}
		state[send.To] ^= change[0]
	}
	if t.Flags&lts.Global != 0 {
		_, err = r.Apply(id, state[r.shape.Nodes:])
	}
	return err
}
