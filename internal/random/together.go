package random

import (
	"cmp"
	"context"
	"time"

	"github.com/canvassmc/canvass/internal/ranks"
)

// This file splits a campaign among ranks. Each takes its own episodes, and they talk only to learn when to stop.

// A headway is what a rank says of itself meanwhile.
type headway struct {
	lastWanted        int64
	finished, halting bool
}

// A contribution is what a follower hands in at the end.
type contribution struct {
	Tally    Tally
	Finished bool
	Zeros    int
	FirstRun map[uint64]int

	// Of the run that has stopped it, if one has:
	Episode     int
	Decisions   []int
	Steps, Loop int
	Error       string
}

// RunTogether is [Campaign.Run] to the end, and is collective. The leader's campaign then has all the
// runs, and the violation that one process would have found.
func (c *Campaign) RunTogether(ctx context.Context, team *ranks.Team) error {
	const tick = 20 * time.Millisecond
	ctx, halt := context.WithCancel(ctx)
	defer halt()
	done := make(chan error, 1)
	go func() { done <- c.Run(ctx, time.Time{}) }()
	var finished bool
	var err error
	for everywhere := false; !everywhere; {
		if !finished {
			select {
			case err = <-done:
				finished = true
			case <-time.After(tick):
			}
		}
		everywhere = c.compareNotes(team, headway{c.lastWanted.Load(), finished, ctx.Err() != nil}, halt)
	}
	if c.tally.stops() {
		err = nil // it is in the tally, and takes its turn
	}
	all := ranks.Confer(team, c.contribution())
	if !team.Leads() {
		return err
	}
	for _, rank := range team.Partners() {
		c.takeIn(all[rank], rank)
	}
	return cmp.Or(err, c.tally.err)
}

// compareNotes reports whether every rank has finished.
func (c *Campaign) compareNotes(team *ranks.Team, own headway, halt func()) (finished bool) {
	all, _ := ranks.Vote(team, own, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	finished = true
	for _, s := range all {
		c.lastWanted.Store(min(c.lastWanted.Load(), s.lastWanted))
		finished = finished && s.finished
		if s.halting {
			halt()
		}
	}
	return finished
}

// contribution returns that of a follower, and stops its campaign.
func (c *Campaign) contribution() (part contribution) {
	if c.Rank == 0 {
		return part
	}
	s, _ := c.Stop()
	part = contribution{Tally: s.Tally, Finished: s.Finished, Zeros: c.states.zeros, FirstRun: c.states.firstRun, Episode: s.episode}
	if s.Found != nil {
		part.Decisions, part.Steps, part.Loop = s.Found.decisions, s.Found.steps, s.Found.loop
	}
	if s.err != nil {
		part.Error = s.err.Error()
	}
	return part
}

func (c *Campaign) takeIn(part contribution, rank int) {
	t := &part.Tally
	if t.Found != nil {
		t.Found.decisions, t.Found.steps, t.Found.loop = part.Decisions, part.Steps, part.Loop
	}
	if part.Error != "" {
		t.err = &ranks.Failure{Rank: rank, Text: part.Error}
	}
	t.episode = part.Episode
	c.tally.add(t)
	c.unfinished = c.unfinished || !part.Finished
	c.states.thinTo(part.Zeros)
	for hash, run := range part.FirstRun {
		c.states.meet(hash, run)
	}
}
