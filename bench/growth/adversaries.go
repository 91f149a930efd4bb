package main

import (
	"math/rand/v2"
	"slices"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/model/election"
)

type (
	scheduler = explore.Scheduler[election.Node, election.Msg]
	state     = model.State[election.Node, election.Msg]
	event     = model.Event[election.Msg]
)

// An adversary takes the event that it likes most, and attacks the node that it
// likes most.
type adversary struct {
	state    state
	event    func(e *event) int
	target   func(attacker, target model.ID) int
	attacker model.ID
}

func (a *adversary) Begin(_ *rand.Rand, s state) { a.state = s }

func favourite[T any](items []T, score func(T) int) (index int) {
	top := score(items[0])
	for i, item := range items {
		if s := score(item); s > top {
			index = i
			top = s
		}
	}
	return index
}

func (a *adversary) Next(events []*event) int {
	i := favourite(events, a.event)
	a.attacker = events[i].Node
	return i
}

// Choose works out the options that the rules offer: the other nodes not yet won,
// in ascending order. The handler is part-way through, so the latest is in Won.
func (a *adversary) Choose(int) int {
	var options []model.ID
	won := a.state.Node(a.attacker).Won
	for id := model.ID(1); int(id) <= a.state.Len(); id++ {
		if _, found := slices.BinarySearch(won, id); !found && id != a.attacker {
			options = append(options, id)
		}
	}
	return favourite(options, func(id model.ID) int { return a.target(a.attacker, id) })
}

// relay makes the trivial algorithm slow. All nodes wake, and each in turn, from the
// largest identity down, wins every larger one before it meets a smaller.
func relay() scheduler {
	return &adversary{
		event: func(e *event) int {
			if e.Envelope == nil {
				return 2 * model.MaxNodes
			}
			if e.Envelope.Msg.Kind == election.Capture {
				return int(e.Envelope.From)
			}
			return int(e.Node)
		},
		target: func(_, target model.ID) int { return int(target) },
	}
}

// tournament makes CompleteElect slow. It keeps the candidates level and pairs them
// off, round after round. Each winner takes over the loser's nodes, at four messages
// each, so every round costs about 2n.
func tournament() scheduler {
	a := &adversary{}
	a.event = func(e *event) int {
		switch {
		case e.Envelope == nil:
			return 1
		case e.Envelope.Msg.Kind == election.Notify:
			return -2 * model.MaxNodes
		case e.Envelope.Msg.Kind == election.Accept:
			return -2*a.state.Node(e.Node).Stage - 1
		case e.Envelope.Msg.Kind == election.Capture:
			return -2 * e.Envelope.Msg.Stage
		}
		return 2
	}
	a.target = func(attacker, target model.ID) int {
		// Counting from 0, the winner of a block goes through the next block in
		// order, and the loser attacks the winner.
		return -(int(attacker-1) ^ (a.state.Node(attacker).Stage + 1) ^ int(target-1))
	}
	return a
}
