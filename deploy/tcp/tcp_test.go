package tcp

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canvassmc/canvass/deploy"
	"github.com/canvassmc/canvass/model"
)

// patience is how long a test waits for what must come.
const patience = time.Minute

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// freeAddrs returns an address on loopback for each of so many nodes.
func freeAddrs(nodes int) map[model.ID]string {
	addrs := map[model.ID]string{}
	for id := range model.ID(nodes) {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close()
		addrs[id+1] = listener.Addr().String()
	}
	return addrs
}

// An end is a transport with the messages that it has received.
type end[M any] struct {
	*Transport[M]
	arrived chan M
}

func listen[M any](t *testing.T, self model.ID, addrs map[model.ID]string, security *tls.Config) end[M] {
	e := end[M]{must(Listen[M](Config{Self: self, Addrs: addrs, TLS: security, Logger: slog.New(slog.DiscardHandler)})), make(chan M, 1<<16)}
	t.Cleanup(func() { _ = e.Close() })
	go func() {
		_ = e.Receive(t.Context(), func(packets []deploy.Packet[M]) {
			for _, p := range packets {
				e.arrived <- p.Msg
			}
		})
	}()
	return e
}

func send[M any](from end[M], to model.ID, m M) {
	must(0, from.Send([]deploy.Packet[M]{{From: from.cfg.Self, To: to, Msg: m}}))
}

func receive[M any](t *testing.T, at end[M]) (m M) {
	t.Helper()
	select {
	case m = <-at.arrived:
	case <-time.After(patience):
		t.Fatal("nothing arrives")
	}
	return m
}

// frames returns those of some messages from node 1 to node 2, on a new connection.
func frames(messages ...int) []byte {
	e := newEncoder[int]()
	for _, m := range messages {
		must(0, e.encode(deploy.Packet[int]{From: 1, To: 2, Msg: m}))
	}
	return e.take()
}

func wantHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	must(0, conn.SetDeadline(time.Now().Add(patience)))
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection stays open")
	}
}

func TestPacketsWaitForAPeerToStartAndKeepTheirOrder(t *testing.T) {
	addrs := freeAddrs(2)
	a := listen[int](t, 1, addrs, nil)
	for i := range 10_000 {
		send(a, 2, i)
	}
	b := listen[int](t, 2, addrs, nil)
	for i := range 10_000 {
		if got := receive(t, b); got != i {
			t.Fatalf("%d arrives in place of %d", got, i)
		}
	}
}

func TestItReconnectsAndNeverGoesBack(t *testing.T) {
	addrs := freeAddrs(2)
	a := listen[int](t, 1, addrs, nil)
	go func() {
		for i := 1; a.Send([]deploy.Packet[int]{{From: 1, To: 2, Msg: i}}) == nil; i++ {
			time.Sleep(100 * time.Microsecond)
		}
	}()
	last := 0
	for range 5 {
		b := listen[int](t, 2, addrs, nil)
		for range 20 {
			got := receive(t, b)
			if got <= last {
				t.Fatalf("%d arrives after %d", got, last)
			}
			last = got
		}
		must(0, b.Close())
	}
}

func TestANewConnectionEndsTheOld(t *testing.T) {
	addrs := freeAddrs(2)
	b := listen[int](t, 2, addrs, nil)
	var conns [3]net.Conn
	for i := range conns {
		conns[i] = must(net.Dial("tcp", addrs[2]))
		defer conns[i].Close()
	}
	for _, i := range []int{1, 2} {
		must(conns[i].Write(frames(i)))
		if got := receive(t, b); got != i {
			t.Fatal(got)
		}
	}
	must(conns[0].Write(frames(0)))
	wantHangUp(t, conns[0])
	wantHangUp(t, conns[1])
	if len(b.arrived) > 0 {
		t.Error("a packet of an old connection arrives")
	}
}

func TestABadFrameDropsOnlyItsConnection(t *testing.T) {
	addrs := freeAddrs(3)
	b, c := listen[int](t, 2, addrs, nil), listen[int](t, 3, addrs, nil)
	stranger, ofAnotherType := newEncoder[int](), newEncoder[string]()
	must(0, stranger.encode(deploy.Packet[int]{From: 9, To: 2}))
	must(0, ofAnotherType.encode(deploy.Packet[string]{From: 1, To: 2, Msg: "a"}))
	for i, bad := range [][]byte{
		binary.BigEndian.AppendUint32(nil, MaxFrame+1),
		[]byte("GET / HTTP/1.1\r\n\r\n"),
		{0, 0, 0, 0},
		{0, 0, 0, 3, 1, 2, 3},
		{0, 0, 0, 5, 0xfc, 0x3f, 0xff, 0xff, 0xff}, // in which gob is told of a gigabyte
		stranger.take(),
		ofAnotherType.take(),
	} {
		conn := must(net.Dial("tcp", addrs[2]))
		must(conn.Write(bad))
		wantHangUp(t, conn)
		must(0, conn.Close())
		send(c, 2, i+1)
		if got := receive(t, b); got != i+1 {
			t.Errorf("after %q, %d arrives", bad, got)
		}
	}
}

