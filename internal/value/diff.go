package value

import (
	"math"
	"math/cmplx"
	"reflect"
	"unsafe"
)

// Diff reports whether the value at v has another key than the one given, and if
// so, the path to the first difference. That is "" for the value as a whole.
func (w *Walker) Diff(v unsafe.Pointer, key []byte) (path string, differs bool) {
	t := w.codec.follow(w.root, v, key)
	return t.where, t.differs
}

// Hidden returns the paths of the ignored fields in which two values with equal keys
// differ.
func (w *Walker) Hidden(a, b unsafe.Pointer) []string {
	ours := w.codec.follow(w.root, a, nil).ignored
	theirs := w.codec.follow(w.root, b, nil).ignored
	var paths []string
	for i := range min(len(ours), len(theirs)) {
		if !w.codec.newComparison(true).alike(ours[i].value, theirs[i].value) {
			paths = append(paths, ours[i].path)
		}
	}
	return paths
}

// Alike reports whether two values have equal contents, however they share memory.
func (w *Walker) Alike(a, b unsafe.Pointer) bool {
	return w.codec.newComparison(false).alike(valueAt(w.root.typ, a), valueAt(w.root.typ, b))
}

// A comparison is like reflect.DeepEqual, but errs towards "alike" where it cannot
// tell. It never looks behind a reference that both sides share, which may lead to a
// logger that another goroutine is using.
type comparison struct {
	codec       *Codec
	withIgnored bool
	started     map[referencePair]bool
}

type referencePair struct {
	typ    reflect.Type
	a, b   unsafe.Pointer
	length int
}

func (c *Codec) newComparison(withIgnored bool) *comparison {
	return &comparison{codec: c, withIgnored: withIgnored, started: map[referencePair]bool{}}
}

func (c *comparison) alike(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return c.referencesAlike(a, b)
	case reflect.Interface:
		return c.alike(a.Elem(), b.Elem())
	case reflect.Array:
		return c.elemsAlike(a, b)
	case reflect.Struct:
		return c.fieldsAlike(a, b)
	case reflect.Func:
		return a.Pointer() == b.Pointer()
	case reflect.Chan, reflect.UnsafePointer:
		return a.IsNil() == b.IsNil()
	default:
		return a.Equal(b) || isNaN(a) && isNaN(b)
	}
}

func isNaN(v reflect.Value) bool {
	return v.CanFloat() && math.IsNaN(v.Float()) || v.CanComplex() && cmplx.IsNaN(v.Complex())
}

func (c *comparison) referencesAlike(a, b reflect.Value) bool {
	if a.IsNil() || b.IsNil() {
		return a.IsNil() == b.IsNil()
	}
	pair := referencePair{typ: a.Type(), a: a.UnsafePointer(), b: b.UnsafePointer()}
	if a.Kind() != reflect.Pointer {
		if a.Len() != b.Len() {
			return false
		}
		pair.length = a.Len()
	}
	if pair.a == pair.b || c.started[pair] {
		return true
	}
	c.started[pair] = true
	switch a.Kind() {
	case reflect.Pointer:
		return c.alike(a.Elem(), b.Elem())
	case reflect.Slice:
		return c.elemsAlike(a, b)
	default:
		return c.entriesAlike(a, b)
	}
}

func (c *comparison) elemsAlike(a, b reflect.Value) bool {
	for i := range a.Len() {
		if !c.alike(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func (c *comparison) fieldsAlike(a, b reflect.Value) bool {
	for i, f := range c.codec.plan(a.Type()).fields {
		counts := f.role == stateRole || f.role == ignoredRole && c.withIgnored
		if counts && !c.alike(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func (c *comparison) entriesAlike(a, b reflect.Value) bool {
	// Keys such as pointers differ from copy to copy, so their entries cannot be paired.
	canPair := c.codec.plan(a.Type().Key()).distinct
	for key, elem := range a.Seq2() {
		other := b.MapIndex(key)
		if (canPair || other.IsValid()) && !c.alike(elem, other) {
			return false
		}
	}
	return true
}
