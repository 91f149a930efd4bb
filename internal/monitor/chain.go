package monitor

import (
	"fmt"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A Chain claims that no message which opens a chain of cause and effect leads to more
// than Limit messages, itself included.
type Chain struct {
	Link  func(*node.Envelope) Link
	Limit int
}

// Link is the place of a message in a chain. Its values are those of properties.Link.
type Link int

// The places of a message.
const (
	Continues Link = iota
	Opens
	Apart
)

// A search keeps which chain it follows, and the size of that, in one number.
const (
	MaxChains = 15
	maxLimit  = 1<<16 - 1
)

// Validate is part of [Claim].
func (c Chain) Validate() error {
	switch {
	case c.Link == nil:
		return errNoFunction
	case c.Limit < 1 || c.Limit > maxLimit:
		return fmt.Errorf("the limit of a chain is from 1 to %d, not %d", maxLimit, c.Limit)
	}
	return nil
}

// Readers is part of [Claim].
func (c Chain) Readers() []Reader {
	return []Reader{{"link", Anywhere, overMessages(func(e *node.Envelope) int { return int(c.Link(e)) })}}
}

// Doubt is part of [Claim]. A chain's limit holds within the bound.
func (Chain) Doubt(Extent) Doubt { return Doubt{} }

// NewMonitor is part of [Claim]. The monitor is a [*Tracker].
func (c Chain) NewMonitor() Monitor { return &Tracker{Chain: c} }

// A Tracker is the monitor of a [Chain].
type Tracker struct {
	Chain
	chainOf []int32 // for each message by its serial, an index in chains, or noChain
	chains  []chain
}

const noChain = -1

type chain struct {
	size, step int
	from       model.ID
}

// Reset is part of [Monitor].
func (m *Tracker) Reset() {
	m.chainOf = m.chainOf[:0]
	m.chains = m.chains[:0]
}

// Tested is part of [Monitor].
func (*Tracker) Tested() bool { return true }

// Opened is part of [Opener].
func (m *Tracker) Opened() bool { return len(m.chains) > 0 }

// Step is part of [StepMonitor].
func (m *Tracker) Step(number int, e node.Event, sent []*node.Envelope) (err error) {
	cause := int32(noChain)
	if e.Envelope != nil {
		cause = m.chainOf[e.Envelope.Serial]
	}
	for _, message := range sent {
		in := cause
		switch m.Link(message) {
		case Opens:
			in = int32(len(m.chains))
			m.chains = append(m.chains, chain{step: number, from: message.From})
		case Apart:
			in = noChain
		default:
		}
		m.chainOf = append(m.chainOf, in)
		if in == noChain {
			continue
		}
		c := &m.chains[in]
		c.size++
		if c.size > m.Limit && err == nil {
			reason := fmt.Sprintf("what node %d began at step %d has taken %d messages, and the limit is %d", c.from, c.step, c.size, m.Limit)
			err = &Blame{Reason: reason, Nodes: []model.ID{c.from}}
		}
	}
	return err
}

// An OpenChain is one with messages in flight.
type OpenChain struct {
	Size     int
	InFlight []*node.Envelope
}

// Open returns the chains that have some of the given messages.
func (m *Tracker) Open(inFlight []*node.Envelope) (open []OpenChain) {
	places := map[int32]int{}
	for _, e := range inFlight {
		in := m.chainOf[e.Serial]
		if in == noChain {
			continue
		}
		if _, ok := places[in]; !ok {
			places[in] = len(open)
			open = append(open, OpenChain{Size: m.chains[in].size})
		}
		c := &open[places[in]]
		c.InFlight = append(c.InFlight, e)
	}
	return open
}
