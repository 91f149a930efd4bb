package explore

import (
	"errors"
	"fmt"
	"slices"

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
	m, err := prepare(sys, props)
	if err != nil {
		return "", err
	}
	_, err = replay(m, t, props)
	outOfDate := errors.Is(err, ErrStale) || errors.Is(err, ErrOutcome)
	if !outOfDate || errors.Is(err, ErrBugIsBack) {
		return "", err
	}
	left, err := whatApplies(m, t)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	outcome, err := outcomeOf(m, props, left, t.Expect)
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

func whatApplies[N, M any](m *model.Machine[N, M], t *trace.Trace) (remnant, error) {
	var left remnant
	r := newRunner(m, nil)
	if err := r.reset(); err != nil {
		return left, err
	}
	for i, step := range t.Steps {
		taken, err := r.takeIfItApplies(step, left.steps)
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
	err := r.play(left.steps, left.loop)
	if errors.Is(err, errOpenLoop) {
		left.loop = 0
		return left, nil
	}
	return left, err
}

// takeIfItApplies takes a step, or else leaves the runner where the steps so far led.
// The runner must have no properties, so that its only violation is a panic.
func (r *runner[N, M]) takeIfItApplies(step model.Step, soFar []model.Step) (taken bool, err error) {
	if r.violation != nil {
		return false, nil
	}
	err = r.took(r.world.Apply(step))
	switch {
	case errors.Is(err, model.ErrDisabled):
		return false, nil
	case inapplicable(err):
		// The handler has run, and only starting again undoes that.
		return false, r.play(soFar, 0)
	}
	// A guard that panics gives no error, and no step either.
	return r.steps > len(soFar), err
}

// outcomeOf returns what a remnant should expect. If it still violates the property
// that its trace expected, that is kept, whatever else it violates.
func outcomeOf[N, M any](m *model.Machine[N, M], props []properties.Property[N, M], left remnant, expected trace.Outcome) (trace.Outcome, error) {
	if name, unknown := resolve(props, expected.Violated); unknown == nil {
		run, err := record(m, named(props, name), left.steps, left.loop)
		if err != nil || run.Expect.Violated != "" {
			return run.Expect, err
		}
	}
	run, err := record(m, props, left.steps, left.loop)
	return run.Expect, err
}

// relapse returns a run in which an updated trace violates a property that it used
// to, or nil if there is none.
func relapse[N, M any](m *model.Machine[N, M], t *trace.Trace, props []properties.Property[N, M]) (*trace.Run, error) {
	for _, former := range t.Former() {
		names := guarded(props, t, former)
		judged := slices.DeleteFunc(slices.Clone(props), func(p properties.Property[N, M]) bool {
			return !slices.Contains(names, p.Name)
		})
		// A struck step that applies again may also lead the run away from the bug, so
		// the steps are tried both with those and without.
		for _, version := range []*trace.Trace{former, t} {
			run, err := recordWhatApplies(m, judged, version)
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
func guarded[N, M any](props []properties.Property[N, M], t, former *trace.Trace) []string {
	if name, err := resolve(props, former.Expect.Violated); err == nil {
		return []string{name}
	}
	if t.Expect.Violated != "" {
		return nil
	}
	// The property may have been renamed, and the trace should violate none.
	var names []string
	for _, p := range props {
		names = append(names, p.Name)
	}
	return names
}

// recordWhatApplies records the remnant of a trace. A former counterexample is run
// so, because it also has steps that were struck for changes other than the fix.
func recordWhatApplies[N, M any](m *model.Machine[N, M], props []properties.Property[N, M], t *trace.Trace) (*trace.Run, error) {
	left, err := whatApplies(m, t)
	if err != nil {
		return nil, err
	}
	return recordWhole(m, props, left.steps, left.loop)
}
