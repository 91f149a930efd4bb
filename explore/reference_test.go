package explore_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/model"
)

// The reference is a plain, slow search. It takes from package node only what one
// handler does to one node, and has its own keys, links, faults and fairness. Its keys
// are what package fmt prints, so its nodes and messages must hold no pointers.

type refState struct {
	nodes   []*node.Local
	flying  []refMessage // oldest first on each link
	crashes int
	chains  []int // the size of each
}

type refMessage struct {
	*node.Envelope
	chain int // an index in chains, or -1
}

type refEdge struct {
	to    int // or -1, beyond the bound
	event node.Event
	sent  []*node.Envelope
	duty  string
}

type reference[N, M any] struct {
	sys     model.System[N, M]
	machine *node.Machine
	link    func(*node.Envelope) monitor.Link // if set, chains are part of a state
	limit   int
	defers  func(model.ID, N, M) bool // needed only on links that are sets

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
	r := &reference[N, M]{sys: sys, machine: must(node.NewMachine(node.Erase(sys))), panics: none}
	if chain != nil {
		r.link, r.limit = chain.Link, chain.Limit
	}
	var first refState
	world := sim.NewWorld(r.machine)
	must(0, world.Reset(func(e *sim.Effect) {
		r.starts = append(r.starts, refEdge{event: e.Event, sent: slices.Clone(e.Sent)})
		r.post(&first, e.Sent, -1)
		first.nodes = append(first.nodes, world.Local(e.Event.Node))
	}))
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
				sys.Bound.State != nil && !sys.Bound.State(model.State[N, M](r.view(next))):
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

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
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
	return slices.Contains([]model.Kind{model.Lose, model.Duplicate, model.Crash}, e.event.Kind)
}

// queue names the messages that must arrive in the order sent.
func (r *reference[N, M]) queue(e *node.Envelope) string {
	name := string([]byte{byte(e.To), byte(e.From)})
	if r.sys.Network.Unordered {
		name += fmt.Sprintf("%#v", r.message(e))
	}
	return name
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
	key := strconv.AppendBool([]byte{byte(s.crashes)}, withChains && r.exceeds(s))
	for _, l := range s.nodes {
		key = fmt.Appendf(key, "%t%#v;", l.Down, r.node(l))
	}
	for _, m := range s.flying {
		key = fmt.Appendf(key, "%d<%d:%#v;", m.To, m.From, r.message(m.Envelope))
		if withChains && m.chain >= 0 {
			first := slices.IndexFunc(s.flying, func(o refMessage) bool { return o.chain == m.chain })
			key = append(key, 255, byte(first), byte(s.chains[m.chain]))
		}
	}
	return string(key)
}

func (r *reference[N, M]) steps(s refState, depth int, yield func(refEdge, refState)) {
	try := func(e node.Event, at int, consumes bool, duty string) {
		outcomes := r.machine.Outcomes(s.nodes[e.Node-1], e)
		for _, o := range outcomes {
			if o.Deferred {
				continue
			}
			if o.Err != nil {
				r.panics = min(r.panics, depth+1)
				continue
			}
			next, cause := refState{slices.Clone(s.nodes), slices.Clone(s.flying), s.crashes, slices.Clone(s.chains)}, -1
			if next.nodes[e.Node-1] = o.Next; at >= 0 {
				cause = s.flying[at].chain
			}
			if consumes {
				next.flying = slices.Delete(next.flying, at, at+1)
			}
			if e.Kind == model.Crash {
				next.crashes++
			}
			if r.post(&next, o.Sent, cause); consumes || r.key(next, false) != r.key(s, false) {
				yield(refEdge{event: e, sent: o.Sent, duty: duty}, next)
			}
		}
	}
	for i, l := range s.nodes {
		id := model.ID(i + 1)
		for k, a := range r.sys.Actions {
			if duty := ""; !l.Down && (a.When == nil || a.When(id, r.node(l))) {
				if a.Fair {
					duty = fmt.Sprint("action", id, k)
				}
				try(node.Event{Kind: model.Act, Node: id, Action: k}, -1, false, duty)
			}
		}
		if !l.Down && s.crashes < r.sys.Crashes {
			try(node.Event{Kind: model.Crash, Node: id}, -1, false, "")
		}
		if l.Down && r.sys.Recover != nil {
			try(node.Event{Kind: model.Recover, Node: id}, -1, false, fmt.Sprint("recover", id))
		}
	}
	for at, m := range s.flying {
		queue, net := r.queue(m.Envelope), r.sys.Network
		if at > 0 && r.queue(s.flying[at-1].Envelope) == queue {
			continue
		}
		try(node.Event{Kind: model.Deliver, Node: m.To, Envelope: m.Envelope}, at, !r.isSet(), queue)
		if net.Duplicating && !net.Unordered {
			try(node.Event{Kind: model.Duplicate, Node: m.To, Envelope: m.Envelope}, at, false, "")
		}
		if net.Lossy {
			try(node.Event{Kind: model.Lose, Node: m.To, Envelope: m.Envelope}, at, true, queue)
		}
	}
}

