package properties

import (
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// An Observer keeps a value of type V from the events that handlers record. It sees those of all
// nodes at once and in their real order, which no node can. Properties may read its value, and
// handlers cannot. The value is part of the state, so keep in it only what the claims need.
type Observer[V any] struct{ watcher *node.Watcher }

// Observe returns an observer whose value starts as the zero V. It calls note for each event of
// type E, which must change only that value, and be deterministic as a handler is.
func Observe[V, E any](note func(v *V, node model.ID, event E)) Observer[V] {
	if note == nil {
		return Observer[V]{}
	}
	return Observer[V]{node.NewWatcher(note)}
}

// With returns a property that may read an observer with [Observed]. It is incomplete if the observer
// sees no event at all.
func With[V, N, M any](o Observer[V], p Property[N, M]) Property[N, M] {
	return Property[N, M](monitor.With(monitor.Property(p), o.watcher))
}

// Observed returns the value of an observer in a state. Nothing reached through it may be changed.
func Observed[V, N, M any](s model.State[N, M], o Observer[V]) V {
	if observed := host.State(s).View().Observed; observed != nil {
		if v := observed(host.Observer(o.watcher)); v != nil {
			return *(*V)(v)
		}
	}
	panic("it reads an observer that it does not have: give it that one with properties.With")
}
