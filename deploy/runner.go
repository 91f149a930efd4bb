package deploy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/model"
)

// This file decides which event a node handles next.

type runner[N, M any] struct {
	Config[N, M]
	machine *node.Machine
	env     *env.Env
	local   *node.Local
	packets <-chan Packet[M]

	inbox  inbox
	timers timers
	agenda agenda
	time   int64 // of the last step, as a log has it
	// nextStamp starts at random, so that a node which is restarted does not repeat its stamps.
	nextStamp int64

	// These are of the step in hand, and are kept here so that it does not allocate them.
	event   node.Event
	outcome node.Outcome
}

func newRunner[N, M any](cfg Config[N, M]) (*runner[N, M], error) {
	sys := node.Erase(cfg.System)
	machine, err := node.NewDeployed(sys)
	switch {
	case err != nil:
		return nil, err
	case cfg.Self < 1 || int(cfg.Self) > sys.Nodes:
		return nil, fmt.Errorf("the system has the nodes 1 to %d", sys.Nodes)
	case cfg.Transport == nil:
		return nil, errors.New("it has no Transport")
	case cfg.Before != nil && sys.Recover == nil:
		return nil, errors.New("it cannot be restarted, since the system has no Recover")
	case cfg.Before != nil && cfg.Before.Time == 0 && cfg.Save != nil && cfg.Log != nil:
		return nil, errors.New("it is restarted without the Time that was saved, which its log needs")
	}
	r := &runner[N, M]{Config: cfg, machine: machine, env: env.New(sys), packets: cfg.Transport.Packets()}
	r.nextStamp = rand.Int64N(1 << 62)
	r.inbox = newInbox(sys.Network)
	r.agenda, err = newAgenda(machine, cfg.Auto)
	return r, err
}

func (r *runner[N, M]) run(ctx context.Context) error {
	if err := r.start(); err != nil {
		return err
	}
	// These take turns, so that none can starve another. Each reports whether it has done anything.
	sources := []func() (bool, error){r.deliver, r.poll, r.actAsAsked, r.actUnasked}
	for turn, idle := 0, 0; ctx.Err() == nil; {
		var err error
		busy := true
		switch {
		case r.timers.isDue(): // this comes before all else, since the model has no late timers
			err = r.handle(node.Event{Kind: model.Fire, Timer: r.timers.pop()}, 0)
		case idle == len(sources):
			err = r.wait(ctx)
		default:
			busy, err = sources[turn]()
			turn = (turn + 1) % len(sources)
		}
		if err != nil {
			return err
		}
		idle++
		if busy {
			idle = 0
		}
	}
	return nil
}

func (r *runner[N, M]) start() error {
	if r.Log != nil {
		if err := steplog.Begin(r.Log, r.machine.System()); err != nil {
			return err
		}
	}
	if r.Before != nil {
		r.local = node.Crashed(r.Self, r.Before.Node)
		r.time = r.Before.Time
		return r.handle(node.Event{Kind: model.Recover}, 0)
	}
	r.local = new(node.Local)
	r.event = node.Event{Kind: model.Start, Node: r.Self}
	r.machine.Start(r.local, r.Self, &r.outcome)
	if r.local.Pending {
		r.machine.Step(r.local, &r.event, pickAny, false, &r.outcome)
	}
	return r.commit(0)
}

// deliver has the node handle the first message that it does not defer.
func (r *runner[N, M]) deliver() (busy bool, err error) {
	for {
		l, found := r.inbox.next()
		if !found {
			return false, nil
		}
		err := r.handle(node.Event{Kind: model.Deliver, Envelope: l.Envelope}, l.stamp)
		if err != nil || !r.outcome.Deferred {
			return true, err
		}
		r.inbox.holdNext()
	}
}

// poll takes in a packet, if one is there and the node is keeping up.
func (r *runner[N, M]) poll() (busy bool, err error) {
	if r.inbox.isBehind() {
		return false, nil
	}
	select {
	case p, open := <-r.packets:
		return true, r.admit(p, open)
	default:
		return false, nil
	}
}

func (r *runner[N, M]) admit(p Packet[M], open bool) error {
	sys := r.machine.System()
	switch {
	case !open:
		return errors.New("its transport is closed")
	case p.To != r.Self || p.From == r.Self || p.From < 1 || int(p.From) > sys.Nodes || !sys.HasLink(p.From, p.To):
		return fmt.Errorf("its transport has brought a packet from %d to %d, which is no link to this node", p.From, p.To)
	}
	e, err := r.machine.Wrap(p.From, p.To, p.Msg)
	if err != nil {
		return fmt.Errorf("it has got a message in which %w", err)
	}
	return r.inbox.add(letter{e, p.Stamp})
}

func (r *runner[N, M]) actAsAsked() (busy bool, err error) {
	select {
	case name, open := <-r.triggers():
		return true, r.noteTrigger(name, open)
	default:
	}
	e, found, err := r.agenda.takeAsked(r.local)
	if !found {
		return false, err
	}
	return true, r.handle(e, 0)
}

// triggers returns nil while an action that has been asked for waits for its guard.
func (r *runner[N, M]) triggers() <-chan string {
	if r.agenda.isAsked() {
		return nil
	}
	return r.Triggers
}

func (r *runner[N, M]) noteTrigger(name string, open bool) error {
	if !open {
		r.Triggers = nil
		return nil
	}
	return r.agenda.ask(name)
}

func (r *runner[N, M]) actUnasked() (busy bool, err error) {
	e, found, err := r.agenda.nextAuto(r.local)
	if !found {
		return false, err
	}
	err = r.handle(e, 0)
	if !r.outcome.Changed {
		r.agenda.rest(e)
	}
	return true, err
}

// wait returns when there may be something to do.
func (r *runner[N, M]) wait(ctx context.Context) error {
	select {
	case p, open := <-r.packets:
		return r.admit(p, open)
	case name, open := <-r.triggers():
		return r.noteTrigger(name, open)
	case <-r.timers.alarm():
	case <-r.agenda.alarm():
	case <-ctx.Done():
	}
	return nil
}