func TestASlowPeerFillsABoundedQueue(t *testing.T) {
	addrs := freeAddrs(3)
	slow := must(net.Listen("tcp", addrs[2])) // which never reads
	defer slow.Close()
	a, c := listen[string](t, 1, addrs, nil), listen[string](t, 3, addrs, nil)
	large := strings.Repeat("x", MaxFrame/2)
	for range 200 {
		send(a, 2, large)
	}
	l := a.links[2]
	l.mu.Lock()
	waiting := l.frames.Len() + l.spool.waiting()
	l.mu.Unlock()
	if waiting > MaxQueue+MaxFrame {
		t.Errorf("%d bytes wait", waiting)
	}
	send(a, 3, "a")
	if got := receive(t, c); got != "a" {
		t.Error(got)
	}
}

func TestWhatASocketHasNoRoomForFollowsInOrder(t *testing.T) {
	for _, security := range []*tls.Config{nil, newSecret()} {
		addrs := freeAddrs(2)
		a := listen[[]int](t, 1, addrs, security)
		b := listen[[]int](t, 2, addrs, security)
		send(a, 2, nil)
		receive(t, b)
		a.links[2].mu.Lock()
		must(0, a.links[2].spool.SetWriteBuffer(64<<10))
		a.links[2].mu.Unlock()
		var burst []deploy.Packet[[]int]
		for i := range 100 {
			burst = append(burst, deploy.Packet[[]int]{From: 1, To: 2, Msg: slices.Repeat([]int{i}, 10_000)})
		}
		must(0, errors.Join(a.Send(burst[:90]), a.Send(burst[90:])))
		for _, p := range burst {
			if got := receive(t, b); !slices.Equal(got, p.Msg) {
				t.Fatalf("%d arrives in place of %d", got[0], p.Msg[0])
			}
		}
	}
}

func TestCloseSendsWhatIsQueued(t *testing.T) {
	addrs := freeAddrs(2)
	a, b := listen[int](t, 1, addrs, nil), listen[int](t, 2, addrs, nil)
	send(a, 2, 7)
	must(0, a.Close())
	if err := a.Send(nil); err == nil || receive(t, b) != 7 {
		t.Error("it has not closed in order")
	}
}

func TestWithoutTLSEveryAddressIsLoopback(t *testing.T) {
	for _, addrs := range []map[model.ID]string{{1: ":0"}, {1: "0.0.0.0:0"}, {1: "[::]:0"}, {1: "127.0.0.1:0", 2: "0.0.0.0:0"}} {
		if _, err := Listen[int](Config{Self: 1, Addrs: addrs}); err == nil || !strings.Contains(err.Error(), "needs TLS") {
			t.Errorf("%v: %v", addrs, err)
		}
	}
}

// newSecret returns a configuration that trusts only those which have its one certificate.
func newSecret() *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der := must(x509.CreateCertificate(rand.Reader, template, template, must(public, err), private))
	pool := x509.NewCertPool()
	pool.AddCert(must(x509.ParseCertificate(der)))
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		RootCAs:      pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

func TestTLSLetsInOnlyThoseItTrusts(t *testing.T) {
	addrs, secret := freeAddrs(2), newSecret()
	a, b := listen[int](t, 1, addrs, secret), listen[int](t, 2, addrs, secret)
	for _, conn := range []net.Conn{must(net.Dial("tcp", addrs[2])), must(tls.Dial("tcp", addrs[2], &tls.Config{RootCAs: secret.RootCAs}))} {
		_, _ = conn.Write(frames(1)) // it may have been turned away already
		wantHangUp(t, conn)
		_ = conn.Close()
	}
	send(a, 2, 2)
	if got := receive(t, b); got != 2 {
		t.Error(got)
	}
}

type (
	secretive struct{ Open, hidden int }
	optional  struct{ Count *int }
	chain     struct{ Next *chain }
	rich      struct {
		When  time.Time
		Where netip.Addr
		Inner *secretive
		List  []optional
		Index map[string]any
		cache int `canvass:"-"`
	}
)

func TestAMessageArrivesWholeOrIsRefused(t *testing.T) {
	for _, v := range []any{secretive{}, optional{}, &chain{}, rich{}} {
		gob.Register(v)
	}
	loop := new(chain)
	loop.Next = loop
	type unregistered struct{ N int }
	for problem, m := range map[string]any{
		"field hidden of tcp.secretive, which is not exported":      rich{Index: map[string]any{"a": secretive{hidden: 1}}},
		"field Count of tcp.optional, which points to a zero value": rich{List: []optional{{new(0)}}},
		"has a cycle":    loop,
		"not registered": unregistered{},
		"past the limit": strings.Repeat("x", MaxFrame),
	} {
		if err := newEncoder[any]().encode(deploy.Packet[any]{Msg: m}); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%v should say %q", err, problem)
		}
	}
	addrs := freeAddrs(2)
	a, b := listen[any](t, 1, addrs, nil), listen[any](t, 2, addrs, nil)
	want := rich{When: time.Unix(1, 0).UTC(), Where: netip.IPv6Loopback(), Inner: &secretive{}, List: []optional{{new(1)}, {}}}
	cached := want
	cached.cache = 1
	send(a, 2, any(cached))
	send(a, 2, nil)
	if got := []any{receive(t, b), receive(t, b)}; !reflect.DeepEqual(got, []any{want, nil}) {
		t.Errorf("%+v", got)
	}
}
