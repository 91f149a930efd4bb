package node_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
)

type role struct{ Name string }

var leader = &role{"leader"}

type replica struct {
	Steps int
	Match []int
	Role  *role
	Other *role
	Err   error
	Note  int `canvass:"-"`
}

type message struct {
	Log  []int
	Role *role
	Err  error
	Note int `canvass:"-"`
}

type (
	system  = model.System[replica, message]
	context = model.Context[message]
	action  = model.Action[replica, message]
	state   = model.State[replica, message]
	event   = node.Event
)

// A rig is a system of one node, just started.
type rig struct {
	*node.Machine
	world *sim.World
	local *node.Local
}

func start(t *testing.T, sys system) rig {
	t.Helper()
	sys.Nodes = 1
	m, err := node.NewMachine(node.Erase(sys))
	if err != nil {
		t.Fatal(err)
	}
	world := sim.NewWorld(m)
	if err := world.Reset(func(*sim.Effect) {}); err != nil {
		t.Fatal(err)
	}
	return rig{m, world, world.Local(1)}
}

func replicaOf(l *node.Local) replica { return *(*replica)(l.Value) }

var act = event{Kind: model.Act, Node: 1}

func (r rig) delivery(i int) event {
	return event{Kind: model.Deliver, Node: 1, Envelope: r.world.InFlight()[i]}
}

func (r rig) verify(e event, times int) error {
	outcomes := r.Outcomes(r.local, e)
	return r.Verify(r.local, e, outcomes, times)
}

func doing(do func(*context, *replica)) []action { return []action{{Name: "go", Do: do}} }

// ordinary starts a node with a slice and a pointer that is made once, and sends the same.
func ordinary(c *context, n *replica) {
	n.Match = []int{5, 0}
	n.Role = leader
	c.Send(1, message{Log: []int{2, 1}, Role: leader})
}

// wantError fails unless err has all the words, or is nil if there are none.
func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	missing := slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(fmt.Sprint(err), w) })
	if missing || (err == nil) != (len(words) == 0) {
		t.Errorf("the error is %v\nwant one with %q", err, words)
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func TestVerifyNamesTheCause(t *testing.T) {
	calls := 0
	for name, c := range map[string]struct {
		do    func(*context, *replica)
		words []string
	}{
		"counter": {func(_ *context, n *replica) { calls++; n.Match[1] = calls }, []string{`the action "go" is not deterministic`, "the field Match[1] of node 1"}},
		"message": {func(c *context, _ *replica) { calls++; c.Send(1, message{Log: []int{calls}}) }, []string{"the field Log[0] of what it sends"}},
		"cap":     {func(_ *context, n *replica) { n.Steps = cap(n.Match) }, []string{"the field Steps", "spare capacity of a slice in the field Match"}},
		"pointer": {func(_ *context, n *replica) { n.Steps += count(n.Role == leader) }, []string{"the field Steps", "comparing with a pointer", "the field Role"}},
		"writes":  {func(_ *context, n *replica) { n.Role.Name += "!" }, nil},
		"stores":  {func(_ *context, n *replica) { n.Other = leader }, nil},
		"error":   {func(_ *context, n *replica) { n.Err = errors.New("anew") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			wantError(t, start(t, system{Init: ordinary, Actions: doing(c.do)}).verify(act, 10), c.words...)
			if leader.Name != "leader" {
				t.Fatal("the audit has written to a package variable")
			}
		})
	}
}

func TestAPointerInAMessageIsAudited(t *testing.T) {
	r := start(t, system{Init: ordinary, Receive: func(_ *context, n *replica, _ model.ID, m message) { n.Steps = count(m.Role == leader) }})
	wantError(t, r.verify(r.delivery(0), 0), "what Receive does", "comparing with a pointer")
	if _, err := r.world.Take(r.delivery(0), nil); err != nil {
		t.Fatal(err)
	}
	wantError(t, r.VerifyRun(r.world.Locals(), 1), "what Receive does", "comparing with a pointer")
}

func TestInspect(t *testing.T) {
	calls := 0
	for name, c := range map[string]struct {
		ask   func(state) int
		words []string
	}{
		"reads":           {func(s state) int { return s.Node(1).Match[0] + s.InFlight()[0].Msg.Log[0] }, nil},
		"sorts a node":    {func(s state) int { slices.Sort(s.Node(1).Match); return 0 }, []string{"the claim changes the field Match[0] of node 1"}},
		"sorts a message": {func(s state) int { slices.Sort(s.InFlight()[0].Msg.Log); return 0 }, []string{"changes the field Log[0] of the message"}},
		"cap":             {func(s state) int { return cap(s.Node(1).Match) }, []string{"spare capacity of a slice in the field Match of node 1"}},
		"counter":         {func(state) int { calls++; return calls }, []string{"the claim is not deterministic"}},
		"pointers": {func(s state) int { return count(s.Node(1).Role == leader && s.InFlight()[0].Msg.Role == leader) },
			[]string{"comparing with a pointer", "the field Role"}},
		"two look-alikes": {func(s state) int { return 7 + count(s.Node(1).Role == s.InFlight()[0].Msg.Role) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, system{Init: ordinary})
			err := r.Inspect("the claim", r.world.Locals(), r.world.InFlight(), 2, node.EraseState(c.ask))
			wantError(t, err, c.words...)
			wantError(t, r.Intact(r.local))
			wantError(t, r.IntactMessage(r.delivery(0).Envelope))
		})
	}
}

