// Package tcp is a [deploy.Transport] over TCP, with or without TLS.
//
// It behaves as [Network]: each link keeps its order and never duplicates. It loses messages when a
// connection breaks, and when a peer is so slow or so long away that its queue is full.
//
// Messages are encoded by package gob, so register the types that an interface in one can hold. An empty
// slice or map may arrive as nil, and what was shared within a message arrives as copies. Send refuses a
// message that would change in any other way.
package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/model"
)

// Network is what to check a system with, if it is to run on this transport.
var Network = model.Network{Lossy: true}

// The limits of a transport, in bytes.
const (
	// MaxFrame is the most in one packet, once it is encoded.
	MaxFrame = 1 << 20
	// MaxQueue is how many may wait for one peer before further packets for it are lost.
	MaxQueue = 4 << 20
)

const (
	// setupTime is the most for a new connection to be made, and to bring its first frame.
	setupTime = 10 * time.Second
	// lingerTime is the most that Close waits for packets to go out.
	lingerTime = time.Second
)

// A Config says where the nodes are.
type Config struct {
	Self model.ID
	// Addrs has the host and port of this node, which it listens on, and of each that it sends to or hears from.
	Addrs map[model.ID]string
	// TLS serves for both listening and dialling. If it is nil, every address must be a loopback one. Whoever
	// it lets connect can speak as any node, so set ClientAuth to require a certificate.
	TLS *tls.Config
	// Logger is told why packets are lost. If it is nil, the default logger is.
	Logger *slog.Logger
}

// A Transport is that of one node. It is safe for concurrent use.
type Transport[M any] struct {
	cfg      Config
	listener net.Listener
	links    map[model.ID]*link[M] // to each peer

	mu       sync.Mutex
	incoming map[model.ID]*connection // the latest from each peer

	// Once closing is done, links send what they have left. Once closed is, they give up.
	closing, closed   context.Context
	beginClose, abort context.CancelFunc
	senders           sync.WaitGroup
}

// Listen returns the transport of a node. It connects to a peer when it has a packet for it, and
// keeps trying, so nodes can start in any order.
func Listen[M any](cfg Config) (*Transport[M], error) {
	addrs, err := cfg.permitted()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", addrs[cfg.Self])
	if err != nil {
		return nil, err
	}
	cfg.Addrs = addrs
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default()).With("node", cfg.Self)
	t := &Transport[M]{
		cfg:      cfg,
		listener: listener,
		links:    map[model.ID]*link[M]{},
		incoming: map[model.ID]*connection{},
	}
	t.closed, t.abort = context.WithCancel(context.Background())
	t.closing, t.beginClose = context.WithCancel(t.closed)
	for peer := range addrs {
		if peer != cfg.Self {
			t.links[peer] = newLink(t, peer)
			t.senders.Go(t.links[peer].run)
		}
	}
	return t, nil
}

// permitted returns the addresses to use. Without TLS they are resolved now, so that a name cannot lead elsewhere later.
func (cfg Config) permitted() (map[model.ID]string, error) {
	if cfg.Addrs[cfg.Self] == "" {
		return nil, fmt.Errorf("node %d has no address of its own", cfg.Self)
	}
	addrs := maps.Clone(cfg.Addrs)
	if cfg.TLS != nil {
		return addrs, nil
	}
	for id, text := range cfg.Addrs {
		addr, err := net.ResolveTCPAddr("tcp", text)
		if err != nil {
			return nil, fmt.Errorf("the address of node %d: %w", id, err)
		}
		if !addr.IP.IsLoopback() {
			return nil, fmt.Errorf("the address of node %d, %q, is not a loopback one, so it needs TLS", id, text)
		}
		addrs[id] = addr.String()
	}
	return addrs, nil
}

// Send loses a packet if its peer's queue is full. It fails if the peer has no address, or if the packet
// is too large or cannot be encoded.
func (t *Transport[M]) Send(packets []deploy.Packet[M]) (err error) {
	if t.closing.Err() != nil {
		return net.ErrClosed
	}
	// Each link is written to once, after all its frames have been made.
	used := make([]*link[M], 0, 8)
	for i := 0; i < len(packets) && err == nil; i++ {
		l := t.links[packets[i].To]
		first := false
		switch {
		case packets[i].From != t.cfg.Self:
			err = fmt.Errorf("the transport is that of node %d", t.cfg.Self)
		case l == nil:
			err = fmt.Errorf("node %d has no address", packets[i].To)
		default:
			first, err = l.add(packets[i])
		}
		if first {
			used = append(used, l)
		}
	}
	for _, l := range used {
		l.flush()
	}
	return err
}

// Close gives the packets that are queued a second to go out, and ends all connections.
func (t *Transport[M]) Close() error {
	t.beginClose()
	defer t.abort()
	defer time.AfterFunc(lingerTime, t.abort).Stop()
	t.senders.Wait()
	if err := t.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
