package explore_test

import (
	"maps"
	"slices"

	"github.com/canvassmc/canvass/internal/host"
	"github.com/canvassmc/canvass/model"
)

// This file decides claims and costs on the states that the reference has found.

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
