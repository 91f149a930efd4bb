package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/model"
)

// This file sends. A connection carries packets one way only, from the node that has dialled.

// The time between two tries to connect doubles from the first of these to the second.
const (
	firstRetry = 5 * time.Millisecond
	lastRetry  = time.Second
)

// A link is the way to one peer.
type link[M any] struct {
	*Transport[M]
	addr   string
	logger *slog.Logger
	queued chan struct{} // has a value if a frame may be waiting for a connection

	mu     sync.Mutex
	frames *encoder[M] // for the connection, or for the next if there is none
	conn   net.Conn    // or nil. It writes to spool, and so never waits
	spool  *spool
	full   bool // the last packet was lost for want of room
}

func newLink[M any](t *Transport[M], peer model.ID) *link[M] {
	l := &link[M]{Transport: t, addr: t.cfg.Addrs[peer], logger: t.cfg.Logger.With("peer", peer)}
	l.queued = make(chan struct{}, 1)
	l.frames = newEncoder[M]()
	return l
}

// add makes the frame of a packet, and reports whether it is the first that waits for flush.
func (l *link[M]) add(p deploy.Packet[M]) (first bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting, wasFull := l.frames.Len(), l.full
	l.full = waiting+l.spool.waiting() >= MaxQueue
	if l.full && !wasFull {
		l.logger.Warn("packets are lost, since the peer's queue is full")
	}
	if l.full {
		return false, nil
	}
	return waiting == 0, l.frames.encode(p)
}

// flush writes the frames, or asks for a connection.
func (l *link[M]) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != nil {
		_, _ = l.conn.Write(l.frames.take()) // reading shows it if the connection is broken
		return
	}
	select {
	case l.queued <- struct{}{}:
	default:
	}
}

// attach makes a connection the link's, and writes the frames that have waited for it.
func (l *link[M]) attach(conn net.Conn, s *spool) {
	l.mu.Lock()
	l.conn, l.spool = conn, s
	l.mu.Unlock()
	l.flush()
}

// detach undoes attach. Frames make sense only after the earlier ones of their connection, so they start afresh.
func (l *link[M]) detach() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conn, l.spool = nil, nil
	l.frames = newEncoder[M]()
}

func (l *link[M]) isEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.frames.Len() == 0
}

// await returns true once a frame waits, or false if the transport closes first.
func (l *link[M]) await() bool {
	for l.isEmpty() {
		select {
		case <-l.queued:
		case <-l.closing.Done():
			return !l.isEmpty()
		}
	}
	return true
}

// run makes one connection after another, until the transport closes.
func (l *link[M]) run() {
	for delay := time.Duration(0); l.await(); {
		lasted, err := l.connect()
		if l.closing.Err() != nil {
			return
		}
		if lasted > lastRetry {
			delay = 0
		}
		if delay == 0 {
			l.logger.Warn("there is no connection to the peer", "error", err)
		}
		delay = min(max(2*delay, firstRetry), lastRetry)
		select {
		case <-time.After(delay):
		case <-l.closing.Done():
		}
	}
}

// connect makes a connection, and returns when that has broken or the transport closes.
func (l *link[M]) connect() (lasted time.Duration, err error) {
	ctx, cancel := context.WithTimeout(l.closed, setupTime)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", l.addr)
	if err != nil {
		return 0, err
	}
	s := &spool{TCPConn: socket.(*net.TCPConn)}
	defer s.Close()
	defer context.AfterFunc(l.closed, func() { _ = socket.Close() })()
	conn, err := l.secure(ctx, s)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	l.attach(conn, s)
	// The peer never writes, so a read ends only when it hangs up, or when that is asked for here.
	defer context.AfterFunc(l.closing, func() { _ = socket.SetReadDeadline(start) })()
	_, err = conn.Read(make([]byte, 1))
	l.detach()
	if l.closing.Err() != nil {
		s.draining.Wait()
	}
	return time.Since(start), err
}

func (l *link[M]) secure(ctx context.Context, conn net.Conn) (net.Conn, error) {
	if l.cfg.TLS == nil {
		return conn, nil
	}
	cfg := l.cfg.TLS.Clone()
	host, _, _ := net.SplitHostPort(l.addr) // it has just been dialled
	cfg.ServerName = cmp.Or(cfg.ServerName, host)
	client := tls.Client(conn, cfg)
	return client, client.HandshakeContext(ctx)
}
