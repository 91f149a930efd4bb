package search

import "github.com/canvassmc/canvass/internal/lts"

// A passKey is all that a judge has seen of a state, or of a step from it.
type passKey struct {
	locals  uint64 // plus one, so that no key is zero
	watched uint64
	via     uint32 // or lts.None
}

// passes is a lossy set of what a judge has passed: a new key takes the place of an old one. It
// starts empty, and grows with its use up to a size that stays in the cache.
type passes struct {
	locals []uint64
	rest   []passKey // made only if a key has more than its locals
	added  int
}

func (k passKey) isPlain() bool { return k.watched == 0 && k.via == lts.None }

func (p *passes) place(k passKey) uint64 {
	mixed := k.locals + k.watched*0xd6e8feb86659fd93 + uint64(k.via)<<24
	return mixed * 0x9e3779b97f4a7c15 >> 40 & uint64(len(p.locals)-1)
}

func (p *passes) has(k passKey) bool {
	if k.isPlain() {
		return p.locals != nil && p.locals[p.place(k)] == k.locals
	}
	return p.rest != nil && p.rest[p.place(k)] == k
}

func (p *passes) add(k passKey) {
	p.added++
	if p.added > 2*len(p.locals) && len(p.locals) < 1<<16 {
		p.locals, p.rest = make([]uint64, max(4*len(p.locals), 256)), nil
	}
	if k.isPlain() {
		p.locals[p.place(k)] = k.locals
		return
	}
	if p.rest == nil {
		p.rest = make([]passKey, len(p.locals))
	}
	p.rest[p.place(k)] = k
}
