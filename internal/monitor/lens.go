package monitor

import (
	"math"
	"reflect"

	"github.com/canvassmc/canvass/internal/host"
)

// A Lens shows a claim only some view of each node.
type Lens struct {
	View func(*host.Node) reflect.Value
	// Anonymous says that the claim cannot tell which node has which view, nor which are down.
	Anonymous bool
}

// Hides reports whether two states, of one node or of two, are sure to look the same through the
// lens. They are not if a view panics.
func (l *Lens) Hides(a, b *host.Node) bool {
	defer func() { _ = recover() }()
	return (l.Anonymous || a.Down == b.Down) && identical(l.View(a), l.View(b), 0)
}

// identical is stricter than [reflect.DeepEqual], which takes two errors with the same text for one.
// Here a pointer is identical only to itself.
func identical(a, b reflect.Value, depth int) bool {
	const deepest = 64 // a slice or a map can hold itself
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() || depth > deepest {
		return !a.IsValid() && !b.IsValid()
	}
	all := func(count int, part func(reflect.Value, int) reflect.Value) bool {
		for i := range count {
			if !identical(part(a, i), part(b, i), depth+1) {
				return false
			}
		}
		return true
	}
	switch a.Kind() {
	case reflect.Struct:
		return all(a.NumField(), reflect.Value.Field)
	case reflect.Array:
		return all(a.Len(), reflect.Value.Index)
	case reflect.Slice:
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && all(a.Len(), reflect.Value.Index)
	case reflect.Map:
		keys := a.MapKeys()
		return a.IsNil() == b.IsNil() && a.Len() == b.Len() && all(len(keys), func(m reflect.Value, i int) reflect.Value { return m.MapIndex(keys[i]) })
	case reflect.Interface:
		return identical(a.Elem(), b.Elem(), depth+1)
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Func:
		return a.IsNil() && b.IsNil()
	default:
		return a.Equal(b)
	}
}
