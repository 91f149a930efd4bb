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
