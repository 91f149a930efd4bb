package value

import (
	"reflect"
	"unsafe"
)

// The accessors in this file read and write a value, given its address. Unlike
// package reflect alone, they reach unexported fields.

func valueAt(t reflect.Type, at unsafe.Pointer) reflect.Value { return reflect.NewAt(t, at).Elem() }

func bytesAt(at unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(at), size) }

func stringAt(at unsafe.Pointer) string { return *(*string)(at) }

// targetAt returns where the pointer, slice, map, func or channel at an address
// points. All of those begin with a pointer.
func targetAt(at unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(at) }

func setTarget(at, target unsafe.Pointer) { *(*unsafe.Pointer)(at) = target }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func sliceAt(at unsafe.Pointer) *sliceHeader { return (*sliceHeader)(at) }

// elemAt returns the address of element i of an array that starts at first.
func elemAt(elem *plan, first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*elem.size)
}

// addressable returns a shallow copy of v that has an address.
func addressable(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

func addressOf(v reflect.Value) unsafe.Pointer { return v.Addr().UnsafePointer() }

// allocate returns the address of an array of n zero elements.
func allocate(elem reflect.Type, n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(elem), n, n).UnsafePointer()
}

// assignElems makes a shallow copy of n elements.
func assignElems(elem reflect.Type, dst, src unsafe.Pointer, n int) {
	reflect.Copy(reflect.SliceAt(elem, dst, n), reflect.SliceAt(elem, src, n))
}
