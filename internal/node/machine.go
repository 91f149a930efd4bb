package node

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// A Machine runs the handlers of a system. It is not safe for concurrent use:
// [Machine.Fork] gives another goroutine its own.
type Machine struct {
	sys             *System
	family          *family
	nodes, messages *value.Walker
	records         *value.Walker // made when first needed
	call            call
	context         *host.Context // what handlers are given, which passes on to call
	activity        activity

	// swap, if set, is applied to each message that is delivered.
	swap *value.Swap
	// spare runs handlers in the middle of a step of this machine. It is made when
	// first needed.
	spare *Machine

	// The rest is scratch, kept here so that a step does not allocate it.
	key      []byte
	received unsafe.Pointer
	script   []Choice
	scripted Chooser
	trial    Local
	tried    Outcome
	made     []Choice
	traits   [2][]uint64
}

// A family is what a machine shares with its forks.
type family struct {
	codec   *value.Codec
	poll    func() error
	longest time.Duration // that a timer can run
	// copiesPointers says that a node or a message may hold a pointer that is copied.
	copiesPointers bool
	deployed       bool // see [NewDeployed]
	watchedInit    sync.Once
	freshErrors    freshErrors
	roster         roster
	impressions    impressions
	partial        atomic.Bool // some key has been
	usedLate       atomic.Bool // some Context was used outside its handler
}

func (f *family) noteShape(shape value.Shape) {
	if shape.Partial && !f.partial.Load() {
		f.partial.Store(true)
	}
}

// NewMachine returns a machine for sys, or what is wrong with sys.
func NewMachine(sys *System) (*Machine, error) {
	if err := sys.Validate(); err != nil {
		return nil, err
	}
	sys.listPeers()
	codec := value.NewCodec(sys.Live, sys.Ignore)
	if err := codec.CheckPatterns(sys.nodes.Type, sys.messages.Type); err != nil {
		return nil, fmt.Errorf("in Ignore, %w", err)
	}
	m := newMachine(sys, &family{codec: codec, longest: sys.longest(), poll: func() error { return nil }})
	m.family.impressions.first = map[uint64]uint64{}
	m.family.copiesPointers = m.messages.MayHoldPointers() || !sys.Live && m.nodes.MayHoldPointers()
	return m, nil
}

func newMachine(sys *System, f *family) *Machine {
	m := &Machine{
		sys:      sys,
		family:   f,
		nodes:    f.codec.NewWalker(sys.nodes.Type),
		messages: f.codec.NewWalker(sys.messages.Type),
		received: sys.messages.alloc(),
	}
	m.call.m = m
	m.context = host.NewContext(&m.call)
	m.scripted = m.followScript
	f.roster.join(m.describe)
	return m
}

// Fork returns another machine for the same system, with the same keys.
func (m *Machine) Fork() *Machine { return newMachine(m.sys, m.family) }

// System returns the system that m runs, to be read only.
func (m *Machine) System() *System { return m.sys }

// Unmatched returns the patterns of [System.Ignore] that have matched no field so
// far, in m or its forks. [NewMachine] cannot reject those where a node or a message
// holds an interface, since any type may turn up in it.
func (m *Machine) Unmatched() []string { return m.family.codec.Unmatched() }

// MayHide reports whether two values with one key may differ in what users' code can
// see, other than by the capacities of their slices.
func (m *Machine) MayHide() bool { return m.family.copiesPointers || m.LeavesOut() }

// LeavesOut reports whether the key of some node or message has been partial so far.
func (m *Machine) LeavesOut() bool { return m.family.partial.Load() }

// Unchangeable reports whether nodes and messages hold no references, so that a function
// that is passed one cannot change it.
func (m *Machine) Unchangeable() bool { return m.nodes.Flat() && m.messages.Flat() }

// payload returns the message in an envelope.
func (m *Machine) payload(e *Envelope) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(e), m.sys.payloadOffset)
}

// Text returns a message as traces print it.
func (m *Machine) Text(e *Envelope) string { return m.messages.Text(m.payload(e)) }

// Fields returns the fields of a node.
func (m *Machine) Fields(n unsafe.Pointer) []value.Part { return m.nodes.Fields(n) }

// Traits appends a number for each simple field of a node: its value, or its length.
// They let a scheduler tell what is new without knowing the protocol.
func (m *Machine) Traits(dst []uint64, n unsafe.Pointer) []uint64 { return m.nodes.Traits(dst, n) }

// Changes returns a bit for each simple field in which two nodes differ.
func (m *Machine) Changes(a, b *Local) (bits uint64) {
	before, after := m.Traits(m.traits[0][:0], a.Value), m.Traits(m.traits[1][:0], b.Value)
	m.traits = [2][]uint64{before, after}
	for i := range min(len(before), len(after)) {
		if before[i] != after[i] {
			bits |= 1 << i
		}
	}
	return bits
}

// SortOf tells apart the types that a message can have, if it is an interface.
func (m *Machine) SortOf(e *Envelope) uint64 { return m.messages.Sort(m.payload(e)) }

// Name returns e as a step with no choices.
func (m *Machine) Name(e Event) model.Step {
	step := model.Step{Kind: e.Kind, Node: e.Node}
	if e.Kind == model.Act {
		step.Name = m.sys.Actions[e.Action].Name
	}
	if e.Kind == model.Fire {
		step.Name = e.Timer
	}
	if e.Envelope != nil {
		step.From = e.Envelope.From
		step.Name = m.Text(e.Envelope)
	}
	return step
}

// Actions appends an event for each action whose guard holds at l.
func (m *Machine) Actions(dst []Event, l *Local) (_ []Event, err error) {
	if l.Down || l.Pending {
		return dst, nil
	}
	defer catch(l.ID(), &err)
	defer m.activity.guard.Store(0)
	others := len(dst)
	for i := range m.sys.Actions {
		m.activity.guard.Store(int64(l.ID())<<32 | int64(i))
		if when := m.sys.Actions[i].When; when == nil || when(l.ID(), l.Value) {
			dst = append(dst, Event{Kind: model.Act, Node: l.ID(), Action: i})
		}
	}
	if m.family.impressions.wanted() {
		m.compareGuards(l, dst[others:])
	}
	return dst, nil
}

// Within reports whether l is within the bound on nodes.
func (m *Machine) Within(l *Local) bool {
	return m.sys.BoundNode == nil || l.Pending || m.sys.BoundNode(l.Value)
}
