package monitor

import "github.com/canvassmc/canvass/internal/host"

// A Witness claims that some run reaches a goal. No one run can violate that.
type Witness struct{ Goal func(host.State) bool }

// Validate is part of [Claim].
func (c Witness) Validate() error {
	if c.Goal == nil {
		return errNoFunction
	}
	return nil
}

// Readers is part of [Claim].
func (c Witness) Readers() []Reader { return []Reader{{"goal", Anywhere, Predicate(c.Goal)}} }

// Doubt is part of [Claim]. It is about a goal that the search has not met.
func (Witness) Doubt(met Extent) Doubt { return Doubt{Open: met.Cut} }

// NewMonitor is part of [Claim]. The monitor counts as tested once the goal is met.
func (c Witness) NewMonitor() Monitor { return &seeker{Witness: c} }

type seeker struct {
	Witness
	met bool
}

func (m *seeker) Reset()       { m.met = false }
func (m *seeker) Tested() bool { return m.met }

func (m *seeker) State(_ int, s host.State) error {
	m.met = m.met || m.Goal(s)
	return nil
}
