package explore

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// Shrink returns a run, no longer than t, that violates the property that t does.
// It stops after a fixed amount of work, or when the context ends.
func Shrink[N, M any](ctx context.Context, sys model.System[N, M], t *trace.Trace, props ...properties.Property[N, M]) (*trace.Run, error) {
	if t.Expect.Violated == "" {
		return nil, errors.New("only a counterexample can be shrunk")
	}
	m, err := prepare(sys, props)
	if err != nil {
		return nil, err
	}
	run, err := replay(m, t, props)
	if err != nil {
		return nil, err
	}
	var best atomic.Pointer[trace.Run]
	best.Store(run)
	_, err = supervise(ctx, m.Running, func() error { return confirm(ctx, m, props, upToViolation(run), true, best.Store) })
	if err != nil {
		return nil, err
	}
	return best.Load(), nil
}

// A candidate is a run that violates a property.
type candidate struct {
	steps    []model.Step
	loop     int
	property string
}

// confirm replays a candidate, and passes the run to keep. If asked to, it then shrinks
// the candidate, and does so again.
func confirm[N, M any](ctx context.Context, m *model.Machine[N, M], props []properties.Property[N, M], c candidate, shrink bool, keep func(*trace.Run)) error {
	props = named(props, c.property)
	run, err := record(m, props, c.steps, c.loop)
	if err != nil && !inapplicable(err) {
		return err
	}
	if err := confirmed(run, c.property); err != nil {
		return err
	}
	keep(run)
	if !shrink {
		return nil
	}
	s := &shrinker[N, M]{walker: newWalker(m, props), ctx: ctx, best: c, budget: shrinkBudget}
	s.scheduler = Uniform[N, M]()
	s.scheduler.Begin(s.rand, s.world.State())
	s.shrink()
	return confirm(ctx, m, props, s.best, false, keep)
}

// shrinkBudget is the steps that a shrinker may take in a small system, which is
// about a second's worth.
const shrinkBudget = 1_000_000

// A shrinker edits the best run so far, and plays each edit loosely: whatever
// comes of that is a valid run.
type shrinker[N, M any] struct {
	*walker[N, M]
	ctx    context.Context
	best   candidate
	budget int
}

func (s *shrinker[N, M]) shrink() {
	s.trim()
	// Deleting gets stuck where a shorter run needs other steps. Random edits that
	// keep the length move to a place where it may go on.
	for idle := 0; idle < 200*len(s.best.steps) && s.budget > 0; idle++ {
		if s.mutate() {
			idle = 0
			s.trim()
		}
	}
}

// trim deletes ever smaller spans of steps.
func (s *shrinker[N, M]) trim() {
	for span := len(s.best.steps); span > 0; span /= 2 {
		for end := len(s.best.steps); end > 0 && s.budget > 0; end = min(end-span, len(s.best.steps)) {
			steps := slices.Clone(s.best.steps)
			clear(steps[max(end-span, 0):end])
			s.try(steps)
		}
	}
}

// mutate tries a few random edits at once, and reports whether that was shorter.
func (s *shrinker[N, M]) mutate() bool {
	steps := slices.Clone(s.best.steps)
	for range 1 + s.rand.IntN(3) {
		i, j := s.rand.IntN(len(steps)), s.rand.IntN(len(steps))
		switch s.rand.IntN(5) {
		case 0:
			steps[i] = model.Step{}
		case 1:
			steps[i].Choices = nil
		case 2:
			moved := steps[i]
			steps = slices.Insert(slices.Delete(steps, i, i+1), j, moved)
		case 3:
			steps[i].Kind = model.Start
		default:
			clear(steps[i:])
		}
	}
	return s.try(steps)
}

// try plays the steps, and keeps the run if it violates the property and is no
// longer. It reports whether the run was shorter. A zero step stands for none, and
// a Start for any.
func (s *shrinker[N, M]) try(steps []model.Step) bool {
	c := candidate{property: s.best.property}
	s.decisions = s.decisions[:0]
	stop := s.collect(&c.steps)
	err := s.reset()
	for i := 0; i < len(steps) && err == nil && s.violation == nil; i++ {
		before := s.steps
		if err = s.loosely(steps[i]); i >= len(steps)-s.best.loop {
			c.loop += s.steps - before
		}
	}
	if err == nil && s.best.loop == 0 {
		_, err = s.walkOn(s.ctx, len(steps))
	}
	if stop(); err == nil && c.loop > 0 {
		err = s.play(c.steps, c.loop)
	}
	if s.budget -= (len(steps) + 1) * (1 + s.world.State().Len()/16); s.ctx.Err() != nil {
		s.budget = 0
	}
	if err != nil || s.violation == nil || s.violation.property != c.property {
		return false
	}
	s.best = c
	return len(c.steps) < len(steps)
}

// loosely takes the step, or else one with another message on the same link, or
// else none. Where the choices that it names are not on offer, it picks at random.
func (s *shrinker[N, M]) loosely(step model.Step) error {
	e, err := s.world.Find(step)
	if errors.Is(err, model.ErrDisabled) && step.Node != 0 {
		var events []*model.Event[M]
		events, err = s.world.Events()
		events = slices.DeleteFunc(events, func(e *model.Event[M]) bool {
			return step.Kind != model.Start && (e.Kind != step.Kind || e.Node != step.Node || e.Envelope == nil || e.Envelope.From != step.From)
		})
		if len(events) == 0 {
			return s.absorb(err)
		}
		e = *events[s.rand.IntN(len(events))]
	}
	if wanted := step.Choices; err == nil {
		err = s.took(s.world.Take(e, func(n int, names []string) int {
			if len(wanted) > 0 {
				i := slices.Index(names, wanted[0])
				if wanted = wanted[1:]; i >= 0 {
					return i
				}
			}
			return s.rand.IntN(n)
		}))
	}
	if errors.Is(err, model.ErrDisabled) {
		return nil
	}
	return s.absorb(err)
}
