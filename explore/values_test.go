package explore_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// apart checks that a node is not merged with one that a handler can tell from it.
// The node is first made in one of two ways, and then tested.
func apart[V any](t *testing.T, build func(special bool) V, isSpecial func(*V) bool) {
	t.Helper()
	type node struct {
		v            V
		step         int
		seenToDiffer bool
	}
	for _, order := range [][]bool{{false, true}, {true, false}} {
		sys := model.System[node, int]{Nodes: 1, Actions: []model.Action[node, int]{{
			Name: "go", When: func(_ model.ID, n node) bool { return n.step < 3 },
			Do: func(c *model.Context[int], n *node) {
				if n.step++; n.step == 1 {
					n.v = build(model.Pick(c, order))
				} else if n.step == 3 {
					n.seenToDiffer = isSpecial(&n.v)
				}
			},
		}}}
		ends := func(differs bool) func(model.State[node, int]) bool {
			return func(s model.State[node, int]) bool { return s.Node(1).step == 3 && s.Node(1).seenToDiffer == differs }
		}
		expect(t, sys, want{verdict: explore.Holds}, properties.Sometimes("special", ends(true)), properties.Sometimes("plain", ends(false)))
	}
}

func either[V any](plain, special V) func(bool) V {
	return func(isSpecial bool) V { return map[bool]V{false: plain, true: special}[isSpecial] }
}

func TestValuesThatDifferStayApart(t *testing.T) {
	skipIfShort(t)
	type ring struct{ next *ring }
	type inner struct {
		a, b int
		p    *int
	}
	type other int
	apart(t, either([]int{}, nil), func(s *[]int) bool { return *s == nil })
	apart(t, either(map[int]int{}, nil), func(m *map[int]int) bool { return *m == nil })
	apart(t, either(0, math.Copysign(0, -1)), func(f *float64) bool { return math.Signbit(*f) })
	apart(t, either[any](1, other(1)), func(v *any) bool { return *v == other(1) })
	apart(t, either([2]string{"a", "b"}, [2]string{"ab", ""}), func(s *[2]string) bool { return s[1] == "" })
	apart(t, either(errors.New("EOF"), io.EOF), func(err *error) bool { return errors.Is(*err, io.EOF) })
	apart(t, func(eof bool) error { return fmt.Errorf("%w", either(io.ErrNoProgress, io.EOF)(eof)) },
		func(err *error) bool { return errors.Is(*err, io.EOF) })
	apart(t, either(netip.MustParseAddr("::ffff:127.0.0.1"), netip.MustParseAddr("127.0.0.1")), func(a *netip.Addr) bool { return a.Is4() })
	apart(t, either(time.Unix(9, 0).UTC(), time.Unix(9, 0)), func(at *time.Time) bool { return at.Location() == time.Local })
	apart(t, func(shared bool) [2]*int {
		p := new(int)
		return [2]*int{p, either(new(int), p)(shared)}
	}, func(p *[2]*int) bool { *p[0]++; return *p[1] == 1 })
	apart(t, func(shared bool) [2]map[int]int {
		m := map[int]int{}
		return [2]map[int]int{m, either(map[int]int{}, m)(shared)}
	}, func(m *[2]map[int]int) bool { m[0][0]++; return len(m[1]) == 1 })
	apart(t, func(shared bool) [2][]int {
		s := make([]int, 3)
		return [2][]int{s[:2], either(make([]int, 2), s[1:])(shared)}
	}, func(s *[2][]int) bool { s[0][1]++; return s[1][0] == 1 })
	apart(t, func(shared bool) *inner {
		v := &inner{}
		v.p = either(&v.a, &v.b)(shared)
		return v
	}, func(v **inner) bool { *(*v).p++; return (*v).b == 1 })
	apart(t, func(short bool) *ring {
		r := &ring{}
		r.next = either(&ring{r}, r)(short)
		return r
	}, func(r **ring) bool { return (*r).next == *r })
}

type tally struct{ failures int }

func (*tally) Error() string { return "some failures" }

