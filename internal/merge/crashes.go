package merge

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// This file works out when nodes have crashed.

// plan lists the steps that one more node is to take: those of its log, with a crash before each recovery.
func (m *merger) plan(logged []steplog.Step) error {
	var todo []steplog.Step
	for i, s := range logged {
		if s.Is(model.Start) || s.Is(model.Recover) {
			todo = m.withoutUnsaved(todo, s.Restored)
		}
		if s.Is(model.Start) && len(todo) > 0 {
			return fmt.Errorf("node %d starts twice, so the logs are of two runs, or it was restarted without Config.Before", s.Node)
		}
		if s.Is(model.Recover) {
			if len(todo) == 0 || todo[len(todo)-1].Time < s.Restored {
				m.leaveOut(logged[i:], "its log lacks some steps before that")
				break
			}
			todo = append(todo, m.crashBetween(todo[len(todo)-1], s))
			m.spareCrashes--
		}
		todo = append(todo, s)
	}
	for _, s := range todo {
		if s.Is(model.Deliver) {
			m.receipts[receivedIn(&s)]++
		}
	}
	m.todo = append(m.todo, todo)
	return nil
}

// withoutUnsaved drops the last step of a node if it was killed after logging that and before saving it,
// given the time of the last save. Nothing that the step sent has gone out, so it has not happened.
func (m *merger) withoutUnsaved(steps []steplog.Step, saved int64) []steplog.Step {
	last := len(steps) - 1
	if last < 0 || !steps[last].Saves || steps[last].Time <= saved {
		return steps
	}
	if steps[last].Is(model.Recover) {
		m.spareCrashes++
		return steps[:last-1] // and the crash, which is put in again
	}
	return steps[:last]
}

// crashBetween returns a crash right after a node's last step. Where a crash empties the node's links, it comes
// as late as it can instead, so that what the node has sent can arrive first.
func (m *merger) crashBetween(last, recovery steplog.Step) steplog.Step {
	crash := steplog.Step{Node: last.Node, Time: last.Time, Kind: steplog.Kind(model.Crash)}
	if m.sys.Network.Resetting {
		crash.Time = recovery.Time
	}
	return crash
}

// letTimePass is for when every step that could come next is an untimely timer. It removes one deadline that
// the real run has let pass: that of a message which never arrives, or of a node whose log has ended.
func (m *merger) letTimePass(untimely *steplog.Step) error {
	if m.sys.Clocks.Delay > 0 {
		if lost, err := m.loseAny(); lost || err != nil {
			return err
		}
	}
	i := slices.IndexFunc(m.Locals(), m.holdsUpTime)
	if i < 0 {
		return m.deviate(named(untimely), "by the model's Clocks, "+m.overdue())
	}
	crash := node.Event{Kind: model.Crash, Node: model.ID(i + 1)}
	if m.next(crash.Node) != nil || m.spareCrashes <= 0 || !m.allows(crash) {
		return errExhausted
	}
	m.spareCrashes--
	effect, err := m.happen(crash, nil)
	if err == nil {
		m.noteResets(effect)
	}
	return err
}

// overdue says what has to happen before time can pass.
func (m *merger) overdue() string {
	for _, l := range m.Locals() {
		for _, timer := range l.Timers() {
			if m.Time().Allows(node.Event{Kind: model.Fire, Node: l.ID(), Timer: timer}) {
				return fmt.Sprintf("node %d must first fire %s, so that node was held up or started late", l.ID(), value.Printable(timer))
			}
		}
	}
	return "a message must arrive first, and has taken longer than the Delay"
}

// holdsUpTime reports whether a node has a deadline, and no step with which to meet it.
func (m *merger) holdsUpTime(l *node.Local) bool {
	awaited := m.sys.Clocks.Delay > 0 && !m.sys.Clocks.Eventually && len(m.Inbox(l.ID())) > 0
	return (len(l.Timers()) > 0 || awaited) && m.isStranded(l.ID())
}

// isStranded reports whether a node's log has ended, or it waits for a message from a node that is stranded.
func (m *merger) isStranded(id model.ID) bool {
	for range m.sys.Nodes {
		if m.next(id) == nil || !m.isHeldUp(id) {
			break
		}
		id = m.next(id).From
	}
	return m.isHeldUp(id)
}
