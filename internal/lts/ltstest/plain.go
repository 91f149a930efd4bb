package ltstest

import (
	"fmt"
	"iter"
	"slices"

	"github.com/canvassmc/canvass/internal/lts"
)

// A State is one that a plain search has found.
type State struct {
	lts.Start
	Depth int
	Edges []Edge
}

// An Edge is a transition, with the index of the state that it leads to.
type Edge struct {
	Via uint32
	To  int
}

// Explore returns the states of some rules, breadth first. It knows only of cells.
func Explore(rules lts.Rules) []State {
	states := []State{{Start: Must(rules.Starts())[0]}}
	index := map[string]int{fmt.Sprint(states[0].Cells): 0}
	for i := 0; i < len(states); i++ {
		for via, cells := range successors(rules, states[i].Cells) {
			key := fmt.Sprint(cells)
			if _, known := index[key]; !known {
				index[key] = len(states)
				states = append(states, State{Cells: cells, Depth: states[i].Depth + 1})
			}
			states[i].Edges = append(states[i].Edges, Edge{via, index[key]})
		}
	}
	return states
}

func successors(rules lts.Rules, cells []lts.Contents) iter.Seq2[uint32, []lts.Contents] {
	return func(yield func(uint32, []lts.Contents) bool) {
		for node, cell := range cells {
			// The rules may reuse the memory of an answer when they are next asked.
			steps := slices.Clone(Must(rules.Steps(node, cell)).List)
			for i := range steps {
				steps[i].Next = slices.Clone(steps[i].Next)
			}
			for _, step := range steps {
				next := slices.Clone(cells)
				next[node] = step.Next
				for _, send := range rules.Sends(step.Transition) {
					next[send.To] = slices.Clone(Must(rules.Arrive(int(send.To), next[send.To], send.Letter)))
				}
				if !yield(step.Transition, next) {
					return
				}
			}
		}
	}
}

// Must returns v, or panics with err.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
