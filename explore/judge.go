package explore

import (
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
)

// A judge shows the states of a search to the properties, for one goroutine. The mark
// of a state that violates a property, or meets a Sometimes, is that property's index.
type judge[N, M any] struct {
	*attempt[N, M]
	sampler
	own    *model.Machine[N, M] // which tells what the judge is in the middle of
	state  model.State[N, M]
	cells  []uint32
	locals []*model.Local[N, M]
	marks  []search.Mark

	// Since the last state was shown, a property has asked for the messages in flight,
	// and has got some.
	looked, found bool
}

// needsLetters is the mark of a state in which a property may have missed the dead
// letters.
func (a *attempt[N, M]) needsLetters() search.Mark { return search.Mark(len(a.props)) }

func (a *attempt[N, M]) newJudge() *judge[N, M] {
	j := &judge[N, M]{attempt: a, locals: make([]*model.Local[N, M], len(a.cache.Nodes))}
	j.own, j.seen = a.machine.Fork(), make([][]bool, len(j.locals))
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
	j.cells = cells
	j.looked, j.found = false, false
	j.cache.Locals(cells, j.locals)
}

func (j *judge[N, M]) Within(cells []uint32) bool {
	j.show(cells)
	return j.machine.System().Bound.State(j.state)
}

func (j *judge[N, M]) Judge(cells []uint32, flags memo.Flags) search.Verdict {
	j.show(cells)
	j.sample(cells, flags)
	j.marks = j.marks[:0]
	defer j.own.Asking(nil)
	ends, rests := flags&memo.Forced == 0, flags&memo.Due == 0
	if ends {
		j.cache.NoteEnd(cells)
	}
	if rests && !j.rested.Load() {
		j.rested.Store(true)
	}
	nodesOnly := true
	for i := range j.props {
		p := &j.props[i]
		if !judgedIn(p.Kind, ends, rests) || j.met[i] {
			continue
		}
		j.looked, j.found = false, false
		j.own.Asking(&j.names[i])
		marked, stop := j.ask(i, flags)
		nodesOnly = nodesOnly && !j.looked
		switch {
		case j.mayMissLetters(p.Kind):
			return search.Verdict{Marks: append(j.marks, j.needsLetters()), Stop: true}
		case stop:
			j.sighted.CompareAndSwap(nil, &p.Name)
			return search.Verdict{Marks: append(j.marks, search.Mark(i)), Stop: true}
		case marked:
			j.marks = append(j.marks, search.Mark(i))
		}
	}
	return search.Verdict{Marks: j.marks, NodesOnly: nodesOnly}
}

// judgedIn reports whether a single state can decide a kind of property, given
// whether a run ends there and whether it rests.
func judgedIn(kind properties.Kind, ends, rests bool) bool {
	switch kind {
	case properties.KindAlways, properties.KindSometimes, properties.KindChain:
		return true
	case properties.KindAtEnd, properties.KindTerminates:
		return ends
	case properties.KindAtRest:
		return rests
	default:
		return false
	}
}

// mayMissLetters reports whether the property just asked could have answered
// otherwise with the dead letters in place.
func (j *judge[N, M]) mayMissLetters(kind properties.Kind) bool {
	if kind == properties.KindAlways || kind == properties.KindSometimes {
		return j.reduce && j.looked
	}
	// Where nothing is left to deliver, a dead letter can only be behind a live one.
	return j.reduce && j.found
}

// ask evaluates property i in the state shown. A panic stops the search, and the
// replay then reports it.
func (j *judge[N, M]) ask(i int, flags memo.Flags) (marked, stop bool) {
	p := &j.props[i]
	defer func() {
		if recover() != nil {
			j.panicked[i].Store(true)
			stop = true
		}
	}()
	switch {
	case p.Kind == properties.KindSometimes:
		return p.Goal(j.state), false
	case p.Kind == properties.KindChain:
		chain := j.cache.Exceeded(j.cells)
		return false, chain >= 0 && j.cache.Chains[chain].Property == i
	case p.Check == nil:
		return false, flags&memo.Deferring != 0
	}
	return false, p.Check(j.state) != nil
}
