package model

import (
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/canvassmc/canvass/internal/value"
)

// A Context is a handler's access to the system, for the length of one call.
type Context[M any] struct {
	self     ID
	nodes    int
	family   *family
	codec    *value.Codec
	messages value.Typed[M]
	chooser  Chooser
	naming   bool

	// A goroutine that outlives its handler may call at any time. The lock keeps it
	// from corrupting the machine, and usedLate reports it.
	mu       sync.Mutex
	running  bool
	event    Event[M] // that the handler was called for
	usedLate *atomic.Bool

	sent     []*Envelope[M]
	choices  []choice
	names    []string // of the choices, if naming
	deferred bool

	// While watching, pointers gathers those that a handler sends or starts a node
	// with, before they are copied.
	watching bool
	pointers []value.Pointer

	envelopes []Envelope[M] // allocated in bulk
	key       []byte
	keys      [128]string // of recent messages, by hash
}

// maxSends stops a handler that sends in an endless loop.
const maxSends = 1 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// misuse is raised inside a handler that breaks the rules of a Context.
type misuse struct{ error }

var errUsedLate = errors.New("a Context was used after its handler had returned, most likely by a goroutine: " +
	"a handler must do all its work before it returns")

// begin readies c for one call of a handler.
func (c *Context[M]) begin(self ID, e *Event[M], choose Chooser) {
	c.mu.Lock()
	c.running = true
	c.self = self
	c.event = *e
	c.chooser = choose
	c.deferred = false
	c.sent = c.sent[:0]
	c.choices = c.choices[:0]
	c.names = nil
	c.mu.Unlock()
}

func (c *Context[M]) end() {
	c.mu.Lock()
	c.running = false
	c.mu.Unlock()
}

// Self returns the node that takes the step.
func (c *Context[M]) Self() ID { return c.self }

// Peers returns the other nodes in ascending order, in a new slice.
func (c *Context[M]) Peers() []ID {
	peers := make([]ID, c.nodes-1)
	for i := range peers {
		peers[i] = ID(i + 1)
		if peers[i] >= c.self {
			peers[i]++
		}
	}
	return peers
}

// Send puts a copy of m on the link to a node.
func (c *Context[M]) Send(to ID, m M) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running {
		c.usedLate.Store(true)
		return
	}
	c.send(to, m)
}

// Broadcast sends m to every other node.
func (c *Context[M]) Broadcast(m M) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running {
		c.usedLate.Store(true)
		return
	}
	for to := ID(1); int(to) <= c.nodes; to++ {
		if to != c.self {
			c.send(to, m)
		}
	}
}

// Defer leaves the message being received in flight; on a FIFO link, it holds
// up those behind it. A handler that defers must not send or change its node.
func (c *Context[M]) Defer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running {
		c.usedLate.Store(true)
		return
	}
	c.deferred = true
}

func (c *Context[M]) send(to ID, m M) {
	if to < 1 || int(to) > c.nodes {
		panic(misuse{fmt.Errorf("it sends %s to node %d, but the nodes are 1 to %d", value.Text(c.codec, m), to, c.nodes)})
	}
	if len(c.sent) == maxSends {
		panic(misuse{fmt.Errorf("it sends more than %d messages in one step", maxSends)})
	}
	e := c.newEnvelope()
	e.From = c.self
	e.To = to
	e.Msg = m
	if err := c.seal(e); err != nil {
		panic(misuse{fmt.Errorf("it sends a message in which %w", err)})
	}
	if !c.messages.Flat() {
		e.errors = sentErrors(c.codec, c.messages.Errors(), e.shape)
		if c.watching {
			c.pointers = append(c.pointers, c.messages.Pointers(&e.Msg)...)
		}
		c.messages.Copy(&e.Msg, &e.Msg, e.shape, value.Tight)
	}
	c.family.noteShape(e.shape)
	c.sent = append(c.sent, e)
}

func (c *Context[M]) newEnvelope() *Envelope[M] {
	if len(c.envelopes) == cap(c.envelopes) {
		c.envelopes = make([]Envelope[M], 0, min(2*cap(c.envelopes)+4, 64))
	}
	c.envelopes = c.envelopes[:len(c.envelopes)+1]
	return &c.envelopes[len(c.envelopes)-1]
}

// seal gives an envelope the key of its message.
func (c *Context[M]) seal(e *Envelope[M]) (err error) {
	c.key, e.shape, err = c.messages.Append(c.key[:0], &e.Msg)
	if err != nil {
		return err
	}
	// Most messages have been sent before, and can share that one's key.
	e.hash = crc32.Checksum(c.key, castagnoli)
	known := &c.keys[e.hash%uint32(len(c.keys))]
	if *known != string(c.key) {
		*known = string(c.key)
	}
	e.key = *known
	return nil
}
