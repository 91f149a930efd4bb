package node

import (
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"runtime/debug"
	"strconv"
	"sync"
	"unsafe"

	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// A call serves the Context of the handler that a machine is running. It is a [host.Call].
type call struct {
	m       *Machine
	event   Event
	chooser Chooser
	naming  bool

	// A goroutine that outlives its handler may call at any time. The lock keeps it
	// from corrupting the machine, and family.usedLate reports it.
	mu      sync.Mutex
	running bool

	sent     []*Envelope
	choices  []Choice
	names    []string // of the choices, if naming
	deferred bool
	timers   []string // those that are running, which it shares with a local
	settings []Setting
	records  []*Envelope

	// While watching, pointers gathers those that a handler sends or starts a node
	// with, before they are copied.
	watching bool
	pointers []value.Pointer

	open       *Envelope      // the one between Open and Seal
	bulk       unsafe.Pointer // envelopes are allocated many at a time
	used, room int            // in bulk
	key        []byte
	keys       [128]string // of recent messages, by hash
}

// The limits of one call, which stop a handler that is in an endless loop.
const (
	maxSends = 1 << 20
	maxPicks = 1 << 16
)

var (
	errUsedLate = errors.New("a Context was used after its handler had returned, most likely by a goroutine: " +
		"a handler must do all its work before it returns")
	errInitPicks    = errors.New("a Pick has stopped Init, which must wait for a step of its own")
	errEndlessPicks = fmt.Errorf("it picks more than %d times in one step", maxPicks)
)

// misuse is raised inside a handler that breaks the rules of a Context.
type misuse struct{ error }

// A PanicError is a panic in a handler or a guard. It is a fault of the
// protocol, where other errors are faults of its description.
type PanicError struct {
	Node  model.ID
	Value string
	Stack string
}

func (p *PanicError) Error() string { return fmt.Sprintf("node %d panicked: %s", p.Node, p.Value) }

// IsPanic reports whether err is a [*PanicError].
func IsPanic(err error) bool {
	_, ok := errors.AsType[*PanicError](err)
	return ok
}

func catch(id model.ID, err *error) {
	switch r := recover().(type) {
	case nil:
	case misuse:
		*err = r.error
	default:
		*err = &PanicError{id, value.Printable(fmt.Sprint(r)), string(debug.Stack())}
	}
}

// begin readies c for one call of a handler.
func (c *call) begin(l *Local, e *Event, choose Chooser) {
	c.mu.Lock()
	c.running = true
	c.event = *e
	c.chooser = choose
	c.deferred = false
	c.sent = c.sent[:0]
	c.choices = c.choices[:0]
	c.names = nil
	c.timers = l.Timers()
	c.settings, c.records = nil, nil
	c.mu.Unlock()
}

func (c *call) end() {
	c.mu.Lock()
	c.running = false
	c.mu.Unlock()
}

// enter locks c for the handler. It reports false, with c unlocked, if that has returned.
func (c *call) enter() bool {
	c.mu.Lock()
	if !c.running {
		c.m.family.usedLate.Store(true)
		c.mu.Unlock()
		return false
	}
	return true
}

func (c *call) Self() int  { return int(c.event.Node) }
func (c *call) Nodes() int { return c.m.sys.Nodes }

func (c *call) Linked() (peers []int, sparse bool) {
	if c.m.sys.peers == nil {
		return nil, false
	}
	return c.m.sys.peers[c.event.Node-1], true
}

func (c *call) Defer() {
	if c.enter() {
		c.deferred = true
		c.mu.Unlock()
	}
}

func (c *call) Open(to int) unsafe.Pointer {
	if !c.enter() {
		return nil
	}
	c.open = c.newEnvelope()
	c.open.From = c.event.Node
	c.open.To = model.ID(to)
	return c.m.payload(c.open)
}

func (c *call) Seal() {
	defer c.mu.Unlock()
	m, e := c.m, c.open
	if e.To < 1 || int(e.To) > m.sys.Nodes {
		panic(misuse{fmt.Errorf("it sends %s to node %d, but the nodes are 1 to %d", m.Text(e), e.To, m.sys.Nodes)})
	}
	if !m.sys.HasLink(e.From, e.To) {
		panic(misuse{fmt.Errorf("it sends %s to node %d, but has no link to that node", m.Text(e), e.To)})
	}
	if len(c.sent) == maxSends {
		panic(misuse{fmt.Errorf("it sends more than %d messages in one step", maxSends)})
	}
	if err := c.seal(e); err != nil {
		panic(misuse{fmt.Errorf("it sends a message in which %w", err)})
	}
	c.sent = append(c.sent, e)
}

// seal gives an envelope the key of its message, and a copy of that which shares no memory with the original.
func (c *call) seal(e *Envelope) error {
	m := c.m
	if err := c.setKey(e); err != nil {
		return err
	}
	if !m.messages.Flat() {
		e.Errors = sentErrors(m.family.codec, m.messages.Errors(), e.Shape)
		if c.watching {
			c.pointers = append(c.pointers, m.messages.Pointers(m.payload(e))...)
		}
		m.messages.Detach(m.payload(e), m.payload(e), e.Shape, value.Tight)
	}
	m.family.noteShape(e.Shape)
	return nil
}

func (c *call) newEnvelope() *Envelope {
	if c.used == c.room {
		c.room = min(2*c.room+4, 64)
		c.bulk = c.m.sys.newEnvelopes(c.room)
		c.used = 0
	}
	c.used++
	return (*Envelope)(unsafe.Add(c.bulk, uintptr(c.used-1)*c.m.sys.envelopeSize))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// setKey gives an envelope the key of its message.
func (c *call) setKey(e *Envelope) (err error) {
	c.key, e.Shape, err = c.m.messages.Append(c.key[:0], c.m.payload(e))
	if err != nil {
		return err
	}
	// Most messages have been sent before, and can share that one's key.
	e.Hash = crc32.Checksum(c.key, castagnoli)
	known := &c.keys[e.Hash%uint32(len(c.keys))]
	if *known != string(c.key) {
		*known = string(c.key)
	}
	e.Key = *known
	return nil
}

func (c *call) Naming() bool { return c.naming }

func (c *call) Name(option any) string {
	v := reflect.ValueOf(option).Elem()
	if id, ok := reflect.TypeAssert[model.ID](v); ok {
		return strconv.Itoa(int(id))
	}
	return c.m.family.codec.Text(v)
}

func (c *call) Pick(options int, names []string) int {
	if !c.enter() {
		return 0
	}
	defer c.mu.Unlock()
	if c.chooser == nil {
		panic(misuse{errInitPicks})
	}
	if len(c.choices) == maxPicks {
		panic(misuse{errEndlessPicks})
	}
	Distinguish(names)
	i := c.chooser(options, names)
	c.choices = append(c.choices, Choice{int32(i), int32(options)})
	if c.naming {
		c.names = append(c.names, names[i])
	}
	return i
}
