package node

import (
	"fmt"
	"hash/fnv"
	"unsafe"

	"github.com/canvassmc/canvass/model"
)

// This file serves a node that is deployed: it runs alone in its process, and values come to it from outside.

// NewDeployed is [NewMachine] for such a node. It keeps no history, so it audits nothing.
func NewDeployed(sys *System) (*Machine, error) {
	m, err := NewMachine(sys)
	if err == nil {
		m.family.deployed = true
		m.family.impressions.calls.Store(maxCompared)
	}
	return m, err
}

// Wrap returns an envelope with a copy of a message.
func (m *Machine) Wrap[M any](from, to model.ID, message M) (*Envelope, error) {
	e := m.call.newEnvelope()
	e.From, e.To = from, to
	TypedEnvelope[M](e).Msg = message
	return e, m.call.seal(e)
}

// Crashed returns a node that is down, in the state before.
func Crashed[N any](id model.ID, before N) *Local {
	return &Local{Value: unsafe.Pointer(&before), Number: int32(id), Down: true}
}

// StepAnyWay is [Machine.Step], and reports whether isStep accepts the outcome. If it does not, the
// other ways to choose are tried in turn, so it must accept any that changes the node or fails.
func (m *Machine) StepAnyWay(l *Local, e *Event, choose Chooser, isStep func(*Outcome) bool, o *Outcome) bool {
	m.Step(l, e, choose, false, o)
	m.made = m.made[:0]
	more := len(o.Choices) > 0
	for tried := 0; !isStep(o); tried++ {
		if !more || tried == maxOutcomes {
			return false
		}
		m.Step(l, e, m.Following(m.made), false, o)
		m.made, more = nextChoices(m.made, o.Choices)
	}
	return true
}

// FullText returns a message with every field, in a form that another process can compare.
func (m *Machine) FullText(e *Envelope) string { return m.messages.FullText(m.payload(e)) }

// Digest returns a hash of all that an outcome has done, which is the same in every process.
func (m *Machine) Digest(o *Outcome) string {
	if o.Err != nil {
		return "failed"
	}
	hash := fnv.New64a()
	fmt.Fprintln(hash, m.nodes.FullText(o.Next.Value), o.Settings, o.Deferred)
	for _, e := range o.Sent {
		fmt.Fprintln(hash, e.To, m.FullText(e))
	}
	for _, record := range o.Records {
		fmt.Fprintln(hash, m.recordWalker().FullText(unsafe.Pointer(&TypedEnvelope[any](record).Msg)))
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}
