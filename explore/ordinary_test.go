package explore_test

import (
	"bytes"
	"container/list"
	"container/ring"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A carrier makes a value in one of two ways, uses it twice, and sends it to a node
// that uses it twice more. It notes what each use gave.
type carrier[V any] struct {
	v       *V
	special bool
	uses    int
	seen    string
}

type parcel[V any] struct {
	v       *V
	special bool
	seen    string
}

// likePlainGo checks that use gives in nodes and messages, searched or run at random,
// what it gives in plain Go.
func likePlainGo[V any](t *testing.T, name string, build func(v *V, special bool), use func(*V) any) {
	t.Run(name, func(t *testing.T) {
		type (
			node  = carrier[V]
			state = model.State[node, parcel[V]]
		)
		right := map[bool]string{}
		for _, special := range []bool{false, true} {
			v := new(V)
			build(v, special)
			for range 4 {
				right[special] += fmt.Sprint(use(v), ";")
			}
		}
		if right[false] == right[true] {
			t.Fatalf("both values give %s", right[true])
		}
		props := []properties.Property[node, parcel[V]]{
			never("wrong", func(s state) bool { n := s.Node(2); return n.uses == 2 && n.seen != right[n.special] }),
			properties.Sometimes("plain", func(s state) bool { return s.Node(2).seen == right[false] }),
			properties.Sometimes("special", func(s state) bool { return s.Node(2).seen == right[true] }),
		}
		sys := carrying(build, use)
		expect(t, sys, want{verdict: explore.Holds, counts: counts{states: 13}}, props...)
		if r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 100}, props...)); r.Verdict != explore.NotFound {
			t.Errorf("at random: %+v", r)
		}
	})
}

func carrying[V any](build func(*V, bool), use func(*V) any) model.System[carrier[V], parcel[V]] {
	return model.System[carrier[V], parcel[V]]{
		Nodes: 2,
		Actions: []model.Action[carrier[V], parcel[V]]{{
			Name: "build", When: func(self model.ID, n carrier[V]) bool { return self == 1 && n.v == nil },
			Do: func(c *model.Context[parcel[V]], n *carrier[V]) {
				n.v = new(V)
				n.special = model.Pick(c, []bool{false, true})
				build(n.v, n.special)
			},
		}, {
			Name: "use", When: func(_ model.ID, n carrier[V]) bool { return n.v != nil && n.uses < 2 },
			Do: func(c *model.Context[parcel[V]], n *carrier[V]) {
				n.uses++
				n.seen += fmt.Sprint(use(n.v), ";")
				if c.Self() == 1 && n.uses == 2 {
					c.Send(2, parcel[V]{n.v, n.special, n.seen})
				}
			},
		}},
		Receive: func(_ *model.Context[parcel[V]], n *carrier[V], _ model.ID, m parcel[V]) {
			*n = carrier[V]{v: m.v, special: m.special, seen: m.seen}
		},
	}
}

// oneOf builds one of two values that are made once.
func oneOf[V any](plain, special V) func(*V, bool) {
	return func(v *V, isSpecial bool) { *v = either(plain, special)(isSpecial) }
}

var oneOrTwo = either(1, 2)

func TestLinkedValuesAreLikePlainGo(t *testing.T) {
	skipIfShort(t)
	likePlainGo(t, "list", func(l *list.List, special bool) { l.PushBack(oneOrTwo(special)) }, func(l *list.List) any {
		l.PushBack(0)
		var all []any
		for e := l.Front(); e != nil; e = e.Next() {
			all = append(all, e.Value)
		}
		return all
	})
	likePlainGo(t, "ring", func(r **ring.Ring, special bool) { *r = ring.New(1 + oneOrTwo(special)); (*r).Value = "mark" },
		func(r **ring.Ring) any { *r = (*r).Next(); return (*r).Value })
	likePlainGo(t, "builder", func(b *strings.Builder, special bool) { fmt.Fprint(b, special) },
		func(b *strings.Builder) any { b.WriteByte('!'); return b.String() })

	type interior struct {
		cells [3]int
		p     *int
	}
	likePlainGo(t, "interior pointer", func(v *interior, special bool) { v.p = &v.cells[oneOrTwo(special)] },
		func(v *interior) any { *v.p++; return v.cells })
	likePlainGo(t, "overlapping slices", func(v *[2][]int, special bool) {
		s := make([]int, 4)
		*v = [2][]int{s[:3:3], s[oneOrTwo(special):]}
	}, func(v *[2][]int) any { v[1][0]++; return v[0] })
	likePlainGo(t, "shared map", func(v *[2]map[int]int, special bool) {
		v[0] = map[int]int{}
		v[1] = either(map[int]int{}, v[0])(special)
	}, func(v *[2]map[int]int) any { v[0][0]++; return v[1] })

	type waiting struct {
		votes map[*toy]int
		order []*toy
	}
	likePlainGo(t, "pointer keys", func(v *waiting, special bool) {
		v.order = []*toy{{}, {}, {}}
		v.votes = map[*toy]int{v.order[0]: 0, v.order[oneOrTwo(special)]: 0, {}: 0}
	}, func(v *waiting) any { v.votes[v.order[1]]++; return fmt.Sprint(len(v.votes), v.votes[v.order[1]]) })
	likePlainGo(t, "NaN keys", func(m *map[float64]int, special bool) { *m = map[float64]int{math.NaN(): oneOrTwo(special)} },
		func(m *map[float64]int) any {
			(*m)[math.NaN()] = len(*m)
			sum := 0
			for _, n := range *m {
				sum += n
			}
			return sum
		})
}