func (r *reference[N, M]) counts() (c counts) {
	for _, edges := range r.edges {
		for _, e := range edges {
			if e.to >= 0 {
				c.transitions++
			}
		}
	}
	return counts{len(r.states), c.transitions, slices.Max(r.depth)}
}

type counts struct{ states, transitions, depth int }

func (r *reference[N, M]) ends(i int) bool {
	return !slices.ContainsFunc(r.edges[i], func(e refEdge) bool { return !e.isFault() })
}

// rests reports whether nothing that fairness asks for is left.
func (r *reference[N, M]) rests(i int) bool {
	return !slices.ContainsFunc(r.edges[i], func(e refEdge) bool { return e.duty != "" && !e.isFault() })
}

func (r *reference[N, M]) cut(i int) bool {
	return slices.ContainsFunc(r.edges[i], func(e refEdge) bool { return e.to < 0 })
}

// jammed reports whether some message is left that its receiver defers. On a link that
// is a set, it takes a look at the handler to tell that from one that it ignores.
func (r *reference[N, M]) jammed(i int) bool {
	s := r.states[i]
	return slices.ContainsFunc(s.flying, func(m refMessage) bool {
		return !r.isSet() || !s.nodes[m.To-1].Down && r.defers(m.To, r.node(s.nodes[m.To-1]), r.message(m.Envelope))
	})
}

// undecided reports whether p is left incomplete if nothing violates or meets it. If the
// bound is why, it also returns the steps to the first state where that cuts a run.
func (r *reference[N, M]) undecided(p spec) (open bool, steps int) {
	firstCut := r.nearest(r.cut)
	switch p.Kind {
	case atEnd:
		return r.nearest(r.ends) == none, firstCut
	case atRest:
		return r.nearest(r.rests) == none, firstCut
	case sometimes, terminates, eventuallyAlways:
		return firstCut != none, firstCut
	case leadsTo:
		if p.Trigger != nil && r.nearest(func(i int) bool { return p.Trigger(r.view(r.states[i])) }) == none {
			return firstCut != none, firstCut
		}
		steps = r.owing(p, r.cut)
		return steps != none, steps
	default:
		return false, none
	}
}

// nearest returns the depth of the first state that matches, or none.
func (r *reference[N, M]) nearest(match func(i int) bool) int {
	for i, depth := range r.depth {
		if match(i) {
			return depth
		}
	}
	return none
}

// shortest returns the steps to a violation of p, or to the loop that is one, or
// none. For a Sometimes, it returns the steps to a witness.
func (r *reference[N, M]) shortest(p spec) int {
	state := func(i int) host.State { return r.view(r.states[i]) }
	switch p.Kind {
	case always:
		return r.nearest(func(i int) bool { return p.Check(state(i)) != nil })
	case sometimes:
		return r.nearest(func(i int) bool { return p.Goal(state(i)) })
	case chainAtMost:
		return r.nearest(func(i int) bool { return r.exceeds(r.states[i]) })
	case costAtMost:
		for steps, costs := range r.costsBySteps(p.Cost, true) {
			if slices.Max(slices.Collect(maps.Values(costs))) > p.Limit {
				return steps
			}
		}
		return none
	case atRest:
		return r.nearest(func(i int) bool { return r.rests(i) && p.Check(state(i)) != nil })
	case atEnd, terminates:
		steps := r.nearest(func(i int) bool {
			return r.ends(i) && (p.Check == nil && r.jammed(i) || p.Check != nil && p.Check(state(i)) != nil)
		})
		if steps == none && p.Kind == terminates && r.cyclic() {
			steps = r.nearest(func(i int) bool { return r.loops(i, false, func(int) bool { return true }) })
		}
		return steps
	case eventuallyAlways:
		return r.nearest(func(i int) bool {
			return !p.Goal(state(i)) && (r.rests(i) || r.loops(i, true, func(int) bool { return true }))
		})
	default:
		away := func(i int) bool { return !p.Goal(state(i)) }
		return r.owing(p, func(i int) bool { return r.rests(i) || r.loops(i, true, away) })
	}
}

