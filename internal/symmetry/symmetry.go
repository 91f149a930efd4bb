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
	"slices"
	"sync"
	"sync/atomic"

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
	// SpareAudits says whether the steps to come at a node are to be held against others, which
	// makes one more run of each needless.
	SpareAudits(node int, spare bool)

	// The rest are safe for concurrent use.

	// Heads appends the letters of a cell that are first in their queues.
	Heads(dst []uint32, node int, cell lts.Contents) []uint32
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
	poll    func() error
	shape   lts.Shape
	classes [][]int
	members []int // the nodes of the classes, in a row
	place   []int // of each node among the members, or -1
	// mirrors swap the first node of a class with each of the others. Any swap is made of those.
	mirrors   []*mirror
	mirrorsOf [][]*mirror // those that move each node

	sites []site
	dead  []Fact // the letters that are taken for dead, and whose images are too

	checking sync.Mutex // held to add to the catalog, the mirrors and the colours
	catalog  *catalog
	checked  atomic.Uint32 // how many reactions of the catalog are matched, and coloured
	broken   error         // has left some things without their images

	arena       *store.Arena
	colours     []store.Array[uint32]  // by kind of thing: for each, a colour for each member
	cellColours []*store.Array[uint32] // by node: the same for each cell

	swapping sync.Mutex   // held to write swapped
	swapped  *store.Table // from a cell and a swapKey, to the image of the cell
}

// New wraps some rules, which are plain or reduce those. Each class has two nodes or more.
// Their checks give up if poll fails.
func New(rules lts.Rules, plain Plain, classes [][]int, memory *store.Memory, poll func() error) (*Symmetry, error) {
	shape, arena := rules.Shape(), store.NewArena(memory)
	s := &Symmetry{
		Rules: rules, plain: plain, shape: shape, classes: classes, arena: arena, poll: poll,
		mirrorsOf: make([][]*mirror, shape.Nodes),
		colours:   make([]store.Array[uint32], shape.Nodes+1),
		swapped:   store.NewTable(arena),
	}
	s.catalog = newCatalog(rules, plain, memory)
	s.sites = s.catalog.sites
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
		s.mirrorsOf[class[0]] = append(s.mirrorsOf[class[0]], m)
		s.mirrorsOf[node] = []*mirror{m}
		if err := s.catalog.matchStart(m, start); err != nil {
			return err
		}
	}
	return nil
}

func (s *Symmetry) letter(id uint32) thing { return thing{s.shape.Nodes, id} }

// Tidy frees tables that have been replaced. No search may be under way.
func (s *Symmetry) Tidy() {
	s.arena.Tidy()
	s.catalog.arena.Tidy()
}

// Arrive is part of [lts.Rules].
func (s *Symmetry) Arrive(node int, cell lts.Contents, letter uint32) (lts.Contents, error) {
	return s.sites[node].arrive(cell, letter)
}

// Steps is part of [lts.Rules]. Its error may be a [*Conflict].
func (s *Symmetry) Steps(node int, cell lts.Contents) (*lts.Steps, error) {
	for _, letter := range s.sites[node].factsOf(cell) {
		f := Fact{node, cell.Local(), letter}
		if index, known := s.catalog.indexOf(f); known && index < s.checked.Load() {
			continue
		}
		err := s.learnAhead(f)
		if err == nil {
			err = s.check(f)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.sites[node].stepsOf(cell)
}

// learnAhead has the rules learn a fact and some of its images. That is the slow part of checking
// it, and many goroutines can do it at once.
func (s *Symmetry) learnAhead(first Fact) (err error) {
	const most = 24
	orbit := append(make([]Fact, 0, most), first)
	var transitions []uint32
	for i := 0; i < len(orbit) && err == nil; i++ {
		transitions, _, err = s.sites[orbit[i].Node].react(transitions[:0], orbit[i], i > 0)
		for _, m := range s.mirrors {
			if image, _ := m.reflect(orbit[i]); len(orbit) < most && !slices.Contains(orbit, image) {
				orbit = append(orbit, image)
			}
		}
	}
	return err
}

// check holds a fact against its images, and those against theirs. Then it colours all that they lead to.
func (s *Symmetry) check(f Fact) error {
	store.Lock(&s.checking)
	defer s.checking.Unlock()
	c, first := s.catalog, int(s.checked.Load())
	if s.broken == nil {
		_, s.broken = c.find(f, false)
	}
	for i := first; i < len(c.reactions) && s.broken == nil; i++ {
		s.broken = s.poll()
		for k := 0; k < len(s.mirrors) && s.broken == nil; k++ {
			s.broken = c.check(s.mirrors[k], i)
		}
	}
	if s.broken != nil {
		return s.broken
	}
	for _, r := range c.reactions[first:] {
		s.colourSteps(r)
	}
	const numberBytes = 4
	c.memory.Charge((len(c.reactions) - first) * numberBytes * (len(s.mirrors) + len(s.members)))
	s.checked.Store(uint32(len(c.reactions)))
	return nil
}

func (s *Symmetry) colourSteps(r reaction) {
	for _, id := range s.catalog.stepsOf(r) {
		if t := s.Transition(id); t.Flags.Leads() {
			s.colour(thing{r.Node, t.Next})
			for _, send := range s.Sends(id) {
				s.colour(s.letter(send.Letter))
			}
		}
	}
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
