package explore

import (
	"slices"

	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/reduce"
	"github.com/canvassmc/canvass/internal/search"
)

// This file is the leader's side of a search that ranks share. The leader makes every decision, as one
// process would. A follower only keeps a copy of the attempt in hand, and does its part of each order.

// An order has one field set, besides Nested.
type order struct {
	Nested bool // it is for an errand, after which the search that has run that goes on

	Attempt    *attemptOrder
	Round      *roundOrder
	Level      *standing
	Request    *search.Request
	Audit      bool
	Save, Load *share
	Clear      bool // the checkpoint
}

// An attemptOrder has all that decides which layers an attempt stacks.
type attemptOrder struct {
	Search *searchOrder // or nil, if it is of the same search as the last

	Tags    learn.Tags
	Using   reduction
	Classes [][]int
	Alive   map[string]bool
	Wide    bool
}

type searchOrder struct {
	Subject             subject
	MaxStates, MaxDepth int
	Resumable           bool
}

// A subject tells a follower which question is meant.
type subject struct {
	Member      int
	Claims      []string
	Description string // which shows whether it has the same one
}

func (q question) subject() subject {
	return subject{q.member, q.claims.Names(), describe(q.machine.System(), q.claims)}
}

type roundOrder struct {
	Standing standing
	Using    reduction
	Watched  [][]bool
	Forecast *reduce.Outline // or nil
}

// A standing is what a judge must know of each claim.
type standing struct{ Settled, Met, Triggered []bool }

// A share names the file in which a follower keeps its part of one checkpoint.
type share struct {
	Name, ID string
	// Registers, for loading, has the leader's present numbers for the values that it had then.
	Registers lts.Numberings
}

// everywhere gives the followers an order, if there are any, and does the leader's part of it.
func (q question) everywhere(o order, own func() error) error {
	o.Nested = q.nested
	return ranks.Order(q.team, o, own)
}

func nothing() error { return nil }

// orderAttempt has the followers stack the same layers.
func (a *attempt) orderAttempt() error {
	if a.team == nil {
		return nil
	}
	o := &attemptOrder{Tags: a.tags, Using: a.using, Alive: a.alive, Wide: a.wide}
	if a.symmetry != nil {
		o.Classes = a.guess.Classes
	}
	if !a.announced {
		o.Search = &searchOrder{a.subject(), a.MaxStates, a.MaxDepth, a.resumable}
	}
	a.announced = true
	return a.everywhere(order{Attempt: o}, nothing)
}

// openEverywhere has each rank open the space of a new round.
func (a *attempt) openEverywhere() error {
	if a.team == nil {
		return a.openSpace()
	}
	o := &roundOrder{Standing: a.standing(), Using: a.using, Watched: a.watched}
	if a.using.has(partialOrder) {
		o.Forecast = a.forecast.Outline()
	}
	return a.everywhere(order{Round: o}, func() error {
		if err := a.glossary.Update(); err != nil {
			return err
		}
		return a.openSpace()
	})
}

func (a *attempt) standing() standing {
	s := standing{Met: a.met, Triggered: a.triggered}
	for _, finding := range a.settled {
		s.Settled = append(s.Settled, finding != nil)
	}
	return s
}

// levelEverywhere is [search.Breadth.Level] at each rank.
func (a *attempt) levelEverywhere() (stopped bool, err error) {
	if a.team == nil {
		return a.breadth.Level()
	}
	failure := a.everywhere(order{Level: new(a.standing())}, func() error {
		stopped, err = a.ownLevel()
		return nil
	})
	if failure != nil {
		return false, failure
	}
	return stopped, err
}

// ownLevel searches this rank's part of a level. If any rank has dropped its lineups, all do.
func (a *attempt) ownLevel() (stopped bool, err error) {
	stopped, err = a.breadth.Level()
	// A proof must not rest on lineups to which some rank has stopped adding.
	if lost, _ := ranks.Vote(a.team, a.seen.lineups == nil, nil); slices.Contains(lost, true) {
		a.seen.lineups = nil
	}
	return stopped, err
}

// auditFollowers returns an error if a follower has seen a rule broken.
func (a *attempt) auditFollowers() error { return a.everywhere(order{Audit: true}, nothing) }

// searchRanks returns those for the search of this attempt, or nil.
func (a *attempt) searchRanks() *search.Ranks {
	if a.team == nil {
		return nil
	}
	return &search.Ranks{Team: a.team, Glossary: a.glossary, Order: func(r search.Request, own func() error) error {
		return a.everywhere(order{Request: &r}, own)
	}}
}