func TestAnErrorThatChangesIsCopied(t *testing.T) {
	sys := acting(func(c *model.Context[any], n *error) {
		if t, ok := errors.AsType[*tally](*n); !ok {
			*n = &tally{}
		} else if t.failures == 0 {
			t.failures += model.Pick(c, []int{2, 1})
		}
	})
	expect(t, sys, want{verdict: explore.Holds, counts: counts{4, 3, 2}})
}

func TestAMessageIsTheReceiversOwn(t *testing.T) {
	type node struct{ Kept []int }
	sys := model.System[node, []int]{
		Nodes: 3,
		Init: func(c *model.Context[[]int], n *node) {
			if c.Self() == 1 {
				n.Kept = []int{1}
				c.Broadcast(n.Kept)
				n.Kept[0] = 10
			}
		},
		Receive: func(_ *model.Context[[]int], n *node, _ model.ID, m []int) { m[0]++; n.Kept = m },
	}
	intact := never("corrupt", func(s model.State[node, []int]) bool {
		for id, n := range s.Nodes() {
			if len(n.Kept) > 0 && n.Kept[0] != either(2, 10)(id == 1) {
				return true
			}
		}
		return false
	})
	for _, sys.Network = range []model.Network{{}, {Unordered: true, Duplicating: true}} {
		expect(t, sys, want{verdict: explore.Holds, counts: counts{states: 4}}, intact)
		if r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 50}, intact)); r.Verdict != explore.NotFound {
			t.Error(r.Counterexample)
		}
	}
}

func TestNodesMayStartFromOneTemplate(t *testing.T) {
	type node struct{ Heard map[string]bool }
	template := node{map[string]bool{}}
	sys := model.System[node, string]{
		Nodes: 2, Network: unordered,
		Init:    func(c *toyContext, n *node) { *n = template; sending("a", "b")(c, nil) },
		Receive: func(_ *toyContext, n *node, _ model.ID, m string) { n.Heard[m] = true },
	}
	private := never("shared", func(s model.State[node, string]) bool { return len(s.Node(1).Heard) > 0 })
	expect(t, sys, want{verdict: explore.Holds, counts: counts{states: 4}}, private)
	if r := must(explore.Fuzz(t.Context(), sys, explore.Mix, explore.FuzzOptions{Runs: 500}, private)); r.Verdict != explore.NotFound {
		t.Error(r.Counterexample)
	}
}

func acting[N any](do func(*model.Context[any], *N)) model.System[N, any] {
	return model.System[N, any]{Nodes: 1, Actions: []model.Action[N, any]{{Name: "act", Do: do}}}
}

func TestBadHandlersAreNamed(t *testing.T) {
	type timer struct{ fire func() }
	type node struct {
		timers map[string][]timer
		box    any
	}
	type context = model.Context[any]
	expectError(t, acting(func(_ *context, n *node) { n.timers = map[string][]timer{"a": {{func() {}}}} }),
		"node 1 does act", "node.timers[][].fire, a func, cannot be stored")
	expectError(t, acting(func(_ *context, n *node) { n.box = make(chan int) }), "node.box.(chan int), a chan,")
	expectError(t, acting(func(c *context, _ *node) { c.Send(1, timer{func() {}}) }), "sends a message", ".fire, a func,")
	expectError(t, acting(func(c *context, _ *node) { c.Send(2, "hi") }), "node 1 does act", "sends hi to node 2, but the nodes are 1 to 1")
	expectError(t, acting(func(c *context, _ *node) { c.Defer() }), "only Receive may")
	expectError(t, acting(func(c *context, _ *node) { c.Send(1, 0) }), "node 1 gets 0 from 1", "no Receive")
	expectError(t, toySystem{Nodes: 2, Init: sending("x"), Receive: func(c *toyContext, n *toy, _ model.ID, _ string) { n.N++; c.Defer() }},
		"node 2 gets x from 1", "defers the message, yet")
	expectError(t, toySystem{}, "from 1 to 4096 nodes")

	expectError(t, acting(func(_ *context, n *[2][]int) {
		if n[0] == nil {
			n[0] = []int{1}
		} else {
			n[1] = append(n[0], 2) //nolint:gocritic // That is the mistake.
		}
	}), "node 1 does act", "spare capacity")

	// A copy of the node would point at a copy of the sentinel.
	sentinel := new(int)
	expectError(t, acting(func(_ *context, n **int) {
		switch *n {
		case nil:
			*n = sentinel
		case sentinel:
			*n = new(1)
		}
	}), "comparing with a pointer")
}

