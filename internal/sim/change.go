package sim

import (
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/node"
)

// A snapshot is a state that the run has left, for the monitors that compare two.
type snapshot struct {
	locals, observed []*node.Local
	inFlight         []*node.Envelope
	state            host.State
}

// judgeChange shows a step to the monitors of changes, and then keeps the state for the next. The
// effect is nil at the start.
func (r *Runner) judgeChange(effect *Effect) {
	if len(r.onChange) == 0 || r.Starting() {
		return
	}
	var moved []*node.Local
	if r.before == nil {
		moved = r.locals
		r.before = r.newSnapshot()
	} else if effect.Changed || effect.Noticed {
		moved = []*node.Local{effect.Next}
		r.askChange()
	}
	b := r.before
	b.observed = append(b.observed[:0], r.observed...)
	b.inFlight = r.InFlight()
	for _, l := range moved {
		var err error
		b.locals[l.ID()-1], err = r.copier.Copy(l)
		r.misuse = cmp.Or(r.misuse, err)
	}
}

func (r *Runner) newSnapshot() *snapshot {
	if r.copier == nil {
		r.copier = r.Machine.Fork()
	}
	b := &snapshot{locals: make([]*node.Local, len(r.locals))}
	view := node.NewView(b.locals, func() []*node.Envelope { return slices.Clone(b.inFlight) })
	view.Observed = node.Observed(r.observers, func(i int) *node.Local { return b.observed[i] })
	b.state = view.State()
	return b
}

func (r *Runner) askChange() {
	defer r.catch()
	for _, w := range r.onChange {
		r.ask(w.claim)
		r.hear(w.monitor.Change(r.before.state, r.State()))
	}
}
