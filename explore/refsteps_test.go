package explore_test

import (
	"fmt"
	"slices"

	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/model"
)

// This file lists the steps of the reference.

type stepper[N, M any] struct {
	*reference[N, M]
	refState
	depth int
	yield func(refEdge, refState)
}

func (r *reference[N, M]) steps(state refState, depth int, yield func(refEdge, refState)) {
	s := stepper[N, M]{r, state, depth, yield}
	if i := state.starter(); i >= 0 {
		s.try(refEdge{event: node.Event{Kind: model.Start, Node: model.ID(i + 1)}, duty: "start"}, -1, false)
		return
	}
	for _, l := range state.nodes {
		s.ownSteps(l)
	}
	for at := range state.flying {
		s.messageSteps(at)
	}
	s.partitionSteps()
}

// try yields the steps of an event, whose message, if it has one, is at a place in flight.
func (s stepper[N, M]) try(edge refEdge, at int, consumes bool) {
	e := edge.event
	for _, o := range s.machine.Outcomes(s.nodes[e.Node-1], e) {
		if o.Err != nil {
			s.panics = min(s.panics, s.depth+1)
		}
		if o.Deferred || o.Err != nil {
			continue
		}
		next, cause := s.clone(), -1
		next.nodes[e.Node-1] = o.Next
		if at >= 0 {
			cause = s.flying[at].chain
		}
		if consumes {
			next.flying = slices.Delete(next.flying, at, at+1)
		}
		s.befall(&next, e)
		s.post(&next, o.Sent, cause)
		if consumes || len(o.Sent) > 0 && !s.isSet() || s.key(next, false) != s.key(s.refState, false) {
			edge.sent = o.Sent
			s.yield(edge, next)
		}
	}
}

// befall does to a state what a fault does, besides to its node.
func (s stepper[N, M]) befall(next *refState, e node.Event) {
	if e.Kind == model.Crash {
		next.crashes++
	}
	if e.Kind == model.Lose && s.sys.Losses > 0 {
		next.losses++
	}
	next.flying = slices.DeleteFunc(next.flying, func(m refMessage) bool {
		reset := e.Kind == model.Crash && (m.From == e.Node || m.To == e.Node) || e.Kind == model.Recover && m.To == e.Node
		return reset && s.sys.Network.Resetting
	})
}

func (s stepper[N, M]) faulty(ids ...model.ID) bool {
	return s.sys.Faulty == nil || slices.ContainsFunc(ids, func(id model.ID) bool { return slices.Contains(s.sys.Faulty, id) })
}

func (s stepper[N, M]) ownSteps(l *node.Local) {
	id := l.ID()
	for k, a := range s.sys.Actions {
		if l.Down || a.When != nil && !a.When(id, s.node(l)) {
			continue
		}
		edge := refEdge{event: node.Event{Kind: model.Act, Node: id, Action: k}}
		if a.Fair || a.StronglyFair {
			edge.duty = fmt.Sprint("action", id, k)
		}
		if a.StronglyFair {
			edge.demand = edge.duty
		}
		s.try(edge, -1, false)
	}
	if !l.Down && s.crashes < s.sys.Crashes && s.faulty(id) {
		s.try(refEdge{event: node.Event{Kind: model.Crash, Node: id}}, -1, false)
	}
	if l.Down && s.sys.Recover != nil {
		s.try(refEdge{event: node.Event{Kind: model.Recover, Node: id}, duty: fmt.Sprint("recover", id)}, -1, false)
	}
}

func (s stepper[N, M]) messageSteps(at int) {
	m, net := s.flying[at], s.sys.Network
	queue := s.queue(m.Envelope)
	edge := func(kind model.Kind, duty string) refEdge {
		e := refEdge{event: node.Event{Kind: kind, Node: m.To, Envelope: m.Envelope}, duty: duty}
		if net.FairLoss {
			e.demand = fmt.Sprint(m.From, m.To, s.message(m.Envelope))
		}
		return e
	}
	loses := s.faulty(m.From, m.To) && (s.losses < s.sys.Losses || s.sys.Losses == 0 && (net.Lossy || net.FairLoss))
	if at > 0 && s.queue(s.flying[at-1].Envelope) == queue {
		// Losing either of two equal messages in a row comes to the same.
		if loses && !s.flying[at-1].Same(m.Envelope) {
			s.try(edge(model.Lose, ""), at, true)
		}
		return
	}
	s.try(edge(model.Deliver, queue), at, !s.isSet())
	if net.Duplicating && !net.Unordered {
		s.try(edge(model.Duplicate, ""), at, false)
	}
	if loses {
		s.try(edge(model.Lose, queue), at, true)
	}
}

func (s stepper[N, M]) partitionSteps() {
	if s.refState.cut != [8][8]bool{} {
		next, edge := s.clone(), refEdge{event: node.Event{Kind: model.Heal, Node: 1}}
		next.cut = [8][8]bool{}
		if s.sys.Heals {
			edge.duty = "heal"
		}
		s.yield(edge, next)
		return
	}
	everyone := 1<<len(s.nodes) - 1
	for left := 1; left <= everyone && s.partitions < s.sys.Partitions; left++ {
		for right := 1; right <= everyone; right++ {
			if left&right == 0 {
				s.partition(func(from, to int) bool { return left>>from&(right>>to)&1 == 1 })
			}
			if left&right == 0 && left < right {
				s.partition(func(from, to int) bool { return (left>>from&(right>>to)|right>>from&(left>>to))&1 == 1 })
			}
		}
	}
}

// partition yields the step that cuts some links, given by the indexes of their nodes.
func (s stepper[N, M]) partition(cuts func(from, to int) bool) {
	next := s.clone()
	next.partitions++
	for _, from := range s.nodes {
		for _, to := range s.nodes {
			a, b := from.ID(), to.ID()
			next.cut[a][b] = cuts(int(a-1), int(b-1)) && s.faulty(a, b) && (s.sys.Graph == nil || slices.Contains(s.sys.Graph[a], b))
		}
	}
	next.flying = slices.DeleteFunc(next.flying, func(m refMessage) bool { return next.cut[m.From][m.To] })
	if next.cut != s.refState.cut {
		s.yield(refEdge{event: node.Event{Kind: model.Partition, Node: 1}}, next)
	}
}
