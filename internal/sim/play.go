package sim

import (
	"errors"
	"slices"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/fair"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/model"
)

// ErrOpenLoop says that a loop does not lead back to the state it began in.
var ErrOpenLoop = errors.New("the loop does not come back to the state that it began in")

// Inapplicable reports whether err says that some steps do not fit their system.
func Inapplicable(err error) bool {
	return errors.Is(err, ErrDisabled) || errors.Is(err, ErrChoices) || errors.Is(err, ErrBeyondBound) || errors.Is(err, ErrOpenLoop)
}

// Play runs the steps from the start, the last so many as a loop, until one violates a
// property. After an error, r.Steps is the index of the step at fault.
func (r *Runner) Play(steps []model.Step, loop int) error {
	if err := r.Restart(); err != nil {
		return err
	}
	var l *lap
	mindsRests := slices.ContainsFunc(r.Claims, holdsAtRest)
	for r.Violation == nil && r.Steps < len(steps) {
		if r.Steps == len(steps)-loop {
			l = &lap{start: r.Key()}
		}
		if err := r.playStep(steps[r.Steps], l, mindsRests); err != nil {
			return err
		}
	}
	if r.Violation == nil && l != nil {
		return r.closeLoop(l)
	}
	return r.Finish()
}

func holdsAtRest(c monitor.Named) bool {
	invariant, ok := c.Claim.(monitor.Invariant)
	return ok && invariant.Where == monitor.AtRest
}

func (r *Runner) playStep(step model.Step, l *lap, mindsRests bool) error {
	if _, err := r.Events(); err != nil {
		return r.Absorb(err)
	}
	if mindsRests {
		// The guards have just passed, and they are all that can fail here.
		if rests, _, _ := r.Standing(r.Machine); rests {
			r.JudgeRest(false, false)
		}
	}
	if r.Violation != nil {
		return nil
	}
	if l != nil {
		r.goRound(l, step)
	}
	effect, err := r.Apply(step)
	if l != nil && err == nil {
		for _, demand := range env.Restarts(effect.Event.Node, effect.Settings) {
			l.demands.Take(fair.Step[env.Duty]{Demand: demand, Role: fair.Serves})
		}
	}
	return r.Took(effect, err)
}

// A lap watches the steps of a loop, to tell whether it is fair.
type lap struct {
	start   string // the key of its first state
	begun   bool
	starved []env.Duty // pending all along, and never discharged
	demands fair.Ledger[env.Duty]
}

// goRound is called in each state of a loop, with the step that is about to be taken.
func (r *Runner) goRound(l *lap, step model.Step) {
	pending, demanding := r.obligations()
	l.demands.Visit(demanding)
	if !l.begun {
		l.begun = true
		l.starved = slices.Clone(pending)
	}
	l.starved = slices.DeleteFunc(l.starved, func(d env.Duty) bool { return !slices.Contains(pending, d) })
	if e, missing := r.Find(step); missing == nil {
		l.demands.Take(r.Env.Demand(e))
		discharged, ok := r.Env.Duty(e)
		l.starved = slices.DeleteFunc(l.starved, func(d env.Duty) bool { return ok && d == discharged })
	}
	for _, w := range r.onLoop {
		w.monitor.InLoop()
	}
}

// obligations returns the duties of the steps that are due, and how those that are enabled
// bear on strong fairness.
func (r *Runner) obligations() (pending []env.Duty, demanding []fair.Step[env.Duty]) {
	events, _ := r.Events() // the caller has seen the guards pass
	for _, e := range events {
		due, demand := r.Env.Due(*e), r.Env.Demand(*e)
		if !due && demand.Role == fair.None {
			continue
		}
		if _, isStep := r.firstStep(r.Machine, *e); !isStep {
			continue
		}
		demanding = append(demanding, demand)
		if duty, ok := r.Env.Duty(*e); ok && due {
			pending = append(pending, duty)
		}
	}
	return pending, demanding
}

func (r *Runner) closeLoop(l *lap) error {
	if r.Key() != l.start {
		return ErrOpenLoop
	}
	defer r.catch()
	for _, w := range r.onLoop {
		r.ask(w.claim)
		r.hear(w.monitor.Loop(len(l.starved) == 0 && len(l.demands.Unmet()) == 0))
	}
	return nil
}