func TestLibraryValuesAreLikePlainGo(t *testing.T) {
	skipIfShort(t)
	likePlainGo(t, "zones", func(at *time.Time, special bool) {
		*at = must(time.Parse(time.RFC3339, either("2024-01-01T23:00:00+03:10", "2024-01-02T01:00:00+05:10")(special)))
	}, func(at *time.Time) any { *at = at.Add(time.Minute); return at.Format(time.RFC3339) })
	likePlainGo(t, "address", oneOf(netip.MustParseAddr("fe80::1%a"), netip.MustParseAddr("fe80::1%b")),
		func(a *netip.Addr) any { return *a == netip.MustParseAddr("fe80::1%a") })
	likePlainGo(t, "type", oneOf(reflect.TypeFor[int](), reflect.TypeFor[toy]()),
		func(typ *reflect.Type) any { return *typ == reflect.TypeFor[toy]() })
	likePlainGo(t, "regexp", func(re **regexp.Regexp, special bool) { *re = regexp.MustCompile(either("a+", "a")(special)) },
		func(re **regexp.Regexp) any { return (*re).FindString("aa") })
	likePlainGo(t, "buffer", func(b *bytes.Buffer, special bool) { fmt.Fprint(b, special) },
		func(b *bytes.Buffer) any { first := string(b.Next(3)); b.WriteString("more"); return first })
	likePlainGo(t, "big.Int", func(n *big.Int, special bool) { n.SetInt64(1<<40 + int64(oneOrTwo(special))) },
		func(n *big.Int) any { return n.Mul(n, n).String() })
	likePlainGo(t, "mutex", func(mu *sync.Mutex, special bool) {
		if special {
			mu.Lock()
		}
	}, func(mu *sync.Mutex) any { return mu.TryLock() })
	likePlainGo(t, "atomic.Value", func(v *atomic.Value, special bool) { v.Store(&toy{N: oneOrTwo(special)}) },
		func(v *atomic.Value) any { held := v.Load().(*toy); held.N++; return held.N })
	likePlainGo(t, "URL", func(u **url.URL, special bool) { *u = must(url.Parse(fmt.Sprintf("raft://%v@node/", special))) },
		func(u **url.URL) any { *u = (*u).JoinPath("x"); return (*u).String() })
	likePlainGo(t, "rand", func(r **rand.Rand, special bool) { *r = rand.New(rand.NewPCG(1, uint64(oneOrTwo(special)))) },
		func(r **rand.Rand) any { return (*r).Uint64() })
}

var (
	errWrapped = fmt.Errorf("no quorum: %w", io.EOF)
	errJoined  = errors.Join(errWrapped, context.Canceled)
	errTally   = &tally{}
)

func TestErrorsAreLikePlainGo(t *testing.T) {
	skipIfShort(t)
	for name, madeOnce := range map[string]error{"new": io.EOF, "wrapped": errWrapped, "joined": errJoined, "own type": errTally} {
		lookAlike := map[string]func() error{
			"new":      func() error { return errors.New("EOF") },
			"wrapped":  func() error { return fmt.Errorf("no quorum: %w", io.EOF) },
			"joined":   func() error { return errors.Join(errWrapped, context.Canceled) },
			"own type": func() error { return &tally{} },
		}[name]
		isIt := func(err *error) any { *err = fmt.Errorf("again: %w", *err); return errors.Is(*err, madeOnce) }
		likePlainGo(t, name+", or another made once", oneOf(lookAlike(), madeOnce), isIt)
		likePlainGo(t, name+", or a fresh one", func(err *error, special bool) { *err = either(lookAlike(), madeOnce)(special) }, isIt)
	}
	likePlainGo(t, "context", oneOf(context.Canceled, context.DeadlineExceeded), func(err *error) any { return errors.Is(*err, context.Canceled) })
}

