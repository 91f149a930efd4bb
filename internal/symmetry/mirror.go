package symmetry

import (
	"fmt"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A thing has an image in a mirror. Its kind is its node if it is a local. The two kinds after
// the nodes are letters and transitions.
type thing struct {
	kind int
	id   uint32
}

// A mirror swaps nodes a and b. One goroutine may add images while others read those that they
// have been told of.
type mirror struct {
	a, b   int
	nodes  int
	images []store.Array[uint32] // by kind: one more than the id of each image, or 0
}

func newMirror(a, b, nodes int) *mirror {
	return &mirror{a, b, nodes, make([]store.Array[uint32], nodes+2)}
}

func (m *mirror) letter(id uint32) thing     { return thing{m.nodes, id} }
func (m *mirror) transition(id uint32) thing { return thing{m.nodes + 1, id} }

// swap returns the image of a node, or of a kind of thing.
func swap(node, a, b int) int {
	switch node {
	case a:
		return b
	case b:
		return a
	}
	return node
}

func (m *mirror) node(node int) int { return swap(node, m.a, m.b) }

// image returns that of a thing, if it has one yet. The locals that the nodes start in are
// each other's images.
func (m *mirror) image(t thing) (thing, bool) {
	if t.id == 0 && t.kind < m.nodes {
		return thing{m.node(t.kind), 0}, true
	}
	images := m.images[t.kind].All()
	if int(t.id) >= len(images) {
		return thing{}, false
	}
	return thing{m.node(t.kind), images[t.id] - 1}, images[t.id] != 0
}

// of returns the image of a thing that is known to have one.
func (m *mirror) of(t thing) thing {
	image, _ := m.image(t)
	return image
}

// join makes two things each other's images, or returns false if one has another.
func (m *mirror) join(x, y thing) bool {
	if image, known := m.image(x); known {
		return image == y
	}
	if _, known := m.image(y); known {
		return false
	}
	*slot(&m.images[x.kind], int(x.id)) = y.id + 1
	*slot(&m.images[y.kind], int(y.id)) = x.id + 1
	return true
}

// slot returns an element of an array on the heap, which it lengthens with zeros if need be.
func slot(array *store.Array[uint32], index int) *uint32 {
	var zeros [16]uint32
	for array.Len() <= index {
		_, _ = array.Append(zeros[:]...) // the memory of a search runs out long before that can fail
	}
	return array.At(uint32(index))
}

// A Fact is about how a local reacts to a letter, or with [lts.None] on its own.
type Fact struct {
	Node          int
	Local, Letter uint32
}

// reflect returns the image of a fact, if its local and its letter have theirs.
func (m *mirror) reflect(f Fact) (Fact, bool) {
	local, known := m.image(thing{f.Node, f.Local})
	if f.Letter == lts.None || !known {
		return Fact{local.kind, local.id, lts.None}, known
	}
	letter, known := m.image(m.letter(f.Letter))
	return Fact{local.kind, local.id, letter.id}, known
}

// A Conflict says that nodes A and B are not interchangeable.
type Conflict struct {
	A, B int
	// Facts are two that should be each other's images, and are not. There are none if it is the
	// letters in flight at the start that differ.
	Facts []Fact
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("nodes %d and %d are not interchangeable", c.A+1, c.B+1)
}
