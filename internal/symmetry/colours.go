package symmetry

import (
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// A colour is a hash of the part that one member has in a thing. No swap changes it: what node 2
// is to a local, node 3 is to the image of that local in the mirror of 2 and 3. For example, a
// coordinator that has heard from two managers gives one colour to those, and another to the rest.

// A role is a thing with a member, by its place among the members.
type role struct {
	thing
	member int
}

func (s *Symmetry) colourSlot(r role) *uint32 {
	row := int(r.id) * len(s.members)
	slot(&s.colours[r.kind], row+len(s.members)-1)
	return s.colours[r.kind].At(uint32(row + r.member))
}

// colour gives a local or a letter its colours, and so all its orbit, which must have their images.
func (s *Symmetry) colour(t thing) {
	if s.coloursOf(t) != nil {
		return
	}
	// With many members, most mirrors leave a thing as it is.
	orbit, movers := s.orbit(t), map[thing][]*mirror{}
	for _, x := range orbit {
		movers[x] = slices.DeleteFunc(slices.Clone(s.mirrors), func(m *mirror) bool { return m.of(x) == x })
	}
	for member := range s.members {
		if r := (role{t, member}); *s.colourSlot(r) == 0 {
			s.colourOrbit(r, movers)
		}
	}
}

// colourOrbit gives all the images of a role the least of their hashes, which does not depend on
// the one that was met first. movers has the mirrors that change each thing.
func (s *Symmetry) colourOrbit(first role, movers map[thing][]*mirror) {
	const listed = 1
	orbit, least := []role{first}, ^uint32(0)
	*s.colourSlot(first) = listed
	for i := 0; i < len(orbit); i++ {
		r := orbit[i]
		least = min(least, s.hash(r))
		for _, mirrors := range [][]*mirror{movers[r.thing], s.mirrorsOf[s.members[r.member]]} {
			for _, m := range mirrors {
				image := role{m.of(r.thing), s.place[m.node(s.members[r.member])]}
				if colour := s.colourSlot(image); *colour == 0 {
					*colour = listed
					orbit = append(orbit, image)
				}
			}
		}
	}
	for _, r := range orbit {
		*s.colourSlot(r) = uint32(mix(uint64(least))) | listed
	}
}

func (s *Symmetry) hash(r role) uint32 {
	var contents uint32
	if r.kind < s.shape.Nodes {
		contents = s.plain.HashLocal(r.kind, r.id)
	} else {
		contents = s.plain.HashLetter(r.id)
	}
	return uint32(mix(uint64(contents)<<32 | uint64(r.kind)<<16 | uint64(r.member)))
}

// coloursOf returns those of a thing, or none if no run of the search leads to it.
func (s *Symmetry) coloursOf(t thing) []uint32 {
	all, row := s.colours[t.kind].All(), int(t.id)*len(s.members)
	if row+len(s.members) > len(all) || all[row] == 0 {
		return nil
	}
	return all[row:][:len(s.members)]
}

// Covers reports whether all that a cell holds has its images.
func (s *Symmetry) Covers(node int, cell lts.Contents) bool {
	for _, letter := range cell.Inbox() {
		if s.coloursOf(s.letter(letter)) == nil {
			return false
		}
	}
	return s.coloursOf(thing{node, cell.Local()}) != nil
}

// Numbered is part of [lts.Annotator]. It makes the colours of a cell from those of its local and
// its letters.
func (s *Symmetry) Numbered(node int, cell lts.Contents) error {
	sums := make([]uint32, len(s.members), MaxNodes)
	copy(sums, s.coloursOf(thing{node, cell.Local()}))
	lastSender, position := -1, uint64(0)
	for _, letter := range cell.Inbox() {
		sender, _ := s.plain.Link(letter)
		position++
		if sender != lastSender || s.shape.Unordered {
			position = 0
		}
		lastSender = sender
		for member, colour := range s.coloursOf(s.letter(letter)) {
			sums[member] += uint32(mix(position<<32 | uint64(colour)))
		}
	}
	for member, sum := range sums {
		sums[member] = uint32(mix(uint64(sum)))
	}
	_, err := s.cellColours[node].Append(sums...)
	return err
}
