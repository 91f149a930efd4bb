package deploy

import (
	"fmt"
	"slices"
	"time"

	"github.com/canvassmc/canvass/internal/node"
)

// restTime is how long an automatic action waits after leaving the node as it was. Without that, one that
// only sends a message again would flood its link.
const restTime = 100 * time.Millisecond

const noAction = -1

// An agenda says which action a node is to take next. It knows each by its index in the system.
type agenda struct {
	machine *node.Machine
	auto    []int // the one that has waited longest is first
	asked   int   // by the application, or noAction

	// These last until the node changes.
	enabled []node.Event
	known   bool // enabled is up to date
	resting []int
	wakeAt  time.Time // those
}

func newAgenda(m *node.Machine, auto []string) (agenda, error) {
	a := agenda{machine: m, asked: noAction}
	for _, name := range auto {
		if _, err := a.find(name); err != nil {
			return a, err
		}
	}
	for i, action := range m.System().Actions {
		if action.Fair || slices.Contains(auto, action.Name) {
			a.auto = append(a.auto, i)
		}
	}
	return a, nil
}

func (a *agenda) find(name string) (int, error) {
	i := slices.IndexFunc(a.machine.System().Actions, func(action node.Action) bool { return action.Name == name })
	if i < 0 {
		return noAction, fmt.Errorf("the system has no action %q", name)
	}
	return i, nil
}

func (a *agenda) ask(name string) (err error) {
	a.asked, err = a.find(name)
	return err
}

// review notes that the node has changed.
func (a *agenda) review() {
	a.known = false
	a.resting = a.resting[:0]
}

// event returns that of an action, if its guard holds at l.
func (a *agenda) event(l *node.Local, action int) (_ node.Event, enabled bool, err error) {
	if !a.known {
		a.enabled, err = a.machine.Actions(a.enabled[:0], l)
		a.known = true
	}
	i := slices.IndexFunc(a.enabled, func(e node.Event) bool { return e.Action == action })
	if i < 0 {
		return node.Event{}, false, withStack(err)
	}
	return a.enabled[i], true, nil
}

// takeAsked returns the action that has been asked for, once its guard holds.
func (a *agenda) takeAsked(l *node.Local) (e node.Event, found bool, err error) {
	if a.asked != noAction {
		e, found, err = a.event(l, a.asked)
	}
	if found {
		a.asked = noAction
	}
	return e, found, err
}

// nextAuto returns the automatic action whose turn it is, if any can be taken.
func (a *agenda) nextAuto(l *node.Local) (e node.Event, found bool, err error) {
	if a.untilRested() <= 0 {
		a.resting = a.resting[:0]
	}
	for i, action := range a.auto {
		if slices.Contains(a.resting, action) {
			continue
		}
		e, found, err = a.event(l, action)
		if found {
			a.auto = append(slices.Delete(a.auto, i, i+1), action)
		}
		if found || err != nil {
			break
		}
	}
	return e, found, err
}

// rest notes that an automatic action has left the node as it was.
func (a *agenda) rest(e node.Event) {
	a.resting = append(a.resting, e.Action)
	a.wakeAt = time.Now().Add(restTime)
}

// untilRested returns how long the actions that rest have still to.
func (a *agenda) untilRested() time.Duration {
	if len(a.resting) == 0 {
		return never
	}
	return time.Until(a.wakeAt)
}
