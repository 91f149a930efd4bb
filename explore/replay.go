package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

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
)

// Replay runs a trace on sys. If the trace expects a violation, only that property
// is judged. With [ErrOutcome] and, as far as it got, with [ErrStale], it still
// returns the run.
func Replay[N, M any](sys model.System[N, M], t *trace.Trace, props ...properties.Property[N, M]) (*trace.Run, error) {
	m, err := prepare(sys, props)
	if err != nil {
		return nil, err
	}
	expect := t.Expect
	if expect.Violated != "" {
		if expect.Violated, err = resolve(props, expect.Violated); err != nil {
			return nil, fmt.Errorf("%s: %w: %w", t.Where(len(t.Steps)), ErrStale, err)
		}
		props = named(props, expect.Violated)
	}
	run, err := record(m, props, t.Steps, t.Loop)
	run.Config = t.Config
	switch at := len(run.Steps); {
	case errors.Is(err, errOpenLoop):
		return run, fmt.Errorf("%s: %w: %w", t.Where(at-1), ErrStale, err)
	case inapplicable(err):
		return run, fmt.Errorf("%s: %w: at step %d, %q: %w\n%s",
			t.Where(at), ErrStale, at+1, t.Steps[at].String(), err, enabledAfter(m, run.Steps))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", t.Where(at), err)
	case !expect.Allows(run.Expect):
		return run, fmt.Errorf("%s: %w: it expects %q, and gives %q", t.Where(len(t.Steps)), ErrOutcome, expect, run.Expect)
	}
	return run, nil
}

// resolve returns the name of a property as the property spells it.
func resolve[N, M any](props []properties.Property[N, M], name string) (string, error) {
	names := []string{Panic}
	for _, p := range props {
		names = append(names, p.Name)
	}
	if slices.Contains(names, name) {
		return name, nil
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("there is no property %q, only %s", name, strings.Join(slices.Compact(names), ", "))
}

func enabledAfter[N, M any](m *model.Machine[N, M], steps []model.Step) string {
	const most = 40
	enabled, err := enabledSteps(m, steps)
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
	m, err := model.NewMachine(sys)
	if err != nil {
		return nil, err
	}
	return enabledSteps(m, after)
}

func enabledSteps[N, M any](m *model.Machine[N, M], after []model.Step) (steps []model.Step, err error) {
	r := newRunner(m, nil)
	if err := r.play(after, 0); err != nil || r.violation != nil {
		return nil, err
	}
	enabled, err := r.world.Enabled()
	for _, e := range enabled {
		steps = append(steps, e.Step)
	}
	return steps, err
}

// Update brings the file that t was loaded from up to date with sys: the steps
// that no longer apply become comments, and it expects what it now does. It
// returns what changed, in words, or "" if the file was left alone.
func Update[N, M any](sys model.System[N, M], t *trace.Trace, props ...properties.Property[N, M]) (string, error) {
	if _, err := Replay(sys, t, props...); !errors.Is(err, ErrStale) && !errors.Is(err, ErrOutcome) {
		return "", err
	}
	m, _ := model.NewMachine(sys) // Replay has checked it
	r := newRunner(m, nil)
	var kept []model.Step
	var dropped []int
	loop, err := 0, r.reset()
	for i := 0; i < len(t.Steps) && err == nil && r.violation == nil; i++ {
		if err = r.took(r.world.Apply(t.Steps[i])); errors.Is(err, model.ErrDisabled) {
			dropped, err = append(dropped, i), nil
		} else if inapplicable(err) {
			dropped, err = append(dropped, i), r.play(kept, 0)
		} else if kept = append(kept, t.Steps[i]); i >= len(t.Steps)-t.Loop {
			loop++
		}
	}
	if err == nil && errors.Is(r.play(kept, loop), errOpenLoop) {
		loop = 0
	}
	run, again := record(m, named(props, t.Expect.Violated), kept, loop)
	if again == nil && run.Expect.Violated == "" {
		run, again = record(m, props, kept, loop)
	}
	if err = cmp.Or(err, again); err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	change := fmt.Sprintf("%d of %d steps still apply; it expected %q, and gives %q",
		len(t.Steps)-len(dropped), len(t.Steps), t.Expect, run.Expect)
	return change, trace.WriteFile(t.Path, t.Revise(dropped, loop > 0, run.Expect))
}
