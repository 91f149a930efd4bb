package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// Update brings the file at t.Path up to date with sys: the steps that no longer
// apply become comments, and it expects what it now does. It returns what changed,
// in words, or "" if the file was left alone.
//
// The file remembers the counterexample that it was, and [Replay] goes on trying
// that. While that violates its property, Update fails with [ErrBugIsBack].
func Update[N, M any](sys model.System[N, M], t *trace.Trace, props ...properties.Property[N, M]) (string, error) {
	if t.Path == "" {
		return "", errors.New("the trace has no Path, so there is no file to update")
	}
	q, err := ask(sys, props)
	if err != nil {
		return "", err
	}
	return q.update(t)
}

func (q question) update(t *trace.Trace) (string, error) {
	_, err := q.replay(t)
	outOfDate := errors.Is(err, ErrStale) || errors.Is(err, ErrOutcome)
	if !outOfDate || errors.Is(err, ErrBugIsBack) {
		return "", err
	}
	left, err := q.whatApplies(t)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	outcome, err := q.outcomeOf(left, t.Expect)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	// A trace that was built may lack something that a file needs.
	revised, err := trace.Parse(t.Path, t.Revise(left.dropped, left.loop > 0, outcome))
	if err != nil {
		return "", err
	}
	if err := revised.Save(t.Path); err != nil {
		return "", err
	}
	return fmt.Sprintf("%d of %d steps still apply; it expected %q, and gives %q", len(left.steps), len(t.Steps), t.Expect, outcome), nil
}

// A remnant is the run that is left of a trace, when the steps that do not apply are
// passed over.
type remnant struct {
	steps   []model.Step
	loop    int   // 0 if what is left of the loop does not close
	dropped []int // indexes in the trace's steps
}

func (q question) whatApplies(t *trace.Trace) (remnant, error) {
	var left remnant
	r := sim.NewRunner(q.machine, nil)
	if err := r.Restart(); err != nil {
		return left, err
	}
	for i, step := range t.Steps {
		taken, err := takeIfItApplies(r, step, left.steps)
		if err != nil {
			return left, err
		}
		if !taken {
			left.dropped = append(left.dropped, i)
			continue
		}
		left.steps = append(left.steps, step)
		if i >= len(t.Steps)-t.Loop {
			left.loop++
		}
	}
	if left.loop == 0 {
		return left, nil
	}
	err := r.Play(left.steps, left.loop)
	if errors.Is(err, sim.ErrOpenLoop) {
		left.loop = 0
		return left, nil
	}
	return left, err
}

// takeIfItApplies takes a step, or else leaves the runner where the steps so far led.
// The runner must have no properties, so that its only violation is a panic.
func takeIfItApplies(r *sim.Runner, step model.Step, soFar []model.Step) (taken bool, err error) {
	if r.Violation != nil {
		return false, nil
	}
	err = r.Took(r.Apply(step))
	switch {
	case errors.Is(err, sim.ErrDisabled):
		return false, nil
	case sim.Inapplicable(err):
		// The handler has run, and only starting again undoes that.
		return false, r.Play(soFar, 0)
	}
	// A guard that panics gives no error, and no step either.
	return r.Steps > len(soFar), err
}

// outcomeOf returns what a remnant should expect. If it still violates the property
// that its trace expected, that is kept, whatever else it violates.
func (q question) outcomeOf(left remnant, expected trace.Outcome) (trace.Outcome, error) {
	if name, unknown := q.resolve(expected.Violated); unknown == nil {
		run, err := sim.Record(q.machine, q.claims.Called(name), left.steps, left.loop)
		if err != nil || run.Expect.Violated != "" {
			return run.Expect, err
		}
	}
	run, err := sim.Record(q.machine, q.claims, left.steps, left.loop)
	return run.Expect, err
}

// relapse returns a run in which an updated trace violates a property that it used
// to, or nil if there is none.
func (q question) relapse(t *trace.Trace) (*trace.Run, error) {
	for _, former := range t.Former() {
		names := q.guarded(t, former)
		judged := q.claims.Called(names...)
		// A struck step that applies again may also lead the run away from the bug, so
		// the steps are tried both with those and without.
		for _, version := range []*trace.Trace{former, t} {
			run, err := q.recordWhatApplies(judged, version)
			if err != nil {
				return nil, err
			}
			if slices.Contains(names, run.Expect.Violated) {
				return run, nil
			}
		}
	}
	return nil, nil
}

// guarded returns the names of the properties that a former counterexample of t must
// not violate. That is its own property, if there still is one of that name.
func (q question) guarded(t, former *trace.Trace) []string {
	if name, err := q.resolve(former.Expect.Violated); err == nil {
		return []string{name}
	}
	if t.Expect.Violated != "" {
		return nil
	}
	// The property may have been renamed, and the trace should violate none.
	return q.claims.Names()
}

// recordWhatApplies records the remnant of a trace. A former counterexample is run
// so, because it also has steps that were struck for changes other than the fix.
func (q question) recordWhatApplies(claims monitor.Claims, t *trace.Trace) (*trace.Run, error) {
	left, err := q.whatApplies(t)
	if err != nil {
		return nil, err
	}
	return q.recordWhole(claims, left.steps, left.loop)
}
