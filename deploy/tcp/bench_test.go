package tcp

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/model"
)

type ball struct{ Hits, Term, Index int }

// BenchmarkRally has two nodes hit some balls back and forth, each of which is a message in flight.
func BenchmarkRally(b *testing.B) {
	for _, balls := range []int{1, 16, 1024} {
		for _, way := range []struct {
			name string
			play func(b *testing.B, balls int)
		}{
			{"bare", playBare},
			{"deploy", func(b *testing.B, balls int) { playDeployed(b, balls, false) }},
			{"logged", func(b *testing.B, balls int) { playDeployed(b, balls, true) }},
		} {
			b.Run(fmt.Sprintf("balls=%d/%s", balls, way.name), func(b *testing.B) {
				way.play(b, balls)
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
			})
		}
	}
}

// playBare is a loop at each end of one connection. It writes when it has read all that there is.
func playBare(b *testing.B, balls int) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	play := func(conn net.Conn, serves int) {
		defer conn.Close()
		in, out := bufio.NewReaderSize(conn, 32<<10), bufio.NewWriterSize(conn, 32<<10)
		decoder, encoder := gob.NewDecoder(in), gob.NewEncoder(out)
		p := deploy.Packet[ball]{From: 1, To: 2, Stamp: 1 << 60, Msg: ball{0, 1, 2}}
		for range serves {
			must(0, encoder.Encode(&p))
		}
		for range b.N/2 + 1 {
			if in.Buffered() == 0 && out.Flush() != nil || decoder.Decode(&p) != nil {
				return
			}
			p.Msg.Hits++
			must(0, encoder.Encode(&p))
		}
	}
	near := must(net.Dial("tcp", listener.Addr().String()))
	go play(must(listener.Accept()), 0)
	play(near, balls)
}

func playDeployed(b *testing.B, balls int, logged bool) {
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	sys := model.System[int, ball]{
		Nodes: 2,
		Init: func(c *model.Context[ball], _ *int) {
			for i := 0; i < balls && c.Self() == 1; i++ {
				c.Send(2, ball{0, 1, 2})
			}
		},
		Receive: func(c *model.Context[ball], hits *int, from model.ID, m ball) {
			*hits++
			m.Hits++
			c.Send(from, m)
			if c.Self() == 1 && *hits > b.N/2 {
				stop()
			}
		},
	}
	addrs := freeAddrs(2)
	done := make(chan error)
	for id := range addrs {
		cfg := deploy.Config[int, ball]{System: sys, Self: id, Transport: listen[ball](b, id, addrs, nil)}
		if logged {
			log := must(os.Create(filepath.Join(b.TempDir(), "log")))
			defer log.Close()
			cfg.Log = log
		}
		go func() { done <- deploy.Run(ctx, cfg) }()
	}
	must(0, errors.Join(<-done, <-done))
	b.StopTimer()
}
