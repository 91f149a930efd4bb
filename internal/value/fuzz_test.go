package value_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/internal/value"
)

// An object can refer to others, and to their parts, in every way that Go has.
type object struct {
	ID    int
	Cells [4]int
	Pair  [2]*object
	Cell  *int
	Slice []int
	Peers []*object
	Set   map[*object]int
	Any   any
}

type boxed struct {
	To    *object
	Slice []int
}

const (
	objectCount = 4
	opSize      = 4
)

// build makes a graph by a program of operations, each of four bytes, and returns
// its root.
func build(program []byte) *object {
	var objects [objectCount]*object
	for i := range objects {
		objects[i] = &object{ID: i}
	}
	// Only slices lead to these arrays, so no one region covers them.
	loose, loosePeers := make([]int, 6), slices.Concat(objects[:], objects[:2])
	for op := range slices.Chunk(program, opSize) {
		if len(op) < opSize {
			break
		}
		a, b, n := objects[op[1]%objectCount], objects[op[2]%objectCount], int(op[3])
		from, to := n%3, n%3+n/3%3
		switch op[0] % 14 {
		case 0:
			a.Cells[n%4] = n
		case 1:
			a.Pair[n%2] = b
		case 2:
			a.Cell = &b.Cells[n%4]
		case 3:
			a.Cell = &loose[n%6]
		case 4:
			a.Slice = b.Cells[from:to]
		case 5:
			a.Slice = loose[from : to : to+n/9%3]
		case 6:
			a.Slice = b.Slice
		case 7:
			a.Peers = b.Pair[n%2:]
		case 8:
			a.Peers = loosePeers[from : to : to+n/9%3]
		case 9:
			if a.Set == nil {
				a.Set = map[*object]int{}
			}
			a.Set[b] = n % 2
		case 10:
			a.Set = b.Set
		case 11:
			a.Any = b
		case 12:
			a.Any = boxed{b, b.Slice}
		default:
			a.Any = n
		}
	}
	return objects[0]
}

// A tour is what plain Go can see of a graph. It owes nothing to the codec.
type tour struct {
	text    strings.Builder
	objects []*object
	cells   []*int
	slots   []**object
	sets    []map[*object]int
}

func tourOf(root *object) *tour {
	t := &tour{}
	t.visit(root)
	return t
}

// number returns the index of p in the list, which it adds p to if need be.
func number[T comparable](list *[]T, p T) int {
	if !slices.Contains(*list, p) {
		*list = append(*list, p)
	}
	return slices.Index(*list, p)
}

func (t *tour) note(facts ...any) { fmt.Fprintln(&t.text, facts...) }

func (t *tour) visitCells(cells []int) {
	t.note("cells", cells == nil, len(cells))
	for i := range cells {
		t.note(number(&t.cells, &cells[i]), cells[i])
	}
}

func (t *tour) visitSlots(slots []*object) {
	t.note("slots", slots == nil, len(slots))
	for i := range slots {
		t.note(number(&t.slots, &slots[i]))
		t.visit(slots[i])
	}
}

func (t *tour) visitSet(set map[*object]int) {
	t.note("set", set == nil, len(set))
	if set == nil {
		return
	}
	same := func(other map[*object]int) bool { return fmt.Sprintf("%p", other) == fmt.Sprintf("%p", set) }
	t.note(slices.IndexFunc(t.sets, same))
	t.sets = append(t.sets, set)
	for _, key := range slices.SortedFunc(maps.Keys(set), func(a, b *object) int { return a.ID - b.ID }) {
		t.note(set[key])
		t.visit(key)
	}
}

func (t *tour) visit(o *object) {
	if o == nil || slices.Contains(t.objects, o) {
		t.note("seen", slices.Index(t.objects, o))
		return
	}
	t.objects = append(t.objects, o)
	t.note("object", o.ID, o.Cell == nil)
	t.visitCells(o.Cells[:])
	t.visitSlots(o.Pair[:])
	if o.Cell != nil {
		t.note(number(&t.cells, o.Cell), *o.Cell)
	}
	t.visitCells(o.Slice)
	t.visitSlots(o.Peers)
	t.visitSet(o.Set)
	t.note(fmt.Sprintf("%T", o.Any))
	switch held := o.Any.(type) {
	case *object:
		t.visit(held)
	case boxed:
		t.visit(held.To)
		t.visitCells(held.Slice)
	default:
		t.note(held)
	}
}

// scribble writes through every reference of the graph.
func (t *tour) scribble() {
	for i, cell := range t.cells {
		*cell += i + 1
	}
	for i, slot := range t.slots {
		*slot = t.objects[i%len(t.objects)]
	}
	for _, set := range t.sets {
		set[t.objects[0]] += 2
	}
}

func describe(root *object) string { return tourOf(root).text.String() }

func FuzzCodec(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 300 {
		program := make([]byte, opSize*(1+i%40))
		_, _ = random.Read(program)
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, program []byte) {
		program = program[:min(len(program), 64*opSize)]
		for _, room := range []value.Room{value.Tight, value.Roomy, value.Same} {
			checkCopy(t, program, room)
		}
		checkNeighbours(t, program)
	})
}

func checkCopy(t *testing.T, program []byte, room value.Room) {
	w, original := value.For[object](plain), build(program)
	key, _ := keyOf(t, w, original)
	before := describe(original)
	c := copyOf(t, original, room)
	if len(program)%(16*opSize) == 0 {
		runtime.GC() // which would free what a block of the wrong type points to
	}
	if got, _ := keyOf(t, w, c); got != key || describe(c) != before {
		t.Fatalf("room %d: the copy differs from the original", room)
	}
	tourOf(c).scribble()
	if describe(original) != before {
		t.Fatalf("room %d: a write to the copy shows in the original", room)
	}
	tourOf(original).scribble()
	if describe(original) != describe(c) {
		t.Fatalf("room %d: the same writes have other effects on the copy", room)
	}
}

// checkNeighbours compares the graph with those that are one operation short of it.
func checkNeighbours(t *testing.T, program []byte) {
	w := value.For[object](plain)
	key, _ := keyOf(t, w, build(program))
	if again, _ := keyOf(t, w, build(program)); again != key {
		t.Fatal("one program gives two keys")
	}
	description := describe(build(program))
	for i := 0; i+opSize <= len(program); i += opSize {
		other := build(slices.Concat(program[:i], program[i+opSize:]))
		if otherKey, _ := keyOf(t, w, other); otherKey == key && describe(other) != description {
			t.Fatalf("without operation %d the graph differs, but its key does not", i/opSize)
		}
	}
}
