package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/canvassmc/canvass/internal/env"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/steplog"
	"github.com/canvassmc/canvass/model"
)

// This file decides which event a node handles next. The node has no goroutine of its own, since handing
// a packet to one would take longer than the network does. Whoever has work for it locks it, and does that.

type runner[N, M any] struct {
	Config[N, M]
	machine *node.Machine
	env     *env.Env

	ctx  context.Context
	stop context.CancelFunc
	// alarm calls work when there is more of that to do.
	alarm *time.Timer
	// taken gets a value when the action that was triggered has been.
	taken chan struct{}

	mu      sync.Mutex // guards the rest
	failure error
	local   *node.Local
	inbox   inbox
	outbox  []Packet[M]
	timers  timers
	agenda  agenda
	time    int64 // of the last step, as a log has it
	// nextStamp starts at random, so that a node which is restarted does not repeat its stamps.
	nextStamp int64

	// The sources of steps take turns, so that none can starve another. Each reports whether it has had one.
	sources []func() (busy bool, err error)
	turn    int
	idle    int // how many in a row have had none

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
	r := &runner[N, M]{Config: cfg, machine: machine, env: env.New(sys), taken: make(chan struct{}, 1)}
	r.nextStamp = rand.Int64N(1 << 62)
	r.inbox = newInbox(sys.Network)
	r.sources = []func() (bool, error){r.deliver, r.actAsAsked, r.actUnasked}
	r.agenda, err = newAgenda(machine, cfg.Auto)
	return r, err
}

func (r *runner[N, M]) run(ctx context.Context) error {
	r.ctx, r.stop = context.WithCancel(ctx)
	r.alarm = time.AfterFunc(never, func() { r.work(func() error { return nil }) })
	r.work(r.start)
	var triggers sync.WaitGroup
	triggers.Go(r.passTriggers)
	err := r.Transport.Receive(r.ctx, func(packets []Packet[M]) {
		r.work(func() error { return r.admit(packets) })
	})
	stopped := r.ctx.Err() != nil
	r.stop()
	triggers.Wait()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.alarm.Stop()
	if stopped {
		return r.failure
	}
	return fmt.Errorf("its transport has stopped receiving: %w", cmp.Or(err, io.EOF))
}

const never = time.Duration(math.MaxInt64)

// work calls first, and then takes the steps that have become possible. If there are many, it leaves the rest
// to the alarm, so that packets get their turn.
func (r *runner[N, M]) work(first func() error) {
	const mostTurns = 256
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return
	}
	err := first()
	r.idle = 0
	for turns := 0; turns < mostTurns && !r.isIdle() && err == nil; turns++ {
		err = r.takeTurn()
	}
	r.failure = cmp.Or(err, r.flush())
	switch {
	case r.failure != nil:
		r.stop()
	case r.isIdle():
		r.alarm.Reset(min(r.timers.untilDue(), r.agenda.untilRested()))
	default:
		r.alarm.Reset(0)
	}
}

func (r *runner[N, M]) isIdle() bool { return r.idle >= len(r.sources) || r.ctx.Err() != nil }

// takeTurn takes one step, if the source whose turn it is has one. A timer that has run out comes before
// all else, since the model has no late timers.
func (r *runner[N, M]) takeTurn() error {
	if r.timers.untilDue() <= 0 {
		r.idle = 0
		return r.handle(node.Event{Kind: model.Fire, Timer: r.timers.pop()}, 0)
	}
	r.turn = (r.turn + 1) % len(r.sources)
	busy, err := r.sources[r.turn]()
	r.idle++
	if busy {
		r.idle = 0
	}
	return err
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

// admit puts each packet in the inbox, once the one before has had its turn. So a node that is slow holds up
// its transport, and does not fill its inbox.
func (r *runner[N, M]) admit(packets []Packet[M]) (err error) {
	for i := 0; i < len(packets) && err == nil; i++ {
		err = r.admitOne(packets[i])
		for err == nil && r.inbox.isBehind() && r.ctx.Err() == nil {
			err = r.takeTurn()
		}
	}
	return err
}

func (r *runner[N, M]) admitOne(p Packet[M]) error {
	sys := r.machine.System()
	if p.To != r.Self || p.From == r.Self || p.From < 1 || int(p.From) > sys.Nodes || !sys.HasLink(p.From, p.To) {
		return fmt.Errorf("its transport has brought a packet from %d to %d, which is no link to this node", p.From, p.To)
	}
	e, err := r.machine.Wrap(p.From, p.To, p.Msg)
	if err != nil {
		return fmt.Errorf("it has got a message in which %w", err)
	}
	return r.inbox.add(letter{e, p.Stamp})
}

// passTriggers asks for each action once the one before has been taken, until the node stops.
func (r *runner[N, M]) passTriggers() {
	for {
		select {
		case name, open := <-r.Triggers:
			if !open {
				return
			}
			r.work(func() error { return r.agenda.ask(name) })
		case <-r.ctx.Done():
		}
		select {
		case <-r.taken:
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *runner[N, M]) actAsAsked() (busy bool, err error) {
	e, found, err := r.agenda.takeAsked(r.local)
	if !found {
		return false, err
	}
	r.taken <- struct{}{}
	return true, r.handle(e, 0)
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
