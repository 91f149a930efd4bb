package monitor

import (
	"fmt"
	"math"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// A Budget claims that the prices of the steps of a run never add up to more than Limit.
type Budget struct {
	Cost  func(e node.Event, sent []*node.Envelope) int
	Limit int
}

// Price returns the cost of a step, or a [Misuse] if no step may cost that.
func (c Budget) Price(e node.Event, sent []*node.Envelope) (int, error) {
	price := c.Cost(e, sent)
	if price < 0 || price > math.MaxInt32 {
		return 0, Misuse{fmt.Errorf("its cost gives a step of node %d the price %d, but a price is from 0 to %d", e.Node, price, math.MaxInt32)}
	}
	return price, nil
}

// Validate is part of [Claim].
func (c Budget) Validate() error {
	if c.Cost == nil {
		return errNoFunction
	}
	return nil
}

// Readers is part of [Claim]. The cost is shown each message as delivered, and as sent.
func (c Budget) Readers() []Reader {
	return []Reader{{"cost", Anywhere, overMessages(func(e *node.Envelope) int {
		delivery := node.Event{Kind: model.Deliver, Node: e.To, Envelope: e}
		start := node.Event{Kind: model.Start, Node: e.From}
		return c.Cost(delivery, nil) + c.Cost(start, []*node.Envelope{e})
	})}}
}

// Doubt is part of [Claim]. A budget holds within the bound.
func (Budget) Doubt(Extent) Doubt { return Doubt{} }

// NewMonitor is part of [Claim]. The monitor is a [*Spender].
func (c Budget) NewMonitor() Monitor { return &Spender{Budget: c} }

// A Spender is the monitor of a [Budget].
type Spender struct {
	Budget
	Spent int
}

// Reset is part of [Monitor].
func (m *Spender) Reset() { m.Spent = 0 }

// Tested is part of [Monitor].
func (*Spender) Tested() bool { return true }

// Step is part of [StepMonitor].
func (m *Spender) Step(_ int, e node.Event, sent []*node.Envelope) error {
	price, err := m.Price(e, sent)
	m.Spent += price
	if err == nil && m.Spent > m.Limit {
		return fmt.Errorf("the run has cost %d, and the limit is %d", m.Spent, m.Limit)
	}
	return err
}
