// Package symmetry finds nodes that are interchangeable, and lets a search visit only one of
// the states that differ by which of them is which.
//
// It never looks inside a value. A mirror swaps two nodes. The image of a local is where the
// swapped history leads, and the image of a letter is what the matching step sends. Each step
// that a search uses is held against its images, and those against theirs, so the handlers run
// for every step of the plain system. If anything gets two images, that is a [Conflict].
//
// A class is a set of interchangeable nodes, and a member is a node in some class. The orbit of
// something is all that swaps within the classes can make of it. A [Representer] picks the one
// state of an orbit that is visited, by sorting the members on their colours.
package symmetry

import (
	"cmp"
	"sync"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// MaxNodes is the most that a system can have, so that a node's number fits a byte.
const MaxNodes = 256

// Plain rules have no reduction, and tell what symmetry needs to know beside the steps.
type Plain interface {
	lts.Rules
	// Ignores reports whether a local would take a letter off its link, and do nothing else.
	Ignores(node int, local, letter uint32) (bool, error)
	// Heads appends the letters of a cell that are first in their queues.
	Heads(dst []uint32, node int, cell lts.Contents) []uint32

	// The rest are safe for concurrent use.

	// Link returns the ends of a letter. The sender is -1 for a signal that has none.
	Link(letter uint32) (from, to int)
	Kind(transition uint32) lts.Kind
	// SortInbox puts the queues of a cell in their order, and keeps the order within each.
	SortInbox(cell lts.Contents)
	// HashLocal and HashLetter return numbers that depend only on what those hold.
	HashLocal(node int, local uint32) uint32
	HashLetter(letter uint32) uint32
}

// A Symmetry is rules that check, as they are asked, that the nodes of each class are
// interchangeable. They have the steps of the rules that they wrap.
type Symmetry struct {
	lts.Rules
	plain   Plain
	shape   lts.Shape
	classes [][]int
	members []int // the nodes of the classes, in a row
	place   []int // of each node among the members, or -1
	// mirrors swap the first node of a class with each of the others. Any swap is made of those.
	mirrors []*mirror
	swapOf  []*mirror // for each node, the one that swaps it with the first of its class, or nil

	catalog *catalog
	checked int    // how many facts of the catalog have been held against their images
	dead    []Fact // the letters that are taken for dead
	buried  int    // how many of those have been
	broken  error  // has left some things without their images
	heads   []uint32

	arena       *store.Arena
	colours     []store.Array[uint32]  // by kind of thing: for each, a colour for each member
	cellColours []*store.Array[uint32] // by node: the same for each cell

	swapping sync.Mutex   // held to write swapped
	swapped  *store.Table // from a cell and a swapKey, to the image of the cell
}

// New wraps some rules, which are plain or reduce those. Each class has two nodes or more.
func New(rules lts.Rules, plain Plain, classes [][]int, memory *store.Memory) (*Symmetry, error) {
	shape, arena := rules.Shape(), store.NewArena(memory)
	shape.Serial = true
	shape.Commutes = false
	s := &Symmetry{
		Rules: rules, plain: plain, shape: shape, classes: classes, arena: arena,
		swapOf:  make([]*mirror, shape.Nodes),
		catalog: newCatalog(rules, plain, memory),
		colours: make([]store.Array[uint32], shape.Nodes+1),
		swapped: store.NewTable(arena),
	}
	for range shape.Nodes {
		s.place = append(s.place, -1)
		s.cellColours = append(s.cellColours, store.NewArray[uint32](arena))
	}
	starts, err := plain.Starts()
	if err != nil {
		return nil, err
	}
	for _, class := range classes {
		if err := s.addClass(class, starts[0]); err != nil {
			return nil, err
		}
	}
	for node, cell := range starts[0].Cells {
		s.colour(thing{node, cell.Local()})
		for _, letter := range cell.Inbox() {
			s.colour(s.letter(letter))
		}
	}
	return s, nil
}

func (s *Symmetry) addClass(class []int, start lts.Start) error {
	for _, node := range class {
		s.place[node] = len(s.members)
		s.members = append(s.members, node)
	}
	for _, node := range class[1:] {
		m := newMirror(class[0], node, s.shape.Nodes)
		s.mirrors = append(s.mirrors, m)
		s.swapOf[node] = m
		if err := s.catalog.matchStart(m, start); err != nil {
			return err
		}
	}
	return nil
}

func (s *Symmetry) letter(id uint32) thing { return thing{s.shape.Nodes, id} }

// Shape is part of [lts.Labels].
func (s *Symmetry) Shape() lts.Shape { return s.shape }

// Tidy frees tables that have been replaced. No search may be under way.
func (s *Symmetry) Tidy() { s.arena.Tidy() }

// Steps is part of [lts.Rules]. Its error may be a [*Conflict].
func (s *Symmetry) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	s.heads = s.plain.Heads(append(s.heads[:0], lts.None), node, cell)
	for i := 0; i < len(s.heads) && s.broken == nil; i++ {
		_, s.broken = s.catalog.find(Fact{node, cell.Local(), s.heads[i]})
	}
	if s.broken == nil {
		s.broken = s.checkNewFacts()
	}
	if s.broken != nil {
		return nil, s.broken
	}
	return s.Rules.Steps(node, cell)
}

// checkNewFacts holds them against their images, which become facts in their turn. Then it
// colours all that they lead to.
func (s *Symmetry) checkNewFacts() error {
	c, first := s.catalog, s.checked
	for ; s.checked < len(c.reactions); s.checked++ {
		for _, m := range s.mirrors {
			if err := c.check(m, s.checked, s.checked); err != nil {
				return err
			}
		}
	}
	for _, r := range c.reactions[first:] {
		for _, id := range c.stepsOf(r) {
			if t := s.Transition(id); leads(t) {
				s.colour(thing{r.Node, t.Next})
				for _, send := range s.Sends(id) {
					s.colour(s.letter(send.Letter))
				}
			}
		}
	}
	const thingBytes = 4
	s.catalog.memory.Charge((len(c.reactions) - first) * thingBytes * (len(s.mirrors) + len(s.members)))
	return nil
}

// NoteDead says that a letter is taken for dead at a local. It is for the rules that are wrapped.
func (s *Symmetry) NoteDead(node int, local, letter uint32) {
	s.dead = append(s.dead, Fact{node, local, letter})
}

// CheckDead has the images of all such letters taken for dead too, by a function that returns
// false for one that is not even ignored. No search may be under way.
func (s *Symmetry) CheckDead(assume func(node int, local, letter uint32) (bool, error)) error {
	for ; s.buried < len(s.dead) && s.broken == nil; s.buried++ {
		for _, m := range s.mirrors {
			s.broken = cmp.Or(s.broken, m.checkIgnored(s.dead[s.buried], assume))
		}
	}
	return s.broken
}

// Keeps reports whether each of some transitions has the same price as its images.
func (s *Symmetry) Keeps(prices []int, transitions []uint32) bool {
	for _, m := range s.mirrors {
		for _, id := range transitions {
			if image, known := m.image(m.transition(id)); !known || prices[image.id] != prices[id] {
				return false
			}
		}
	}
	return true
}
