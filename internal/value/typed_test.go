package value

import (
	"reflect"
	"unsafe"
)

// Typed is a [Walker] for the values of T, for callers that have a *T. Its methods
// are those of the Walker.
type Typed[T any] struct{ *Walker }

// For returns a walker for the values of T.
func For[T any](c *Codec) Typed[T] { return Typed[T]{c.NewWalker(reflect.TypeFor[T]())} }

// Copy assigns *src to *dst, and then calls [Walker.Detach].
func (t Typed[T]) Copy(dst, src *T, shape Shape, room Room) {
	*dst = *src
	if !t.root.flat {
		t.Detach(unsafe.Pointer(dst), unsafe.Pointer(src), shape, room)
	}
}

// Append is [Walker.Append].
func (t Typed[T]) Append(dst []byte, v *T) ([]byte, Shape, error) {
	return t.Walker.Append(dst, unsafe.Pointer(v))
}

// Diff is [Walker.Diff].
func (t Typed[T]) Diff(v *T, key []byte) (path string, differs bool) {
	return t.Walker.Diff(unsafe.Pointer(v), key)
}

// Hidden is [Walker.Hidden].
func (t Typed[T]) Hidden(a, b *T) []string {
	return t.Walker.Hidden(unsafe.Pointer(a), unsafe.Pointer(b))
}

// Alike is [Walker.Alike].
func (t Typed[T]) Alike(a, b *T) bool { return t.Walker.Alike(unsafe.Pointer(a), unsafe.Pointer(b)) }

// Widen is [Walker.Widen].
func (t Typed[T]) Widen(v *T, nth int) (path string, ok bool) {
	return t.Walker.Widen(unsafe.Pointer(v), nth)
}

// Pointers is [Walker.Pointers].
func (t Typed[T]) Pointers(v *T) []Pointer { return t.Walker.Pointers(unsafe.Pointer(v)) }

// Substitute is [Walker.Substitute].
func (t Typed[T]) Substitute(v *T, s *Swap) { t.Walker.Substitute(unsafe.Pointer(v), s) }

// Traits is [Walker.Traits].
func (t Typed[T]) Traits(dst []uint64, v *T) []uint64 { return t.Walker.Traits(dst, unsafe.Pointer(v)) }
