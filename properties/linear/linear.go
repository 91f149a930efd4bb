// Package linear checks that the operations of a system are linearizable: each seems to take effect
// at one moment between its call and its return, in an order that a sequential model allows.
//
// A client is a node. Its handlers mark each operation with [Call] and [Return], and [Property]
// judges them by a model of package porcupine.
package linear

import (
	"fmt"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

type (
	call    struct{ Input any }
	returns struct{ Output any }
)

func (c call) String() string    { return "call " + text(c.Input) }
func (r returns) String() string { return "return " + text(r.Output) }

// Call records that the node begins an operation. If its last has not returned, that one never
// will, and may take effect at any later time or not at all.
func Call[M any](c *model.Context[M], input any) { c.Record(call{input}) }

// Return records that the node's operation has returned. It is an error if it has none.
func Return[M any](c *model.Context[M], output any) { c.Record(returns{output}) }

// Property claims that the calls and returns of every run are linearizable by a model. It is
// incomplete if no operation ever returns.
//
// An operation can take effect before it returns, or without ever returning, and the model needs an
// output to say what the effect is. So outputs must list what an operation that changes the model's
// state can return, as far as the model looks at that. With none, nil is tried. It is an error if a
// return shows that one is missing.
func Property[N, M any](name string, m porcupine.Model, outputs ...any) properties.Property[N, M] {
	if m.Init == nil || m.Step == nil && m.StepContext == nil {
		return properties.Always[N, M](name, nil)
	}
	if len(outputs) == 0 {
		outputs = []any{nil}
	}
	spec := specification{m, outputs}
	observer := properties.Observe(spec.note)
	claim := properties.With(observer, properties.Always(name, func(s model.State[N, M]) error {
		h := properties.Observed(s, observer)
		if h.Failure == "" {
			return nil
		}
		return &monitor.Blame{Reason: h.Failure, Nodes: []model.ID{h.Blamed}, Explain: spec.recount}
	}))
	// Only a return puts the claim to the test.
	anyReturn := node.NewWatcher(func(*struct{}, model.ID, returns) {})
	anyReturn.Silence = "no operation returns"
	return properties.Property[N, M](monitor.With(monitor.Property(claim), anyReturn))
}

// recount lists the last operations of a run that concern the object which the last return does.
func (spec specification) recount(records []monitor.Record) string {
	const most = 12
	type operation struct {
		call, end monitor.Record
	}
	var all []*operation
	var failed *operation
	var seen history
	latest := map[model.ID]*operation{}
	for _, r := range records {
		switch r.Event.(type) {
		case call:
			latest[r.Node] = &operation{call: r}
			all = append(all, latest[r.Node])
		case returns:
			failed = latest[r.Node]
			failed.end = r
		}
		spec.note(&seen, r.Node, r.Event)
		if seen.Failure != "" {
			break
		}
	}
	var texts []string
	for _, op := range all {
		input := op.call.Event.(call).Input
		switch {
		case !spec.shareObject(input, failed.call.Event.(call).Input):
		case op.end.Event == nil:
			texts = append(texts, fmt.Sprintf("node %d %s from step %d on", op.call.Node, text(input), op.call.Step))
		default:
			texts = append(texts, fmt.Sprintf("node %d %s in steps %d to %d", op.call.Node, spec.describe(input, op.end.Event.(returns).Output), op.call.Step, op.end.Step))
		}
	}
	if len(texts) > most {
		texts = append([]string{fmt.Sprintf("%d earlier ones", len(texts)-most)}, texts[len(texts)-most:]...)
	}
	return ". These operations cannot be ordered: " + strings.Join(texts, "; ")
}
