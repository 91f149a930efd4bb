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
		return !r.isSet() || !s.nodes[m.To-1].Down && r.defers(m.To, r.node(s.nodes[m.To-1]), m.From, r.message(m.Envelope))
	})
}

// undecided reports whether p is left incomplete if nothing violates or meets it. If the
// bound is why, it also returns the steps to the first state where that cuts a run.
func (r *reference[N, M]) undecided(p spec) (open bool, steps int) {
	p = started(p)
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
	p = started(p)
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
	usable := r.usable(start, fair, inside)
	var duties []string
	for _, e := range r.edges[start] {
		if fair && e.duty != "" && !e.isFault() {
			duties = append(duties, e.duty)
		}
	}
	type walk struct{ at, starved int }
	queue, seen := []walk{{start, 1<<len(duties) - 1}}, map[walk]bool{}
	for k := 0; k < len(queue) && !seen[walk{start, 0}]; k++ {
		for _, e := range usable[queue[k].at] {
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

// usable returns the edges, by state, that a loop through start may take. For a fair one, it
// strikes out what asks for a demand that no such loop can meet, until nothing does.
func (r *reference[N, M]) usable(start int, fair bool, inside func(int) bool) map[int][]refEdge {
	edges := map[int][]refEdge{}
	for i := range r.edges {
		edges[i] = slices.DeleteFunc(slices.Clone(r.edges[i]), func(e refEdge) bool { return e.to < 0 || !inside(e.to) })
	}
	strong := r.sys.Network.FairLoss || slices.ContainsFunc(r.sys.Actions, func(a model.Action[N, M]) bool { return a.StronglyFair })
	for struck := fair && strong; struck; {
		struck = false
		edges = onLoopsThrough(start, edges)
		met := r.demandsMet(edges)
		for i, list := range edges {
			inVain := func(e refEdge) bool { return e.demand != "" && !met[e.demand] }
			starves := slices.ContainsFunc(r.edges[i], func(e refEdge) bool { return e.event.Kind == model.Act && inVain(e) })
			edges[i] = slices.DeleteFunc(list, func(e refEdge) bool { return starves || inVain(e) })
			struck = struck || len(edges[i]) < len(list)
		}
	}
	return edges
}

func (r *reference[N, M]) demandsMet(edges map[int][]refEdge) map[string]bool {
	met := map[string]bool{}
	for i, list := range edges {
		for _, e := range list {
			met[e.demand] = met[e.demand] || e.event.Kind != model.Lose
		}
		// On a set, a message that can be lost but whose delivery is no step may be delivered in secret.
		for _, loss := range r.edges[i] {
			delivers := func(e refEdge) bool { return e.demand == loss.demand && e.event.Kind != model.Lose }
			met[loss.demand] = met[loss.demand] || r.isSet() && !slices.ContainsFunc(r.edges[i], delivers)
		}
	}
	return met
}

// onLoopsThrough returns the edges that lie on some loop through a state.
func onLoopsThrough(start int, edges map[int][]refEdge) map[int][]refEdge {
	leadsBack := map[int]bool{start: true}
	for before := 0; before < len(leadsBack); {
		before = len(leadsBack)
		for i, list := range edges {
			if slices.ContainsFunc(list, func(e refEdge) bool { return leadsBack[e.to] }) {
				leadsBack[i] = true
			}
		}
	}
	kept := map[int][]refEdge{}
	for todo := []int{start}; len(todo) > 0; todo = todo[1:] {
		if _, done := kept[todo[0]]; !done {
			kept[todo[0]] = slices.DeleteFunc(edges[todo[0]], func(e refEdge) bool { return !leadsBack[e.to] })
			for _, e := range kept[todo[0]] {
				todo = append(todo, e.to)
			}
		}
	}
	return kept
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