func TestInspectNode(t *testing.T) {
	sorts := func(n replica) bool { slices.Sort(n.Match); return true }
	guarded := func(when func(replica) bool) system {
		return system{Actions: []action{{Name: "commit", When: func(_ model.ID, n replica) bool { return when(n) }, Do: func(*context, *replica) {}}}}
	}
	live := guarded(sorts)
	live.Live = true
	for name, c := range map[string]struct {
		sys   system
		words []string
	}{
		"guard":   {guarded(sorts), []string{`the guard of "commit" at node 1 changes the field Match[0]`}},
		"live":    {live, []string{`the guard of "commit" at node 1 changes the field Match[0]`}},
		"cap":     {guarded(func(n replica) bool { return len(n.Match) < cap(n.Match) }), []string{`"commit"`, "spare capacity"}},
		"pointer": {guarded(func(n replica) bool { return n.Role == leader }), []string{`"commit"`, "comparing with a pointer"}},
		"panic":   {guarded(func(n replica) bool { return len(n.Match[:3]) > 0 }), nil},
		"look":    {system{Look: func(_ model.ID, n replica) model.Look { sorts(n); return model.Look{} }}, []string{"Look changes the field Match[0]"}},
		"bound": {system{Bound: model.Bound[replica, message]{Name: "b", Node: func(n replica) bool { n.Match[1]++; return true }}},
			[]string{"Bound.Node at node 1 changes the field Match[1]"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.sys.Init = ordinary
			r := start(t, c.sys)
			l := r.Rebuilt(r.local)
			wantError(t, r.InspectNode(l, 0), c.words...)
			wantError(t, r.Intact(l))
		})
	}
}

type sorted []int

func (s sorted) String() string {
	slices.Sort(s)
	return fmt.Sprint([]int(s))
}

func TestAStringMethodMayOnlyRead(t *testing.T) {
	m, _ := node.NewMachine(node.Erase(model.System[sorted, int]{Nodes: 1, Init: func(_ *model.Context[int], n *sorted) { *n = sorted{2, 1} }}))
	world := sim.NewWorld(m)
	wantError(t, world.Reset(func(*sim.Effect) {}))
	wantError(t, m.InspectNode(world.Local(1), 0), "String or Error method changes")
}

func TestIntact(t *testing.T) {
	r := start(t, system{Init: ordinary})
	replicaOf(r.local).Role.Name = "follower"
	wantError(t, r.Intact(r.local), "the field Role.Name of node 1 has been changed")
	if pristine := r.Rebuilt(r.local); replicaOf(pristine).Role.Name != "leader" || !slices.Equal(pristine.Key(), r.local.Key()) {
		t.Errorf("the rebuilt node is %+v", replicaOf(pristine))
	}
	e := r.delivery(0).Envelope
	node.TypedEnvelope[message](e).Msg.Log[1]++
	wantError(t, r.IntactMessage(e), "the field Log[1] of the message")
}

