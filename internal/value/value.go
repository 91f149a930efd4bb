// Package value compares, copies and prints ordinary Go values by their
// contents, unexported fields included.
package value

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"path"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A Codec holds the rules for what counts as contents. It is safe for
// concurrent use.
type Codec struct {
	live   bool
	ignore []string

	mu    sync.Mutex
	plans map[reflect.Type]*plan
	tags  map[uint64]bool
	ready sync.Map // reflect.Type to *plan, once it is compiled whole
}

var plain = &Codec{}

// NewCodec returns a codec that leaves out the fields tagged `canvass:"-"` and
// those whose "package.Type.field" matches a pattern in ignore. A live codec identifies a
// func by its code, where any other refuses it.
func NewCodec(live bool, ignore []string) *Codec {
	if !live && len(ignore) == 0 {
		return plain
	}
	return &Codec{live: live, ignore: ignore}
}

// A plan says how to walk the values of one type.
type plan struct {
	typ     reflect.Type
	tag     uint64 // tells the type from all others inside an interface
	dense   bool   // its bytes are its contents
	flat    bool   // assignment copies it whole
	partial bool   // some field is left out
	elem    *plan
	key     *plan
	parts   []part
	traits  []trait
	scratch sync.Pool // of *entries, for a map
}

// A part is one field of a struct, or a run of dense fields if plan is nil.
type part struct {
	name         string
	offset, size uintptr
	plan         *plan
}

func (c *Codec) plan(t reflect.Type) *plan {
	if p, ok := c.ready.Load(t); ok {
		return p.(*plan)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plans == nil {
		c.plans, c.tags = map[reflect.Type]*plan{}, map[uint64]bool{}
	}
	p := c.compile(t)
	c.ready.Store(t, p)
	return p
}

func (c *Codec) compile(t reflect.Type) *plan {
	if p := c.plans[t]; p != nil {
		return p
	}
	p := &plan{typ: t, tag: c.tag(t)}
	c.plans[t] = p
	if k := t.Kind(); k < reflect.Array || k == reflect.String || k == reflect.Slice || k == reflect.Map {
		p.traits = []trait{{0, t.Size(), k, t}}
	}
	switch t.Kind() {
	case reflect.String, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		p.flat = true
	case reflect.Interface:
	case reflect.Map:
		p.key, p.elem = c.compile(t.Key()), c.compile(t.Elem())
	case reflect.Pointer, reflect.Slice:
		p.flat = t == locationType || t == sentinelType
		p.elem = c.compile(t.Elem())
	case reflect.Array:
		p.elem = c.compile(t.Elem())
		p.dense, p.flat = p.elem.dense, p.elem.flat
		for i := range uintptr(min(t.Len(), maxTraits)) {
			p.adopt(p.elem, i*t.Elem().Size())
		}
	case reflect.Struct:
		c.compileStruct(p)
	default:
		p.dense, p.flat = true, true
	}
	return p
}

func (c *Codec) compileStruct(p *plan) {
	// A unique.Handle, as in a netip.Addr, is its address.
	if p.typ.PkgPath() == "unique" {
		p.dense, p.flat = true, true
		return
	}
	flat := true
	for f := range p.typ.Fields() {
		if c.ignores(p.typ, f) {
			p.partial = true
			continue
		}
		field := c.compile(f.Type)
		flat = flat && field.flat
		p.adopt(field, f.Offset)
		last := len(p.parts) - 1
		switch {
		case !field.dense:
			p.parts = append(p.parts, part{name: f.Name, offset: f.Offset, plan: field})
		case last >= 0 && p.parts[last].plan == nil && p.parts[last].offset+p.parts[last].size == f.Offset:
			p.parts[last].size += f.Type.Size()
		default:
			p.parts = append(p.parts, part{offset: f.Offset, size: f.Type.Size()})
		}
	}
	p.flat = flat
	p.dense = p.typ.Size() == 0 || len(p.parts) == 1 && p.parts[0].size == p.typ.Size()
}

func (c *Codec) ignores(owner reflect.Type, f reflect.StructField) bool {
	return f.Tag.Get("canvass") == "-" || slices.ContainsFunc(c.ignore, func(pattern string) bool {
		matched, _ := path.Match(pattern, owner.String()+"."+f.Name)
		return matched
	})
}

// tag derives from the type's name, so that keys sort alike in every process.
func (c *Codec) tag(t reflect.Type) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, path.Join(t.PkgPath(), t.String()))
	tag := h.Sum64()
	for c.tags[tag] {
		tag++
	}
	c.tags[tag] = true
	return tag
}

