package explore

import (
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A judge shows the states of a search to the properties, for one goroutine.
type judge[N, M any] struct {
	*attempt[N, M]
	state  model.State[N, M]
	cells  []uint32
	locals []*model.Local[N, M]

	// seeking, if set, is all that the judge stops at.
	seeking func(model.State[N, M]) bool

	// Of the last state shown:
	looked, found bool // a property asked for the messages in flight, and got some
	needsLetters  bool // so its answer may have missed the dead letters
	end           bool
}

func (a *attempt[N, M]) newJudge() *judge[N, M] {
	j := &judge[N, M]{attempt: a, locals: make([]*model.Local[N, M], len(a.cache.Nodes))}
	j.state = a.machine.NewState(j.locals, func() (all []*model.Envelope[M]) {
		for i := range j.locals {
			all = a.cache.AppendInbox(all, i, j.cells[i])
		}
		j.looked, j.found = true, len(all) > 0
		return all
	})
	return j
}

func (j *judge[N, M]) show(cells []uint32) {
	j.cells, j.looked, j.found = cells, false, false
	j.cache.Locals(cells, j.locals)
}

func (j *judge[N, M]) Within(cells []uint32) bool {
	j.show(cells)
	return j.machine.System().Bound.State(j.state)
}

func (j *judge[N, M]) Stops(cells []uint32, end bool) (stop, nodesOnly bool) {
	j.show(cells)
	j.end = false
	stop = j.fails(false)
	j.needsLetters = j.reduce && j.looked
	if end && !stop && j.seeking == nil {
		// An end state holds a dead letter only behind a live one.
		j.cache.NoteEnd(cells)
		j.end, stop = true, j.fails(true)
		j.needsLetters = j.needsLetters || j.reduce && j.found
	}
	return stop || j.needsLetters, !j.looked
}

// fails evaluates the properties of all states, or those of end states. A panic
// stops the search, and the replay then reports it.
func (j *judge[N, M]) fails(end bool) (stop bool) {
	defer func() { stop = recover() != nil || stop }()
	if j.seeking != nil {
		return j.seeking(j.state)
	}
	for i := range j.props {
		switch p := &j.props[i]; {
		case p.Check != nil && end == (p.Kind != properties.KindAlways):
			if p.Check(j.state) != nil {
				return true
			}
		case p.Kind == properties.KindSometimes && !end && !j.settled[i]:
			if p.Goal(j.state) {
				j.seen[i].Store(true)
			}
		}
	}
	return false
}
