package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// A time zone fills caches as it is used, and package time compares it by
// address, so it is known by its name and never copied.
var locationType = reflect.TypeFor[*time.Location]()

// An error from errors.New never changes, and is told from another by its address.
var sentinelType = reflect.TypeOf(io.EOF)

// What a reference starts with in a key. Anything higher points back.
const (
	refNil = iota
	refNew
	refSeen
)

func (w *walker) encode(p *plan, v unsafe.Pointer) {
	if p.dense {
		w.out = append(w.out, bytesAt(v, p.typ.Size())...)
		return
	}
	switch p.typ.Kind() {
	case reflect.String:
		w.text(*(*string)(v))
	case reflect.Struct:
		w.encodeStruct(p, v)
	case reflect.Array:
		w.encodeElems(p.elem, v, p.typ.Len())
	case reflect.Interface:
		w.encodeInterface(p, v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		w.encodeReference(p, v)
	default:
		switch {
		case *(*unsafe.Pointer)(v) == nil:
			w.number(refNil)
		case p.typ.Kind() == reflect.Func && w.codec.live:
			w.shape.Partial = true
			w.number(int(reflect.NewAt(p.typ, v).Elem().Pointer()))
		default:
			w.refused = ", a " + p.typ.Kind().String() + ","
		}
	}
}

func (w *walker) text(s string) {
	w.number(len(s))
	w.out = append(w.out, s...)
}

func (w *walker) encodeStruct(p *plan, v unsafe.Pointer) {
	w.shape.Partial = w.shape.Partial || p.partial
	for i := range p.parts {
		f := &p.parts[i]
		if f.plan == nil {
			w.out = append(w.out, bytesAt(unsafe.Add(v, f.offset), f.size)...)
		} else if w.encode(f.plan, unsafe.Add(v, f.offset)); w.refused != "" {
			w.refused = "." + f.name + w.refused
			return
		}
	}
}

func (w *walker) encodeElems(elem *plan, v unsafe.Pointer, n int) {
	size := elem.typ.Size()
	if elem.dense {
		w.out = append(w.out, bytesAt(v, uintptr(n)*size)...)
		return
	}
	for i := range uintptr(n) {
		if w.encode(elem, unsafe.Add(v, i*size)); w.refused != "" {
			w.refused = "[]" + w.refused
			return
		}
	}
}

func (w *walker) encodeInterface(p *plan, v unsafe.Pointer) {
	held := reflect.NewAt(p.typ, v).Elem().Elem()
	if !held.IsValid() {
		w.number(refNil)
		return
	}
	dynamic := w.codec.plan(held.Type())
	w.number(refNew)
	w.out = binary.BigEndian.AppendUint64(w.out, dynamic.tag)
	if w.encode(dynamic, addressOf(addressable(held))); w.refused != "" {
		w.refused = ".(" + held.Type().String() + ")" + w.refused
	}
}

func (w *walker) encodeReference(p *plan, v unsafe.Pointer) {
	r := regionAt(p, v)
	if r.at == nil {
		w.number(refNil)
		return
	}
	if p.typ == locationType {
		w.number(refNew)
		w.text((*time.Location)(r.at).String())
		return
	}
	if p.typ == sentinelType {
		w.number(refNew)
		w.encode(p.elem, r.at) // first, so that keys sort alike in every process
		w.out = binary.BigEndian.AppendUint64(w.out, uint64(uintptr(r.at)))
		return
	}
	if r.size > 0 {
		if i, seen := w.visit(r); seen {
			w.shape.Tangled, w.shape.Partial = true, w.shape.Partial || p.typ.Kind() == reflect.Slice
			w.number(refSeen + i)
			return
		}
	}
	w.number(refNew)
	switch p.typ.Kind() {
	case reflect.Pointer:
		w.encode(p.elem, r.at)
	case reflect.Slice:
		w.number(r.length)
		w.encodeElems(p.elem, r.at, r.length)
	default:
		w.encodeMap(p, reflect.NewAt(p.typ, v).Elem())
	}
}

// entries holds the keys and elements of a map at addresses of their own.
type entries struct {
	keys, elems reflect.Value // slices
	sorted      []entry
}

type entry struct{ index, start, end int }

// entriesOf reads m. The caller puts the result back in p.scratch.
func entriesOf(p *plan, m reflect.Value) *entries {
	es, _ := p.scratch.Get().(*entries)
	if n := m.Len(); es == nil || es.keys.Len() < n {
		es = &entries{
			keys:  reflect.MakeSlice(reflect.SliceOf(p.key.typ), n, n),
			elems: reflect.MakeSlice(reflect.SliceOf(p.elem.typ), n, n),
		}
	}
	es.sorted = es.sorted[:0]
	for it := m.MapRange(); it.Next(); {
		i := len(es.sorted)
		es.keys.Index(i).SetIterKey(it)
		es.elems.Index(i).SetIterValue(it)
		es.sorted = append(es.sorted, entry{index: i})
	}
	return es
}

func (w *walker) encodeMap(p *plan, m reflect.Value) {
	w.number(m.Len())
	if m.Len() == 0 {
		return
	}
	es := entriesOf(p, m)
	defer p.scratch.Put(es)
	keys, elems := es.keys.UnsafePointer(), es.elems.UnsafePointer()
	keySize, elemSize := int(p.key.typ.Size()), int(p.elem.typ.Size())

	// Keys are encoded twice, first only to sort them: regions must be numbered
	// in an order that does not depend on the map's.
	mark, seen := len(w.out), len(w.seen)
	for i := range es.sorted {
		es.sorted[i].start = len(w.out)
		w.encode(p.key, unsafe.Add(keys, i*keySize))
		es.sorted[i].end = len(w.out)
		w.forget(seen)
	}
	slices.SortFunc(es.sorted, func(a, b entry) int {
		return bytes.Compare(w.out[a.start:a.end], w.out[b.start:b.end])
	})
	w.out = w.out[:mark]
	for _, e := range es.sorted {
		if w.refused == "" {
			w.encode(p.key, unsafe.Add(keys, e.index*keySize))
		}
		if w.refused == "" {
			w.encode(p.elem, unsafe.Add(elems, e.index*elemSize))
		}
	}
	if w.refused != "" {
		w.refused = "[]" + w.refused
	}
}

func anyOverlap(regions []region) bool {
	for i := range regions {
		for j := range i {
			if a, b := &regions[i], &regions[j]; uintptr(a.at)-uintptr(b.at) < b.size || uintptr(b.at)-uintptr(a.at) < a.size {
				return true
			}
		}
	}
	return false
}

// encodeOverlaps records the regions that share part of their memory, such as
// two slices of one array: a write through one shows in the other.
func (w *walker) encodeOverlaps() {
	if len(w.seen) <= 8 && !anyOverlap(w.seen) {
		return
	}
	start := func(i int) uintptr { return uintptr(w.seen[i].at) }
	w.order = w.order[:0]
	for i := range w.seen {
		w.order = append(w.order, i)
	}
	slices.SortFunc(w.order, func(i, j int) int { return cmp.Or(cmp.Compare(start(i), start(j)), i-j) })
	var overlaps [][3]int
	for k, i := range w.order {
		for _, j := range w.order[k+1:] {
			if start(j) >= start(i)+w.seen[i].size {
				break
			}
			overlaps = append(overlaps, [3]int{i, j, int(start(j) - start(i))})
		}
	}
	slices.SortFunc(overlaps, func(a, b [3]int) int { return slices.Compare(a[:], b[:]) })
	for _, o := range overlaps {
		// The key leaves out capacity, which here says how far an append reaches.
		w.shape = Shape{Tangled: true, Partial: true}
		for _, n := range o {
			w.number(n)
		}
	}
}
