package value

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// This file puts the entries of a postponed map in order. They are sorted by their
// previews: how each would be encoded if it came next. Two with equal previews may
// still differ in what else refers to their memory. For example, the keys of
// {a: 0, b: 0} look alike, but only a may be a key of some other map.
//
// Such ties are broken by colour refinement. Each pending entry starts with a colour
// made from its preview. In each round, a block takes its colour from the entries
// that touch it, and an entry from the blocks that it touches.
//
// The order decides only whether equal values get equal keys. Whatever it is, values
// that differ get different keys.

// A pendingEntry is an entry of a postponed map that has not been encoded yet.
type pendingEntry struct {
	owner   region // the map
	entries *entries
	index   int

	preview []byte
	touched []region // those that it would be the first to meet
	nested  []region // the maps among them that it would postpone

	colour uint64
	alone  bool // no other pending entry touches the blocks that it does
}

func pendingEntries(owner region) []*pendingEntry {
	es := owner.entries()
	pending := make([]*pendingEntry, es.len)
	for i := range pending {
		pending[i] = &pendingEntry{owner: owner, entries: es, index: i}
	}
	return pending
}

func comparePending(a, b *pendingEntry) int {
	return cmp.Or(bytes.Compare(a.preview, b.preview), cmp.Compare(a.colour, b.colour))
}

// sortPending sorts the entries that are left of one map, and returns how many of
// them may be encoded before the rest are sorted again. The maps in later are still
// to come.
func (e *encoder) sortPending(waiting []*pendingEntry, later []int) (ready int) {
	for _, p := range waiting {
		e.preview(p)
	}
	slices.SortFunc(waiting, comparePending)
	if firstTie(waiting) == len(waiting) {
		return len(waiting)
	}
	refineColours(e.regions.all, e.allPending(waiting, later))
	slices.SortFunc(waiting, comparePending)
	// Entries that still tie are taken to be interchangeable. But once one of them
	// has come first, those that share memory with it differ from the others.
	return min(firstTie(waiting)+1, len(waiting))
}

// firstTie returns the index of the first entry whose order with the next is open
// and could matter, or len(sorted) if there is none.
func firstTie(sorted []*pendingEntry) int {
	for i := 0; i+1 < len(sorted); i++ {
		a, b := sorted[i], sorted[i+1]
		touchesOthers := len(a.touched) > 0 && !a.alone
		if touchesOthers && comparePending(a, b) == 0 {
			return i
		}
	}
	return len(sorted)
}

func (e *encoder) preview(p *pendingEntry) {
	before, trail := e.checkpoint(), e.trail
	e.trail = nil
	e.encodeEntry(p.entries, p.index)
	*p = pendingEntry{owner: p.owner, entries: p.entries, index: p.index}
	p.preview = slices.Clone(e.out[before.out:])
	for _, r := range e.regions.all[before.regions:] {
		if !r.empty() {
			p.touched = append(p.touched, r)
		}
	}
	for _, number := range e.postponed[before.postponed:] {
		p.nested = append(p.nested, e.regions.all[number])
	}
	e.rewind(before)
	e.trail = trail
}

// allPending returns waiting, then the entries of the later maps, and then those of
// all the postponed maps that these lead to. All have their previews.
func (e *encoder) allPending(waiting []*pendingEntry, later []int) []*pendingEntry {
	all := slices.Clone(waiting)
	added := map[unsafe.Pointer]bool{}
	add := func(owner region) {
		if added[owner.at] {
			return
		}
		added[owner.at] = true
		for _, p := range pendingEntries(owner) {
			e.preview(p)
			all = append(all, p)
		}
	}
	for _, number := range later {
		add(e.regions.all[number])
	}
	for i := 0; i < len(all); i++ { //nolint:intrange // The list grows.
		for _, owner := range all[i].nested {
			add(owner)
		}
	}
	return all
}

// A touch says that an entry refers to a place in a block.
type touch struct {
	entry  *pendingEntry
	nth    uint64 // 0 for the entry's own map, and from 1 for what it has touched
	block  int
	offset uint64
}

// refineColours sets the colour of each pending entry, and whether it is alone. The
// regions in seen already have their numbers.
func refineColours(seen []region, pending []*pendingEntry) {
	l, touches := findTouches(seen, pending)
	markAlone(pending, touches)
	numbers := make([]uint64, len(l.blocks))
	for i, b := range l.blocks {
		if b.first < len(seen) {
			numbers[i] = uint64(b.first + 1)
		}
	}
	for _, p := range pending {
		p.colour = hash(p.preview)
	}
	for {
		before := countColours(pending)
		blockColours := slices.Clone(numbers)
		for _, t := range touches {
			// A sum does not depend on the order of the entries.
			blockColours[t.block] += mix(t.entry.colour, t.nth, t.offset)
		}
		for _, t := range touches {
			t.entry.colour = mix(t.entry.colour, blockColours[t.block], t.offset)
		}
		if countColours(pending) <= before {
			return
		}
	}
}

func findTouches(seen []region, pending []*pendingEntry) (layout, []touch) {
	regions := slices.Clone(seen)
	var touches []touch
	for _, p := range pending {
		for nth, r := range append([]region{p.owner}, p.touched...) {
			regions = append(regions, r)
			touches = append(touches, touch{entry: p, nth: uint64(nth)})
		}
	}
	l := layOut(regions)
	for i := range touches {
		touches[i].block = l.blockOf[len(seen)+i]
		touches[i].offset = uint64(l.offset(len(seen) + i))
	}
	return l, touches
}

func markAlone(pending []*pendingEntry, touches []touch) {
	count := map[int]int{}
	for _, t := range touches {
		count[t.block]++
	}
	for _, p := range pending {
		p.alone = true
	}
	for _, t := range touches {
		if t.nth > 0 && count[t.block] > 1 {
			t.entry.alone = false
		}
	}
}

func countColours(pending []*pendingEntry) int {
	colours := map[uint64]bool{}
	for _, p := range pending {
		colours[p.colour] = true
	}
	return len(colours)
}

// mix hashes a list of numbers. Multiplying carries each bit upwards, and the shift
// carries the high bits down again.
func mix(numbers ...uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h := uint64(odd)
	for _, n := range numbers {
		h = (h ^ n) * odd
		h ^= h >> 32
	}
	return h
}
