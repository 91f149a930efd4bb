package explore

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A walker takes random runs.
type walker[N, M any] struct {
	*runner[N, M]
	scheduler Scheduler[N, M]
	source    rand.PCG
	rand      *rand.Rand
	choose    model.Chooser
	decisions []int // of the scheduler, in this run
}

func newWalker[N, M any](m *model.Machine[N, M], props []properties.Property[N, M]) *walker[N, M] {
	w := &walker[N, M]{runner: newRunner(m, props)}
	w.rand, w.choose = rand.New(&w.source), func(n int, _ []string) int { return w.note(w.scheduler.Choose(n)) }
	return w
}

func (w *walker[N, M]) note(decision int) int {
	w.decisions = append(w.decisions, decision)
	return decision
}

type ending uint8

const (
	ended ending = iota
	violating
	pruned
	cutOff
	interrupted
)

// walk takes one run from the start.
func (w *walker[N, M]) walk(ctx context.Context, maxSteps int) (ending, error) {
	w.decisions = w.decisions[:0]
	if err := w.reset(); err != nil {
		return violating, err
	}
	w.scheduler.Begin(w.rand, w.world.State())
	return w.walkOn(ctx, maxSteps)
}

func (w *walker[N, M]) walkOn(ctx context.Context, maxSteps int) (ending, error) {
	for done := ctx.Done(); w.violation == nil; {
		select {
		case <-done:
			return interrupted, nil
		default:
		}
		events, err := w.world.Events()
		mayEnd := !slices.ContainsFunc(events, func(e *model.Event[M]) bool { return !e.Kind.Fault() })
		if err != nil || mayEnd || w.steps >= maxSteps {
			// Where only faults are left, the run is judged as ended, and may go on.
			last := len(events) == 0 || w.steps >= maxSteps || w.choose(2, nil) == 0
			if err := w.finish(); err != nil || w.violation != nil {
				return violating, err
			} else if last && w.ended {
				return ended, nil
			} else if last {
				return cutOff, nil
			}
		} else if !slices.ContainsFunc(events, func(e *model.Event[M]) bool { return w.machine.Due(*e) }) {
			w.ended = false
			w.judgeRest()
			if w.violation != nil {
				break
			}
		}
		switch err := w.took(w.world.Take(*events[w.note(w.scheduler.Next(events))], w.choose)); {
		case err == nil || errors.Is(err, model.ErrDisabled):
		case errors.Is(err, model.ErrBeyondBound):
			return pruned, nil
		default:
			return violating, err
		}
	}
	return violating, nil
}

// name takes a run again, and returns its steps.
func (w *walker[N, M]) name(decisions []int, maxSteps int) (*candidate, error) {
	c := &candidate{}
	w.scheduler = Script(decisions, Uniform[N, M]())
	defer w.collect(&c.steps)()
	_, err := w.walk(context.Background(), maxSteps)
	if w.violation != nil {
		c.property = w.violation.property
	}
	return c, err
}

// findLoop takes a run again, and looks in its start for a loop that
// violates a property. It marks in judged the properties that a loop puts to the test.
func (w *walker[N, M]) findLoop(decisions []int, maxSteps int, judged []bool) (*candidate, error) {
	if !slices.ContainsFunc(w.props, func(p properties.Property[N, M]) bool {
		return p.Liveness() || p.Kind == properties.KindTerminates
	}) {
		return nil, nil
	}
	run, err := w.name(decisions, min(maxSteps, 1000, 1<<15/w.state.Len()))
	if err = cmp.Or(err, w.reset()); err != nil {
		return nil, err
	}
	visits := map[string][]int{w.world.Key(): {0}}
	var loops []candidate
	for i, next := 1, 0; i <= len(run.steps) && w.took(w.world.Apply(run.steps[i-1])) == nil; i++ {
		key := w.world.Key()
		// The last lap is the shortest, and all laps together the fairest. Trying
		// them ever less often keeps the work linear.
		if before := visits[key]; len(before) > 0 && i >= next {
			next = i + i/2
			loops = append(loops, candidate{run.steps[:i], i - before[len(before)-1], ""}, candidate{run.steps[:i], i - before[0], ""})
		}
		visits[key] = append(visits[key], i)
	}
	for _, c := range loops {
		if err := w.play(c.steps, c.loop); err == nil && w.violation != nil {
			c.property = w.violation.property
			return &c, nil
		}
		for i, m := range w.monitors {
			judged[i] = judged[i] || m.judged
		}
	}
	return nil, nil
}