func TestAFieldCanBeLeftOut(t *testing.T) {
	type node struct {
		On      bool
		presses int    `canvass:"-"`
		log     func() `canvass:"-"`
	}
	expect(t, acting(func(_ *model.Context[any], n *node) { n.On, n.presses, n.log = !n.On, n.presses+1, func() {} }),
		want{verdict: explore.Holds, counts: counts{2, 2, 1}})
	expectError(t, acting(func(_ *model.Context[any], n *node) { n.presses++; n.On = n.presses%2 == 1 && n.presses < 5 }),
		"two histories lead to equal states", "[start]", "[start; 1 does act; 1 does act; 1 does act; 1 does act]")
}

// A turnstile cannot be copied: its closure is tied to the object that made it.
type turnstile struct {
	Passed int
	push   func()
}

func TestLiveObjectsAreRebuilt(t *testing.T) {
	system := func(hidden bool) model.System[*turnstile, string] {
		return model.System[*turnstile, string]{
			Nodes: 2, Live: true, Network: unordered,
			Init: func(c *toyContext, n **turnstile) {
				gate, pushes := &turnstile{}, 0
				gate.push = func() {
					if pushes++; !hidden || pushes%2 == 0 {
						gate.Passed++
					}
				}
				*n = gate
				sending("a", "b", "c")(c, nil)
			},
			Receive: func(_ *toyContext, n **turnstile, _ model.ID, _ string) { (*n).push() },
		}
	}
	all := never("all", func(s model.State[*turnstile, string]) bool { return s.Node(2).Passed == 3 })
	expect(t, system(false), want{verdict: explore.Holds, counts: counts{8, 12, 3}})
	expect(t, system(false), want{verdict: explore.Violated, steps: 3, text: "Passed 2 → 3"}, all)
	if r := must(explore.Fuzz(t.Context(), system(false), explore.Mix, explore.FuzzOptions{Runs: 5}, all)); r.Verdict != explore.Violated {
		t.Errorf("at random: %+v", r)
	}
	expectError(t, system(true), "two histories", "\t[start]\n", "\t[start; 2 gets ")
}

func TestLargeSystemsArePackedExactly(t *testing.T) {
	for _, nodes := range []int{6, 7, 12, 13, 25, 70, 200} {
		// Two tokens pass down a line of nodes, and the second never overtakes.
		sys := toySystem{Nodes: nodes, Init: sending("a", "b"), Receive: func(c *toyContext, n *toy, _ model.ID, m string) {
			if n.N++; int(c.Self()) < nodes {
				c.Send(c.Self()+1, m)
			}
		}}
		r := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true}, properties.CostAtMost[toy]("cost", 2*nodes-2, properties.Messages[string])))
		if got := (counts{r.States, r.Transitions, r.Depth}); r.Verdict != explore.Holds || got != (counts{nodes * (nodes + 1) / 2, nodes * (nodes - 1), 2*nodes - 2}) {
			t.Errorf("%d nodes: %s", nodes, summary(r))
		}
	}
}

func TestMoreCellsThanFitAWord(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	// Node 2 takes 22 messages in any order, so its inbox has 2^22 values.
	var letters []string
	for r := range rune(22) {
		letters = append(letters, string('a'+r))
	}
	sys := toySystem{Nodes: 4, Network: unordered, Init: sending(letters...), Receive: func(*toyContext, *toy, model.ID, string) {}}
	if r := must(explore.Check(t.Context(), sys, explore.Options{NoReduce: true})); r.States != 1<<22 || r.Verdict != explore.Holds {
		t.Error(summary(r))
	}
}