// A Walker encodes and copies values of one type. It is not safe for
// concurrent use.
type Walker[T any] struct {
	root *plan
	walker
}

// NewWalker returns a walker that follows the rules of c.
func NewWalker[T any](c *Codec) *Walker[T] {
	return &Walker[T]{root: c.plan(reflect.TypeFor[T]()), walker: walker{codec: c}}
}

// Shape is what encoding a value found out about it.
type Shape struct {
	Tangled bool // two paths lead to the same memory, which Clone may not keep so
	Partial bool // it has fields that the key leaves out
}

// Append appends the key of *v to dst. Values with equal keys have equal
// contents and share memory within themselves in the same way. The error names
// the path to a part that has no key.
func (w *Walker[T]) Append(dst []byte, v *T) ([]byte, Shape, error) {
	if w.root.dense {
		return append(dst, bytesAt(unsafe.Pointer(v), w.root.typ.Size())...), Shape{}, nil
	}
	w.reset()
	w.out = dst
	w.visit(region{at: unsafe.Pointer(v), size: w.root.typ.Size(), plan: w.root})
	w.encode(w.root, unsafe.Pointer(v))
	if w.refused != "" {
		return dst, Shape{}, fmt.Errorf("%s%s cannot be stored", w.root.typ, w.refused)
	}
	w.encodeOverlaps()
	return w.out, w.shape, nil
}

// Detach turns *v, a shallow copy, into a deep one. Errors from errors.New and the
// fields left out of the key stay shared. Its slices have no spare capacity.
func (w *Walker[T]) Detach(v *T) {
	if !w.root.flat {
		w.reset()
		w.detach(w.root, unsafe.Pointer(v))
	}
}

// DetachRoomy is Detach, but leaves spare capacity in every slice.
func (w *Walker[T]) DetachRoomy(v *T) {
	w.spare = 8
	w.Detach(v)
	w.spare = 0
}

// Own is Detach for the maps and slices of *v alone: it follows no pointer.
func (w *Walker[T]) Own(v *T) {
	w.keepPointers = true
	w.Detach(v)
	w.keepPointers = false
}

type walker struct {
	codec   *Codec
	out     []byte
	shape   Shape
	refused string // the path to what cannot be stored
	seen    []region
	index   map[region]int // of seen, once that is too long to scan
	copies  []reflect.Value
	order   []int

	keepPointers bool
	spare        int
}

// A region is the memory behind a pointer, a slice or a map.
type region struct {
	at     unsafe.Pointer
	size   uintptr
	length int
	plan   *plan
}

func (w *walker) reset() {
	w.shape, w.refused, w.index = Shape{}, "", nil
	w.seen, w.copies = w.seen[:0], w.copies[:0]
}

// visit numbers regions in the order met, and reports whether r was met before.
func (w *walker) visit(r region) (int, bool) {
	const scanned = 32
	if i := slices.Index(w.seen[:min(len(w.seen), scanned)], r); i >= 0 {
		return i, true
	}
	if len(w.seen) >= scanned {
		if i, ok := w.index[r]; ok {
			return i, true
		}
		if w.index == nil {
			w.index = map[region]int{}
		}
		w.index[r] = len(w.seen)
	}
	w.seen = append(w.seen, r)
	return len(w.seen) - 1, false
}

// forget undoes the visits after the first n.
func (w *walker) forget(n int) {
	for _, r := range w.seen[n:] {
		delete(w.index, r)
	}
	w.seen = w.seen[:n]
}

func (w *walker) number(n int) { w.out = binary.AppendUvarint(w.out, uint64(n)) }

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// addressable returns a copy of v that has an address.
func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

func addressOf(v reflect.Value) unsafe.Pointer { return v.Addr().UnsafePointer() }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// regionAt returns what the pointer, slice or map at v refers to.
func regionAt(p *plan, v unsafe.Pointer) region {
	r := region{at: *(*unsafe.Pointer)(v), plan: p}
	switch p.typ.Kind() {
	case reflect.Pointer:
		r.size, r.plan = p.elem.typ.Size(), p.elem
	case reflect.Slice:
		s := (*sliceHeader)(v)
		r.size, r.length = uintptr(s.cap)*p.elem.typ.Size(), s.len
	default:
		r.size = 1
	}
	return r
}
