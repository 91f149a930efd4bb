package symmetry

import (
	"encoding/binary"
	"iter"
	"slices"
)

// A Local is one with its node.
type Local struct {
	Node int
	ID   uint32
}

// Locals returns the orbit of a local.
func (s *Symmetry) Locals(first Local) (orbit []Local) {
	for _, t := range s.orbit(thing{first.Node, first.ID}) {
		orbit = append(orbit, Local{t.kind, t.id})
	}
	return orbit
}

// Letters returns the orbit of a letter, as far as that is known. No search may be under way.
func (s *Symmetry) Letters(first uint32) (orbit []uint32) {
	for _, t := range s.orbit(s.letter(first)) {
		orbit = append(orbit, t.id)
	}
	return orbit
}

func (s *Symmetry) orbit(first thing) []thing {
	orbit, listed := []thing{first}, map[thing]bool{first: true}
	for i := 0; i < len(orbit); i++ {
		for _, m := range s.mirrors {
			if image, known := m.image(orbit[i]); known && !listed[image] {
				listed[image] = true
				orbit = append(orbit, image)
			}
		}
	}
	return orbit
}

// Spread adds to a set of nodes every class that has a node in it.
func (s *Symmetry) Spread(set []bool) {
	for _, class := range s.classes {
		if slices.ContainsFunc(class, func(node int) bool { return set[node] }) {
			for _, node := range class {
				set[node] = true
			}
		}
	}
}

// Lineups list the images of a lineup, which is a local for each node, for one goroutine.
type Lineups struct {
	*Symmetry
	all     []uint32 // those listed, one after another
	origins []origin // of each
	listed  map[string]bool
	key     []byte
}

// An origin says that a lineup is the image of an earlier one.
type origin struct {
	parent int
	via    *mirror
}

// NewLineups returns a lister.
func (s *Symmetry) NewLineups() *Lineups { return &Lineups{Symmetry: s, listed: map[string]bool{}} }

// Images yields a lineup's images, numbered from 1, and skips any that equals an earlier one on the marked nodes.
// Mark each class wholly or not at all.
func (l *Lineups) Images(lineup []uint32, nodes []bool) iter.Seq2[int, []uint32] {
	return func(yield func(int, []uint32) bool) {
		clear(l.listed)
		l.all = append(l.all[:0], lineup...)
		l.origins = append(l.origins[:0], origin{})
		l.listed[string(l.keyOf(lineup, nodes))] = true
		for parent := 0; parent < len(l.origins); parent++ { //nolint:intrange // The list grows.
			for _, m := range l.mirrors {
				if image := l.add(parent, m, nodes); image != nil && !yield(len(l.origins)-1, image) {
					return
				}
			}
		}
	}
}

// add lists the image of an earlier lineup and returns it, or nil if one like it is listed.
func (l *Lineups) add(parent int, m *mirror, nodes []bool) []uint32 {
	end := len(l.all)
	for node := range nodes {
		source := m.node(node)
		l.all = append(l.all, m.of(thing{source, l.all[parent*len(nodes)+source]}).id)
	}
	image := l.all[end:]
	key := l.keyOf(image, nodes)
	if l.listed[string(key)] {
		l.all = l.all[:end]
		return nil
	}
	l.listed[string(key)] = true
	l.origins = append(l.origins, origin{parent, m})
	return image
}

func (l *Lineups) keyOf(lineup []uint32, nodes []bool) []byte {
	l.key = l.key[:0]
	for node, counts := range nodes {
		if counts {
			l.key = binary.AppendUvarint(l.key, uint64(lineup[node]))
		}
	}
	return l.key
}

// Swaps returns those that make the image with some number, of the last that were listed.
func (l *Lineups) Swaps(image int) (swaps []Swap) {
	for ; image != 0; image = l.origins[image].parent {
		swaps = append(swaps, Swap{l.origins[image].via.a, l.origins[image].via.b})
	}
	slices.Reverse(swaps)
	return swaps
}
