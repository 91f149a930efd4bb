package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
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
	queued chan struct{} // has a value if a frame may have been queued

	mu sync.Mutex
	// queue has the frames that wait for the current connection, or for the next if there is none.
	queue *encoder[M]
	full  bool // it has been since it was last empty
}

func newLink[M any](t *Transport[M], peer model.ID) *link[M] {
	return &link[M]{Transport: t, addr: t.cfg.Addrs[peer], logger: t.cfg.Logger.With("peer", peer), queued: make(chan struct{}, 1), queue: newEncoder[M]()}
}

func (l *link[M]) send(p deploy.Packet[M]) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	waiting := l.queue.Len()
	if waiting >= MaxQueue {
		if !l.full {
			l.logger.Warn("packets are lost, since the peer's queue is full")
		}
		l.full = true
		return nil
	}
	err := l.queue.encode(p)
	if waiting == 0 {
		select {
		case l.queued <- struct{}{}:
		default:
		}
	}
	return err
}

// take returns the frames that are queued. It keeps spare, to queue the next ones in.
func (l *link[M]) take(spare []byte) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.full = false
	return l.queue.take(spare)
}

// restart drops the frames that are queued, since they make sense only after the earlier ones of their connection.
func (l *link[M]) restart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = newEncoder[M]()
}

func (l *link[M]) isEmpty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queue.Len() == 0
}

// await returns true once a frame is queued, or false if ctx is done first.
func (l *link[M]) await(ctx context.Context) bool {
	for l.isEmpty() {
		select {
		case <-l.queued:
		case <-ctx.Done():
			return !l.isEmpty()
		}
	}
	return true
}

// run makes one connection after another, until the transport closes.
func (l *link[M]) run() {
	for delay := time.Duration(0); l.await(l.closing); {
		started := time.Now()
		conn, err := l.dial()
		if err == nil {
			err = l.feed(conn)
			l.restart()
		}
		if l.closing.Err() != nil {
			return
		}
		if conn != nil && time.Since(started) > lastRetry {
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

func (l *link[M]) dial() (net.Conn, error) {
	dialer := &net.Dialer{Timeout: setupTime}
	if l.cfg.TLS == nil {
		return dialer.DialContext(l.closed, "tcp", l.addr)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: l.cfg.TLS}).DialContext(l.closed, "tcp", l.addr)
}

// feed writes the queue to a connection, until that breaks or the transport closes.
func (l *link[M]) feed(conn net.Conn) error {
	defer conn.Close()
	defer context.AfterFunc(l.closed, func() { _ = conn.Close() })()
	// The peer never writes, so a read ends only when it hangs up. To notice that at once saves the next packets.
	alive, hangUp := context.WithCancelCause(l.closing)
	defer hangUp(nil)
	l.readers.Go(func() {
		_, err := conn.Read(make([]byte, 1))
		hangUp(cmp.Or(err, io.ErrUnexpectedEOF))
		_ = conn.Close()
	})
	var frames []byte
	for l.await(alive) {
		frames = l.take(frames)
		if _, err := conn.Write(frames); err != nil {
			return cmp.Or(context.Cause(alive), err)
		}
	}
	return context.Cause(alive)
}
