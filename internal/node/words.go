package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canvassmc/canvass/model"
)

// This file has the phrases that the errors of the audits are made of.

const (
	likelyCauses = "The likely cause is ranging over a map (sort the keys, or use Pick); " +
		"others are random numbers, the clock and a shared variable"
	capacityAdvice = "which is no part of the state. " +
		"The likely cause is cap, or a = append(b, x), after which a and b may share memory: use slices.Clone(b)"
	pointerAdvice = "Nodes and messages are copied, and a copy points elsewhere: compare contents, or keep a name or a number"
)

var errNotDeterministic = errors.New("it is not deterministic: the same event in the same state gave two results. " + likelyCauses)

// rerunFault returns why a history has failed when it was run again.
func rerunFault(err error) error {
	if errors.Is(err, errChangedError) {
		return err
	}
	return errNotDeterministic
}

// handler names the function that handles e.
func (m *Machine) handler(e Event) string {
	switch e.Kind {
	case model.Start:
		return "Init"
	case model.Act:
		return fmt.Sprintf("the action %q", m.sys.Actions[e.Action].Name)
	case model.Fire:
		return "Timeout"
	case model.Recover:
		return "Recover"
	default:
		return "Receive"
	}
}

func (m *Machine) guard(action int, id model.ID) string {
	return fmt.Sprintf("the guard of %q at node %d", m.sys.Actions[action].Name, id)
}

func (m *Machine) message(e *Envelope) string {
	return fmt.Sprintf("the message %s from node %d to node %d", m.Text(e), e.From, e.To)
}

func (l *Local) name() string { return fmt.Sprintf("node %d", l.ID()) }

// part names what a path leads to in the owner, which is a node or a message.
func part(path, owner string) string {
	if path == "" {
		return owner
	}
	return fmt.Sprintf("the field %s of %s", path, owner)
}

// places names where a swap has put originals.
func places(paths []string) string {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" })
	if len(paths) == 0 {
		return "the whole node or message"
	}
	return "the field " + strings.Join(paths[:min(len(paths), 3)], " or ")
}

// difference names the first thing in which two outcomes differ.
func (m *Machine) difference(a, b Outcome) string {
	switch {
	case a.Err != nil:
		return fmt.Sprintf("whether it fails (%v)", a.Err)
	case b.Err != nil:
		return fmt.Sprintf("whether it fails (%v)", b.Err)
	case a.Deferred != b.Deferred:
		return "whether it defers"
	}
	if path, differs := m.nodes.Diff(b.Next.Value, a.Next.valueKey()); differs {
		return part(path, b.Next.name())
	}
	for i := range max(len(a.Sent), len(b.Sent)) {
		if i >= len(a.Sent) || i >= len(b.Sent) || !a.Sent[i].Same(b.Sent[i]) {
			return m.sendDifference(a.Sent[i:], b.Sent[i:])
		}
	}
	if !a.sameAside(&b) {
		return "its timers, or what it records"
	}
	return "what it picks"
}

// sendDifference names how two lists of messages differ at their starts.
func (m *Machine) sendDifference(a, b []*Envelope) string {
	first := func(sent []*Envelope) string {
		if len(sent) == 0 {
			return "nothing more"
		}
		return fmt.Sprintf("%s to node %d", m.Text(sent[0]), sent[0].To)
	}
	path := ""
	if len(a) > 0 && len(b) > 0 {
		path, _ = m.messages.Diff(m.payload(b[0]), []byte(a[0].Key))
	}
	return fmt.Sprintf("%s (%s, or %s)", part(path, "what it sends"), first(a), first(b))
}
