package value

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// An encoder writes the key of a value, and notes what it meets on the way. A key
// has three parts:
//
//  1. the contents, depth first, in which a reference is nil, or new and followed
//     by its contents, or the number of a region already met;
//  2. the entries of the maps that were postponed (see maps.go);
//  3. where each region that overlaps another lies in its block.
type encoder struct {
	codec    *Codec
	unranked bool   // leave out the ranks of errors
	trail    *trail // if set, it follows the path to what is being encoded

	out     []byte
	shape   Shape
	refused reflect.Kind // of the first thing met that has no key

	regions   regionList
	links     []link
	errors    []int // the regions of the errors that keep their identity
	postponed []int // the regions of the maps whose entries are still to come

	inside  int  // the region being encoded
	inError bool // it was reached through an error
}

// A link says that one region holds a reference to another.
type link struct{ from, to int }

// What a reference starts with in a key.
const (
	refNil = iota
	refNew
	refSeen // plus the number of the region
)

// run appends the key of the value at an address to dst, and leaves it in e.out.
func (e *encoder) run(dst []byte, p *plan, at unsafe.Pointer) {
	e.rewind(checkpoint{})
	e.out = dst
	e.shape.grow(int(p.size))
	e.inside = e.regions.add(pointee(p, at))
	e.encode(p, at)
	e.encodePostponed()
	e.encodeOverlaps()
}

// A checkpoint lets an encoder try something out, and then take it back.
type checkpoint struct {
	out, regions, links, errors, postponed int

	shape   Shape
	refused reflect.Kind
}

func (e *encoder) checkpoint() checkpoint {
	return checkpoint{
		out: len(e.out), regions: len(e.regions.all), links: len(e.links), errors: len(e.errors), postponed: len(e.postponed),
		shape: e.shape, refused: e.refused,
	}
}

func (e *encoder) rewind(to checkpoint) {
	e.out = e.out[:to.out]
	e.regions.truncate(to.regions)
	e.links = e.links[:to.links]
	e.errors = e.errors[:to.errors]
	e.postponed = e.postponed[:to.postponed]
	e.shape = to.shape
	e.refused = to.refused
}

func (e *encoder) number(n int)   { e.out = binary.AppendUvarint(e.out, uint64(n)) }
func (e *encoder) tag(tag uint64) { e.out = binary.BigEndian.AppendUint64(e.out, tag) }
func (e *encoder) raw(b []byte)   { e.out = append(e.out, b...) }

func (e *encoder) text(s string) {
	e.number(len(s))
	e.out = append(e.out, s...)
	e.shape.grow(len(s))
}

func (e *encoder) encode(p *plan, at unsafe.Pointer) {
	if p.dense && e.trail == nil {
		e.raw(bytesAt(at, p.size))
		return
	}
	switch p.form {
	case scalarForm:
		e.raw(bytesAt(at, p.size))
	case stringForm:
		e.text(stringAt(at))
	case structForm:
		e.encodeStruct(p, at)
	case arrayForm:
		e.encodeElems(p.elem, at, p.typ.Len())
	case interfaceForm:
		e.encodeInterface(p, at)
	case pointerForm, sliceForm, mapForm:
		e.encodeReference(p, at)
	case opaqueForm:
		e.encodeOpaque(p, at)
	case constantForm:
		e.encodeConstant(p, at)
	case bufferForm:
		e.encodeBuffer(p, at)
	}
}

func (e *encoder) encodeStruct(p *plan, at unsafe.Pointer) {
	if e.trail != nil {
		e.followFields(p, at)
		return
	}
	if p.partial {
		e.shape.Partial = true
	}
	for i := range p.parts {
		part := &p.parts[i]
		if part.plan == nil {
			e.raw(bytesAt(unsafe.Add(at, part.offset), part.size))
		} else {
			e.encode(part.plan, unsafe.Add(at, part.offset))
		}
	}
}

