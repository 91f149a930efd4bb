package tcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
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

func (t *Transport[M]) accept() {
	for serial := 0; t.closing.Err() == nil; serial++ {
		conn, err := t.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			t.cfg.Logger.Warn("a connection could not be accepted", "error", err)
			time.Sleep(lastRetry) // the process may be out of descriptors
			continue
		}
		t.readers.Go(func() { t.serve(&connection{conn, serial, make(chan struct{})}) })
	}
}

func (t *Transport[M]) serve(c *connection) {
	defer close(c.done)
	defer c.Close()
	defer context.AfterFunc(t.closed, func() { _ = c.Close() })()
	err := t.read(c)
	if !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
		t.cfg.Logger.Warn("a connection is dropped", "from", c.RemoteAddr(), "error", err)
	}
}

// read passes on the packets of a connection, and returns why there are no more.
func (t *Transport[M]) read(c *connection) error {
	stream := c.Conn
	if t.cfg.TLS != nil {
		stream = tls.Server(stream, t.cfg.TLS)
	}
	if err := c.SetDeadline(time.Now().Add(setupTime)); err != nil {
		return err
	}
	frames := newDecoder[M](stream)
	var peer model.ID
	for {
		p, err := frames.decode()
		switch {
		case err != nil:
		case p.To != t.cfg.Self || t.links[p.From] == nil || peer != 0 && p.From != peer:
			err = fmt.Errorf("it has brought a packet from node %d to node %d", p.From, p.To)
		case peer == 0:
			peer = p.From
			err = errors.Join(c.SetDeadline(time.Time{}), t.supersede(peer, c))
		}
		if err != nil {
			return err
		}
		if !t.pass(p) {
			return net.ErrClosed
		}
	}
}

// pass waits until the node has room for a packet, and reports false if the transport closes first.
func (t *Transport[M]) pass(p deploy.Packet[M]) bool {
	select {
	case t.packets <- p: // this is much quicker than a select of two channels
		return true
	default:
	}
	select {
	case t.packets <- p:
		return true
	case <-t.closed.Done():
		return false
	}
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
