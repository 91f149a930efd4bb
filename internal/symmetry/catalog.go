package symmetry

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/store"
)

// A catalog has the reactions that have been asked for, and matches each with its image.
type catalog struct {
	rules  lts.Rules
	plain  Plain
	sites  []site
	memory *store.Memory
	arena  *store.Arena

	// A reaction comes after those that first lead to its local and send its letter.
	reactions []reaction
	steps     []uint32       // the transitions of all of them
	indexes   []*store.Table // by node: from a local and one more than a letter, to a reaction

	// Scratch, for a thing and for its image.
	outlines [2][]outline
	parcels  [2][]parcel
}

type reaction struct {
	Fact
	first, end uint32 // in catalog.steps
	flags      lts.Flags
}

// An outline is a transition, with a hash of what it must have in common with its image.
type outline struct {
	transition uint32
	hash       uint64
}

// A parcel is a letter, with the link that it or its image is on.
type parcel struct {
	letter   uint32
	from, to int
}

func newCatalog(rules lts.Rules, plain Plain, memory *store.Memory) *catalog {
	c := &catalog{rules: rules, plain: plain, sites: newSites(rules, plain), memory: memory, arena: store.NewArena(memory)}
	for range rules.Shape().Nodes {
		c.indexes = append(c.indexes, store.NewTable(c.arena))
	}
	return c
}

func (c *catalog) stepsOf(r reaction) []uint32 { return c.steps[r.first:r.end] }

// indexOf returns that of the reaction of a fact, if it has one. It is safe for concurrent use.
func (c *catalog) indexOf(f Fact) (uint32, bool) { return c.indexes[f.Node].Get(f.Local, f.Letter+1) }

// find does the same, and adds the reaction if it is new.
func (c *catalog) find(f Fact, isImage bool) (_ int, err error) {
	if index, known := c.indexOf(f); known {
		return int(index), nil
	}
	r := reaction{Fact: f, first: uint32(len(c.steps))}
	c.steps, r.flags, err = c.sites[f.Node].react(c.steps, f, isImage)
	r.end = uint32(len(c.steps))
	if err == nil {
		c.reactions, err = store.Append(c.memory, c.reactions, r)
	}
	if err != nil {
		return 0, err
	}
	return len(c.reactions) - 1, c.indexes[f.Node].Put(f.Local, f.Letter+1, uint32(len(c.reactions)-1))
}

// check matches a reaction with its image, and returns a conflict if they differ. All the reactions
// before it must have been checked.
func (c *catalog) check(m *mirror, index int) error {
	fact := c.reactions[index].Fact
	image, known := m.reflect(fact)
	if !known {
		return &Conflict{A: m.a, B: m.b}
	}
	other, err := c.find(image, true)
	if err != nil || other < index || c.match(m, c.reactions[index], c.reactions[other]) {
		return err
	}
	return &Conflict{A: m.a, B: m.b, Facts: []Fact{fact, image}}
}

// match pairs off the transitions of two reactions. Their order can differ, as when a node picks
// one of its peers, so they are paired by who they send to, and only then by their order.
func (c *catalog) match(m *mirror, x, y reaction) bool {
	steps, images := c.stepsOf(x), c.stepsOf(y)
	switch {
	case x.flags != y.flags || len(steps) != len(images):
		return false
	case len(steps) <= 1:
		return len(steps) == 0 || c.matchStep(m, steps[0], images[0])
	}
	c.outlines[0] = c.outline(c.outlines[0][:0], steps, m.a, m.b)
	c.outlines[1] = c.outline(c.outlines[1][:0], images, m.a, m.a)
	return slices.EqualFunc(c.outlines[0], c.outlines[1], func(step, image outline) bool {
		return c.matchStep(m, step.transition, image.transition)
	})
}

// outline lists some transitions in the order of their outlines, with nodes a and b swapped.
func (c *catalog) outline(dst []outline, transitions []uint32, a, b int) []outline {
	for _, id := range transitions {
		kind := c.plain.Kind(id)
		hash := mix(mix(uint64(kind.Change)<<32|uint64(kind.Action)) + uint64(kind.Event)<<16 + uint64(kind.Flags))
		for _, send := range c.rules.Sends(id) {
			p := c.parcel(send.Letter, a, b)
			hash += mix(uint64(p.from+1)<<32 | uint64(p.to+1))
		}
		dst = append(dst, outline{id, hash})
	}
	slices.SortStableFunc(dst, func(x, y outline) int { return cmp.Compare(x.hash, y.hash) })
	return dst
}

func (c *catalog) parcel(letter uint32, a, b int) parcel {
	from, to := c.plain.Link(letter)
	return parcel{letter, swap(from, a, b), swap(to, a, b)}
}

// matchStep makes two transitions each other's images, with their next locals and their sends.
func (c *catalog) matchStep(m *mirror, id, image uint32) bool {
	x, y := c.rules.Transition(id), c.rules.Transition(image)
	if c.plain.Kind(id) != c.plain.Kind(image) || !m.join(m.transition(id), m.transition(image)) {
		return false
	}
	if !x.Flags.Leads() {
		return true
	}
	c.parcels[0], c.parcels[1] = c.parcels[0][:0], c.parcels[1][:0]
	for _, send := range c.rules.Sends(id) {
		c.parcels[0] = append(c.parcels[0], c.parcel(send.Letter, m.a, m.b))
	}
	for _, send := range c.rules.Sends(image) {
		c.parcels[1] = append(c.parcels[1], c.parcel(send.Letter, m.a, m.a))
	}
	return m.join(thing{int(x.Node), x.Next}, thing{int(y.Node), y.Next}) && c.matchParcels(m)
}

// matchStart does the same for the letters that are in flight at the start.
func (c *catalog) matchStart(m *mirror, start lts.Start) error {
	// The inbox of one of the two comes first, since that is the likeliest to differ.
	matches := c.matchInbox(m, start, m.a)
	for node := 0; node < len(start.Cells) && matches; node++ {
		matches = c.matchInbox(m, start, node)
	}
	if !matches {
		return &Conflict{A: m.a, B: m.b}
	}
	return nil
}

func (c *catalog) matchInbox(m *mirror, start lts.Start, node int) bool {
	c.parcels[0], c.parcels[1] = c.parcels[0][:0], c.parcels[1][:0]
	for _, letter := range start.Cells[node].Inbox() {
		c.parcels[0] = append(c.parcels[0], c.parcel(letter, m.a, m.b))
	}
	for _, letter := range start.Cells[m.node(node)].Inbox() {
		c.parcels[1] = append(c.parcels[1], c.parcel(letter, m.a, m.a))
	}
	return c.matchParcels(m)
}

// matchParcels pairs off the two lists of parcels, link by link and in order on each.
func (c *catalog) matchParcels(m *mirror) bool {
	byLink := func(x, y parcel) int { return cmp.Or(x.to-y.to, x.from-y.from) }
	slices.SortStableFunc(c.parcels[0], byLink)
	slices.SortStableFunc(c.parcels[1], byLink)
	return slices.EqualFunc(c.parcels[0], c.parcels[1], func(x, y parcel) bool {
		return byLink(x, y) == 0 && m.join(m.letter(x.letter), m.letter(y.letter))
	})
}

// mix spreads the bits of a number, by the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