func TestFreshErrorsAreKnownByTheirContents(t *testing.T) {
	skipIfShort(t)
	expect(t, acting(func(_ *model.Context[any], n *error) { *n = errors.New("anew") }), want{verdict: explore.Holds, counts: counts{2, 1, 1}})

	// Each time that this node is rebuilt, it finds the error that it was sent at one address.
	type node struct {
		take  func() error
		Shown error
	}
	sys := model.System[node, error]{
		Nodes: 1, Live: true,
		Init: func(c *model.Context[error], _ *node) { c.Send(1, errors.New("anew")) },
		Receive: func(_ *model.Context[error], n *node, _ model.ID, err error) {
			n.take = func() error { return err }
		},
		Actions: []model.Action[node, error]{{
			Name: "show", When: func(_ model.ID, n node) bool { return n.take != nil },
			Do: func(c *model.Context[error], n *node) {
				*n = node{Shown: n.take()}
				c.Send(1, errors.New("anew"))
			},
		}},
	}
	expect(t, sys, want{verdict: explore.Holds, counts: counts{states: 4}})
}

func TestAnErrorInAMessageMayNotChange(t *testing.T) {
	fail := func(err error) { errorAs, _ := errors.AsType[*tally](err); errorAs.failures++ }
	sys := model.System[error, error]{
		Nodes:   1,
		Init:    func(c *model.Context[error], n *error) { *n = &tally{}; c.Send(1, *n) },
		Receive: func(_ *model.Context[error], _ *error, _ model.ID, m error) { fail(m) },
	}
	expectError(t, sys, "failures of", "neither the sender nor the receiver may change it")

	const words = "failures of the message some failures from node 1 to node 1 has changed since it was sent"
	sys.Receive = func(*model.Context[error], *error, model.ID, error) {}
	sys.Actions = []model.Action[error, error]{{Name: "fail", Do: func(_ *model.Context[error], n *error) { fail(*n) }}}
	if _, err := explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 50}); !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("when the sender changes it, the error is %v", err)
	}
}

func TestATemplateMayHoldPointers(t *testing.T) {
	type node struct {
		Disk  *toy
		Queue *list.List
		First *list.Element
	}
	template := node{Disk: &toy{}, Queue: list.New()}
	template.First = template.Queue.PushBack("vote")
	sys := model.System[node, string]{
		Nodes: 2,
		Init:  func(_ *toyContext, n *node) { *n = template },
		Actions: []model.Action[node, string]{{
			Name: "vote", When: func(_ model.ID, n node) bool { return !n.Disk.Flag },
			Do: func(_ *toyContext, n *node) { n.Disk.Flag = true; n.Queue.Remove(n.First) },
		}},
	}
	wrong := never("wrong", func(s model.State[node, string]) bool { return s.Node(1).Disk.Flag != (s.Node(1).Queue.Len() == 0) })
	expect(t, sys, want{verdict: explore.Holds, counts: counts{4, 4, 2}}, wrong)
	if r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 50}, wrong)); r.Verdict != explore.NotFound {
		t.Errorf("at random: %+v", r)
	}
	if template.Disk.Flag || template.Queue.Len() != 1 {
		t.Error("the template has changed")
	}
}

// runsWithAddresses returns how some random runs go, whose messages were once keyed by address.
func runsWithAddresses(t *testing.T) string {
	type message struct {
		Addr netip.Addr
		Err  error
	}
	sys := model.System[string, message]{
		Nodes: 1, Network: unordered,
		Init: func(c *model.Context[message], _ *string) {
			for i, err := range []error{io.EOF, errWrapped, errTally, errJoined, io.EOF, nil} {
				c.Send(1, message{netip.MustParseAddr(fmt.Sprint("fe80::1%", i)), err})
			}
		},
		Receive: func(_ *model.Context[message], n *string, _ model.ID, m message) { *n += m.Addr.Zone() },
	}
	var runs []string
	note := properties.AtEnd("note", func(s model.State[string, message]) error {
		if s.Node(1)[:3] == "543" {
			return errors.New(s.Node(1))
		}
		return nil
	})
	for seed := range uint64(5) {
		r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Seed: seed + 1, Workers: 1}, note))
		runs = append(runs, fmt.Sprint(r.Verdict, r.Runs))
	}
	world := sim.NewWorld(must(node.NewMachine(node.Erase(sys))))
	if err := world.Reset(func(*sim.Effect) {}); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%q %x", runs, world.Key())
}

func TestASeedGivesTheSameRunsInAnotherProcess(t *testing.T) {
	skipIfShort(t)
	const variable = "CANVASS_TEST_RUNS"
	runs := runsWithAddresses(t)
	if inParent, isChild := os.LookupEnv(variable); isChild {
		if runs != inParent {
			t.Errorf("the runs are %s\nbut were %s", runs, inParent)
		}
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	child.Env = append(os.Environ(), variable+"="+runs)
	if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Errorf("%v\n%s", err, out)
	}
}
