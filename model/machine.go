package model

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/value"
)

// A Machine runs the handlers of a system. It is not safe for concurrent use:
// [Machine.Fork] gives another goroutine its own.
type Machine[N, M any] struct {
	sys      *System[N, M]
	family   *family
	nodes    value.Typed[N]
	ctx      Context[M]
	activity activity

	// swap, if set, is applied to each message that is delivered.
	swap *value.Swap
	// spare runs handlers in the middle of a step of this machine. It is made when
	// first needed.
	spare *Machine[N, M]

	// The rest is scratch, kept here so that a step does not allocate it.
	key      []byte
	received M
	script   []choice
	follower Chooser
	trial    struct {
		local Local[N, M]
		event Event[M]
		made  []choice
	}
}

// A family is what a machine shares with its forks.
type family struct {
	codec *value.Codec
	// copiesPointers says that a node or a message may hold a pointer that is copied.
	copiesPointers bool
	watchedInit    sync.Once
	freshErrors    freshErrors
	poll           func()
	partial        atomic.Bool // some key has been
	roster         roster
	usedLate       atomic.Bool // some Context was used outside its handler
}

func (f *family) noteShape(shape value.Shape) {
	if shape.Partial && !f.partial.Load() {
		f.partial.Store(true)
	}
}

// NewMachine returns a machine for sys, or what is wrong with sys.
func NewMachine[N, M any](sys System[N, M]) (*Machine[N, M], error) {
	if err := sys.validate(); err != nil {
		return nil, err
	}
	codec := value.NewCodec(sys.Live, sys.Ignore)
	if err := codec.CheckPatterns(reflect.TypeFor[N](), reflect.TypeFor[M]()); err != nil {
		return nil, fmt.Errorf("in Ignore, %w", err)
	}
	m := newMachine(&sys, &family{codec: codec, poll: func() {}})
	m.family.copiesPointers = m.ctx.messages.MayHoldPointers() || !sys.Live && m.nodes.MayHoldPointers()
	return m, nil
}

func newMachine[N, M any](sys *System[N, M], f *family) *Machine[N, M] {
	m := &Machine[N, M]{
		sys:    sys,
		family: f,
		nodes:  value.For[N](f.codec),
		ctx:    Context[M]{nodes: sys.Nodes, family: f, codec: f.codec, messages: value.For[M](f.codec), usedLate: &f.usedLate},
	}
	f.roster.join(m.describe)
	return m
}

// Fork returns another machine for the same system, with the same keys.
func (m *Machine[N, M]) Fork() *Machine[N, M] { return newMachine(m.sys, m.family) }

// Unmatched returns the patterns of [System.Ignore] that have matched no field so
// far, in m or its forks. [NewMachine] cannot reject those where a node or a message
// holds an interface, since any type may turn up in it.
func (m *Machine[N, M]) Unmatched() []string { return m.family.codec.Unmatched() }

// System returns the system that m runs, to be read only.
func (m *Machine[N, M]) System() *System[N, M] { return m.sys }

// Text returns a message as traces print it.
func (m *Machine[N, M]) Text(msg M) string { return value.Text(m.ctx.codec, msg) }

// HoldsPointers reports whether a node or a message may hold a pointer that is copied.
func (m *Machine[N, M]) HoldsPointers() bool { return m.family.copiesPointers }

// LeavesOut reports whether the key of some node or message has been partial so far.
func (m *Machine[N, M]) LeavesOut() bool { return m.family.partial.Load() }

// Unchangeable reports whether nodes and messages hold no references, so that a function
// that is passed one cannot change it.
func (m *Machine[N, M]) Unchangeable() bool { return m.unchangeable() && m.ctx.messages.Flat() }

// Changes returns a bit for each simple field in which two nodes differ.
func (m *Machine[N, M]) Changes(a, b *Local[N, M]) (bits uint64) {
	var room [2][16]uint64
	before, after := m.nodes.Traits(room[0][:0], a.value), m.nodes.Traits(room[1][:0], b.value)
	for i := range min(len(before), len(after)) {
		if before[i] != after[i] {
			bits |= 1 << i
		}
	}
	return bits
}

// A Field is one field of a node, as traces print it.
type Field struct{ Name, Value string }

// Fields returns the fields of a node.
func (m *Machine[N, M]) Fields(n N) []Field {
	var fields []Field
	value.Fields(m.ctx.codec, n, func(name, text string) { fields = append(fields, Field{name, text}) })
	return fields
}

// A PanicError is a panic in a handler or a guard. It is a fault of the
// protocol, where other errors are faults of its description.
type PanicError struct {
	Node  ID
	Value string
	Stack string
}

func (p *PanicError) Error() string { return fmt.Sprintf("node %d panicked: %s", p.Node, p.Value) }

func catch(id ID, err *error) {
	switch r := recover().(type) {
	case nil:
	case Abort:
		panic(r)
	case misuse:
		*err = r.error
	default:
		*err = &PanicError{id, value.Printable(fmt.Sprint(r)), string(debug.Stack())}
	}
}

// Events appends the events that may happen at l, given its inbox, in a fixed
// order. Some may turn out to be no step, by deferring or by changing nothing.
// It is for the caller to count crashes.
func (m *Machine[N, M]) Events(dst []Event[M], l *Local[N, M], inbox []*Envelope[M]) ([]Event[M], error) {
	dst, err := m.actions(dst, l)
	if err != nil {
		return nil, err
	}
	return m.prompts(dst, l, inbox), nil
}

func (m *Machine[N, M]) actions(dst []Event[M], l *Local[N, M]) (_ []Event[M], err error) {
	defer catch(l.id, &err)
	defer m.activity.guard.Store(0)
	for i := 0; i < len(m.sys.Actions) && !l.down; i++ {
		m.activity.guard.Store(int64(l.id)<<32 | int64(i))
		if when := m.sys.Actions[i].When; when == nil || when(l.id, *l.value) {
			dst = append(dst, Event[M]{Kind: Act, Node: l.id, Action: i})
		}
	}
	return dst, nil
}

// prompts appends the events that no guard decides.
func (m *Machine[N, M]) prompts(dst []Event[M], l *Local[N, M], inbox []*Envelope[M]) []Event[M] {
	net := m.sys.Network
	for i, e := range inbox {
		if !m.isNext(inbox, i) {
			continue
		}
		dst = append(dst, Event[M]{Kind: Deliver, Node: l.id, Envelope: e})
		if net.Duplicating && !net.Unordered {
			dst = append(dst, Event[M]{Kind: Duplicate, Node: l.id, Envelope: e})
		}
		if net.Lossy {
			dst = append(dst, Event[M]{Kind: Lose, Node: l.id, Envelope: e})
		}
	}
	if !l.down && m.sys.Crashes > 0 {
		dst = append(dst, Event[M]{Kind: Crash, Node: l.id})
	}
	if l.down && m.sys.Recover != nil {
		dst = append(dst, Event[M]{Kind: Recover, Node: l.id})
	}
	return dst
}

// isNext reports whether the link may deliver inbox[i] now.
func (m *Machine[N, M]) isNext(inbox []*Envelope[M], i int) bool {
	return i == 0 || m.compare(inbox[i-1], inbox[i]) != 0
}
