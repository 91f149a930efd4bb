package explore

import (
	"errors"
	"math"
	"slices"

	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

// A recorder writes down what the steps of a run do.
type recorder[N, M any] struct {
	*runner[N, M]
	run    *trace.Run
	fields [][]model.Field // of each node
	flying map[wire]bool   // on a network whose links are sets
}

type wire struct {
	from, to model.ID
	message  string
}

// record plays the steps, and returns as much of the run as there was.
func record[N, M any](m *model.Machine[N, M], props []properties.Property[N, M], steps []model.Step, loop int) (*trace.Run, error) {
	sys := m.System()
	r := &recorder[N, M]{
		runner: newRunner(m, props),
		run:    &trace.Run{Trace: trace.Trace{Protocol: sys.Name, Nodes: sys.Nodes, Network: sys.Network, Crashes: sys.Crashes}},
		fields: make([][]model.Field, sys.Nodes),
		flying: map[wire]bool{},
	}
	r.observe = r.frame
	err, run := r.play(steps, loop), r.run
	if err == nil && len(run.Steps) == len(steps) {
		run.Loop = loop
	}
	if v := r.violation; v != nil {
		run.Expect.Violated, run.Reason, run.Stack = v.property, model.Printable(v.err.Error()), v.stack
		if blame, ok := errors.AsType[*properties.Blame](v.err); ok {
			run.Blamed = slices.Compact(slices.Sorted(slices.Values(blame.Nodes)))
		}
	} else if r.ended {
		run.Expect = trace.Outcome{Ends: true, Messages: len(run.Messages)}
	}
	return run, err
}

func (r *recorder[N, M]) frame(effect *model.Effect[M]) {
	sys, state, e := r.machine.System(), r.world.State(), effect.Event
	f := trace.Frame{Down: state.Down(e.Node), Handled: -1, Changes: r.changes(e.Node)}
	if sys.Look != nil {
		f.Look = sys.Look(e.Node, state.Node(e.Node))
		f.Look.Label = model.Printable(f.Look.Label)
	}
	if e.Envelope != nil {
		if f.Handled = e.Envelope.Serial(); sys.Network.Consumes(e.Kind) {
			r.run.Messages[f.Handled].Gone = r.steps
			delete(r.flying, wire{e.Envelope.From, e.Node, e.Envelope.Key()})
		}
	}
	for _, sent := range effect.Sent {
		m := trace.Message{From: sent.From, To: sent.To, Text: r.machine.Text(sent.Msg), Sent: r.steps, Gone: math.MaxInt32}
		if w := (wire{sent.From, sent.To, sent.Key()}); r.flying[w] {
			m.Gone = m.Sent
		} else if !sys.Network.Consumes(model.Deliver) {
			r.flying[w] = true
		}
		f.Sent, r.run.Messages = append(f.Sent, len(r.run.Messages)), append(r.run.Messages, m)
	}
	if e.Kind == model.Start {
		r.run.Starts = append(r.run.Starts, f)
	} else {
		r.run.Steps, r.run.Frames = append(r.run.Steps, effect.Step), append(r.run.Frames, f)
	}
}

// changes compares a node with how it last was. One that is an interface may have
// changed its type, and so its fields.
func (r *recorder[N, M]) changes(id model.ID) (changes []trace.Change) {
	const absent = "none"
	before, after := r.fields[id-1], r.machine.Fields(r.world.State().Node(id))
	r.fields[id-1] = after
	valueIn := func(fields []model.Field, name string) string {
		if i := slices.IndexFunc(fields, func(f model.Field) bool { return f.Name == name }); i >= 0 {
			return fields[i].Value
		}
		return absent
	}
	for _, f := range after {
		if old := valueIn(before, f.Name); old != f.Value || before == nil {
			changes = append(changes, trace.Change{Field: f.Name, From: old, To: f.Value})
		}
	}
	for _, f := range before {
		if valueIn(after, f.Name) == absent && f.Value != absent && !slices.Contains(after, model.Field{Name: f.Name, Value: absent}) {
			changes = append(changes, trace.Change{Field: f.Name, From: f.Value, To: absent})
		}
	}
	return changes
}
