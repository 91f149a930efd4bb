package node

import (
	"errors"
	"fmt"
	"slices"
)

// This file audits handlers, by running them again.

const (
	// sureRepeats is how many equal results rule out chance as the cause of a difference.
	sureRepeats = 200
	// shortHistory is the longest that an audit rebuilds a node from, if it need not.
	shortHistory = 64
)

// Verify handles e at l again, so many times, and returns an error unless that
// gives the same outcomes. The first tries copy the node in other ways, which shows
// up what a copy does not keep: capacities, and the addresses of pointers.
func (m *Machine) Verify(l *Local, e Event, outcomes []Outcome, times int) error {
	if err := m.verifyPointers(l, e); err != nil {
		return err
	}
	if times == 0 {
		return nil
	}
	r := repetition{m, l, e, outcomes}
	if found := r.repeat(roomy, 1); found != nil {
		return r.explainRoomy(found)
	}
	// The errors that a node made afresh are shared by its copies, but not by a rebuilt one.
	mayCompareErrors := l.heldErrors() != nil && e.Envelope != nil && e.Envelope.Errors != nil
	if times > 1 && l.past.len() <= shortHistory || mayCompareErrors {
		if found := r.repeat(rebuilt, 1); found != nil {
			return r.explainRebuilt(found, mayCompareErrors)
		}
	}
	if found := r.repeat(tight, times-2); found != nil {
		return m.notDeterministic(e, found)
	}
	return nil
}

// A repetition is an event at a node, with the outcomes that it had at first.
type repetition struct {
	m        *Machine
	l        *Local
	e        Event
	outcomes []Outcome
}

// A mismatch is how a second run of a handler has differed from the first.
type mismatch struct {
	where string
	err   error // that of the second run
}

func (r *repetition) repeat(how copying, times int) *mismatch {
	for range times {
		if found := r.once(func(c *Local) error { return r.m.copy(c, r.l, how) }); found != nil {
			return found
		}
	}
	return nil
}

// once handles the event on the copies that makeCopy makes, one for each way to choose.
func (r *repetition) once(makeCopy func(*Local) error) *mismatch {
	var found *mismatch
	m, rest := r.m, r.outcomes
	m.tryAll(r.l, r.e, makeCopy, func(again *Outcome) bool {
		switch {
		case len(rest) == 0:
			found = &mismatch{m.difference(r.nothing(), *again), again.Err}
		case !sameOutcome(rest[0], *again):
			found = &mismatch{m.difference(rest[0], *again), again.Err}
		default:
			rest = rest[1:]
		}
		return found == nil
	})
	if found == nil && len(rest) > 0 {
		found = &mismatch{where: m.difference(r.nothing(), rest[0])}
	}
	return found
}

// nothing returns the outcome of a handler that does nothing.
func (r *repetition) nothing() Outcome { return Outcome{Next: r.l} }

// explainRoomy returns the error for a handler that has gone otherwise on a roomy copy.
func (r *repetition) explainRoomy(found *mismatch) error {
	if !r.m.copyable(r.l) || r.m.nodes.Flat() || r.repeat(tight, sureRepeats) != nil {
		return r.m.notDeterministic(r.e, found)
	}
	slice := r.m.findSlice(r.l, func(makeCopy func(*Local) error) bool { return r.once(makeCopy) != nil })
	return r.m.blame(r.e, fmt.Errorf("what %s does to %s depends on the spare capacity of a slice in %s, %s",
		r.m.handler(r.e), found.where, part(slice, r.l.name()), capacityAdvice))
}

// findSlice returns the path to the field of l whose spare capacity matters, or "" if
// no one field is to blame. It gives matters a way to make each copy that it tries.
func (m *Machine) findSlice(l *Local, matters func(makeCopy func(*Local) error) bool) string {
	if !m.copyable(l) || l.shape.Tangled {
		return ""
	}
	for nth := 0; ; nth++ {
		path, exists := "", false
		mattered := matters(func(c *Local) error {
			err := m.copy(c, l, tight)
			path, exists = m.nodes.Widen(c.Value, nth)
			return err
		})
		if mattered || !exists {
			return path
		}
	}
}

// explainRebuilt returns the error for a handler that has gone otherwise on a rebuilt node.
func (r *repetition) explainRebuilt(found *mismatch, mayCompareErrors bool) error {
	if found.err != nil || !r.onlyRebuildingMatters() {
		return r.m.notDeterministic(r.e, found)
	}
	cause := "The likely cause is keeping a pointer to a shared variable in two places, or comparing with a pointer to one; " +
		"others are the capacity of a slice, and a variable outside the node"
	if mayCompareErrors {
		cause = "The likely cause is comparing with an error that a handler has made, which is known only by its contents: " +
			"compare with one that is made once"
	}
	return r.m.blame(r.e, fmt.Errorf("%s goes one way on a copy of the node, and another on the node that its history makes. They differ in %s. %s",
		r.m.handler(r.e), found.where, cause))
}

// onlyRebuildingMatters reports whether the outcomes come again on every copy, and on
// no rebuilt node.
func (r *repetition) onlyRebuildingMatters() bool {
	const tries = 32
	for range tries {
		if r.repeat(rebuilt, 1) == nil {
			return false
		}
	}
	return r.repeat(tight, sureRepeats) == nil
}

func (m *Machine) notDeterministic(e Event, found *mismatch) error {
	if errors.Is(found.err, errUsedLate) || errors.Is(found.err, errChangedError) {
		return found.err
	}
	return m.blame(e, fmt.Errorf("%s is not deterministic: the same event in the same state gave two results, which differ in %s. %s",
		m.handler(e), found.where, likelyCauses))
}

// VerifyRun runs some nodes again through their histories, so many times. It returns an
// error unless every step does the same each time, and compares no pointer that is made once.
func (m *Machine) VerifyRun(locals []*Local, times int) error {
	for _, l := range locals {
		if err := m.verifyHistory(l, times); err != nil {
			return err
		}
	}
	for _, l := range locals {
		if err := m.verifyPointersInHistory(l); err != nil {
			return err
		}
	}
	if m.family.usedLate.Load() {
		return errUsedLate
	}
	return nil
}

func (m *Machine) verifyHistory(l *Local, times int) (err error) {
	var c Local
	var first []Outcome // of each step, in the first run
	check := func(h *history) {
		failure := m.encode(&c)
		c.key = append(c.key[:0], m.key...)
		again := Outcome{Next: &c, Sent: m.call.sent, Settings: m.call.settings, Records: m.call.records, Err: failure}
		switch {
		case h.length == len(first):
			first = append(first, Outcome{Next: &Local{key: slices.Clone(c.key)}, Sent: slices.Clone(again.Sent), Settings: again.Settings, Records: again.Records})
		case err == nil && !sameOutcome(first[h.length], again):
			err = m.notDeterministic(h.event, &mismatch{where: m.difference(first[h.length], again)})
		}
	}
	for range times + 1 {
		// Any other failure cuts a step short, so that its outcome differs.
		failure := m.rerun(&c, l, check)
		if errors.Is(failure, errChangedError) {
			return failure
		}
		if err != nil {
			return err
		}
	}
	return nil
}
