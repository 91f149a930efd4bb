// Package harness is what the three go test faces share: where counterexamples are
// kept, how they are replayed, and how a failure reads.
package harness

import (
	"context"
	"flag"
	"testing"
	"time"
)

// Context ends a little before the test's deadline, which leaves time to report.
// Each call keeps back a tenth of the time that is left then, so one context must
// serve a whole check.
func Context(t testing.TB) (context.Context, context.CancelFunc) {
	timed, ok := t.(hasDeadline)
	if !ok || InBubble(t) {
		return context.WithCancel(t.Context())
	}
	deadline, ok := timed.Deadline()
	if !ok {
		return context.WithCancel(t.Context())
	}
	return context.WithDeadline(t.Context(), deadline.Add(-time.Until(deadline)/10))
}

type hasDeadline interface{ Deadline() (time.Time, bool) }

// InBubble reports whether t is a test of package synctest, which has no deadline
// and can have no subtests. The only sign of that is that Deadline panics.
func InBubble(t testing.TB) (inside bool) {
	defer func() { inside = recover() != nil }()
	if timed, ok := t.(hasDeadline); ok {
		timed.Deadline()
	}
	return false
}

// testFlag returns the value of one of go test's flags, as text.
func testFlag(name string) string {
	f := flag.Lookup("test." + name)
	if f == nil {
		return ""
	}
	return f.Value.String()
}
