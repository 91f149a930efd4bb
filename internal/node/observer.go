package node

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/value"
	"github.com/canvassmc/canvass/model"
)

// This file has what handlers record, and the observers that see it. An observer runs as the one
// node of a system of its own, to which each record is a message. So its value is copied, compared
// and audited as any node is.

// recordType is that of the message in a record's envelope.
var recordType = reflect.TypeFor[any]()

// A Watcher is an observer as a user has described it, which many searches may share.
type Watcher struct {
	// Silence says in words that it has seen no event.
	Silence string

	sys   *System
	heeds func(event any) bool
}

// NewWatcher returns one that sees the events of type E.
func NewWatcher[V, E any](note func(v *V, node model.ID, event E)) *Watcher {
	return &Watcher{
		Silence: fmt.Sprintf("no step records an event of type %v", reflect.TypeFor[E]()),
		sys:     Erase(model.System[V, any]{Nodes: 1, Receive: func(_ *model.Context[any], v *V, from model.ID, m any) { note(v, from, m.(E)) }}),
		heeds: func(event any) bool {
			_, ok := event.(E)
			return ok
		},
	}
}

func (c *call) Record(event any) {
	if !c.enter() {
		return
	}
	defer c.mu.Unlock()
	if len(c.records) == maxSends {
		panic(misuse{fmt.Errorf("it records more than %d events in one step", maxSends)})
	}
	walker, record := c.m.recordWalker(), &model.Envelope[any]{From: c.event.Node, To: 1, Msg: event}
	key, shape, err := walker.Append(c.key[:0], unsafe.Pointer(&record.Msg))
	if err != nil {
		panic(misuse{fmt.Errorf("it records an event in which %w", err)})
	}
	walker.Detach(unsafe.Pointer(&record.Msg), unsafe.Pointer(&record.Msg), shape, value.Tight)
	e := (*Envelope)(unsafe.Pointer(record))
	e.Key, e.Shape = string(key), shape
	c.records = append(c.records, e)
}

func (m *Machine) recordWalker() *value.Walker {
	if m.records == nil {
		m.records = m.family.codec.NewWalker(recordType)
	}
	return m.records
}

// Recorded returns the event in a record.
func Recorded(record *Envelope) any { return TypedEnvelope[any](record).Msg }

// RecordText returns that event as traces print it.
func (m *Machine) RecordText(record *Envelope) string {
	return m.recordWalker().Text(unsafe.Pointer(&TypedEnvelope[any](record).Msg))
}

// An Observer keeps a value from the records of all nodes. It is for one goroutine, and its values
// never change once made.
type Observer struct {
	ID      host.Observer
	Subject string // how errors refer to it
	Initial *Local

	watcher *Watcher
	heard   *atomic.Bool // it or a fork has seen an event
	machine *Machine
	audits  int // how many records have been audited
}

// NewObserver returns the observer of a watcher, for one search.
func NewObserver(w *Watcher, subject string) (*Observer, error) {
	m, err := NewMachine(new(*w.sys))
	if err != nil {
		return nil, err
	}
	o := &Observer{ID: host.Observer(w), Subject: subject, Initial: new(Local), watcher: w, heard: new(atomic.Bool), machine: m}
	var start Outcome
	m.Start(o.Initial, 1, &start)
	return o, o.blame(start.Err)
}

// Fork returns the same observer, for another goroutine.
func (o *Observer) Fork() *Observer {
	return &Observer{ID: o.ID, Subject: o.Subject, Initial: o.Initial, watcher: o.watcher, heard: o.heard, machine: o.machine.Fork()}
}

// Silence returns words that say so if it has seen no event, and otherwise "".
func (o *Observer) Silence() string {
	if o.heard.Load() {
		return ""
	}
	return o.watcher.Silence
}

// See returns the value after some records. Its error is never a panic of the protocol's.
func (o *Observer) See(l *Local, records []*Envelope) (*Local, error) {
	const audited, repeats = 64, 16
	for _, record := range records {
		if !o.watcher.heeds(Recorded(record)) {
			continue
		}
		o.heard.Store(true)
		e := Event{Kind: model.Deliver, Node: 1, Envelope: record}
		outcomes := o.machine.Outcomes(l, e)
		err := outcomes[0].Err
		if err == nil && o.audits < audited {
			o.audits++
			err = o.machine.Verify(l, e, outcomes, repeats)
		}
		if err != nil {
			return l, fmt.Errorf("when node %d records %s: %w", record.From, o.machine.Text(record), o.blame(err))
		}
		l = outcomes[0].Next
	}
	return l, nil
}

// Intact returns an error if a property has changed a value.
func (o *Observer) Intact(l *Local) error {
	if path, changed := o.machine.changeIn(l); changed {
		return fmt.Errorf("%s has been changed, but a property may only read it", part(path, "the value of "+o.Subject))
	}
	return nil
}

// blame words the error of the observer's one handler as the observer's own.
func (o *Observer) blame(err error) error {
	if p, ok := errors.AsType[*PanicError](err); ok {
		return fmt.Errorf("%s fails: %s", o.Subject, p.Value)
	}
	if inner := errors.Unwrap(err); inner != nil {
		return fmt.Errorf("%s: %s", o.Subject, strings.ReplaceAll(inner.Error(), "Receive", "its function"))
	}
	return err
}

// Observed returns the Observed of a view, given some observers and the value of each.
func Observed(observers []*Observer, value func(i int) *Local) func(host.Observer) unsafe.Pointer {
	return func(id host.Observer) unsafe.Pointer {
		if i := slices.IndexFunc(observers, func(o *Observer) bool { return o.ID == id }); i >= 0 {
			return value(i).Value
		}
		return nil
	}
}
