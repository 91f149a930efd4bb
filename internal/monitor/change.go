package monitor

import "github.com/canvassmc/canvass/internal/host"

// A Change claims something of every step that changes a node or an observer.
type Change struct {
	Check func(before, after host.State) error
}

// Validate is part of [Claim].
func (c Change) Validate() error {
	if c.Check == nil {
		return errNoFunction
	}
	return nil
}

// Readers is part of [Claim]. The check is shown each state as both its own before and after.
func (c Change) Readers() []Reader {
	return []Reader{{"check", Anywhere, Predicate(func(s host.State) bool { return c.Check(s, s) == nil })}}
}

// Doubt is part of [Claim]. It holds within the bound, if it has any step to hold of.
func (Change) Doubt(met Extent) Doubt {
	if met.Changes {
		return Doubt{}
	}
	return Doubt{Untested: "no step changes a node"}
}

// NewMonitor is part of [Claim].
func (c Change) NewMonitor() Monitor { return &comparer{check: c.Check} }

type comparer struct {
	check  func(before, after host.State) error
	tested bool
}

func (m *comparer) Reset()       { m.tested = false }
func (m *comparer) Tested() bool { return m.tested }

func (m *comparer) Change(before, after host.State) error {
	m.tested = true
	return m.check(before, after)
}
