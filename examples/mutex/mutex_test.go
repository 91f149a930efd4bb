package mutex_test

import (
	"errors"
	"testing"

	"github.com/canvassmc/canvass/examples/mutex"
	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/explore/exploretest"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

var plain = exploretest.Options{Search: explore.Options{NoReduce: true}}

// The count is TLC's, for LamportMutex in the TLA+ examples.
func TestPublishedCount(t *testing.T) {
	for _, r := range []*explore.Result{
		exploretest.CheckWith(t, mutex.New(3, 6), plain, mutex.Exclusion),
		exploretest.CheckWith(t, inArrays(6), plain, exclusionInArrays),
	} {
		if r.States != 724_274 || r.Depth != 60 {
			t.Errorf("%d states to depth %d", r.States, r.Depth)
		}
	}
}

func TestARequestIsServed(t *testing.T) {
	sys := mutex.New(2, 8)
	// The bound on clocks cuts some runs while a request is waiting.
	exploretest.CheckWith(t, sys, exploretest.Options{Bounded: true}, mutex.Exclusion, mutex.Served)
	sys.Network.Lossy = true
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "request-is-served"}, mutex.Served)
}

func TestItNeedsFIFO(t *testing.T) {
	sys := mutex.New(2, 6)
	sys.Network.Unordered = true
	exploretest.CheckWith(t, sys, exploretest.Options{Expect: "mutual-exclusion"}, mutex.Exclusion)
}

// BenchmarkValues shows what maps, slices and interfaces cost, against fixed arrays.
func BenchmarkValues(b *testing.B) {
	b.Run("maps", func(b *testing.B) {
		for b.Loop() {
			exploretest.CheckWith(quiet{b}, mutex.New(3, 6), plain, mutex.Exclusion)
		}
	})
	b.Run("arrays", func(b *testing.B) {
		for b.Loop() {
			exploretest.CheckWith(quiet{b}, inArrays(6), plain, exclusionInArrays)
		}
	})
}

type quiet struct{ *testing.B }

func (quiet) Logf(string, ...any) {}

type fixed struct {
	clock    int
	requests [3]int
	acks     [3]bool
	inside   bool
}

// In this model, a message is a Request with that clock, or one of these.
const ack, release = 0, -1

func inArrays(maxClock int) model.System[fixed, int] {
	type context = model.Context[int]
	return model.System[fixed, int]{
		Nodes: 3,
		Init:  func(_ *context, n *fixed) { n.clock = 1 },
		Actions: []model.Action[fixed, int]{
			{Name: "request", When: func(self model.ID, n fixed) bool { return n.requests[self-1] == 0 }, Do: func(c *context, n *fixed) {
				n.requests[c.Self()-1], n.acks[c.Self()-1] = n.clock, true
				c.Broadcast(n.clock)
			}},
			{Name: "enter", Do: func(_ *context, n *fixed) { n.inside = true }, When: func(self model.ID, n fixed) bool {
				for i, theirs := range n.requests {
					if theirs != 0 && 4*theirs+i < 4*n.requests[self-1]+int(self-1) {
						return false
					}
				}
				return !n.inside && n.acks == [3]bool{true, true, true}
			}},
			{Name: "exit", When: func(_ model.ID, n fixed) bool { return n.inside }, Do: func(c *context, n *fixed) {
				n.inside, n.requests[c.Self()-1], n.acks = false, 0, [3]bool{}
				c.Broadcast(release)
			}},
		},
		Receive: func(c *context, n *fixed, from model.ID, m int) {
			switch m {
			case ack:
				n.acks[from-1] = true
			case release:
				n.requests[from-1] = 0
			default:
				n.requests[from-1], n.clock = m, max(m, n.clock)+1
				c.Send(from, ack)
			}
		},
		Bound: model.Bound[fixed, int]{Name: "clocks", Node: func(n fixed) bool { return n.clock <= maxClock }},
	}
}

var exclusionInArrays = properties.Always("mutual-exclusion", func(s model.State[fixed, int]) error {
	if a, b, c := s.Node(1).inside, s.Node(2).inside, s.Node(3).inside; a && b || a && c || b && c {
		return errors.New("two nodes are inside")
	}
	return nil
})
