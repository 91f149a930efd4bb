// Package value gives ordinary Go values a key, a copy and a text, unexported
// fields included, so that users write no hash, clone or equality.
//
// Its words:
//
//   - The key of a value is a string of bytes. Values with equal keys have equal
//     contents, and share memory within themselves in the same way. A key holds
//     no address.
//   - A plan says how to walk the values of one type.
//   - A reference is a pointer, a slice or a map, and its region is the memory
//     that it refers to. A block is a group of regions that overlap.
//   - A value is tangled if two of its references lead to the same memory.
//   - A constant, such as a time zone, never changes, and is never copied.
//   - A pointer is made once if every run of a handler finds the same one, as with
//     a package variable. Otherwise it is fresh.
//   - A path, such as "Log[2].Term", leads from a value to a part of it.
//
// A [Codec] holds the rules, and a [Walker] applies them to one type.
package value

import (
	"math"
	"reflect"
	"sync"
)

// A Codec holds the rules for what counts as contents, and what has been learned
// about the pointers of one system. It is safe for concurrent use.
type Codec struct {
	live     bool
	patterns []*pattern

	mu    sync.Mutex // guards plans
	plans map[reflect.Type]*plan
	ready sync.Map // reflect.Type to *plan, once it is compiled whole

	ranks     ranks
	originals originals
}

// NewCodec returns a codec that leaves out the fields tagged `canvass:"-"`, and
// those whose "package.Type.field" matches a pattern in ignore. A live codec knows
// a func by its code, where any other refuses it.
func NewCodec(live bool, ignore []string) *Codec {
	c := &Codec{live: live, plans: map[reflect.Type]*plan{}}
	for _, text := range ignore {
		c.patterns = append(c.patterns, newPattern(text))
	}
	return c
}

// A Shape is what encoding a value found out about it.
type Shape struct {
	// Tangled says that two references lead to the same memory.
	Tangled bool
	// SharedSlice says that one of those is a slice. Its capacity then decides
	// whether an append shows through the other.
	SharedSlice bool
	// MutableError says that the value holds an error that could be changed. Errors
	// are not copied, so the change would show in every copy.
	MutableError bool
	// Partial says that the key leaves out something that could matter.
	Partial bool
	// Bytes is an estimate of the memory that the value holds.
	Bytes int32
}

// grow counts some more bytes, as far as they fit.
func (s *Shape) grow(bytes int) { s.Bytes = int32(min(int64(s.Bytes)+int64(bytes), math.MaxInt32)) }
