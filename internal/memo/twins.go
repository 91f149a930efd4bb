package memo

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/canvassmc/canvass/model"
)

// A twin of a local has its key but another history. If the key leaves out
// something that matters, the two may go on differently, and the search would
// see only one of them. So each event of a local is tried on its twins too.
type comparison[N, M any] struct {
	local    *local[N, M]
	twin     *model.Local[N, M]
	reaction *reaction[N, M]
}

// noteTwin keeps state as a twin of l if there is room. A loop is a twin made by
// a step from l itself. Those are many, so they get a quota of their own.
func (s *site[N, M]) noteTwin(l *local[N, M], state *model.Local[N, M], loop bool) {
	quota, count := max(1, min(16, 256/s.locals.len)), &l.joins
	if loop {
		quota, count = min(16, 256/s.locals.len), &l.loops
	}
	if !l.Partial() || state == l.Local || *count >= quota {
		return
	}
	*count++
	l.twins = append(l.twins, state)
	s.Memory.Charge(localBytes + state.Bytes())
	if err := s.machine.CompareGuards(l.Local, state); err != nil {
		s.report(err)
	}
	for _, r := range l.known {
		s.twinned = append(s.twinned, comparison[N, M]{l, state, r})
	}
}

// wear tries a new event on one more twin, which has been through all the earlier
// events that lead from l back to l. Those are too many for a twin each, but any of
// them may leave a mark that the key does not show, as a vote that is counted does.
func (s *site[N, M]) wear(l *local[N, M], r *reaction[N, M]) {
	isLoop := func(o model.Outcome[N, M]) bool { return o.Err == nil && bytes.Equal(o.Next.Key(), l.Key()) }
	if l.worn == nil && !slices.ContainsFunc(r.outcomes, isLoop) {
		return
	}
	outcomes, err := s.machine.Compare(l.Local, cmp.Or(l.worn, l.Local), r.event, r.outcomes)
	if err != nil {
		s.report(err)
	}
	if i := slices.IndexFunc(outcomes, isLoop); i >= 0 {
		l.worn = outcomes[i].Next
	}
}

// compareTwins makes the comparisons that are due. Where a twin goes next is a
// twin again, so a difference that takes a few steps to show is found too.
func (s *site[N, M]) compareTwins() {
	for len(s.twinned) > 0 {
		s.Poll()
		c := s.twinned[0]
		outcomes, err := s.machine.Compare(c.local.Local, c.twin, c.reaction.event, c.reaction.outcomes)
		if err != nil {
			s.report(err)
		}
		for _, o := range outcomes {
			if o.Err == nil {
				next := s.intern(o.Next)
				s.noteTwin(next, o.Next, next == c.local)
			}
		}
		s.twinned = s.twinned[1:]
	}
}

// noteLetterTwin keeps e if it has the key of a letter, but differs from that letter and
// from its other twins in what the key leaves out. The caller holds c.mu.
func (c *Cache[N, M]) noteLetterTwin(letter, e *model.Envelope[M]) {
	const quota = 8
	key := keyOf(e, 0)
	twins := c.letterTwins[key]
	alike := func(other *model.Envelope[M]) bool { return c.machine.HiddenInMessage(e, other) == "" }
	// What a closure holds cannot be seen, so the first is kept in any case.
	if e != letter && len(twins) < quota && (len(twins) == 0 || !alike(letter) && !slices.ContainsFunc(twins, alike)) {
		c.letterTwins[key] = append(twins, e)
	}
}

// verifyLoop audits an event that may seem to leave l as it was. The first events of a
// kind get the most laps.
func (s *site[N, M]) verifyLoop(l *local[N, M], e model.Event[M], count int) {
	const firstLaps = 2048
	for _, laps := range []int{1, firstLaps / count} {
		if count > firstLaps {
			return
		}
		twin, err := s.machine.VerifyLoop(l.Local, e, laps)
		if err != nil {
			s.report(err)
		}
		if twin == nil {
			return
		}
		if len(l.looped) < 8 {
			l.looped = append(l.looped, twin)
			s.Memory.Charge(twin.Bytes() + laps*historyBytes)
		}
	}
}

// historyBytes is the size of one step in the history of a node.
const historyBytes = 80
