package harness

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A Saved is a counterexample that a test has saved, and what the test has learned
// of it so far.
//
// A test may check several systems that the trace's first lines do not tell apart.
// A violation on any of them is real, and fails the test at once. But only the end of
// the test shows whether the trace is stale for them all, and which one to update it
// against, so that is left to [Settle].
type Saved struct {
	*trace.Trace

	mu      sync.Mutex
	claimed bool     // some system is like the trace's own
	current bool     // on one of those, it does what it expects
	clean   []misfit // those on which it applies, but turns out otherwise
	stale   []misfit // those on which it does not apply
	refusal error    // why a check could not build a system from its config
}

// A misfit is a system on which a saved trace is out of date.
type misfit struct {
	err      error
	revision *revision // if the environment asks for updates
}

// savedBy holds a []*Saved for each test under way.
var savedBy sync.Map

// SavedBy returns the counterexamples that a test had saved when it first asked. They
// are settled when the test ends.
func SavedBy(t testing.TB) []*Saved {
	t.Helper()
	if known, ok := savedBy.Load(t); ok {
		return known.([]*Saved)
	}
	traces, err := loadAny(dir(t))
	if err != nil {
		t.Fatal(err)
	}
	var saved []*Saved
	for _, tr := range traces {
		saved = append(saved, &Saved{Trace: tr})
	}
	known, raced := savedBy.LoadOrStore(t, saved)
	if !raced {
		t.Cleanup(func() {
			t.Helper()
			Settle(t)
		})
	}
	return known.([]*Saved)
}

// hasName reports whether the trace is of a system with that name.
func (s *Saved) hasName(name string) bool {
	return slices.Equal(strings.Fields(s.Protocol), strings.Fields(name))
}

// MayBeOf reports whether the first lines of the trace describe a system.
func (s *Saved) MayBeOf(sys *node.System) bool {
	header := sys.Header()
	header.Protocol = s.Protocol
	return s.hasName(sys.Name) && header.System() == s.System()
}

// Guard replays a saved trace on a system like its own, and stops the test if that
// violates a property. A trace that now runs clean has done its job.
func Guard[N, M any](t testing.TB, s *Saved, sys model.System[N, M], props []properties.Property[N, M]) {
	t.Helper()
	run, err := explore.Replay(sys, s.Trace, props...)
	if run != nil && run.Expect.Violated != "" {
		t.Fatal(stillFails(t, s.Path, run, err))
	}
	if err == nil {
		s.claim(true)
		return
	}
	if !outOfDate(err) {
		t.Fatal(err)
	}
	m := misfit{err: err}
	if updating() {
		m.revision, err = revise(t, sys, s.Trace, props)
		if err != nil {
			t.Fatal(err)
		}
	}
	s.add(m)
}

// Excuse notes that a saved trace may be of a system that is meant to be faulty, and
// which it therefore does not guard.
func Excuse[N, M any](s *Saved, sys model.System[N, M], props []properties.Property[N, M]) {
	_, err := explore.Replay(sys, s.Trace, props...)
	s.claim(err == nil && s.Expect.Violated != "")
}

func (s *Saved) claim(current bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimed = true
	s.current = s.current || current
}

func (s *Saved) add(m misfit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claimed = true
	if errors.Is(m.err, explore.ErrStale) {
		s.stale = append(s.stale, m)
	} else {
		s.clean = append(s.clean, m)
	}
}

func (s *Saved) refuse(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = err
}

// Settle updates a test's saved traces if the environment asks for that, and fails
// the test for those that guard nothing. Call it once the test has no more systems
// to check, or leave it to the end of the test.
func Settle(t testing.TB) {
	t.Helper()
	known, ok := savedBy.LoadAndDelete(t)
	if !ok {
		return
	}
	cutShort := t.Failed() || t.Skipped()
	for _, s := range known.([]*Saved) {
		switch {
		case s.current:
		case cutShort:
			s.mention(t)
		default:
			if err := s.settle(t); err != nil {
				t.Error(err)
			}
		}
	}
}

// mention is all that a test can do if it may not have reached the trace's own system.
func (s *Saved) mention(t testing.TB) {
	t.Helper()
	if len(s.stale) > 0 && len(s.clean) == 0 {
		t.Logf("%s applies to no system checked so far. It is left as it is until the test gets to its end.", s.Path)
	}
}

func (s *Saved) settle(t testing.TB) error {
	t.Helper()
	switch {
	case !s.claimed:
		return s.unclaimed()
	case len(s.clean) > 0 && updating():
		return s.update(t, s.clean)
	case len(s.clean) > 0:
		t.Logf("%s no longer fails", s.Path)
		return nil
	case len(s.stale) == 0:
		return nil // it was excused
	case updating():
		return s.update(t, s.stale)
	}
	complaints := complaintsOf(s.stale)
	if len(complaints) == 1 {
		return fmt.Errorf("%s\n%s", complaints[0], howToUpdate(t))
	}
	return fmt.Errorf("%s applies to none of the systems that it may be of:\n%s\n%s\n%s",
		s.Path, strings.Join(complaints, "\n"), nameThem, howToUpdate(t))
}

const nameThem = `This test checks several systems that the trace does not tell apart. ` +
	`Give each a Name, and put that of the trace's own in its "protocol" line.`

func (s *Saved) unclaimed() error {
	if s.refusal != nil {
		return fmt.Errorf("%s was not replayed: %w", s.Path, s.refusal)
	}
	if testing.Short() {
		return nil // the test may have left out a large system
	}
	return fmt.Errorf("%s was not replayed: this test checks no system like its own (%s) with the property that it names; "+
		"edit its first lines, or delete it", s.Path, s.System())
}

// complaintsOf returns the distinct errors, since a test may check one system twice.
func complaintsOf(misfits []misfit) []string {
	var complaints []string
	for _, m := range misfits {
		if !slices.Contains(complaints, m.err.Error()) {
			complaints = append(complaints, m.err.Error())
		}
	}
	return complaints
}

// update rewrites the trace, if the systems that it may be of all agree on how.
func (s *Saved) update(t testing.TB, misfits []misfit) error {
	t.Helper()
	first := misfits[0].revision
	for _, m := range misfits[1:] {
		if !bytes.Equal(m.revision.revised.Bytes(), first.revised.Bytes()) {
			return fmt.Errorf("%s is not updated.\n%s", s.Path, nameThem)
		}
	}
	if err := first.write(t); err != nil {
		return err
	}
	if first.run.Expect.Violated != "" {
		return errors.New(stillFails(t, s.Path, first.run, nil))
	}
	return nil
}
