package tcp

import (
	"bufio"
	"context"
	"encoding/gob"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/model"
)

// A rally is two processes that hit some balls back and forth. Each ball is a message in flight.
type rally struct {
	Way   string // bare, deployed or logged
	Balls int
	Hits  int // by both ends together
	Addrs map[model.ID]string
	Dir   string
}

type ball struct{ Hits, Term, Index int }

// farEnd names the variable that makes this program the second process of a rally.
const farEnd = "CANVASS_RALLY"

func TestMain(m *testing.M) {
	if text := os.Getenv(farEnd); text != "" {
		var r rally
		must(0, json.Unmarshal([]byte(text), &r))
		r.play(2, func() { fmt.Println("ready") })
		return
	}
	m.Run()
}

func BenchmarkRally(b *testing.B) {
	for _, balls := range []int{1, 16, 1024} {
		for _, way := range []string{"bare", "deployed", "logged"} {
			b.Run(fmt.Sprintf("balls=%d/%s", balls, way), func(b *testing.B) {
				r := rally{way, balls, b.N, freeAddrs(2), b.TempDir()}
				other := exec.CommandContext(b.Context(), must(os.Executable()))
				other.Env = append(os.Environ(), farEnd+"="+string(must(json.Marshal(r))))
				out := must(other.StdoutPipe())
				must(0, other.Start())
				must(bufio.NewReader(out).ReadString('\n'))
				r.play(1, b.ResetTimer)
				b.StopTimer()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
				_ = other.Process.Kill() // it may have ended by itself
				_ = other.Wait()
			})
		}
	}
}

// play is one end. The first serves the balls, and returns once it has had its share of the hits.
func (r rally) play(self model.ID, ready func()) {
	if r.Way == "bare" {
		r.playBare(self, ready)
	} else {
		r.playDeployed(self, ready)
	}
}

// playBare is a loop on one connection. It writes whenever it has read all that there is.
func (r rally) playBare(self model.ID, ready func()) {
	var conn net.Conn
	if self == 1 {
		ready()
		conn = must(net.Dial("tcp", r.Addrs[2]))
	} else {
		listener := must(net.Listen("tcp", r.Addrs[2]))
		ready()
		conn = must(listener.Accept())
	}
	defer conn.Close()
	in, out := bufio.NewReaderSize(conn, 32<<10), bufio.NewWriterSize(conn, 32<<10)
	decoder, encoder := gob.NewDecoder(in), gob.NewEncoder(out)
	p := deploy.Packet[ball]{From: 1, To: 2, Stamp: 1 << 60, Msg: ball{0, 1, 2}}
	for i := 0; i < r.Balls && self == 1; i++ {
		must(0, encoder.Encode(&p))
	}
	for hits := 0; self == 2 || hits <= r.Hits/2; hits++ {
		if in.Buffered() == 0 {
			_ = out.Flush() // if that fails, so does the next read
		}
		if err := decoder.Decode(&p); err != nil {
			return
		}
		p.Msg.Hits++
		must(0, encoder.Encode(&p))
	}
}

func (r rally) playDeployed(self model.ID, ready func()) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	transport := must(Listen[ball](Config{Self: self, Addrs: r.Addrs, Logger: slog.New(slog.DiscardHandler)}))
	defer transport.Close()
	cfg := deploy.Config[int, ball]{Self: self, Transport: transport}
	cfg.System = model.System[int, ball]{
		Nodes: 2,
		Init: func(c *model.Context[ball], _ *int) {
			for i := 0; i < r.Balls && self == 1; i++ {
				c.Send(2, ball{0, 1, 2})
			}
		},
		Receive: func(c *model.Context[ball], hits *int, from model.ID, m ball) {
			*hits++
			m.Hits++
			c.Send(from, m)
			if self == 1 && *hits > r.Hits/2 {
				stop()
			}
		},
	}
	if r.Way == "logged" {
		log := must(os.Create(filepath.Join(r.Dir, fmt.Sprint(self))))
		defer log.Close()
		cfg.Log = log
	}
	ready()
	must(0, deploy.Run(ctx, cfg))
}
