package value

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// A trail follows an encoder through a value, to name the places that an error
// message needs. It is slow, so a value is encoded again with one only then.
type trail struct {
	steps   []string         // the path to what is being encoded, such as ".Log", "[2]"
	regions map[int][]string // the path to each region
	ignored []ignoredField
	refused string // the path to the first thing that has no key

	other   []byte // a key to compare with
	agreed  int    // how many bytes of the two keys are known to agree
	differs bool
	where   string // the path at which they first differ
}

type ignoredField struct {
	path  string
	value reflect.Value
}

// follow encodes a value with a trail, and compares its key with other.
func (c *Codec) follow(p *plan, at unsafe.Pointer, other []byte) *trail {
	t := &trail{regions: map[int][]string{}, other: other}
	e := encoder{codec: c, trail: t}
	e.run(nil, p, at)
	t.compare(e.out)
	t.differs = !bytes.Equal(e.out, other)
	return t
}

func joinPath(steps []string) string { return strings.TrimPrefix(strings.Join(steps, ""), ".") }

// generalPath returns the path without the indices of elements, to follow the name
// of a type.
func (t *trail) generalPath() string {
	var path strings.Builder
	for _, step := range t.steps {
		if strings.HasPrefix(step, "[") {
			step = "[]"
		}
		path.WriteString(step)
	}
	return path.String()
}

func (t *trail) noteRegion(number int) { t.regions[number] = slices.Clone(t.steps) }

// compare looks at what has been written since the path last changed.
func (t *trail) compare(out []byte) {
	if t.differs {
		return
	}
	if bytes.HasPrefix(t.other[t.agreed:], out[t.agreed:]) {
		t.agreed = len(out)
		return
	}
	t.differs = true
	t.where = joinPath(t.steps)
}

func (e *encoder) enter(step string) {
	e.trail.compare(e.out)
	e.trail.steps = append(e.trail.steps, step)
}

func (e *encoder) leave() {
	e.trail.compare(e.out)
	e.trail.steps = e.trail.steps[:len(e.trail.steps)-1]
}

// returnTo moves the trail, if there is one, back to a region met earlier.
func (e *encoder) returnTo(number int) {
	if e.trail != nil {
		e.trail.compare(e.out)
		e.trail.steps = slices.Clone(e.trail.regions[number])
	}
}

// followFields writes what encodeStruct does, one field at a time.
func (e *encoder) followFields(p *plan, at unsafe.Pointer) {
	for i, f := range p.fields {
		e.enter("." + f.name)
		switch f.role {
		case stateRole:
			e.encode(f.plan, unsafe.Add(at, f.offset))
		case ignoredRole:
			value := addressable(valueAt(p.typ.Field(i).Type, unsafe.Add(at, f.offset)))
			e.trail.ignored = append(e.trail.ignored, ignoredField{joinPath(e.trail.steps), value})
		case cacheRole:
		}
		e.leave()
	}
}

// followElems writes what encodeElems does, one element at a time.
func (e *encoder) followElems(elem *plan, first unsafe.Pointer, n int) {
	for i := range n {
		e.enter("[" + strconv.Itoa(i) + "]")
		e.encode(elem, elemAt(elem, first, i))
		e.leave()
	}
}
