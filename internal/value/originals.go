package value

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// An original is a pointer that is made once and is no error. A copy of a value
// holds a look-alike in its place: another pointer, to the same type and contents.
// Code that compares the two goes wrong on a copy, and a [Swap] finds that out.

// Originals beyond these limits are not recorded, to keep a Swap cheap.
const (
	maxOriginals  = 256
	maxLookAlikes = 8 // originals with equal contents
)

type originals struct {
	mu    sync.Mutex
	known *originalSet
}

// An originalSet never changes: to add to it is to replace it.
type originalSet struct {
	all        []Pointer
	byContents map[string][]int // indices in all
	types      map[*plan]bool
	depth      int // the most that have equal contents
}

func (o *originals) load() *originalSet {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.known
}

// Pointers returns the pointers in the value at v that a copy would replace, apart
// from those into the value itself.
func (w *Walker) Pointers(v unsafe.Pointer) []Pointer {
	var pointers []Pointer
	for _, number := range w.copiedPointers(v) {
		pointers = append(pointers, w.encoder.regions.all[number].pointer())
	}
	return pointers
}

// copiedPointers encodes a value, and returns the regions of its Pointers.
func (w *Walker) copiedPointers(v unsafe.Pointer) []int {
	if w.root.flat {
		return nil
	}
	w.encoder.run(nil, w.root, v)
	l := layOut(w.encoder.regions.all)
	pinned := w.encoder.pinnedBlocks(&l)
	var numbers []int
	for number, b := range l.blockOf {
		if l.regions[number].form == pointerForm && b != noBlock && b != l.blockOf[0] && !pinned[b] {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// AddOriginal records that a pointer is made once.
func (c *Codec) AddOriginal(p Pointer) {
	c.originals.mu.Lock()
	defer c.originals.mu.Unlock()
	old := c.originals.known
	if old == nil {
		old = &originalSet{byContents: map[string][]int{}, types: map[*plan]bool{}}
	}
	if len(old.all) == maxOriginals || slices.Contains(old.all, p) {
		return
	}
	contents := c.Contents(p)
	if len(old.byContents[contents]) == maxLookAlikes {
		return
	}
	set := &originalSet{all: slices.Concat(old.all, []Pointer{p}), byContents: maps.Clone(old.byContents), types: maps.Clone(old.types)}
	set.byContents[contents] = slices.Concat(old.byContents[contents], []int{len(old.all)})
	set.types[p.elem] = true
	set.depth = max(old.depth, len(set.byContents[contents]))
	c.originals.known = set
}

// A Swap is an experiment in two halves, which shows whether some code compares a
// pointer with an original. In the first half, each look-alike is replaced by a
// decoy, which is a private copy of its original. In the second, it is replaced by
// the original itself, unless the code wrote to the decoy. Look-alikes are merged in
// the same way in both halves, so only the address of an original can make the
// results differ.
type Swap struct {
	codec *Codec
	set   *originalSet
	nth   int // which to take of the originals that have equal contents

	standIns []any                      // for each original, made when first needed
	used     map[int]string             // the contents of each original that was asked for
	safe     map[Pointer]unsafe.Pointer // the originals that stand for themselves
	paths    []string
}

// Swaps returns enough swaps to try every original. It is empty while none is known.
func (c *Codec) Swaps() []*Swap {
	set := c.originals.load()
	if set == nil {
		return nil
	}
	swaps := make([]*Swap, set.depth)
	for nth := range swaps {
		swaps[nth] = &Swap{codec: c, set: set, nth: nth, used: map[int]string{}}
	}
	return swaps
}

// Substitute replaces the look-alikes in the value at v, which must be a copy.
func (w *Walker) Substitute(v unsafe.Pointer, s *Swap) {
	replace := map[Pointer]unsafe.Pointer{}
	var numbers []int // of the regions that an original replaces
	for _, number := range w.copiedPointers(v) {
		p := w.encoder.regions.all[number].pointer()
		original, found := s.originalOf(p)
		if !found {
			continue
		}
		replace[p] = s.standIn(original).at
		if s.standIn(original) == s.set.all[original] {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) > 0 {
		s.notePaths(w.codec.follow(w.root, v, nil), numbers)
	}
	if len(replace) > 0 {
		w.encoder.copyBlocks(v, Same, replace)
	}
}

func (s *Swap) originalOf(p Pointer) (index int, found bool) {
	if !s.set.types[p.elem] {
		return 0, false
	}
	contents := s.codec.Contents(p)
	candidates := s.set.byContents[contents]
	if len(candidates) == 0 {
		return 0, false
	}
	index = candidates[min(s.nth, len(candidates)-1)]
	s.used[index] = contents
	return index, true
}

func (s *Swap) standIn(index int) Pointer {
	if s.standIns == nil {
		// The originals are copied together, to keep what they share with each other.
		for _, p := range s.set.all {
			s.standIns = append(s.standIns, reflect.NewAt(p.elem.typ, p.at).Interface())
		}
		e, at := encoder{codec: s.codec}, unsafe.Pointer(&s.standIns)
		e.run(nil, s.codec.plan(reflect.TypeFor[[]any]()), at)
		e.copyBlocks(at, Same, s.safe)
	}
	return Pointer{s.set.all[index].elem, reflect.ValueOf(s.standIns[index]).UnsafePointer()}
}

// UseOriginals ends the first half, and reports whether the second is worth running:
// some decoy was used, and has not changed.
func (s *Swap) UseOriginals() bool {
	safe := map[Pointer]unsafe.Pointer{}
	for index, contents := range s.used {
		if s.codec.Contents(s.standIn(index)) == contents {
			original := s.set.all[index]
			safe[original] = original.at
		}
	}
	s.safe = safe
	s.standIns = nil
	return len(safe) > 0
}

func (s *Swap) notePaths(t *trail, numbers []int) {
	for _, number := range numbers {
		if path := joinPath(t.regions[number]); !slices.Contains(s.paths, path) {
			s.paths = append(s.paths, path)
		}
	}
}

// Paths returns where originals have been put in the second half.
func (s *Swap) Paths() []string { return s.paths }
