package value

import (
	"reflect"
	"sync"
	"unsafe"
)

// errors.Is compares pointers, so an error that is a pointer keeps its identity: it
// is never copied. Its key is its contents and its rank. A fresh error has rank 0.
// The errors that are made once, and have equal contents, are ranked from 1.

var errorsType = reflect.TypeFor[[]error]()

// isStandardError reports whether the pointer type t is one that errors.New,
// errors.Join or fmt.Errorf returns.
func isStandardError(t reflect.Type) bool {
	from := t.Elem().PkgPath()
	return (from == "errors" || from == "fmt") && t.Implements(errorType)
}

// keepsIdentity reports whether what an interface holds is an error that is not copied.
func keepsIdentity(slot, held *plan) bool {
	return held.form == pointerForm && held.elem.size > 0 && (held.frozen || slot.isError)
}

func (e *encoder) encodeError(p *plan, at unsafe.Pointer) {
	outer := e.inError
	e.inError = true
	number := e.encodeReference(p, at)
	e.inError = outer
	if targetAt(at) == nil {
		return
	}
	e.errors = append(e.errors, number)
	if !e.unranked {
		e.number(e.codec.ranks.of(Pointer{p.elem, targetAt(at)}))
	}
}

// A Pointer is an address, with the type of what is there. Pointers are comparable,
// and keep what they point to alive.
type Pointer struct {
	elem *plan
	at   unsafe.Pointer
}

func (r *region) pointer() Pointer { return Pointer{r.plan, r.at} }

// Contents is equal for pointers to values of one type that look alike, whether or
// not the errors in them are made once.
func (c *Codec) Contents(p Pointer) string {
	e := encoder{codec: c, unranked: true}
	e.tag(p.elem.tag)
	e.run(e.out, p.elem, p.at)
	return string(e.out)
}

// RankError records that an error is made once. From then on, its key differs from
// that of every other error.
func (c *Codec) RankError(p Pointer) { c.ranks.assign(p, c.Contents(p)) }

// Ranked reports whether an error is known to be made once.
func (c *Codec) Ranked(p Pointer) bool { return c.ranks.of(p) > 0 }

// ranks numbers the pointers that have equal contents, in the order met.
type ranks struct {
	known  sync.Map // Pointer to int
	mu     sync.Mutex
	counts map[string]int // by contents
}

// of returns 0 for a pointer that has no rank.
func (r *ranks) of(p Pointer) int {
	if rank, ok := r.known.Load(p); ok {
		return rank.(int)
	}
	return 0
}

func (r *ranks) assign(p Pointer, contents string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if rank := r.of(p); rank > 0 {
		return rank
	}
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	r.counts[contents]++
	r.known.Store(p, r.counts[contents])
	return r.counts[contents]
}
