package model

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/canvassmc/canvass/internal/value"
)

// A Context is a handler's access to the system, for the length of one call.
type Context[M any] struct {
	self     ID
	nodes    int
	codec    *value.Codec
	messages *value.Walker[M]
	chooser  Chooser
	naming   bool

	sent     []*Envelope[M]
	choices  []choice
	names    []string // of the choices, if naming
	deferred bool

	envelopes []Envelope[M] // allocated in bulk
	key       []byte
	keys      [128]string
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Chooser answers a [Pick] among n options with an index. It is given their
// names in a [World] that is naming.
type Chooser func(n int, names []string) int

type choice struct{ picked, of int }

// misuse is raised inside a handler that breaks the rules of a Context.
type misuse struct{ error }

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
	if to < 1 || int(to) > c.nodes {
		panic(misuse{fmt.Errorf("it sends %s to node %d, but the nodes are 1 to %d", value.Text(c.codec, m), to, c.nodes)})
	}
	if len(c.envelopes) == cap(c.envelopes) {
		c.envelopes = make([]Envelope[M], 0, min(2*cap(c.envelopes)+4, 64))
	}
	c.envelopes = c.envelopes[:len(c.envelopes)+1]
	e := &c.envelopes[len(c.envelopes)-1]
	e.From, e.To, e.Msg = c.self, to, m
	c.messages.Detach(&e.Msg)
	var err error
	if c.key, _, err = c.messages.Append(c.key[:0], &e.Msg); err != nil {
		panic(misuse{fmt.Errorf("it sends a message in which %w", err)})
	}
	// Most messages have been sent before, and can share that one's key.
	e.hash = crc32.Checksum(c.key, castagnoli)
	known := &c.keys[e.hash%uint32(len(c.keys))]
	if *known != string(c.key) {
		*known = string(c.key)
	}
	e.key = *known
	c.sent = append(c.sent, e)
}

// Broadcast sends m to every other node.
func (c *Context[M]) Broadcast(m M) {
	for to := ID(1); int(to) <= c.nodes; to++ {
		if to != c.self {
			c.Send(to, m)
		}
	}
}

// Defer leaves the message being received in flight; on a FIFO link, it holds
// up those behind it. A handler that defers must not send or change its node.
func (c *Context[M]) Defer() { c.deferred = true }

// Pick returns one of the options, of which there must be some. An exhaustive
// search tries each.
func Pick[T, M any](c *Context[M], options []T) T {
	if c.chooser == nil {
		panic(misuse{errors.New("it calls Pick, which Init may not: choose in an action")})
	}
	if len(options) == 0 {
		panic("Pick has no options")
	}
	var names []string
	if c.naming {
		names = make([]string, len(options))
		for i, o := range options {
			names[i] = text(c.codec, o)
		}
		distinguish(names)
	}
	i := c.chooser(len(options), names)
	c.choices = append(c.choices, choice{i, len(options)})
	if c.naming {
		c.names = append(c.names, names[i])
	}
	return options[i]
}

func text[T any](c *value.Codec, v T) string {
	if id, ok := any(v).(ID); ok {
		return strconv.Itoa(int(id))
	}
	return value.Text(c, v)
}

// distinguish adds ~2, ~3 and so on to names that repeat.
func distinguish(names []string) {
	if len(names) < 2 {
		return
	}
	taken := make(map[string]int, len(names))
	for i, name := range names {
		for taken[name]++; taken[name] > 1; taken[name]++ {
			if names[i] = name + "~" + strconv.Itoa(taken[name]); taken[names[i]] == 0 {
				taken[names[i]]++
				break
			}
		}
	}
}

// following returns a chooser that repeats the choices made, and after them takes
// each first option. It is valid until the next call.
func (m *Machine[N, M]) following(made []choice) Chooser {
	if m.script = made; m.follower == nil {
		m.follower = func(n int, _ []string) int {
			if len(m.script) == 0 {
				return 0
			}
			next := m.script[0]
			if m.script = m.script[1:]; next.of != n {
				panic(misuse{errNotDeterministic})
			}
			return next.picked
		}
	}
	return m.follower
}

// nextChoices overwrites dst with the choices that come after made in lexical
// order, or returns false after the last.
func nextChoices(dst, made []choice) ([]choice, bool) {
	for i, c := range slices.Backward(made) {
		if c.picked+1 < c.of {
			return append(append(dst[:0], made[:i]...), choice{c.picked + 1, c.of}), true
		}
	}
	return dst, false
}