func (e *encoder) encodeElems(elem *plan, first unsafe.Pointer, n int) {
	switch {
	case e.trail != nil:
		e.followElems(elem, first, n)
	case elem.dense:
		e.raw(bytesAt(first, uintptr(n)*elem.size))
	default:
		for i := range n {
			e.encode(elem, elemAt(elem, first, i))
		}
	}
}

func (e *encoder) encodeInterface(p *plan, at unsafe.Pointer) {
	held := valueAt(p.typ, at).Elem()
	if !held.IsValid() {
		e.number(refNil)
		return
	}
	dynamic := e.codec.plan(held.Type())
	e.number(refNew)
	e.tag(dynamic.tag)
	e.shape.grow(int(dynamic.size))
	if e.trail != nil {
		e.enter(".(" + held.Type().String() + ")")
		defer e.leave()
	}
	box := addressOf(addressable(held))
	if keepsIdentity(p, dynamic) {
		e.encodeError(dynamic, box)
	} else {
		e.encode(dynamic, box)
	}
}

// encodeReference returns the number of the region, if the reference is not nil.
func (e *encoder) encodeReference(p *plan, at unsafe.Pointer) (number int) {
	r := regionAt(p, at)
	if r.at == nil {
		e.number(refNil)
		return 0
	}
	if e.inError && r.size > 0 && !p.frozen && p.typ != errorsType {
		e.shape.MutableError = true
	}
	number, seen := e.regions.find(r)
	if seen && !r.empty() {
		e.links = append(e.links, link{e.inside, number})
		e.number(refSeen + number)
		// A standard error is neither changed nor copied, so sharing one tangles nothing.
		if !p.frozen {
			e.noteShared(&r)
		}
		return number
	}
	number = e.addRegion(r)
	e.number(refNew)
	outer := e.inside
	e.inside = number
	switch p.form {
	case pointerForm:
		e.encode(p.elem, r.at)
	case sliceForm:
		e.number(r.length)
		e.encodeElems(p.elem, r.at, r.length)
	default:
		e.encodeMap(p, valueAt(p.typ, at))
	}
	e.inside = outer
	return number
}

// addRegion gives r a number. Even a region of size 0 gets one, so that the numbers
// do not depend on whether an empty slice has capacity.
func (e *encoder) addRegion(r region) int {
	number := e.regions.add(r)
	e.links = append(e.links, link{e.inside, number})
	e.shape.grow(int(r.size))
	if e.trail != nil {
		e.trail.noteRegion(number)
	}
	return number
}

func (e *encoder) noteShared(r *region) {
	e.shape.Tangled = true
	if r.form == sliceForm {
		e.shape.SharedSlice = true
		e.shape.Partial = true // the key leaves out its capacity
	}
}

func (e *encoder) encodeOpaque(p *plan, at unsafe.Pointer) {
	switch {
	case targetAt(at) == nil:
		e.number(refNil)
	case p.typ.Kind() == reflect.Func && e.codec.live:
		e.shape.Partial = true // the key leaves out the variables of a closure
		e.number(refNew)
		e.tag(funcTag(valueAt(p.typ, at).Pointer()))
	case e.refused == reflect.Invalid:
		e.refused = p.typ.Kind()
		if e.trail != nil {
			e.trail.refused = e.trail.generalPath()
		}
	}
}

// encodeOverlaps records the regions that share part of their memory, such as two
// slices of one array: a write through one shows in the other.
func (e *encoder) encodeOverlaps() {
	if !e.regions.anyOverlap() {
		return
	}
	l := layOut(e.regions.all)
	for number, b := range l.blockOf {
		if b == noBlock || l.blocks[b].members == 1 {
			continue
		}
		e.returnTo(number)
		e.noteShared(&l.regions[number])
		e.number(number)
		e.number(l.blocks[b].first)
		e.number(int(l.offset(number)))
		e.number(l.regions[number].length)
	}
}
