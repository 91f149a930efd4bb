package value_test

import (
	"bytes"
	"container/list"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/canvassmc/canvass/internal/value"
)

var plain = value.NewCodec(false, nil)

func keyOf[T any](t *testing.T, w value.Typed[T], v *T) (string, value.Shape) {
	t.Helper()
	key, shape, err := w.Append(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return string(key), shape
}

func copyOf[T any](t *testing.T, v *T, room value.Room) *T {
	t.Helper()
	w, c := value.For[T](plain), new(T)
	_, shape := keyOf(t, w, v)
	w.Copy(c, v, shape, room)
	return c
}

type item struct{ N int }

type vertex struct{ Edges map[*vertex]bool }

// ring returns one of n vertices, each with an edge to both its neighbours.
func ring(n int) *vertex {
	vertices := make([]*vertex, n)
	for i := range vertices {
		vertices[i] = &vertex{Edges: map[*vertex]bool{}}
	}
	for i, v := range vertices {
		v.Edges[vertices[(i+1)%n]] = true
		v.Edges[vertices[(i+n-1)%n]] = true
	}
	return vertices[0]
}

// twoSets returns two sets of three items that look alike, with some in common.
func twoSets(common int) any {
	sets := [2]map[*item]bool{{}, {}}
	for i := range 3 {
		p := &item{}
		sets[0][p] = true
		if i >= common {
			p = &item{}
		}
		sets[1][p] = true
	}
	return sets
}

// marked returns a slice, and a set of pointers to some of its elements.
func marked(indices ...int) any {
	items, set := make([]item, 4), map[*item]bool{}
	for _, i := range indices {
		set[&items[i]] = true
	}
	return []any{set, items}
}

func afterReading(contents string, read func(*bytes.Buffer)) any {
	b := bytes.NewBufferString(contents)
	read(b)
	return b
}

func posix(longest bool) any {
	re := regexp.MustCompile("a|ab")
	if longest {
		re.Longest()
	}
	return re
}

var handled = [2]*item{{}, {}}

// Each of these makes a value that differs from all the others.
var distinctValues = map[string]func() any{
	"nil slice":         func() any { return []int(nil) },
	"empty slice":       func() any { return make([]int, 0, 3) },
	"empty, then twice": func() any { p := &item{}; return []any{make([]int, 0, 3), p, p} },
	"one empty twice":   func() any { s := make([]int, 0, 3); return [][]int{s, s} },
	"two empty":         func() any { return [][]int{make([]int, 0, 3), make([]int, 0, 3)} },
	"overlap by one":    func() any { s := make([]int, 4); return [][]int{s[:2], s[1:3]} },
	"overlap by two":    func() any { s := make([]int, 4); return [][]int{s[:2], s[2:4]} },
	"zone +3":           func() any { return time.Unix(0, 0).In(time.FixedZone("", 3*3600)) },
	"zone +5":           func() any { return time.Unix(0, 0).In(time.FixedZone("", 5*3600)) },
	"UTC":               func() any { return time.UTC },
	"Local":             func() any { return time.Local },
	"named UTC":         func() any { return time.FixedZone("UTC", 0) },
	"IPv4":              func() any { return netip.MustParseAddr("10.0.0.1") },
	"IPv4 in IPv6":      func() any { return netip.MustParseAddr("::ffff:10.0.0.1") },
	"with a zone":       func() any { return netip.MustParseAddr("::ffff:10.0.0.1%eth0") },
	"handle of a":       func() any { return unique.Make(handled[0]) },
	"handle of b":       func() any { return unique.Make(handled[1]) },
	"type int":          func() any { return reflect.TypeFor[int]() },
	"type item":         func() any { return reflect.TypeFor[item]() },
	"first match":       func() any { return posix(false) },
	"longest match":     func() any { return posix(true) },
	"buffer":            func() any { return bytes.NewBufferString("c") },
	"buffer after a":    func() any { return afterReading("ac", func(b *bytes.Buffer) { b.Next(1) }) },
	"buffer after b":    func() any { return afterReading("bc", func(b *bytes.Buffer) { b.Next(1) }) },
	"buffer after rune": func() any { return afterReading("bc", func(b *bytes.Buffer) { _, _, _ = b.ReadRune() }) },
	"one error twice":   func() any { err := errors.New("x"); return []error{err, err} },
	"two errors":        func() any { return []error{errors.New("x"), errors.New("x")} },
	"joined errors":     func() any { return errors.Join(io.EOF, fmt.Errorf("%w, %w", io.EOF, io.ErrNoProgress)) },
	"NaN keys 1 2":      func() any { return map[float64]int{math.NaN(): 1, math.NaN(): 2} },
	"NaN keys 1 1":      func() any { return map[float64]int{math.NaN(): 1, math.NaN(): 1} },
	"interface keys":    func() any { return map[any]int{1: 1, "1": 2, item{1}: 3, &item{1}: 4, &item{1}: 5} },
	"sets apart":        func() any { return twoSets(0) },
	"sets meet in 1":    func() any { return twoSets(1) },
	"sets meet in 2":    func() any { return twoSets(2) },
	"marks 0 1":         func() any { return marked(0, 1) },
	"marks 0 2":         func() any { return marked(0, 2) },
	"ring of 5":         func() any { return ring(5) },
	"ring of 40":        func() any { return ring(40) },
}

func TestKeysAreEqualJustForEqualValues(t *testing.T) {
	w, owners := value.For[any](plain), map[string]string{}
	for name, build := range distinctValues {
		key, _ := keyOf(t, w, new(build()))
		if other, taken := owners[key]; taken {
			t.Errorf("%s has the key of %s", name, other)
		}
		owners[key] = name
		for i := range 30 {
			again := copyOf(t, new(build()), value.Room(i%3))
			if got, _ := keyOf(t, w, again); got != key {
				t.Fatalf("a copy of %s has another key", name)
			}
			if path, differs := w.Diff(again, []byte(key)); differs {
				t.Fatalf("a copy of %s differs at %q", name, path)
			}
		}
	}
}

func TestABufferForgetsWhatHasBeenRead(t *testing.T) {
	w := value.For[any](plain)
	want, _ := keyOf[any](t, w, new(any(bytes.NewBufferString("cd"))))
	used := afterReading("abc", func(b *bytes.Buffer) { b.Next(2); b.WriteString("d") })
	if got, _ := keyOf(t, w, &used); got != want {
		t.Errorf("the key is %q, want %q", got, want)
	}
}

func TestACopyKeepsPointersIntoItself(t *testing.T) {
	type node struct {
		text  strings.Builder
		queue list.List
		last  *list.Element
	}
	original := &node{}
	original.text.WriteString("a")
	original.queue.PushBack(1)
	original.last = original.queue.PushBack(2)

	c := copyOf(t, original, value.Tight)
	c.text.WriteString("b")
	c.queue.Remove(c.last)
	if got := fmt.Sprintf("%s %d, %s %d", &c.text, c.queue.Len(), &original.text, original.queue.Len()); got != "ab 1, a 2" {
		t.Errorf("the copy and the original are %s", got)
	}
}

func TestCapacitiesOfACopy(t *testing.T) {
	type node struct {
		Alone []int
		A, B  *item
	}
	for _, tangled := range []bool{false, true} {
		n := node{Alone: make([]int, 1, 4), A: &item{}}
		if tangled {
			n.B = n.A
		}
		for room, want := range map[value.Room]int{value.Tight: 1, value.Roomy: 9, value.Same: 4} {
			if got := cap(copyOf(t, &n, room).Alone); got != want {
				t.Errorf("tangled %v, room %d: the capacity is %d, want %d", tangled, room, got, want)
			}
		}
	}
}

type failure struct{ Tries []int }

func (*failure) Error() string { return "failure" }

func TestErrorsAreNotCopied(t *testing.T) {
	type message struct {
		Tries    []int
		Typed    *failure
		Err      error
		Standard any
	}
	err := &failure{Tries: []int{1}}
	c := copyOf(t, &message{err.Tries, err, err, io.EOF}, value.Tight)
	if !errors.Is(c.Err, err) || c.Typed != err || &c.Tries[0] != &err.Tries[0] || c.Standard != any(io.EOF) {
		t.Errorf("the copy is %+v", c)
	}
	if c := copyOf(t, &message{Typed: err}, value.Tight); c.Typed == err {
		t.Error("a pointer that is not held as an error is shared")
	}
}

func TestRanksTellErrorsApart(t *testing.T) {
	codec := value.NewCodec(false, nil)
	w, keys := value.For[error](codec), map[string]bool{}
	for _, madeOnce := range []bool{false, false, true, true} {
		err := errors.New("EOF")
		keyOf(t, w, &err)
		if madeOnce {
			codec.RankError(w.Errors()[0])
		}
		key, _ := keyOf(t, w, &err)
		keys[key] = true
	}
	if len(keys) != 3 {
		t.Errorf("two fresh errors and two that are made once have %d keys, want 3", len(keys))
	}
}

func TestShapes(t *testing.T) {
	type ignoring struct {
		N int `canvass:"-"`
	}
	p, s := &item{}, make([]int, 2)
	for _, c := range []struct {
		v    any
		want value.Shape
	}{
		{[]*item{p, {}}, value.Shape{}},
		{[]*item{p, p}, value.Shape{Tangled: true}},
		{[]any{p, &p.N}, value.Shape{Tangled: true}},
		{[]any{s, &s[1]}, value.Shape{Tangled: true, SharedSlice: true, Partial: true}},
		{[]error{io.EOF, errors.Join(io.EOF)}, value.Shape{}},
		{fmt.Errorf("%w", &failure{}), value.Shape{MutableError: true}},
		{ignoring{}, value.Shape{Partial: true}},
		{struct{ XXX_sizecache int32 }{}, value.Shape{}}, //nolint:revive // Protobuf names it so.
	} {
		_, got := keyOf(t, value.For[any](plain), &c.v)
		got.Bytes = 0
		if got != c.want {
			t.Errorf("%#v has the shape %+v, want %+v", c.v, got, c.want)
		}
	}
	large := []any{make([]int64, 1000), strings.Repeat("x", 2000)}
	if _, shape := keyOf(t, value.For[[]any](plain), &large); shape.Bytes < 10_000 || shape.Bytes > 10_500 {
		t.Errorf("a value of about 10,000 bytes is said to have %d", shape.Bytes)
	}
}

func TestPaths(t *testing.T) {
	type node struct {
		Log   []item
		Peers map[*item]*item
		Box   any
		A, B  *item
		Trace []int  `canvass:"-"`
		Print func() `canvass:"-"`
	}
	build := func() *node {
		return &node{Log: make([]item, 2), Peers: map[*item]*item{{}: {}}, Box: item{}, A: &item{}, B: &item{}, Print: func() {}}
	}
	w := value.For[node](plain)
	key, _ := keyOf(t, w, build())
	for want, change := range map[string]func(*node){
		"Log":                     func(n *node) { n.Log = n.Log[:1] },
		"Log[1].N":                func(n *node) { n.Log[1].N++ },
		"Peers[].N":               func(n *node) { n.Peers = map[*item]*item{{}: {1}} },
		"Box.(value_test.item).N": func(n *node) { n.Box = item{1} },
		"B":                       func(n *node) { n.B = n.A },
	} {
		n := build()
		change(n)
		if got, differs := w.Diff(n, []byte(key)); !differs || got != want {
			t.Errorf("the difference is at %q (%v), want %q", got, differs, want)
		}
	}
	a := build()
	b := copyOf(t, a, value.Tight)
	b.Trace = []int{1}
	if got := w.Hidden(a, b); !slices.Equal(got, []string{"Trace"}) {
		t.Errorf("the hidden differences are %q", got)
	}
}

type box[T any] struct{ Held, Hits T }

func TestPatterns(t *testing.T) {
	type node struct{ Box box[[]item] }
	for pattern, wantError := range map[string]string{
		"value_test.box.Hits":                    "",
		"value_test.*.Hits":                      "",
		"value_test.box[*].Hits":                 "",
		"value_test.box[[]value_test.item].Hits": "",
		"value_test.box[[]github.com/canvassmc/canvass/internal/value_test.item].Hits": "",

		"value_test.box[int].Hits": "matches no field",
		"value_test.box.Hit":       `"value_test.box.Hit" matches no field; the nearest fields are value_test.box.Hits,`,
		"value_test.box[.Hits":     "malformed",
		"Hits":                     "malformed",
	} {
		codec := value.NewCodec(false, []string{pattern})
		err := codec.CheckPatterns(reflect.TypeFor[node]())
		if (err == nil) != (wantError == "") || !strings.Contains(fmt.Sprint(err), wantError) {
			t.Errorf("%s: the error is %v, want %q", pattern, err, wantError)
		}
		if _, shape := keyOf(t, value.For[node](codec), &node{}); shape.Partial != (wantError == "") {
			t.Errorf("%s: partial is %v", pattern, shape.Partial)
		}
	}
}
