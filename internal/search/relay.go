package search

import (
	"cmp"
	"errors"

	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/ranks"
)

// This file shares a level among ranks. It goes in relays, each of which is bounded:
//
//  1. Each worker expands and judges states until its bag is full of their successors.
//  2. The ranks tell each other what they have learned, and the followers show the leader their notable states.
//  3. The successors go to their owners, which visit them.
//
// A relay counts only if every rank has got through it. Otherwise its states stay unfinished.

// BagWords is how full a bag gets. Tests lower it, so that small levels too take many relays.
var BagWords = 1 << 18

// errOtherJudgement says that the leader does not pass or fail a state as a follower has.
var errOtherJudgement = errors.New("the properties do not say the same at every rank")

// A progress is what a rank says after the first part of a relay.
type progress struct {
	hasLeft, hasNotable bool // states in this level, and ones for the leader to judge
	stopped, paused     bool
	expanded            int
}

// An arrival is what it says after the last.
type arrival struct {
	found int
	tally Counts
}

// workTogether is collective, and does this rank's part of a level on so many workers. It passes on an
// error that has come before.
func (b *Breadth) workTogether(workers int, err error) error {
	for {
		if err == nil {
			err = limit.Parallel(workers, &b.quit, b.fillBag)
		}
		all, err := b.compareNotes(err)
		if err == nil {
			err = b.visitTogether(all.expanded)
		}
		if err != nil || !all.hasLeft || b.paused.Load() {
			return err
		}
	}
}

func (b *Breadth) fillBag(id int) (err error) {
	defer catch(&err)
	w := b.worker(id)
	for len(w.bag.rows) < BagWords && b.expandNext(w) {
		w.expanded += len(w.states)
		if b.isVisiting() {
			w.bag.rows = append(w.bag.rows, w.spelled...)
			w.tally.add(w.counts())
		}
	}
	return nil
}

// compareNotes is the second part of a relay. It returns the sum of all ranks' progress, but with
// only the states that others have expanded.
func (b *Breadth) compareNotes(own error) (all progress, err error) {
	r, mine := b.space.Ranks, b.progress()
	ballots, others := ranks.Vote(r.Team, mine, own)
	all.expanded = -mine.expanded
	for _, p := range ballots {
		all.hasLeft = all.hasLeft || p.hasLeft
		all.hasNotable = all.hasNotable || p.hasNotable
		all.stopped = all.stopped || p.stopped
		all.paused = all.paused || p.paused
		all.expanded += p.expanded
	}
	// This comes even after an error, since the leader may have to meet that for itself.
	if err := r.Update(); err != nil {
		return all, cmp.Or(own, err)
	}
	if all.hasNotable {
		err = r.Agree(b.showNotable(all.stopped))
	}
	if err == nil {
		b.stopped.Store(all.stopped)
		b.paused.Store(all.paused && !all.stopped)
	}
	return all, cmp.Or(others, err)
}

func (b *Breadth) progress() progress {
	p := progress{hasLeft: int(b.claimed.Load()) < b.width, stopped: b.stopped.Load(), paused: b.paused.Load()}
	for _, w := range b.started() {
		p.hasNotable = p.hasNotable || len(w.notable) > 0 && b.space.isFollower()
		p.expanded += w.expanded
		w.expanded = 0
	}
	return p
}

// showNotable has the leader judge the followers' notable states, so that it knows all that their
// judges do. stopped says whether some rank has come to a stop.
func (b *Breadth) showNotable(stopped bool) error {
	s := b.space
	out := make([][]uint32, s.Ranks.Size())
	if s.isFollower() {
		out[0] = b.AppendNotable(nil)
		s.Ranks.Outward().Translate(out[0], s.rowWidth())
	}
	in := ranks.Exchange(s.Ranks.Team, out)
	if s.isFollower() {
		return nil
	}
	err := s.share(len(in), func(worker, rank int) { b.judgeAgain(b.worker(worker), in[rank]) })
	if err == nil && b.stopped.Load() != stopped {
		return errOtherJudgement
	}
	return err
}

// visitTogether is the last part of a relay, in which the other ranks have expanded so many states.
func (b *Breadth) visitTogether(expanded int) error {
	s := b.space
	if !b.isVisiting() {
		b.takeTally()
		return s.Ranks.Agree(s.Watch.Advance(expanded))
	}
	var bags []*bag
	for _, w := range b.started() {
		bags = append(bags, &w.bag)
	}
	err := s.share(len(bags), func(_, i int) { s.sort(bags[i]) })
	if err != nil {
		bags = nil
	}
	parcels, _ := s.parcels(s.deliver(bags))
	err = cmp.Or(err, s.share(len(parcels), func(worker, i int) {
		w := b.worker(worker)
		b.visit(w, w.receive(parcels[i]), b.Depth+1)
	}))
	return b.closeRelay(cmp.Or(err, s.Watch.Advance(expanded)))
}

// closeRelay adds every rank's tally to the level, unless some rank has an error.
func (b *Breadth) closeRelay(err error) error {
	mine := arrival{int(b.found.Load()), b.takeTally()}
	ballots, err := ranks.Vote(b.space.Ranks.Team, mine, err)
	b.elsewhere.Found = -mine.found
	for _, a := range ballots {
		b.elsewhere.Found += a.found
	}
	if err != nil {
		return err
	}
	for _, a := range ballots {
		b.tally.add(a.tally)
	}
	for _, w := range b.started() {
		w.unfinished = w.unfinished[:0]
	}
	return nil
}
