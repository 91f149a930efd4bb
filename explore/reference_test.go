package explore_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// The reference is a plain, slow search. It takes from package node only what one
// handler does to one node, and has its own keys, links, faults and fairness. Its keys
// are what package fmt prints, so its nodes and messages must hold no pointers.

type refState struct {
	nodes  []*node.Local
	flying []refMessage // oldest first on each link
	faults
	chains []int // the size of each
}

// faults are those so far.
type faults struct {
	crashes, losses, partitions int
	cut                         [8][8]bool // by sender and receiver
}

type refMessage struct {
	*node.Envelope
	chain int // an index in chains, or -1
}

type refEdge struct {
	to     int // or -1, beyond the bound
	event  node.Event
	sent   []*node.Envelope
	duty   string
	demand string // that it meets, or asks for if it is a loss
}

type reference[N, M any] struct {
	sys     model.System[N, M]
	machine *node.Machine
	link    func(*node.Envelope) monitor.Link // if set, chains are part of a state
	limit   int
	defers  func(self model.ID, n N, from model.ID, m M) bool // needed only on links that are sets

	nodeKeys map[*node.Local]string
	texts    map[*node.Envelope]string

	starts []refEdge
	states []refState
	depth  []int
	edges  [][]refEdge
	panics int // the steps to the first panic, or none
}

const none = math.MaxInt

// newReference explores sys, following the chains of chain if that is set. It
// returns nil if there are more than most states.
func newReference[N, M any](sys model.System[N, M], chain *spec, most int) *reference[N, M] {
	r := &reference[N, M]{sys: sys, machine: must(node.NewMachine(node.Erase(sys))), panics: none, nodeKeys: map[*node.Local]string{}, texts: map[*node.Envelope]string{}}
	if chain != nil {
		r.link, r.limit = chain.Link, chain.Limit
	}
	var first refState
	for id := model.ID(1); int(id) <= sys.Nodes; id++ {
		var o node.Outcome
		r.machine.Start(new(node.Local), id, &o)
		r.starts = append(r.starts, refEdge{event: node.Event{Kind: model.Start, Node: id}, sent: slices.Clone(o.Sent)})
		r.post(&first, o.Sent, -1)
		first.nodes = append(first.nodes, o.Next)
	}
	r.states, r.depth = append(r.states, first), []int{0}
	index := map[string]int{r.key(first, true): 0}
	for i := 0; i < len(r.states); i++ {
		if len(r.states) > most {
			return nil
		}
		var edges []refEdge
		r.steps(r.states[i], r.depth[i], func(e refEdge, next refState) {
			key := r.key(next, true)
			to, known := index[key]
			switch {
			case sys.Bound.Node != nil && !sys.Bound.Node(r.node(next.nodes[e.event.Node-1])),
				sys.Bound.State != nil && next.starter() < 0 && !sys.Bound.State(model.State[N, M](r.view(next))):
				to = -1
			case !known:
				to, index[key] = len(r.states), len(r.states)
				r.states, r.depth = append(r.states, next), append(r.depth, r.depth[i]+1)
			}
			e.to = to
			edges = append(edges, e)
		})
		r.edges = append(r.edges, edges)
	}
	return r
}

func (r *reference[N, M]) view(s refState) host.State {
	return node.NewView(s.nodes, func() (all []*node.Envelope) {
		for _, m := range s.flying {
			all = append(all, m.Envelope)
		}
		return all
	}).State()
}

func (*reference[N, M]) node(l *node.Local) N { return *(*N)(l.Value) }

func (*reference[N, M]) message(e *node.Envelope) M { return node.TypedEnvelope[M](e).Msg }

func (e refEdge) isFault() bool {
	return slices.Contains([]model.Kind{model.Lose, model.Duplicate, model.Crash, model.Partition}, e.event.Kind) ||
		e.event.Kind == model.Heal && e.duty == ""
}

// starter returns the index of the first node that has still to pick its state, or -1.
func (s refState) starter() int {
	return slices.IndexFunc(s.nodes, func(l *node.Local) bool { return l.Pending })
}

