package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/canvassmc/canvass/internal/audit"
	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/limit"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/store"
	"github.com/canvassmc/canvass/internal/symmetry"
)

// A checker makes attempts at an exhaustive search. Each takes the shortcuts that have not
// yet been found unsafe for this system, and starts again if one is.
type checker struct {
	question
	Options
	watch *limit.Watch

	// These are made by the first attempt, and serve the later ones too.
	start   *sim.Runner // where the search begins
	opinion *audit.Opinion
	rules   *learn.Rules

	// The shortcuts:
	off         objections      // to reductions, for the whole system
	refused     []objections    // by each claim
	alive       map[string]bool // the keys of the messages that were wrongly taken for dead
	refutations int
	guess       *symmetry.Guess // or nil, until one is wanted
	guesses     int             // that were wrong
	wide        bool            // cells need more bits than usual

	// settled has the verdicts that earlier attempts or errands have given, by claim.
	settled     []*Finding
	earlier     []Coverage // of the searches that gave them
	useless     reduction  // there is no more to be had from errands with these
	nextErrands int64      // the work at which they are next due
	hunt        hunt
	keeper      *keeper // or nil
	resumable   bool    // the leader has one
	announced   bool    // the followers know of this search

	// What is known so far, for when the search is stuck and has to be left behind.
	mu        sync.Mutex
	published Result
}

var errAgain = errors.New("start again")

// run makes attempts, each by calling work, until one gives an answer.
func (q question) run(ctx context.Context, opts Options, work func(*attempt) error) (*Result, error) {
	c, err := q.newChecker(ctx, opts)
	if err != nil {
		return nil, err
	}
	if c.keeper != nil {
		defer c.keeper.close()
	}
	var result *Result
	stuck, err := limit.Supervise(c.watch.Context, c.machine.Running, func() (err error) {
		result, err = c.attempts(work)
		return cmp.Or(err, c.machine.Inconsistency())
	})
	switch {
	case stuck != "":
		c.team.Abandon()
		return c.abandon(stuck), nil
	case err != nil:
		return nil, err
	}
	return result, nil
}

func (q question) newChecker(ctx context.Context, opts Options) (c *checker, err error) {
	if opts.MaxStates < 0 || opts.MaxDepth < 0 || opts.MaxMemory < 0 {
		return nil, errNegative
	}
	opts.Workers, err = workers(opts.Workers)
	if err != nil {
		return nil, err
	}
	c = &checker{
		question: q, Options: opts, alive: map[string]bool{},
		off: objections{}, refused: make([]objections, len(q.claims)), settled: make([]*Finding, len(q.claims)),
	}
	c.hunt.began = time.Now()
	c.ruleOut()
	c.keeper, ctx, err = q.newKeeper(ctx, opts)
	if err != nil {
		return nil, err
	}
	c.resumable = c.keeper != nil
	c.skipAttempts()
	c.watch = &limit.Watch{Context: ctx, Memory: store.NewMemory(opts.MaxMemory)}
	if opts.Progress != nil {
		c.watch.Report = func(phase string, states int) {
			opts.Progress(Progress{Phase: phase, Done: states, Bytes: c.watch.Memory.Used()})
		}
	}
	q.machine.SetPoll(c.watch.PollContext)
	return c, nil
}

func (c *checker) attempts(work func(*attempt) error) (*Result, error) {
	defer c.watch.Memory.Close()
	if c.keeper != nil {
		defer c.keeper.drop()
	}
	for {
		result, err := c.attempt(work)
		if !errors.Is(err, errAgain) {
			return result, err
		}
	}
}

func (c *checker) attempt(work func(*attempt) error) (*Result, error) {
	a := c.newAttempt()
	defer a.close()
	a.publish()
	a.beginJournal()
	err := c.watch.Cause(work(a))
	if c.isTooNarrow(err) && a.result.Property == "" {
		c.wide = true
		return nil, errAgain
	}
	if c.stoppedBy(err) != "" && a.result.Property == "" {
		a.save()
	}
	if conflict, ok := errors.AsType[*symmetry.Conflict](err); ok {
		err = c.watch.Cause(a.guessAgain(conflict))
	}
	return a.conclude(err)
}

// isTooNarrow reports whether err calls for another attempt, with wider slots.
func (c *checker) isTooNarrow(err error) bool { return errors.Is(err, lts.ErrNarrow) && !c.wide }

// capped reports whether err is a cap on states or depth, which leaves the finished
// levels whole.
func capped(err error) bool { return errors.Is(err, lts.ErrStates) || errors.Is(err, search.ErrDepth) }

// stoppedBy says in words which cap err is, or returns "" if it is none.
func (c *checker) stoppedBy(err error) string {
	failure, isElsewhere := errors.AsType[*ranks.Failure](err)
	switch {
	case errors.Is(err, lts.ErrStates):
		return fmt.Sprintf("there are more than %d states", c.MaxStates)
	case errors.Is(err, search.ErrDepth):
		return fmt.Sprintf("there are states beyond the depth bound of %d steps", c.MaxDepth)
	case errors.Is(err, errNoRoomForGraph):
		return errNoRoomForGraph.Error()
	case errors.Is(err, store.ErrMemory) && isElsewhere:
		return fmt.Sprintf("rank %d has used up its memory", failure.Rank)
	case errors.Is(err, store.ErrMemory):
		return "the search has used up its memory"
	case errors.Is(err, store.ErrFull), errors.Is(err, lts.ErrNarrow):
		return "there are more states than the tables can number"
	case c.watch.Interrupted(err):
		return limit.Interruption(c.watch.Context)
	}
	return ""
}
