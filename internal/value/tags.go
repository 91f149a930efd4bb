package value

import (
	"hash/fnv"
	"path"
	"reflect"
	"runtime"
	"sync"
)

// A tag stands for a type or a func in a key. It is a hash of the name, so it is
// the same in every process. Only things with one name, such as the local types of
// two functions, are told apart by the order in which they are met.
var tags struct {
	known sync.Map // a reflect.Type, or the address of a func's code, to its tag
	mu    sync.Mutex
	taken map[uint64]bool
}

func typeTag(t reflect.Type) uint64 {
	if tag, ok := tags.known.Load(t); ok {
		return tag.(uint64)
	}
	return newTag(t, path.Join(t.PkgPath(), t.String()))
}

func funcTag(code uintptr) uint64 {
	if tag, ok := tags.known.Load(code); ok {
		return tag.(uint64)
	}
	return newTag(code, runtime.FuncForPC(code).Name())
}

func newTag(thing any, name string) uint64 {
	tags.mu.Lock()
	defer tags.mu.Unlock()
	if tag, ok := tags.known.Load(thing); ok {
		return tag.(uint64)
	}
	if tags.taken == nil {
		tags.taken = map[uint64]bool{}
	}
	tag := hash([]byte(name))
	for tags.taken[tag] {
		tag++
	}
	tags.taken[tag] = true
	tags.known.Store(thing, tag)
	return tag
}

func hash(data []byte) uint64 {
	h := fnv.New64a()
	h.Write(data)
	return h.Sum64()
}
