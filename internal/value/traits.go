package value

import (
	"reflect"
	"unsafe"
)

// A trait is a simple field, which may lie in nested structs and arrays.
type trait struct {
	offset, size uintptr
	kind         reflect.Kind
	typ          reflect.Type
}

const maxTraits = 16

// ownTrait returns the one trait of a simple type, and nil for any other.
func ownTrait(t reflect.Type) []trait {
	kind := t.Kind()
	isScalar := kind < reflect.Array
	if isScalar || kind == reflect.String || kind == reflect.Slice || kind == reflect.Map {
		return []trait{{size: t.Size(), kind: kind, typ: t}}
	}
	return nil
}

// adoptTraits gives p the traits of a part of it.
func (p *plan) adoptTraits(part *plan, offset uintptr) {
	for _, t := range part.traits[:min(len(part.traits), maxTraits-len(p.traits))] {
		t.offset += offset
		p.traits = append(p.traits, t)
	}
}

// Traits appends a number for each simple field of the value at v: its value, or its
// length if it has one. They say roughly what kind of value it is, and do not identify
// it. Unlike the other methods, it is safe for concurrent use.
func (w *Walker) Traits(dst []uint64, v unsafe.Pointer) []uint64 {
	p := w.root
	if p.form == interfaceForm {
		held := valueAt(p.typ, v).Elem()
		if !held.IsValid() {
			return dst
		}
		p = w.codec.plan(held.Type())
		v = addressOf(addressable(held))
	}
	if p.form == pointerForm {
		p = p.elem
		v = targetAt(v)
	}
	if v == nil {
		return dst
	}
	for i := range p.traits {
		t := &p.traits[i]
		dst = append(dst, t.read(unsafe.Add(v, t.offset)))
	}
	return dst
}

func (t *trait) read(at unsafe.Pointer) uint64 {
	switch {
	case t.kind == reflect.Slice:
		return uint64(sliceAt(at).len)
	case t.kind == reflect.Map:
		return uint64(valueAt(t.typ, at).Len())
	case t.kind == reflect.String:
		return fold(stringAt(at))
	case t.size == 8:
		return *(*uint64)(at)
	}
	return fold(bytesAt(at, t.size))
}

// fold makes a number of the first bytes of s.
func fold[S string | []byte](s S) uint64 {
	var n uint64
	for i := range min(len(s), 16) {
		n = n*257 + uint64(s[i])
	}
	return n
}
