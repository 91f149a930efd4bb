package reduce

import (
	"iter"

	"github.com/canvassmc/canvass/internal/store"
)

// lists are a list of numbers for each key from 0 up. They are linked lists in two arrays,
// since a slice for each of a million keys would take several times the memory.
type lists struct {
	newest []uint32 // for each key, one more than the index of its newest link, or 0
	links  []link
}

type link struct {
	value uint32
	older uint32 // as in lists.newest
}

// add puts a value in the list of a key.
func (l *lists) add(memory *store.Memory, key, value uint32) (err error) {
	if missing := int(key) + 1 - len(l.newest); missing > 0 {
		l.newest, err = store.Grow(memory, l.newest, missing)
		if err != nil {
			return err
		}
		l.newest = l.newest[:key+1]
	}
	l.links, err = store.Append(memory, l.links, link{value, l.newest[key]})
	if err == nil {
		l.newest[key] = uint32(len(l.links))
	}
	return err
}

// of yields the list of a key, newest first. Values that are added meanwhile are left out.
func (l *lists) of(key uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if int(key) >= len(l.newest) {
			return
		}
		for at := l.newest[key]; at != 0 && yield(l.links[at-1].value); {
			at = l.links[at-1].older
		}
	}
}

// hasLately reports whether a value is among the newest few of a key.
func (l *lists) hasLately(key, value uint32) bool {
	left := 8
	for other := range l.of(key) {
		left--
		if other == value || left == 0 {
			return other == value
		}
	}
	return false
}
