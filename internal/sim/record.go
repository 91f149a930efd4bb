package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/canvassmc/canvass/internal/clock"
	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/trace"
)

// A recorder writes down what the steps of a run do.
type recorder struct {
	*Runner
	run       *trace.Run
	fields    [][]value.Part // of each node
	records   []monitor.Record
	timetable clock.Timetable
	deadlines []env.Deadline // before the step
	flying    map[wire]bool  // on links that are sets
}

type wire struct {
	from, to model.ID
	message  string
}

func wireOf(e *node.Envelope) wire { return wire{e.From, e.To, e.Key} }

// Record plays the steps, and returns as much of the run as there was.
func Record(m *node.Machine, claims monitor.Claims, steps []model.Step, loop int) (*trace.Run, error) {
	sys := m.System()
	run := &trace.Run{Trace: sys.Header()}
	r := &recorder{Runner: NewRunner(m, claims), run: run, fields: make([][]value.Part, sys.Nodes), flying: map[wire]bool{}}
	r.Observe = r.frame
	err := r.Play(steps, loop)
	if err == nil && len(run.Steps) == len(steps) {
		run.Loop = loop
	}
	r.noteTimes()
	switch v := r.Violation; {
	case v != nil:
		run.Expect.Violated = v.Property
		run.Reason = value.Printable(v.Err.Error())
		run.Stack = v.Stack
		if blame, ok := errors.AsType[*monitor.Blame](v.Err); ok {
			run.Blamed = slices.Compact(slices.Sorted(slices.Values(blame.Nodes)))
			if blame.Explain != nil {
				run.Reason += value.Printable(blame.Explain(r.records))
			}
		}
	case r.Ended:
		run.Expect = trace.Outcome{Ends: true, Messages: len(run.Messages)}
	}
	return run, err
}

// NoReplay returns the error for a run that was found, and does not do the same when it is
// played again. subject is what was to judge it.
func NoReplay(subject string) error {
	return fmt.Errorf("a run that the search found does not replay: %s, or a handler, gives two answers for one state. It is not "+
		"deterministic, or depends on something that is no part of the state, such as a variable that a handler writes", value.Printable(subject))
}

func (r *recorder) frame(effect *Effect) {
	e := effect.Event
	l := r.Local(e.Node)
	f := trace.Frame{Down: l.Down, Handled: -1, Timers: slices.Clone(l.Timers())}
	if !l.Pending {
		r.noteChanges(&f, l)
	}
	if look := r.Machine.System().Look; look != nil && !l.Pending {
		f.Look = look(e.Node, l.Value)
		f.Look.Label = value.Printable(f.Look.Label)
	}
	if e.Envelope != nil {
		f.Handled = e.Envelope.Serial
	}
	if r.Env.Consumes(e.Kind) {
		r.run.Messages[f.Handled].Gone = r.Steps
		delete(r.flying, wireOf(e.Envelope))
	}
	r.noteLinks(&f, effect)
	r.noteAside(&f, effect)
	if effect.Unasked {
		r.run.Starts = append(r.run.Starts, f)
		return
	}
	r.run.Steps = append(r.run.Steps, effect.Step)
	r.run.Frames = append(r.run.Frames, f)
}

// noteAside writes down what a step has recorded and done to timers, and how long after others it is.
func (r *recorder) noteAside(f *trace.Frame, effect *Effect) {
	for _, s := range effect.Settings {
		f.Notes = append(f.Notes, describe(s))
	}
	for _, record := range effect.Records {
		f.Notes = append(f.Notes, "records "+r.Machine.RecordText(record))
		r.records = append(r.records, monitor.Record{Step: r.Steps, Node: record.From, Event: node.Recorded(record)})
	}
	if r.time == nil {
		return
	}
	if effect.Event.Kind == model.Start {
		r.timetable.Between(0, r.Steps, 0, 0)
	}
	for _, d := range r.deadlines {
		least := int64(0)
		if d.Fires(effect.Event) {
			least = d.Least
		}
		r.timetable.Between(d.Since, r.Steps, least, d.Most)
	}
	r.deadlines = r.time.Deadlines
}

func describe(s node.Setting) string {
	switch timer := value.Printable(s.Timer); {
	case s.Stop:
		return "stops " + timer
	case s.Least == s.Most:
		return fmt.Sprintf("sets %s for %v", timer, s.Least)
	default:
		return fmt.Sprintf("sets %s for %v to %v", timer, s.Least, s.Most)
	}
}

// noteTimes gives each step the earliest time at which it can have happened.
func (r *recorder) noteTimes() {
	if r.time == nil {
		return
	}
	unit, _, _ := r.Machine.System().Scale()
	r.run.Timed = true
	for i, at := range r.timetable.Earliest(len(r.run.Frames))[1:] {
		r.run.Frames[i].At = time.Duration(at / unit)
	}
}

// noteLinks writes down what a step has sent, cut and dropped.
func (r *recorder) noteLinks(f *trace.Frame, effect *Effect) {
	for _, signal := range effect.Signals {
		if signal.Signal == host.Cut {
			f.Cut = append(f.Cut, model.Link{From: signal.From, To: signal.To})
		}
	}
	for _, dropped := range effect.Dropped {
		delete(r.flying, wireOf(dropped))
	}
	for _, sent := range effect.Sent {
		f.Sent = append(f.Sent, len(r.run.Messages))
		r.run.Messages = append(r.run.Messages, r.message(sent))
	}
	for _, dropped := range effect.Dropped {
		f.Dropped = append(f.Dropped, dropped.Serial)
		r.run.Messages[dropped.Serial].Gone = r.Steps
		if slices.Contains(effect.Sent, dropped) {
			delete(r.flying, wireOf(dropped))
		}
	}
}

func (r *recorder) message(e *node.Envelope) trace.Message {
	m := trace.Message{From: e.From, To: e.To, Text: r.Machine.Text(e), Sent: r.Steps, Gone: math.MaxInt32}
	if r.flying[wireOf(e)] {
		m.Gone = m.Sent // the set holds it already
	} else if r.Env.AreSets() {
		r.flying[wireOf(e)] = true
	}
	return m
}

// noteChanges compares a node with how it last was. One that is an interface may have
// changed its type, and so its fields.
func (r *recorder) noteChanges(f *trace.Frame, l *node.Local) {
	before, after := r.fields[l.ID()-1], r.Machine.Fields(l.Value)
	r.fields[l.ID()-1] = after
	note := func(old, now value.Part) {
		change := trace.Change{Field: now.Name, From: old.Text, To: now.Text}
		for _, e := range value.Edits(old, now) {
			f.Details = append(f.Details, trace.Detail{Field: e.Path, From: e.From, To: e.To, Of: len(f.Changes), At: e.At})
		}
		f.Changes = append(f.Changes, change)
	}
	for _, field := range after {
		if old, _ := fieldCalled(field.Name, before); old.Text != field.Text || before == nil {
			note(old, field)
		}
	}
	for _, field := range before {
		if now, stays := fieldCalled(field.Name, after); !stays && field.Text != value.Absent {
			note(field, now)
		}
	}
}

func fieldCalled(name string, fields []value.Part) (_ value.Part, found bool) {
	if i := slices.IndexFunc(fields, func(f value.Part) bool { return f.Name == name }); i >= 0 {
		return fields[i], true
	}
	return value.Part{Name: name, Text: value.Absent}, false
}
