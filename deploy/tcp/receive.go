package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/model"
)

// A connection is one that a peer has made.
type connection struct {
	net.Conn
	serial int           // in the order of their making
	done   chan struct{} // is closed once it will bring no more packets
}

// maxBatch is the most packets that are delivered at once. Their answers go out together, after the last.
const maxBatch = 128

// Receive accepts connections until ctx is done or the transport is closed. It can be called only once.
func (t *Transport[M]) Receive(ctx context.Context, deliver func([]deploy.Packet[M])) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = t.listener.Close() })
	for serial := 0; ; serial++ {
		conn, err := t.listener.Accept()
		switch {
		case err == nil:
			readers.Go(func() { t.serve(ctx, &connection{conn, serial, make(chan struct{})}, deliver) })
		case errors.Is(err, net.ErrClosed):
			return cmp.Or(ctx.Err(), err)
		default:
			t.cfg.Logger.Warn("a connection could not be accepted", "error", err)
			time.Sleep(lastRetry) // the process may be out of descriptors
		}
	}
}

func (t *Transport[M]) serve(ctx context.Context, c *connection, deliver func([]deploy.Packet[M])) {
	defer close(c.done)
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	err := t.read(c, deliver)
	if !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
		t.cfg.Logger.Warn("a connection is dropped", "from", c.RemoteAddr(), "error", err)
	}
}

// read delivers the packets of a connection, and returns why there are no more.
func (t *Transport[M]) read(c *connection, deliver func([]deploy.Packet[M])) error {
	stream := c.Conn
	if t.cfg.TLS != nil {
		stream = tls.Server(stream, t.cfg.TLS)
	}
	frames := newDecoder[M](stream)
	p, err := t.greet(c, frames)
	peer := p.From
	var batch []deploy.Packet[M]
	for err == nil {
		batch = append(batch, p)
		if len(batch) == maxBatch || !frames.hasFrame() {
			deliver(batch)
			batch = batch[:0]
		}
		p, err = frames.decode()
		if err == nil && (p.From != peer || p.To != t.cfg.Self) {
			err = misdirected(p)
		}
	}
	if len(batch) > 0 {
		deliver(batch)
	}
	return err
}

// greet returns the first packet of a connection, which says whose that is.
func (t *Transport[M]) greet(c *connection, frames *decoder[M]) (p deploy.Packet[M], err error) {
	if err := c.SetDeadline(time.Now().Add(setupTime)); err != nil {
		return p, err
	}
	p, err = frames.decode()
	switch {
	case err != nil:
		return p, err
	case t.links[p.From] == nil || p.To != t.cfg.Self:
		return p, misdirected(p)
	}
	return p, errors.Join(c.SetDeadline(time.Time{}), t.supersede(p.From, c))
}

func misdirected[M any](p deploy.Packet[M]) error {
	return fmt.Errorf("it has brought a packet from node %d to node %d", p.From, p.To)
}

// supersede makes a connection the only one from a peer, unless that has made a later one. So
// nothing from an old connection can arrive after something from a new one.
func (t *Transport[M]) supersede(peer model.ID, c *connection) error {
	t.mu.Lock()
	other := t.incoming[peer]
	isLatest := other == nil || other.serial < c.serial
	if isLatest {
		t.incoming[peer] = c
	}
	t.mu.Unlock()
	if !isLatest {
		return net.ErrClosed
	}
	if other != nil {
		_ = other.Close() // it may be closed already
		<-other.done
	}
	return nil
}
