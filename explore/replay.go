package explore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/names"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// The ways in which a replay fails.
var (
	// ErrStale says that a trace does not fit the system.
	ErrStale = errors.New("the trace no longer applies")
	// ErrOutcome says that it fits, but does not turn out as it expects.
	ErrOutcome = errors.New("the trace does not do what it expects")
	// ErrBugIsBack is the ErrOutcome of a trace that was updated after a fix, and
	// whose former counterexample violates its property again.
	ErrBugIsBack = fmt.Errorf("%w: the bug is back", ErrOutcome)
)

var errAfterPanic = errors.New("no step can follow a panic")

// Replay runs a trace on sys. If the trace expects a violation, only that property
// is judged. Every step must apply, even after a violation. With [ErrOutcome] and,
// as far as it got, with [ErrStale], it still returns the run.
//
// If the trace has been updated, Replay first tries the counterexample that it used
// to be. If that violates its property again, it returns that run and [ErrBugIsBack].
func Replay[N, M any](sys model.System[N, M], t *trace.Trace, props ...properties.Property[N, M]) (*trace.Run, error) {
	q, err := ask(sys, props)
	if err != nil {
		return nil, err
	}
	return q.replay(t)
}

func (q question) replay(t *trace.Trace) (*trace.Run, error) {
	whereExpected := func() string { return t.Where(len(t.Steps)) }
	run, err := q.relapse(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", whereExpected(), err)
	}
	if run != nil {
		run.Config = t.Config
		return run, fmt.Errorf("%s: %w: %s", whereExpected(), ErrBugIsBack, run.Summary())
	}

	expect := t.Expect
	if expect.Violated != "" {
		expect.Violated, err = q.resolve(expect.Violated)
		if err != nil {
			return nil, fmt.Errorf("%s: %w: %w", whereExpected(), ErrStale, err)
		}
		q.claims = q.claims.Called(expect.Violated)
	}
	run, err = q.recordWhole(q.claims, t.Steps, t.Loop)
	run.Config = t.Config
	if errors.Is(err, errAfterPanic) && run.Expect.Violated == Panic && expect.Violated != Panic {
		err = nil // the panic is the news, and not the steps that it cut off
	}
	at := len(run.Steps)
	switch {
	case errors.Is(err, sim.ErrOpenLoop):
		return run, fmt.Errorf("%s: %w: %w", t.Where(at-1), ErrStale, err)
	case sim.Inapplicable(err), errors.Is(err, errAfterPanic):
		return run, fmt.Errorf("%s: %w: at step %d, %q: %w\n%s",
			t.Where(at), ErrStale, at+1, t.Steps[at].String(), err, q.enabledAfter(run.Steps))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", t.Where(at), err)
	case !expect.Allows(run.Expect) && run.Expect.Violated != "":
		return run, fmt.Errorf("%s: %w: it expects %q, and gives %q\n%s", whereExpected(), ErrOutcome, expect, run.Expect, run.Summary())
	case !expect.Allows(run.Expect):
		return run, fmt.Errorf("%s: %w: it expects %q, and gives %q", whereExpected(), ErrOutcome, expect, run.Expect)
	}
	return run, nil
}

// recordWhole is [sim.Record], but goes on after a violation. The run's outcome is the
// first violation.
func (q question) recordWhole(claims monitor.Claims, steps []model.Step, loop int) (*trace.Run, error) {
	judged, err := sim.Record(q.machine, claims, steps, loop)
	if err != nil || len(judged.Steps) == len(steps) {
		return judged, err
	}
	// With no properties to violate, only a panic stops a run early.
	whole, err := sim.Record(q.machine, nil, steps, loop)
	if err == nil && len(whole.Steps) < len(steps) {
		err = errAfterPanic
	}
	whole.Expect = judged.Expect
	whole.Reason = judged.Reason
	whole.Blamed = judged.Blamed
	whole.Stack = judged.Stack
	whole.Trailing = len(whole.Steps) - len(judged.Steps)
	return whole, err
}

// resolve returns the name of a property as the property spells it.
func (q question) resolve(name string) (string, error) {
	known := append([]string{Panic}, q.claims.Names()...)
	if i := names.Find(known, name); i >= 0 {
		return known[i], nil
	}
	return "", fmt.Errorf("there is no property %q, only %s", name, strings.Join(slices.Compact(known), ", "))
}

// enabledAfter lists the steps that could follow the given ones, for an error.
func (q question) enabledAfter(steps []model.Step) string {
	const most = 40
	enabled, err := q.enabledSteps(steps)
	if err != nil || len(enabled) == 0 {
		return "nothing was enabled there"
	}
	lines := []string{"enabled there:"}
	for _, step := range enabled[:min(len(enabled), most)] {
		lines = append(lines, trace.FormatStep(step))
	}
	if len(enabled) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(enabled)-most))
	}
	return strings.Join(lines, "\n\t")
}

// Enabled returns the steps that sys can take after the given ones.
func Enabled[N, M any](sys model.System[N, M], after []model.Step) ([]model.Step, error) {
	q, err := ask(sys, nil)
	if err != nil {
		return nil, err
	}
	return q.enabledSteps(after)
}

func (q question) enabledSteps(after []model.Step) ([]model.Step, error) {
	r := sim.NewRunner(q.machine, nil)
	err := r.Play(after, 0)
	if err != nil || r.Violation != nil {
		return nil, err
	}
	return r.Enabled()
}
