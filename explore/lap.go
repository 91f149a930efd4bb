package explore

import (
	"errors"
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// errOpenLoop says that a loop does not lead back to the state it began in.
var errOpenLoop = errors.New("the loop does not come back to the state that it began in")

// A lap watches the steps of a loop.
type lap struct {
	start    string
	starved  []model.Duty // pending all along, and never discharged
	met, not []bool       // for each property, whether its goal ever held, or ever failed
}

// beforeLoopStep is called in each state of a loop, with nil in the first.
func (r *runner[N, M]) beforeLoopStep(l *lap, step model.Step) (*lap, error) {
	enabled, err := r.world.Enabled()
	var pending []model.Duty
	for _, e := range enabled {
		if duty, ok := r.machine.Duty(e.Event); ok && !e.Kind.Fault() {
			pending = append(pending, duty)
		}
	}
	if l == nil {
		l = &lap{r.world.Key(), pending, make([]bool, len(r.props)), make([]bool, len(r.props))}
	}
	l.starved = slices.DeleteFunc(l.starved, func(d model.Duty) bool { return !slices.Contains(pending, d) })
	if e, missing := r.world.Find(step); missing == nil {
		if duty, ok := r.machine.Duty(e); ok {
			l.starved = slices.DeleteFunc(l.starved, func(d model.Duty) bool { return d == duty })
		}
	}
	for i, m := range r.monitors {
		l.met[i], l.not[i] = l.met[i] || m.met, l.not[i] || !m.met
	}
	return l, r.absorb(err)
}

func (r *runner[N, M]) judgeLoop(l *lap) error {
	if r.world.Key() != l.start {
		return errOpenLoop
	}
	for i, p := range r.props {
		if p.Liveness() && len(l.starved) == 0 {
			r.monitors[i].judged = true
		}
		switch {
		case p.Kind == properties.KindTerminates:
			r.violate(i, errors.New("the run never ends"))
		case len(l.starved) > 0:
		case r.monitors[i].owed && !l.met[i]:
			r.violate(i, r.unpaid(i, "the run loops fairly for ever"))
		case p.Kind == properties.KindEventuallyAlways && l.not[i]:
			r.violate(i, errors.New("the run loops fairly for ever, and it fails on every lap"))
		}
	}
	return nil
}
