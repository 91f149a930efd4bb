package deploy

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/model"
)

// This file takes one step, and carries out what it does.

func pickAny(options int, _ []string) int { return rand.IntN(options) }

// handle has the node handle an event, and leaves r.outcome as that makes it. stamp is that of the message, if there is one.
func (r *runner[N, M]) handle(e node.Event, stamp int64) error {
	e.Node = r.Self
	r.event = e
	if !r.machine.StepAnyWay(r.local, &r.event, pickAny, r.isStep, &r.outcome) {
		return nil
	}
	if e.Kind == model.Deliver {
		r.inbox.removeNext()
	}
	return r.commit(stamp)
}

// isStep is wider than it is in the model, where to handle or to send a message of a set may do nothing.
func (r *runner[N, M]) isStep(o *node.Outcome) bool {
	return r.env.Progress(r.event, o) != env.NoStep || r.event.Kind == model.Deliver && !o.Deferred
}

// commit carries out the step in hand. The order matters if the process is killed meanwhile: the log has every
// step that is saved, and no other node hears of a step that is not.
func (r *runner[N, M]) commit(stamp int64) error {
	o := &r.outcome
	if r.Log != nil || r.Save != nil {
		r.time = max(time.Now().UnixNano(), r.time+1)
	}
	s := steplog.Step{Time: r.time, Stamp: stamp, Sends: r.nextStamp, Saves: o.Changed && r.Save != nil}
	if err := r.log(s); err != nil || o.Err != nil {
		return errors.Join(withStack(o.Err), err)
	}
	if s.Saves {
		if err := r.save(); err != nil {
			return err
		}
	}
	for _, e := range o.Sent {
		if err := r.send(e); err != nil {
			return err
		}
	}
	r.timers.apply(o.Settings)
	if o.Changed {
		r.inbox.release()
		r.agenda.review()
	}
	r.report()
	return nil
}

// save first sends what earlier steps have left in the outbox, since it may take long.
func (r *runner[N, M]) save() error {
	if err := r.flush(); err != nil {
		return err
	}
	if err := r.Save(Saved[N]{r.node(), r.time}); err != nil {
		return fmt.Errorf("saving: %w", err)
	}
	return nil
}

func (r *runner[N, M]) node() N { return *(*N)(r.local.Value) }

func withStack(err error) error {
	if p, ok := errors.AsType[*node.PanicError](err); ok {
		return fmt.Errorf("%w\n\n%s", err, p.Stack)
	}
	return err
}

// log fills in the rest of the step in hand, and writes it.
func (r *runner[N, M]) log(s steplog.Step) error {
	if r.Log == nil {
		return nil
	}
	e := r.event
	s.Node, s.Kind = e.Node, steplog.Kind(e.Kind)
	s.Choices, s.Digest = r.outcome.Choices, r.machine.Digest(&r.outcome)
	switch e.Kind {
	case model.Deliver:
		s.From, s.Name = e.Envelope.From, r.machine.FullText(e.Envelope)
	case model.Recover:
		s.Restored = r.Before.Time
	default:
		s.Name = r.machine.Name(e).Name
	}
	return steplog.Write(r.Log, s)
}

func (r *runner[N, M]) send(e *node.Envelope) error {
	stamp := r.nextStamp
	r.nextStamp++
	if e.To == r.Self {
		return r.inbox.add(letter{e, stamp})
	}
	r.outbox = append(r.outbox, Packet[M]{e.From, e.To, stamp, node.TypedEnvelope[M](e).Msg})
	return nil
}

// flush hands the outbox to the transport.
func (r *runner[N, M]) flush() error {
	if len(r.outbox) == 0 {
		return nil
	}
	err := r.Transport.Send(r.outbox)
	r.outbox = r.outbox[:0]
	if err != nil {
		return fmt.Errorf("sending: %w", err)
	}
	return nil
}

func (r *runner[N, M]) report() {
	if r.Stepped == nil {
		return
	}
	var events []any
	for _, record := range r.outcome.Records {
		events = append(events, node.Recorded(record))
	}
	r.Stepped(r.node(), events)
}
