package value

import (
	"reflect"
	"unsafe"
)

func (w *walker) detach(p *plan, v unsafe.Pointer) {
	if p.flat {
		return
	}
	switch p.typ.Kind() {
	case reflect.Struct:
		for _, f := range p.parts {
			if f.plan != nil {
				w.detach(f.plan, unsafe.Add(v, f.offset))
			}
		}
	case reflect.Array:
		w.detachElems(p.elem, v, p.typ.Len())
	case reflect.Interface:
		if slot := reflect.NewAt(p.typ, v).Elem(); !slot.IsNil() {
			held := addressable(slot.Elem())
			w.detach(w.codec.plan(held.Type()), addressOf(held))
			slot.Set(held)
		}
	default:
		w.detachReference(p, v)
	}
}

func (w *walker) detachElems(elem *plan, v unsafe.Pointer, n int) {
	for i := 0; i < n && !elem.flat; i++ {
		w.detach(elem, unsafe.Add(v, uintptr(i)*elem.typ.Size()))
	}
}

func (w *walker) detachReference(p *plan, v unsafe.Pointer) {
	r := regionAt(p, v)
	if r.at == nil || w.keepPointers && p.typ.Kind() == reflect.Pointer {
		return
	}
	slot := reflect.NewAt(p.typ, v).Elem()
	if r.size == 0 {
		if w.spare > 0 && p.typ.Kind() == reflect.Slice {
			slot.Set(reflect.MakeSlice(p.typ, r.length, r.length+w.spare))
		}
		return
	}
	if i, seen := w.visit(r); seen {
		slot.Set(w.copies[i])
		return
	}
	var fresh reflect.Value
	switch p.typ.Kind() {
	case reflect.Pointer:
		fresh = reflect.New(p.elem.typ)
		fresh.Elem().Set(slot.Elem())
		w.copies = append(w.copies, fresh)
		w.detach(p.elem, fresh.UnsafePointer())
	case reflect.Slice:
		fresh = reflect.MakeSlice(p.typ, r.length, r.length+w.spare)
		reflect.Copy(fresh, slot)
		w.copies = append(w.copies, fresh)
		w.detachElems(p.elem, fresh.UnsafePointer(), r.length)
	default:
		fresh = reflect.MakeMapWithSize(p.typ, slot.Len())
		w.copies = append(w.copies, fresh)
		es := entriesOf(p, slot)
		w.detachElems(p.key, es.keys.UnsafePointer(), len(es.sorted))
		w.detachElems(p.elem, es.elems.UnsafePointer(), len(es.sorted))
		for i := range es.sorted {
			fresh.SetMapIndex(es.keys.Index(i), es.elems.Index(i))
		}
		p.scratch.Put(es)
	}
	slot.Set(fresh)
}
