package value

import (
	"reflect"
	"sync"
)

// A form is a way to walk a value.
type form uint8

const (
	scalarForm form = iota
	stringForm
	structForm
	arrayForm
	interfaceForm
	pointerForm
	sliceForm
	mapForm
	opaqueForm   // a func, a channel or an unsafe.Pointer
	constantForm // see constants.go
	bufferForm   // a bytes.Buffer, which is a struct with a key of its own
)

// A plan says how to walk the values of one type.
type plan struct {
	typ  reflect.Type
	form form
	size uintptr
	tag  uint64 // tells the type from all others inside an interface

	dense    bool // its bytes are its contents
	flat     bool // assignment copies it whole
	distinct bool // two keys of a map of this type never encode alike
	partial  bool // it is a struct with an ignored field
	isError  bool // it implements error
	frozen   bool // it is one of the standard errors, which never change

	key, elem *plan
	fields    []field // all those of a struct
	parts     []field // those in the key, with each run of dense ones merged
	constant  constantEncoder
	traits    []trait
	scratch   sync.Pool // of *entries, for a map
}

// A field is one field of a struct. Among a plan's parts, a field with no plan is
// a run of dense fields.
type field struct {
	name         string
	role         role
	offset, size uintptr
	plan         *plan // nil unless the role is stateRole
}

var errorType = reflect.TypeFor[error]()

func (c *Codec) plan(t reflect.Type) *plan {
	if p, ok := c.ready.Load(t); ok {
		return p.(*plan)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.compile(t)
	c.ready.Store(t, p)
	return p
}

// compile returns the plan for t. If t is recursive, the plan may be one that an
// outer call is still filling in.
func (c *Codec) compile(t reflect.Type) *plan {
	if p := c.plans[t]; p != nil {
		return p
	}
	p := &plan{typ: t, size: t.Size(), tag: typeTag(t), isError: t.Implements(errorType), traits: ownTrait(t)}
	c.plans[t] = p
	p.constant = constantEncoderFor(t)
	if p.constant != nil {
		c.compileConstant(p)
		return p
	}
	switch t.Kind() {
	case reflect.String:
		p.form = stringForm
		p.flat = true
		p.distinct = true
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		p.form = opaqueForm
		p.flat = true
	case reflect.Interface:
		p.form = interfaceForm
	case reflect.Pointer:
		p.form = pointerForm
		p.frozen = isStandardError(t)
		p.elem = c.compile(t.Elem())
	case reflect.Slice:
		p.form = sliceForm
		p.elem = c.compile(t.Elem())
	case reflect.Map:
		p.form = mapForm
		p.key = c.compile(t.Key())
		p.elem = c.compile(t.Elem())
	case reflect.Array:
		c.compileArray(p)
	case reflect.Struct:
		c.compileStruct(p)
	default:
		p.dense = true
		p.flat = true
		p.distinct = !mayBeNaN(t)
	}
	return p
}

func mayBeNaN(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return zero.CanFloat() || zero.CanComplex()
}

func (c *Codec) compileConstant(p *plan) {
	p.form = constantForm
	p.flat = true
	if isHandle(p.typ) {
		p.elem = c.compile(p.typ.Field(0).Type.Elem())
		p.distinct = p.elem.distinct
	}
}

func (c *Codec) compileArray(p *plan) {
	p.form = arrayForm
	p.elem = c.compile(p.typ.Elem())
	p.dense = p.elem.dense
	p.flat = p.elem.flat
	p.distinct = p.elem.distinct
	for i := range uintptr(min(p.typ.Len(), maxTraits)) {
		p.adoptTraits(p.elem, i*p.elem.size)
	}
}

func (c *Codec) compileStruct(p *plan) {
	p.form = structForm
	if p.typ == bufferType {
		p.form = bufferForm
	}
	flat, distinct := true, true
	for declared := range p.typ.Fields() {
		f := field{name: declared.Name, role: c.roleOf(p.typ, declared), offset: declared.Offset, size: declared.Type.Size()}
		if f.role == stateRole {
			f.plan = c.compile(declared.Type)
			flat = flat && f.plan.flat
			p.adoptTraits(f.plan, f.offset)
			p.addPart(f)
		}
		distinct = distinct && f.role == stateRole && f.plan.distinct
		p.partial = p.partial || f.role == ignoredRole
		p.fields = append(p.fields, f)
	}
	p.flat = flat
	p.distinct = distinct
	isOneRun := len(p.parts) == 1 && p.parts[0].plan == nil && p.parts[0].size == p.size
	p.dense = p.size == 0 || isOneRun
}

func (p *plan) addPart(f field) {
	if !f.plan.dense {
		p.parts = append(p.parts, f)
		return
	}
	if len(p.parts) > 0 {
		last := &p.parts[len(p.parts)-1]
		if last.plan == nil && last.offset+last.size == f.offset {
			last.size += f.size
			return
		}
	}
	p.parts = append(p.parts, field{offset: f.offset, size: f.size})
}

// mayHoldPointers reports whether a value can hold a pointer that is copied. It
// skips the plans in seen, and adds to them.
func (p *plan) mayHoldPointers(seen map[*plan]bool) bool {
	if p == nil || p.flat || seen[p] {
		return false
	}
	seen[p] = true
	if p.form == pointerForm || p.form == interfaceForm {
		return true
	}
	for _, part := range p.parts {
		if part.plan.mayHoldPointers(seen) {
			return true
		}
	}
	return p.key.mayHoldPointers(seen) || p.elem.mayHoldPointers(seen)
}
