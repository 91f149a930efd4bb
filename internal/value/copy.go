package value

import (
	"reflect"
	"unsafe"
)

// Room says how much capacity the slices of a copy get. Slices that overlap other
// regions always keep the capacity that they had.
type Room uint8

// The kinds of room.
const (
	Tight Room = iota // no spare capacity
	Roomy             // some spare capacity in every slice that is not nil
	Same              // the capacity of the original
)

func (room Room) capacity(s *sliceHeader) int {
	const spare = 8
	switch room {
	case Tight:
		return s.len
	case Roomy:
		return s.len + spare
	default:
		return s.cap
	}
}

// A redirector points the references in a shallow copy at memory of its own.
type redirector interface {
	redirect(p *plan, at unsafe.Pointer)
}

// redirectAll calls r for each reference that lies in a value itself, or in what its
// interfaces hold. It skips the errors that keep their identity.
func (c *Codec) redirectAll(r redirector, p *plan, at unsafe.Pointer) {
	if p.flat {
		return
	}
	switch p.form {
	case structForm, bufferForm:
		for i := range p.parts {
			if part := &p.parts[i]; part.plan != nil {
				c.redirectAll(r, part.plan, unsafe.Add(at, part.offset))
			}
		}
	case arrayForm:
		c.redirectElems(r, p.elem, at, p.typ.Len())
	case interfaceForm:
		c.redirectInterface(r, p, at)
	default:
		if targetAt(at) != nil {
			r.redirect(p, at)
		}
	}
}

func (c *Codec) redirectElems(r redirector, elem *plan, first unsafe.Pointer, n int) {
	if elem.flat {
		return
	}
	for i := range n {
		c.redirectAll(r, elem, elemAt(elem, first, i))
	}
}

func (c *Codec) redirectInterface(r redirector, p *plan, at unsafe.Pointer) {
	slot := valueAt(p.typ, at)
	if slot.IsNil() {
		return
	}
	dynamic := c.plan(slot.Elem().Type())
	if dynamic.flat || keepsIdentity(p, dynamic) {
		return
	}
	// Copies of an interface share what it holds, so that cannot be changed in place.
	held := addressable(slot.Elem())
	c.redirectAll(r, dynamic, addressOf(held))
	slot.Set(held)
}

// fillMap redirects the entries, puts them in the map m, and releases them.
func (c *Codec) fillMap(r redirector, m reflect.Value, es *entries) {
	for i := range es.len {
		c.redirectAll(r, es.plan.key, es.key(i))
		c.redirectAll(r, es.plan.elem, es.elem(i))
		m.SetMapIndex(es.keys.Index(i), es.elems.Index(i))
	}
	es.release()
}

// A treeCopier copies a value that is not tangled. Such a value is a tree, so each
// reference simply gets new memory.
type treeCopier struct {
	codec *Codec
	room  Room
}

func (t *treeCopier) redirect(p *plan, at unsafe.Pointer) {
	slot := valueAt(p.typ, at)
	switch p.form {
	case pointerForm:
		if p.elem.size == 0 {
			return
		}
		fresh := reflect.New(p.elem.typ)
		fresh.Elem().Set(slot.Elem())
		setTarget(at, fresh.UnsafePointer())
		t.codec.redirectAll(t, p.elem, fresh.UnsafePointer())
	case sliceForm:
		fresh := reflect.MakeSlice(p.typ, slot.Len(), t.room.capacity(sliceAt(at)))
		reflect.Copy(fresh, slot)
		slot.Set(fresh)
		t.codec.redirectElems(t, p.elem, fresh.UnsafePointer(), fresh.Len())
	default:
		fresh := reflect.MakeMapWithSize(p.typ, slot.Len())
		t.codec.fillMap(t, fresh, entriesOf(p, slot))
		slot.Set(fresh)
	}
}
