// Package fair says whether a loop is strongly fair, for a run in place and for a graph alike.
//
// A demand is something that a fair run cannot ask for again and again in vain: a strongly
// fair action, or the delivery of one message on a link with fair loss. Each step has a
// [Role] towards at most one demand.
package fair

import "slices"

// A Role is how a step bears on its demand.
type Role uint8

// The roles.
const (
	None Role = iota
	// Serves meets the demand, as a delivery does.
	Serves
	// Insists meets it too, and asks for it wherever the step is enabled, as an action does.
	Insists
	// Asks asks for it when the step is taken, as a loss does.
	Asks
	// AsksIfServable is Asks on a link that is a set. A delivery that would change nothing is
	// no step there, so the demand is met wherever this step is enabled and none Serves.
	AsksIfServable
)

// A Step is a role towards a demand.
type Step[D comparable] struct {
	Demand D
	Role   Role
}

// A Ledger follows the states and the steps of a loop, in any order. The zero value is empty.
type Ledger[D comparable] struct {
	asked  []D // in the order first asked for
	status map[D]status
}

type status struct{ asked, served bool }

func (l *Ledger[D]) note(demand D, asked, served bool) {
	if l.status == nil {
		l.status = map[D]status{}
	}
	old := l.status[demand]
	if asked && !old.asked {
		l.asked = append(l.asked, demand)
	}
	l.status[demand] = status{old.asked || asked, old.served || served}
}

// Visit notes a state, given the steps that are enabled there.
func (l *Ledger[D]) Visit(enabled []Step[D]) {
	for _, s := range enabled {
		if s.Role == Insists || s.Role == AsksIfServable {
			l.note(s.Demand, s.Role == Insists, Waives(enabled, s.Demand))
		}
	}
}

// Waives reports whether a demand is met just by being in a state with these steps enabled.
func Waives[D comparable](enabled []Step[D], demand D) bool {
	return slices.Contains(enabled, Step[D]{demand, AsksIfServable}) && !slices.Contains(enabled, Step[D]{demand, Serves})
}

// Take notes a step.
func (l *Ledger[D]) Take(s Step[D]) {
	if s.Role != None {
		l.note(s.Demand, !s.Meets(), s.Meets())
	}
}

// Meets reports whether taking the step meets its demand.
func (s Step[D]) Meets() bool { return s.Role == Serves || s.Role == Insists }

// Unmet returns the demands that have been asked for in vain. The loop is fair if there are none.
func (l *Ledger[D]) Unmet() []D {
	return slices.DeleteFunc(slices.Clone(l.asked), func(demand D) bool { return l.status[demand].served })
}
