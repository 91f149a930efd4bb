package value

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"
)

// The entries of a map must be encoded in an order that does not depend on the
// map's own. Where keys are integers, strings and the like, that is the order of
// their encodings. Other keys, such as pointers, may differ and yet look alike.
// Their maps are postponed until the rest of the value has been encoded, because by
// then most such pointers have a number. See ties.go for the others.

// entries holds the keys and elements of a map at addresses of their own.
type entries struct {
	plan        *plan
	keys, elems reflect.Value // slices, which may be longer than the map
	len         int
	spans       []span // scratch
}

// A span says where the encoding of an entry's key is in the output.
type span struct{ entry, start, end int }

// entriesOf reads a map. The caller may release the result when done with it.
func entriesOf(p *plan, m reflect.Value) *entries {
	es, _ := p.scratch.Get().(*entries)
	if n := m.Len(); es == nil || es.keys.Len() < n {
		es = &entries{
			plan:  p,
			keys:  reflect.MakeSlice(reflect.SliceOf(p.key.typ), n, n),
			elems: reflect.MakeSlice(reflect.SliceOf(p.elem.typ), n, n),
		}
	}
	es.len = 0
	for it := m.MapRange(); it.Next(); {
		es.keys.Index(es.len).SetIterKey(it)
		es.elems.Index(es.len).SetIterValue(it)
		es.len++
	}
	return es
}

// entries reads the map that is the region r.
func (r *region) entries() *entries {
	return entriesOf(r.plan, valueAt(r.plan.typ, unsafe.Pointer(&r.at)))
}

func (es *entries) key(i int) unsafe.Pointer { return elemAt(es.plan.key, es.keys.UnsafePointer(), i) }
func (es *entries) elem(i int) unsafe.Pointer {
	return elemAt(es.plan.elem, es.elems.UnsafePointer(), i)
}
func (es *entries) release() { es.plan.scratch.Put(es) }

// mapBytes estimates the memory of a map with n entries. A map has a header, room
// for at least eight entries, and on average half as much room again as it uses.
func mapBytes(p *plan, n int) int {
	const header, leastRoom = 48, 8
	return header + max(leastRoom, n+n/2)*int(1+p.key.size+p.elem.size)
}

func (e *encoder) encodeMap(p *plan, m reflect.Value) {
	e.number(m.Len())
	e.shape.grow(mapBytes(p, m.Len()))
	if m.Len() == 0 {
		return
	}
	if !p.key.distinct {
		e.postponed = append(e.postponed, e.inside)
		return
	}
	es := entriesOf(p, m)
	for _, s := range e.sortByKey(es) {
		e.encodeEntry(es, s.entry)
	}
	es.release()
}

func (e *encoder) sortByKey(es *entries) []span {
	before, trail := e.checkpoint(), e.trail
	e.trail = nil
	es.spans = es.spans[:0]
	for i := range es.len {
		start := len(e.out)
		e.encode(es.plan.key, es.key(i))
		es.spans = append(es.spans, span{i, start, len(e.out)})
	}
	slices.SortFunc(es.spans, func(a, b span) int {
		return bytes.Compare(e.out[a.start:a.end], e.out[b.start:b.end])
	})
	e.rewind(before)
	e.trail = trail
	return es.spans
}

func (e *encoder) encodeEntry(es *entries, i int) {
	if e.trail != nil {
		e.enter("[]")
		defer e.leave()
	}
	e.encode(es.plan.key, es.key(i))
	e.encode(es.plan.elem, es.elem(i))
}

// encodePostponed writes the entries of the postponed maps, which may hold more.
func (e *encoder) encodePostponed() {
	for done := 0; done < len(e.postponed); done++ { //nolint:intrange // The list grows.
		e.inside = e.postponed[done]
		e.returnTo(e.inside)
		waiting := pendingEntries(e.regions.all[e.inside])
		for len(waiting) > 0 {
			ready := e.sortPending(waiting, e.postponed[done+1:])
			for _, p := range waiting[:ready] {
				e.encodeEntry(p.entries, p.index)
			}
			waiting = waiting[ready:]
		}
	}
}
