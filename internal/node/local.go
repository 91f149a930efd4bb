package node

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// A Local is the state of one node. Those that a [Machine] keeps never change.
// A search may keep millions, so it is packed into 64 bytes.
type Local struct {
	host.Node // first, so that a view can be made of locals

	key   []byte // a header, then the key of its value
	shape value.Shape
	rare  *rare // or nil
	// past leads to this state, unless the node is self-contained and no run has logged it.
	past *history
}

// blank returns a local that has only the number of its node.
func blank(id model.ID) *Local { return &Local{Number: int32(id)} }

// rare is what most locals do not have. It never changes, so copies share it.
type rare struct {
	errors []value.Pointer // those in the node that keep their identity
	timers []string
}

func (l *Local) setRare(errors []value.Pointer, timers []string) {
	if errors == nil && l.heldErrors() == nil && slices.Equal(timers, l.Timers()) {
		return
	}
	l.rare = &rare{errors, timers}
}

func (l *Local) heldErrors() []value.Pointer {
	if l.rare == nil {
		return nil
	}
	return l.rare.errors
}

// Timers returns those that are running, in order. They are to be read only.
func (l *Local) Timers() []string {
	if l.rare == nil {
		return nil
	}
	return l.rare.timers
}

// The header of a key starts with a byte that has these bits. If timers are running, their number
// and their names follow.
const (
	downBit = 1 << iota
	pendingBit
	timersBit
)

func (l *Local) appendHeader(key []byte) []byte {
	var status byte
	if l.Down {
		status |= downBit
	}
	if l.Pending {
		status |= pendingBit
	}
	if len(l.Timers()) == 0 {
		return append(key, status)
	}
	key = append(key, status|timersBit, byte(len(l.Timers())))
	for _, timer := range l.Timers() {
		key = append(binary.AppendUvarint(key, uint64(len(timer))), timer...)
	}
	return key
}

// A history is the last step that a node took, and those before it.
type history struct {
	before  *history
	length  int
	event   Event
	choices []Choice
}

func (h *history) len() int {
	if h == nil {
		return 0
	}
	return h.length
}

// steps returns the history from its start.
func (h *history) steps() []*history {
	steps := make([]*history, h.len())
	for ; h != nil; h = h.before {
		steps[h.length-1] = h
	}
	return steps
}

// ID returns the number of the node.
func (l *Local) ID() model.ID { return model.ID(l.Number) }

// Key is equal for states that are the same. It is to be read only.
func (l *Local) Key() []byte { return l.key }

// Partial reports whether the key leaves out part of the node, so that two
// histories with one key could go on differently.
func (l *Local) Partial() bool { return l.shape.Partial }

// Bytes returns an estimate of the memory that the node and its key hold.
func (l *Local) Bytes() int { return int(l.shape.Bytes) + len(l.key) }

// valueKey returns the key without its header.
func (l *Local) valueKey() []byte {
	key := l.key[1:]
	if l.key[0]&timersBit == 0 {
		return key
	}
	timers := key[0]
	key = key[1:]
	for range timers {
		length, size := binary.Uvarint(key)
		key = key[size+int(length):]
	}
	return key
}

// copying is a way to copy a node. What a handler does must not depend on which.
type copying int

const (
	tight   copying = iota // its slices are full
	roomy                  // they have spare capacity
	rebuilt                // it is made again by its history
)

// copyable reports whether a copy of l behaves as l does. If not, only its history
// can make another like it. Where a slice shares its memory, it takes the history to
// give the slice the capacity that it has in a plain run.
func (m *Machine) copyable(l *Local) bool {
	return m.selfContained() || !m.sys.Live && !l.shape.MutableError && !l.shape.SharedSlice
}

// Rebuilds reports whether each copy of l costs a run through its history.
func (m *Machine) Rebuilds(l *Local) bool { return !m.copyable(l) }

// RebuildSteps returns how many steps that is, or 0 if l can be copied.
func (m *Machine) RebuildSteps(l *Local) int {
	if m.copyable(l) {
		return 0
	}
	return l.past.len()
}