func (s refState) clone() refState {
	return refState{slices.Clone(s.nodes), slices.Clone(s.flying), s.faults, slices.Clone(s.chains)}
}

// started returns a claim that sees nothing until every node has picked its state.
func started(p spec) spec {
	starting := func(s host.State) bool {
		return slices.ContainsFunc(s.View().Nodes, func(n *host.Node) bool { return n.Pending })
	}
	gated := p
	if p.Check != nil {
		gated.Check = func(s host.State) error {
			if starting(s) {
				return nil
			}
			return p.Check(s)
		}
	}
	gated.Goal = func(s host.State) bool { return !starting(s) && p.Goal(s) }
	if p.Trigger != nil {
		gated.Trigger = func(s host.State) bool { return !starting(s) && p.Trigger(s) }
	}
	return gated
}

// queue names the messages that must arrive in the order sent.
func (r *reference[N, M]) queue(e *node.Envelope) string {
	if r.sys.Network.Unordered {
		return r.text(e)
	}
	return r.text(e)[:2]
}

// text returns the two ends of a message, a byte each, and then the message.
func (r *reference[N, M]) text(e *node.Envelope) string {
	if r.texts[e] == "" {
		r.texts[e] = fmt.Sprintf("%c%c%#v;", e.To, e.From, r.message(e))
	}
	return r.texts[e]
}

func (r *reference[N, M]) isSet() bool { return r.sys.Network.Unordered && r.sys.Network.Duplicating }

func (r *reference[N, M]) post(s *refState, sent []*node.Envelope, cause int) {
	for _, e := range sent {
		m := refMessage{e, -1}
		switch {
		case r.link == nil:
		case r.link(e) == monitor.Opens:
			m.chain, s.chains = len(s.chains), append(s.chains, 1)
		case r.link(e) == monitor.Continues && cause >= 0:
			m.chain, s.chains[cause] = cause, min(s.chains[cause], r.limit)+1
		}
		if s.cut[e.From][e.To] {
			continue
		}
		if !r.isSet() || !slices.ContainsFunc(s.flying, func(o refMessage) bool { return r.queue(o.Envelope) == r.queue(e) }) {
			s.flying = append(s.flying, m)
		}
	}
	slices.SortStableFunc(s.flying, func(a, b refMessage) int { return strings.Compare(r.queue(a.Envelope), r.queue(b.Envelope)) })
}

func (r *reference[N, M]) exceeds(s refState) bool {
	return slices.ContainsFunc(s.chains, func(size int) bool { return size > r.limit })
}

func (r *reference[N, M]) key(s refState, withChains bool) string {
	key := strconv.AppendBool([]byte{byte(s.crashes), byte(s.losses), byte(s.partitions)}, withChains && r.exceeds(s))
	if r.sys.Partitions > 0 {
		key = fmt.Append(key, s.cut)
	}
	for _, l := range s.nodes {
		if r.nodeKeys[l] == "" {
			r.nodeKeys[l] = fmt.Sprintf("%t%t%#v;", l.Down, l.Pending, r.node(l))
		}
		key = append(key, r.nodeKeys[l]...)
	}
	for _, m := range s.flying {
		key = append(key, r.text(m.Envelope)...)
		if withChains && m.chain >= 0 {
			first := slices.IndexFunc(s.flying, func(o refMessage) bool { return o.chain == m.chain })
			key = append(key, 255, byte(first), byte(s.chains[m.chain]))
		}
	}
	return string(key)
}

func (r *reference[N, M]) counts() (c counts) {
	starters := 0
	for i, edges := range r.edges {
		if r.states[i].starter() >= 0 {
			starters = r.depth[i] + 1
			continue
		}
		c.states++
		c.depth = r.depth[i] - starters
		for _, e := range edges {
			if e.to >= 0 {
				c.transitions++
			}
		}
	}
	return c
}

type counts struct{ states, transitions, depth int }
