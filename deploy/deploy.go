// Package deploy runs one node of a [model.System] for real.
//
// The handlers run through the same code as in the checker, one at a time. Timers are real, a pick is
// random, and messages go by a [Transport], such as that of package tcp. The nodes can log their steps, and
// explore.Merge makes a trace of the logs, so that the real run can be checked too.
package deploy

import (
	"context"
	"fmt"
	"io"

	"github.com/canvassmc/canvass/model"
)

// A Config says which node to run, and connects it with the world. Only its first three fields are required.
// Its functions are called one at a time, and the node waits for them. They must not change the node, or keep it.
type Config[N, M any] struct {
	System    model.System[N, M]
	Self      model.ID
	Transport Transport[M]

	// Auto names the actions that are taken whenever their guards hold, as the Fair ones always are. If one
	// leaves the node as it was, it is taken again after 100 ms, or sooner if the node changes.
	Auto []string
	// Triggers asks for actions by name. They are taken in order, each as soon as its guard holds.
	Triggers <-chan string
	// Stepped is called after each step, with the events that it has recorded. It must not wait to send a trigger.
	Stepped func(n N, records []any)

	// Save is called after each step that changes the node, before anything that the step sends goes out.
	Save func(Saved[N]) error
	// Before restarts a node from what it last saved, with System.Recover in place of Init.
	Before *Saved[N]

	// Log gets a line for each step, in one Write, before the step is saved. After a restart, append to the same file.
	Log io.Writer
}

// Saved is what to keep of a node, so that it can recover.
type Saved[N any] struct {
	// Node may be kept in part, if System.Recover reads no more than that.
	Node N
	// Time is that of the step in the node's log.
	Time int64
}

// A Packet is a message on its way. A transport must carry all its fields.
type Packet[M any] struct {
	From, To model.ID
	// Stamp tells it from the other messages of its sender.
	Stamp int64
	Msg   M
}

// A Transport carries the packets between one node and the others. It should do no more to them than
// System.Network allows.
type Transport[M any] interface {
	// Send starts some packets on their way. It must not wait for their receivers, keep the slice, or
	// change a message. An error stops the node, so return none for a packet that is lost.
	Send(packets []Packet[M]) error
	// Receive passes on the packets that arrive, until ctx is done. It may call deliver on any number of
	// goroutines. That returns once the node has taken the packets in, and does not keep the slice.
	Receive(ctx context.Context, deliver func(packets []Packet[M])) error
}

// Run runs a node until ctx is done, and then returns nil. It stops with an error if a handler panics or
// misuses its context, or if saving, logging or sending fails. It does not heed System.Bound.
func Run[N, M any](ctx context.Context, cfg Config[N, M]) error {
	r, err := newRunner(cfg)
	if err == nil {
		err = r.run(ctx)
	}
	if err != nil {
		return fmt.Errorf("node %d: %w", cfg.Self, err)
	}
	return nil
}
