package properties

import (
	"reflect"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// The claims in this file are those of [Always], but see only a view of each node: what a function
// returns for it. A search then knows which steps they cannot see, and can leave out more states.

// AtMostOne claims that there are never two nodes of which something is true. As in all claims
// about views, a node that is down counts with the state that it crashed in.
func AtMostOne[N, M any](name string, is func(N) bool) Property[N, M] {
	return through(name, is, true, func(s model.State[N, M]) error {
		var first model.ID
		for id, n := range s.Nodes() {
			if !is(n) {
				continue
			}
			if first != 0 {
				return Errorf("it is true of both node %d and node %d", first, id)
			}
			first = id
		}
		return nil
	})
}

// Agree claims that the nodes which have decided have all decided on the same value.
func Agree[N, M any, V comparable](name string, decision func(N) (value V, decided bool)) Property[N, M] {
	if decision == nil {
		return Always[N, M](name, nil)
	}
	view := func(n N) []V {
		if value, decided := decision(n); decided {
			return []V{value}
		}
		return nil
	}
	return through(name, view, true, func(s model.State[N, M]) error {
		var first model.ID
		var agreed V
		for id, n := range s.Nodes() {
			switch value, decided := decision(n); {
			case !decided:
			case first == 0:
				first, agreed = id, value
			case value != agreed:
				return Errorf("node %d has %v and node %d has %v", first, agreed, id, value)
			}
		}
		return nil
	})
}

// EveryPair claims that check returns nil for the views of any two nodes, in either order.
func EveryPair[N, M, V any](name string, view func(N) V, check func(a, b V) error) Property[N, M] {
	if check == nil {
		return Always[N, M](name, nil)
	}
	return through(name, view, true, func(s model.State[N, M]) error {
		views := viewsOf(s, view)
		for i, a := range views {
			for j, b := range views {
				if i == j {
					continue
				}
				if err := check(a, b); err != nil {
					return Errorf("nodes %d and %d: %v", model.ID(i+1), model.ID(j+1), err)
				}
			}
		}
		return nil
	})
}

// Views is [Always] for a state in which each node has been replaced by its view.
func Views[N, M, V any](name string, view func(N) V, check func(model.State[V, M]) error) Property[N, M] {
	if check == nil {
		return Always[N, M](name, nil)
	}
	return through(name, view, false, func(s model.State[N, M]) error {
		views := viewsOf(s, view)
		return check(model.State[V, M](host.State(s).View().With(func(i int) unsafe.Pointer { return unsafe.Pointer(&views[i]) })))
	})
}

func viewsOf[N, M, V any](s model.State[N, M], view func(N) V) []V {
	views := make([]V, 0, s.Len())
	for _, n := range s.Nodes() {
		views = append(views, view(n))
	}
	return views
}

// through returns an invariant whose check depends only on the views: see [monitor.Lens].
func through[N, M, V any](name string, view func(N) V, anonymous bool, check func(model.State[N, M]) error) Property[N, M] {
	if view == nil {
		return Always[N, M](name, nil)
	}
	lens := &monitor.Lens{Anonymous: anonymous, View: func(n *host.Node) reflect.Value { return reflect.ValueOf(view(*(*N)(n.Value))) }}
	return Property[N, M](monitor.New(name, monitor.Invariant{Check: node.EraseState(check), Lens: lens}))
}
