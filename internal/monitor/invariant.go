package monitor

import "github.com/canvassmc/canvass/internal/host"

// An Invariant claims something of every state of one kind.
type Invariant struct {
	Where Place
	Check func(host.State) error
	// NoJam, in place of Check, claims that no message is left deferred.
	NoJam bool
	// Lens, if set, is all that Check can see of a node.
	Lens *Lens
}

// Judge returns how a state violates the claim, or nil.
func (c Invariant) Judge(s Situation) error {
	switch {
	case !c.Where.Includes(s.Rests, s.Ends):
		return nil
	case c.NoJam:
		return s.Jam()
	}
	return c.Check(s.State)
}

// Validate is part of [Claim].
func (c Invariant) Validate() error {
	if c.Check == nil && !c.NoJam {
		return errNoFunction
	}
	return nil
}

// Readers is part of [Claim].
func (c Invariant) Readers() []Reader {
	if c.NoJam {
		return nil
	}
	return []Reader{{"check", c.Where, Predicate(func(s host.State) bool { return c.Check(s) == nil })}}
}

// Doubt is part of [Claim]. An invariant holds within the bound, if it has any state to hold in.
func (c Invariant) Doubt(met Extent) Doubt {
	switch {
	case c.Where.Includes(met.Rests, met.Ends):
		return Doubt{}
	case c.Where == AtRest:
		return Doubt{Untested: "no run comes to rest"}
	}
	return Doubt{Untested: "no run ends"}
}

// NewMonitor is part of [Claim].
func (c Invariant) NewMonitor() Monitor {
	if c.Where == Anywhere {
		return everywhere{c.Check}
	}
	return &atRest{Invariant: c}
}

type everywhere struct{ check func(host.State) error }

func (everywhere) Reset()                            {}
func (everywhere) Tested() bool                      { return true }
func (m everywhere) State(_ int, s host.State) error { return m.check(s) }

type atRest struct {
	Invariant
	tested bool
}

func (m *atRest) Reset()       { m.tested = false }
func (m *atRest) Tested() bool { return m.tested }

func (m *atRest) Rest(s Situation, _ bool) error {
	m.tested = m.tested || m.Where.Includes(s.Rests, s.Ends)
	return m.Judge(s)
}
