package value

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"
)

// A Walker encodes and copies the values of one type, which it is given by address.
// No reference in a value may cover both the value and memory around it. A Walker
// is not safe for concurrent use.
type Walker struct {
	codec   *Codec
	root    *plan
	plain   bool
	encoder encoder
	tree    treeCopier
}

// NewWalker returns a walker for the values of t.
func (c *Codec) NewWalker(t reflect.Type) *Walker {
	root := c.plan(t)
	return &Walker{codec: c, root: root, plain: root.flat && root.isPlain(), encoder: encoder{codec: c}, tree: treeCopier{codec: c}}
}

// Flat reports whether assignment copies a value whole.
func (w *Walker) Flat() bool { return w.root.flat }

// MayHoldPointers reports whether a value can hold a pointer that a copy replaces.
func (w *Walker) MayHoldPointers() bool { return w.root.mayHoldPointers(map[*plan]bool{}) }

// Append appends the key of the value at v to dst. The error names the path to a
// part that has no key.
func (w *Walker) Append(dst []byte, v unsafe.Pointer) ([]byte, Shape, error) {
	if w.root.dense {
		return append(dst, bytesAt(v, w.root.size)...), Shape{Bytes: int32(min(w.root.size, math.MaxInt32))}, nil
	}
	e := &w.encoder
	e.run(dst, w.root, v)
	if e.refused != reflect.Invalid {
		path := w.codec.follow(w.root, v, nil).refused
		return dst, Shape{}, fmt.Errorf("%s%s, a %s, cannot be stored", w.root.typ, path, e.refused)
	}
	return e.out, e.shape, nil
}

// Errors returns, in a new slice, the errors that keep their identity in the value
// last given to Append.
func (w *Walker) Errors() []Pointer {
	var errors []Pointer
	for _, number := range w.encoder.errors {
		errors = append(errors, w.encoder.regions.all[number].pointer())
	}
	return errors
}

// Detach turns dst, a shallow copy of src, into a deep one with the same key. The
// two may be one value. They go on sharing constants, errors and the fields that are
// left out of the key. The shape must be that of src.
func (w *Walker) Detach(dst, src unsafe.Pointer, shape Shape, room Room) {
	if shape.Tangled {
		w.encoder.run(nil, w.root, src)
		w.encoder.copyBlocks(dst, room, nil)
		return
	}
	w.tree.room = room
	w.codec.redirectAll(&w.tree, w.root, dst)
}

// Widen gives spare capacity to the slices in the nth of the fields that can hold
// any, and returns its path, or false if there are fewer. It serves to find the slice
// whose capacity matters. The value must be a copy that is not tangled.
func (w *Walker) Widen(v unsafe.Pointer, nth int) (path string, ok bool) {
	leaves := appendLeaves(nil, leaf{plan: w.root, at: v})
	if nth >= len(leaves) {
		return "", false
	}
	w.tree.room = Roomy
	w.codec.redirectAll(&w.tree, leaves[nth].plan, leaves[nth].at)
	return joinPath([]string{leaves[nth].path}), true
}

// A leaf is a part of a value that holds references, and is no struct or pointer.
type leaf struct {
	path string
	plan *plan
	at   unsafe.Pointer
}

func appendLeaves(leaves []leaf, l leaf) []leaf {
	switch {
	case l.plan == nil || l.plan.flat || l.at == nil:
		return leaves
	case l.plan.form == pointerForm:
		return appendLeaves(leaves, leaf{l.path, l.plan.elem, targetAt(l.at)})
	case l.plan.form == structForm:
		for _, part := range l.plan.parts {
			leaves = appendLeaves(leaves, leaf{l.path + "." + part.name, part.plan, unsafe.Add(l.at, part.offset)})
		}
		return leaves
	}
	return append(leaves, l)
}

// Plain reports whether the values are data alone: flat, with no field left out and no func.
func (w *Walker) Plain() bool { return w.plain }

// Sort returns a number for the type that the value at v holds if it is an interface, and
// otherwise 0.
func (w *Walker) Sort(v unsafe.Pointer) uint64 {
	if w.root.typ.Kind() != reflect.Interface {
		return 0
	}
	held := reflect.NewAt(w.root.typ, v).Elem().Elem()
	if !held.IsValid() {
		return 0
	}
	return w.codec.plan(held.Type()).tag
}

// isPlain reports whether a flat type has no field that is left out, and no func.
func (p *plan) isPlain() bool {
	switch p.form {
	case structForm:
		return !slices.ContainsFunc(p.fields, func(f field) bool { return f.plan == nil || !f.plan.isPlain() })
	case arrayForm:
		return p.elem.isPlain()
	default:
		return p.form != opaqueForm
	}
}
