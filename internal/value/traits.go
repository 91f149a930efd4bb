package value

import (
	"reflect"
	"unsafe"
)

// Traits appends a number for each simple field of *v: its value, or its length if
// it has one. They say roughly what kind of value it is, and do not identify it.
// Unlike the other methods, it is safe for concurrent use.
func (w *Walker[T]) Traits(dst []uint64, v *T) []uint64 {
	p, at := w.root, unsafe.Pointer(v)
	if p.typ.Kind() == reflect.Interface {
		held := reflect.NewAt(p.typ, at).Elem().Elem()
		if !held.IsValid() {
			return dst
		}
		p, at = w.codec.plan(held.Type()), addressOf(addressable(held))
	}
	if p.typ.Kind() == reflect.Pointer {
		if p, at = p.elem, *(*unsafe.Pointer)(at); at == nil {
			return dst
		}
	}
	for i := range p.traits {
		t := &p.traits[i]
		var n uint64
		switch field := unsafe.Add(at, t.offset); {
		case t.kind == reflect.Slice:
			n = uint64((*sliceHeader)(field).len)
		case t.kind == reflect.Map:
			n = uint64(reflect.NewAt(t.typ, field).Elem().Len())
		case t.kind == reflect.String:
			n = fold(*(*string)(field))
		case t.size == 8:
			n = *(*uint64)(field)
		default:
			n = fold(unsafe.String((*byte)(field), t.size))
		}
		dst = append(dst, n)
	}
	return dst
}

func fold(s string) (n uint64) {
	for i := range min(len(s), 16) {
		n = n*257 + uint64(s[i])
	}
	return n
}

type trait struct {
	offset, size uintptr
	kind         reflect.Kind
	typ          reflect.Type
}

const maxTraits = 16

// adopt gives p the traits of a part of it.
func (p *plan) adopt(part *plan, offset uintptr) {
	for _, t := range part.traits[:min(len(part.traits), maxTraits-len(p.traits))] {
		t.offset += offset
		p.traits = append(p.traits, t)
	}
}