// selfContained reports whether every state of a node is plain data, which assignment
// copies and the key has all of. No history is needed to rebuild or to explain it.
func (m *Machine) selfContained() bool { return m.nodes.Plain() }

// copy makes c a node in the state of l that shares nothing with it. It reuses the
// memory of c.
func (m *Machine) copy(c, l *Local, how copying) error {
	key := c.key[:0]
	key = append(key, l.key...)
	node := c.Value
	if node == nil {
		node = m.sys.nodes.alloc()
	}
	*c = *l
	c.key = key
	c.Value = node
	if how == rebuilt && !m.selfContained() || !m.copyable(l) {
		defer func() { c.rare = l.rare }() // which goes with its key
		if err := m.rerun(c, l, func(*history) {}); err != nil {
			return fmt.Errorf("node %d, run again through %s: %w", l.ID(), m.recount(l), rerunFault(err))
		}
		return nil
	}
	room := value.Tight
	if how == roomy {
		room = value.Roomy
	}
	m.sys.nodes.assign(node, l.Value)
	if !m.nodes.Flat() {
		m.nodes.Detach(node, l.Value, l.shape, room)
	}
	return nil
}

// copyMessage makes dst a copy of the message in e, and applies swap to it if that is set.
func (m *Machine) copyMessage(dst unsafe.Pointer, e *Envelope, swap *value.Swap) {
	m.sys.messages.assign(dst, m.payload(e))
	if !m.messages.Flat() {
		m.messages.Detach(dst, m.payload(e), e.Shape, value.Tight)
	}
	if swap != nil {
		m.messages.Substitute(dst, swap)
	}
}

// Copy returns a node in the state of l, which later steps of l leave as it is.
func (m *Machine) Copy(l *Local) (*Local, error) {
	c := new(Local)
	return c, m.copy(c, l, tight)
}

// A Log holds the histories of the nodes of one run, in memory that the next run reuses.
type Log struct {
	steps   []history
	choices []Choice
}

// Reset forgets the run. Its nodes must be started again.
func (g *Log) Reset() {
	g.steps = g.steps[:0]
	g.choices = g.choices[:0]
}

// Add makes a step that l has just taken the last of its history.
func (g *Log) Add(l *Local, e Event, choices []Choice) {
	start := len(g.choices)
	g.choices = append(g.choices, choices...)
	g.steps = append(g.steps, history{l.past, l.past.len() + 1, e, g.choices[start:]})
	l.past = &g.steps[len(g.steps)-1]
}

// Rebuilt returns l as its history makes it, in memory of its own. That undoes
// whatever a guard or a property has done to l.
func (m *Machine) Rebuilt(l *Local) *Local {
	c := &Local{past: l.past}
	err := m.rerun(c, l, func(*history) {})
	if err == nil {
		err = m.encode(c)
	}
	if err != nil {
		return l // its handlers are not deterministic, which other audits report
	}
	c.key = slices.Clone(m.key)
	return c
}

// rerun takes c through the history of l from its start, and calls after with each
// step. It does not keep the key of c up to date.
func (m *Machine) rerun(c, l *Local, after func(*history)) error {
	start := &history{event: Event{Kind: model.Start, Node: l.ID()}}
	c.Number = l.Number
	c.Value = m.sys.nodes.alloc()
	c.Down, c.Pending = false, false
	c.rare = nil
	err := m.handle(c, &start.event, nil)
	after(start)
	for _, h := range l.past.steps() {
		if err != nil {
			break
		}
		err = m.handle(c, &h.event, m.Following(h.choices))
		after(h)
	}
	return err
}

// recount returns the history of l in words.
func (m *Machine) recount(l *Local) string {
	words := []string{"start"}
	const most = 24
	for i, h := range l.past.steps() {
		if i == most {
			words = append(words, fmt.Sprintf("and %d more", l.past.len()-most))
			break
		}
		step := m.Name(h.event)
		for _, c := range h.choices {
			step.Choices = append(step.Choices, fmt.Sprintf("option %d of %d", c.Picked+1, c.Of))
		}
		words = append(words, step.String())
	}
	return "[" + strings.Join(words, "; ") + "]"
}
