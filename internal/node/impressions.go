package node

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/model"
)

// impressions are what handlers and guards did the very first time that they met a state,
// whoever called them. A variable outside the node, such as a flag or a budget, may be
// used up by the first few calls. All later calls then agree with each other, so no audit
// that repeats a call can tell.
type impressions struct {
	calls atomic.Int32

	mu       sync.Mutex
	first    map[uint64]uint64 // from the hash of an occasion to a digest of what came of it
	conflict error
}

// So many occasions are remembered, and so many calls are compared with them.
const maxImpressions, maxCompared = 1 << 12, 1 << 15

// An occasion is all that a call may depend on.
type occasion struct {
	node, from model.ID
	state      uint64 // a hash of the node's key
	guards     bool   // the call is of all the guards, and not of a handler
	kind       model.Kind
	action     int
	message    string
	choices    uint64
}

var impressionSeed = maphash.MakeSeed()

// wanted reports whether calls are still being compared.
func (p *impressions) wanted() bool { return p.calls.Load() < maxCompared }

// compare notes what came of an occasion. If that is not what came of it at first, it
// keeps the error that explain makes of the bits which differ.
func (p *impressions) compare(o occasion, digest uint64, explain func(differing uint64) error) {
	p.calls.Add(1)
	key := maphash.Comparable(impressionSeed, o)
	p.mu.Lock()
	defer p.mu.Unlock()
	first, known := p.first[key]
	switch {
	case !known && len(p.first) < maxImpressions:
		p.first[key] = digest
	case known && first != digest && p.conflict == nil:
		p.conflict = explain(first ^ digest)
	}
}

// Inconsistency returns an error if a handler or a guard has done two things in one state,
// in m or its forks. The other audits know more of the cause, so their errors come first.
func (m *Machine) Inconsistency() error {
	p := &m.family.impressions
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.conflict
}

func hashOf(l *Local) uint64 { return maphash.Bytes(impressionSeed, l.key) }

// fold adds a value to a digest.
func fold[T comparable](digest uint64, v T) uint64 {
	return bits.RotateLeft64(digest, 5)*31 + maphash.Comparable(impressionSeed, v)
}

// compareStep holds the outcome of e against the first, in a state with the given hash.
func (m *Machine) compareStep(state uint64, e *Event, o *Outcome) {
	if o.Err != nil && !IsPanic(o.Err) {
		return
	}
	when := occasion{node: e.Node, state: state, kind: e.Kind, action: e.Action}
	if e.Envelope != nil {
		when.from = e.Envelope.From
		when.message = e.Envelope.Key
	}
	if e.Kind == model.Fire {
		when.message = e.Timer
	}
	for _, choice := range o.Choices {
		when.choices = fold(when.choices, choice.Picked)
	}
	m.family.impressions.compare(when, digestOf(o), func(uint64) error {
		return m.blame(*e, fmt.Errorf("%s is not deterministic: %s", m.handler(*e), usedUp))
	})
}

// digestOf returns a hash of an outcome, which is 0 for any panic.
func digestOf(o *Outcome) uint64 {
	if o.Err != nil {
		return 0
	}
	digest := fold(hashOf(o.Next), o.Deferred)
	for _, sent := range o.Sent {
		digest = fold(fold(digest, sent.To), sent.Key)
	}
	for _, setting := range o.Settings {
		digest = fold(digest, setting)
	}
	for _, record := range o.Records {
		digest = fold(digest, record.Key)
	}
	return digest
}

// compareGuards holds the actions that are enabled at l against those that were at first.
func (m *Machine) compareGuards(l *Local, enabled []Event) {
	var set uint64
	for _, e := range enabled {
		set |= 1 << e.Action // which leaves out any after the 64th
	}
	m.family.impressions.compare(occasion{node: l.ID(), state: hashOf(l), guards: true}, set, func(differing uint64) error {
		return fmt.Errorf("%s is not deterministic: %s", m.guard(bits.TrailingZeros64(differing), l.ID()), usedUp)
	})
}

const usedUp = "the same state gave two results. The likely cause is a variable outside the nodes, such as a flag or a " +
	"counter of a closure: keep it in a node. Others are an ignored field, and comparing with a global pointer"