func TestTwinsNameTheIgnoredField(t *testing.T) {
	r := start(t, system{
		Init: func(c *context, _ *replica) { c.Send(1, message{Note: 1}); c.Send(1, message{Note: 2}) },
		Actions: []action{{Name: "go", When: func(_ model.ID, n replica) bool { return n.Note < 2 },
			Do: func(c *context, n *replica) { n.Steps, n.Note = 1, n.Note+model.Pick(c, []int{1, 2}) }}},
		Receive: func(_ *context, n *replica, _ model.ID, m message) { n.Steps = n.Note + m.Note },
	})
	twins := r.Outcomes(r.local, act)
	a, b := twins[0].Next, twins[1].Next
	first, second := r.delivery(0), r.delivery(1)
	if r.Hidden(a, b) != "Note" || r.Hidden(a, a) != "" || r.HiddenInMessage(first.Envelope, second.Envelope) != "Note" {
		t.Error("the twins do not differ in just the field Note")
	}
	wantError(t, r.CompareGuards(a, b), "two histories", `the guard of "go" at node 1 depends on the ignored field Note`)
	outcomes := r.Outcomes(a, first)
	_, err := r.Compare(a, b, first, outcomes)
	wantError(t, err, "two histories", "Receive depends on the ignored field Note")
	wantError(t, r.CompareMessages(a, first, second.Envelope, outcomes), "two messages", "the ignored field Note")
	wantError(t, r.CompareMessages(a, first, first.Envelope, outcomes))
}

func TestAContextEndsWithItsHandler(t *testing.T) {
	for name, use := range map[string]func(*context){
		"Send":  func(c *context) { c.Send(9, message{}) },
		"Defer": func(c *context) { c.Defer() },
		"Pick":  func(c *context) { model.Pick(c, []int{1, 2}) },
	} {
		t.Run(name, func(t *testing.T) {
			returned, used := make(chan bool), make(chan bool)
			r := start(t, system{Actions: doing(func(_ *context, n *replica) { n.Steps++ }), Init: func(c *context, _ *replica) {
				go func() {
					<-returned
					use(c)
					close(used)
				}()
			}})
			close(returned)
			<-used
			_, err := r.world.Take(act, nil)
			wantError(t, err, "after its handler had returned")
		})
	}
}

func TestPatternsThatMatchNothing(t *testing.T) {
	_, err := node.NewMachine(node.Erase(model.System[role, int]{Nodes: 1, Ignore: []string{"node_test.role.name"}}))
	wantError(t, err, `in Ignore, the pattern "node_test.role.name" matches no field`, "node_test.role.Name")

	// The field Err may hold any type, so only a run can tell.
	r := start(t, system{
		Ignore: []string{"errors.errorString.s", "errors.nothing.s"},
		Init:   func(_ *context, n *replica) { n.Err = errors.New("x") },
	})
	if got := r.Unmatched(); !slices.Equal(got, []string{"errors.nothing.s"}) {
		t.Errorf("the unmatched patterns are %q", got)
	}
}

func TestBytes(t *testing.T) {
	r := start(t, system{Init: func(c *context, n *replica) { n.Match = make([]int, 1000); c.Send(1, message{Log: n.Match}) }})
	if inNode, inMessage := r.local.Bytes(), r.delivery(0).Envelope.Bytes(); min(inNode, inMessage) < 8000 {
		t.Errorf("1000 numbers and their key take %d bytes in a node, and %d in a message", inNode, inMessage)
	}
}

// The engine hands its own events and envelopes to users' code, with no copy.
func TestUntypedLayoutsMatchTheTypedOnes(t *testing.T) {
	for typed, untyped := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[model.Event[message]]():    reflect.TypeFor[node.Event](),
		reflect.TypeFor[model.Envelope[message]](): reflect.TypeFor[node.Envelope](),
	} {
		for i := range untyped.NumField() {
			a, b := typed.Field(i), untyped.Field(i)
			if a.Offset != b.Offset || a.Type.Size() != b.Type.Size() || a.Type.Kind() != b.Type.Kind() {
				t.Errorf("%v.%s is not laid out as %v.%s is", typed, a.Name, untyped, b.Name)
			}
		}
	}
}
