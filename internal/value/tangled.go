package value

import (
	"reflect"
	"unsafe"
)

// A blockCopier copies a value that may be tangled. It allocates each block once,
// copies the contents of every region to the same place in the new block, and then
// moves each reference by as much as its block has moved.
type blockCopier struct {
	codec *Codec
	room  Room
	layout
	// replace has the pointers that are to point elsewhere than at a copy.
	replace map[Pointer]unsafe.Pointer
	// moved has the new address of each block, or nil for one that stays in place.
	moved []unsafe.Pointer
}

// copyBlocks makes dst, a shallow copy of the value just encoded, a deep one.
func (e *encoder) copyBlocks(dst unsafe.Pointer, room Room, replace map[Pointer]unsafe.Pointer) {
	c := &blockCopier{codec: e.codec, room: room, layout: layOut(e.regions.all), replace: replace}
	c.moved = make([]unsafe.Pointer, len(c.blocks))
	for i, pinned := range e.pinnedBlocks(&c.layout) {
		switch {
		case i == c.blockOf[0]:
			c.moved[i] = dst
		case !pinned:
			c.moved[i] = c.allocateBlock(&c.blocks[i])
		}
	}
	// All contents are copied before any reference is moved, since copying one region
	// would undo the moves in another that it overlaps.
	for number, r := range c.regions {
		if to := c.destination(number); to != nil && r.form != mapForm {
			assignElems(r.plan.typ, to, r.at, r.length)
		}
	}
	for number := range c.regions {
		c.redirectRegion(number)
	}
}

// pinnedBlocks says for each block whether it must stay where it is, because an
// error leads to it. The root is never pinned.
func (e *encoder) pinnedBlocks(l *layout) []bool {
	pinned := make([]bool, len(l.blocks))
	pin := func(number int) (changed bool) {
		b := l.blockOf[number]
		if b == noBlock || b == l.blockOf[0] || pinned[b] {
			return false
		}
		pinned[b] = true
		return true
	}
	changed := false
	for _, number := range e.errors {
		changed = pin(number) || changed
	}
	for changed {
		changed = false
		for _, link := range e.links {
			if pinned[l.blockOf[link.from]] {
				changed = pin(link.to) || changed
			}
		}
	}
	return pinned
}

// allocateBlock returns memory of the right type, which the garbage collector needs
// to find the pointers in it. Either the block's lead covers it all, or the block is
// part of an array that several slices cover. Both ways, it is a row of the lead's
// innermost elements.
func (c *blockCopier) allocateBlock(b *block) unsafe.Pointer {
	lead := &b.lead
	if lead.form == mapForm {
		return reflect.MakeMap(lead.plan.typ).UnsafePointer()
	}
	if lead.form == sliceForm && b.members == 1 {
		was := sliceHeader{len: lead.length, cap: int(lead.size / lead.plan.size)}
		return allocate(lead.plan.typ, c.room.capacity(&was))
	}
	unit := lead.plan
	for unit.form == arrayForm {
		unit = unit.elem
	}
	return allocate(unit.typ, int((b.size+unit.size-1)/unit.size))
}

// destination returns where the copy of a region is, or nil if it is not copied.
func (c *blockCopier) destination(number int) unsafe.Pointer {
	b := c.blockOf[number]
	if b == noBlock || c.moved[b] == nil {
		return nil
	}
	return unsafe.Add(c.moved[b], c.offset(number))
}

func (c *blockCopier) redirectRegion(number int) {
	r, to := &c.regions[number], c.destination(number)
	switch {
	case to == nil:
	case r.form != mapForm:
		c.codec.redirectElems(c, r.plan, to, r.length)
	case number == c.blocks[c.blockOf[number]].first:
		// A map that is held under two types is two regions, but is filled once.
		c.codec.fillMap(c, valueAt(r.plan.typ, unsafe.Pointer(&to)), r.entries())
	}
}

// redirect may be called twice for a reference that lies in two regions. The second
// call finds an address that is in no block, and leaves it alone.
func (c *blockCopier) redirect(p *plan, at unsafe.Pointer) {
	r := regionAt(p, at)
	if r.size == 0 {
		if p.form == sliceForm {
			(&treeCopier{c.codec, c.room}).redirect(p, at)
		}
		return
	}
	if target, ok := c.replace[r.pointer()]; ok && p.form == pointerForm {
		setTarget(at, target)
		return
	}
	i, found := c.blockAt(r.at)
	if !found || c.moved[i] == nil {
		return
	}
	b := &c.blocks[i]
	setTarget(at, unsafe.Add(c.moved[i], r.start()-b.lead.start()))
	if p.form == sliceForm && b.members == 1 {
		sliceAt(at).cap = c.room.capacity(sliceAt(at))
	}
}