// owing returns the steps to a state that matches while the goal of p is owed, or none.
func (r *reference[N, M]) owing(p spec, match func(i int) bool) int {
	type place struct {
		i    int
		owed bool
	}
	away := func(i int) bool { return !p.Goal(r.view(r.states[i])) }
	at := func(i int, owed bool) place {
		return place{i, (owed || p.Trigger != nil && p.Trigger(r.view(r.states[i]))) && away(i)}
	}
	queue := []place{at(0, p.Trigger == nil)}
	steps := map[place]int{queue[0]: 0}
	for k := 0; k < len(queue); k++ {
		here := queue[k]
		if here.owed && match(here.i) {
			return steps[here]
		}
		for _, e := range r.edges[here.i] {
			if e.to >= 0 {
				next := at(e.to, here.owed)
				if _, seen := steps[next]; !seen {
					steps[next], queue = steps[here]+1, append(queue, next)
				}
			}
		}
	}
	return none
}

// loops tries every walk from a state, with the duties that it has starved so far,
// for one that comes back having starved none.
func (r *reference[N, M]) loops(start int, fair bool, inside func(int) bool) bool {
	pending := func(i int, duty string) bool {
		return slices.ContainsFunc(r.edges[i], func(e refEdge) bool { return e.duty == duty && !e.isFault() })
	}
	var duties []string
	for _, e := range r.edges[start] {
		if fair && e.duty != "" && !e.isFault() {
			duties = append(duties, e.duty)
		}
	}
	type walk struct{ at, starved int }
	queue, seen := []walk{{start, 1<<len(duties) - 1}}, map[walk]bool{}
	for k := 0; k < len(queue) && !seen[walk{start, 0}]; k++ {
		for _, e := range r.edges[queue[k].at] {
			if e.to < 0 || !inside(e.to) {
				continue
			}
			next := walk{e.to, queue[k].starved}
			for bit, duty := range duties {
				if e.duty == duty || !pending(e.to, duty) {
					next.starved &^= 1 << bit
				}
			}
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return seen[walk{start, 0}]
}

func (r *reference[N, M]) cyclic() bool {
	const open, closed = 1, 2
	mark := make([]int, len(r.states))
	var visit func(i int) bool
	visit = func(i int) bool {
		if i < 0 || mark[i] != 0 {
			return i >= 0 && mark[i] == open
		}
		mark[i] = open
		defer func() { mark[i] = closed }()
		return slices.ContainsFunc(r.edges[i], func(e refEdge) bool { return visit(e.to) })
	}
	return visit(0)
}

// costsBySteps is Bellman and Ford's method. For each number of steps, it yields
// the states that so many reach at a more extreme cost than any fewer.
func (r *reference[N, M]) costsBySteps(cost pricing, greatest bool) func(func(int, map[int]int) bool) {
	return func(yield func(int, map[int]int) bool) {
		best := map[int]int{0: 0}
		for _, e := range r.starts {
			best[0] += cost(e.event, e.sent)
		}
		for steps, changed := 0, maps.Clone(best); len(changed) > 0 && yield(steps, changed); steps++ {
			next := map[int]int{}
			for i, before := range changed {
				for _, e := range r.edges[i] {
					c := before + cost(e.event, e.sent)
					if old, ok := best[e.to]; e.to >= 0 && (!ok || c != old && c > old == greatest) {
						best[e.to], next[e.to] = c, c
					}
				}
			}
			changed = next
		}
	}
}

// costs returns the least cost of a run that ends and the greatest of any, each
// none if there is no such thing.
func (r *reference[N, M]) costs(cost pricing) (fewest, most int) {
	fewest = none
	for _, costs := range r.costsBySteps(cost, false) {
		for i, c := range costs {
			if r.ends(i) {
				fewest = min(fewest, c)
			}
		}
	}
	for steps, costs := range r.costsBySteps(cost, true) {
		if most = max(most, slices.Max(slices.Collect(maps.Values(costs)))); steps >= len(r.states) {
			return fewest, none
		}
	}
	return fewest, most
}
