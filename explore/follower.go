package explore

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/canvassmc/canvass/internal/checkpoint"
	"github.com/canvassmc/canvass/internal/lts"
	"github.com/canvassmc/canvass/internal/ranks"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/sim"
	"github.com/canvassmc/canvass/internal/symmetry"
)

// A follower does one rank's part of the searches of a family, as the leader orders.
type follower struct {
	ctx     context.Context
	team    *ranks.Team
	members family
	opts    Options
	// The attempts in hand: of a search, and of the errand that it is running, if any.
	attempts []*attempt

	question string             // as a checkpoint has it
	folder   *checkpoint.Folder // or nil, until it is needed
}

// follow serves the leader until that is done with all its searches. Only the leader heeds the context.
func (f family) follow(ctx context.Context, team *ranks.Team, opts Options, kind string) {
	fl := &follower{ctx: context.WithoutCancel(ctx), team: team, members: f, opts: opts, question: f.describe(opts, kind)}
	defer fl.keep(0)
	ranks.Serve(team, fl.obey)
}

// keep ends all but so many of the searches in hand.
func (f *follower) keep(searches int) {
	for _, a := range f.attempts[min(searches, len(f.attempts)):] {
		a.close()
		a.watch.Memory.Close()
	}
	f.attempts = f.attempts[:min(searches, len(f.attempts))]
}

func (f *follower) obey(o order) error {
	depth := 0
	if o.Nested {
		depth = 1
	}
	f.keep(depth + 1)
	switch {
	case o.Attempt != nil:
		return f.beginAttempt(o.Attempt, depth)
	case o.Clear:
		return f.clear()
	}
	switch a := f.attempts[depth]; {
	case o.Round != nil:
		return a.followRound(o.Round)
	case o.Level != nil:
		return a.followLevel(*o.Level)
	case o.Request != nil:
		return a.space.Serve(*o.Request)
	case o.Save != nil:
		return a.saveShare(f.folder, o.Save)
	case o.Load != nil:
		return a.loadShare(f.folder, o.Load)
	default:
		return cmp.Or(a.findDamage(), a.rules.Fault(), a.machine.Inconsistency())
	}
}

func (f *follower) beginAttempt(o *attemptOrder, depth int) error {
	if o.Search != nil {
		f.keep(depth)
		if err := f.beginSearch(o.Search); err != nil {
			return err
		}
	}
	last := f.attempts[depth]
	last.close()
	a := last.newAttempt()
	f.attempts[depth] = a
	a.tags, a.using = o.Tags, o.Using
	a.alive, a.wide = o.Alive, o.Wide
	a.guess = &symmetry.Guess{Classes: o.Classes}
	if err := a.makeRules(); err != nil {
		return err
	}
	return a.stack()
}

var errOtherQuestion = errors.New("it has another model, or other properties, than rank 0")

// askLikeLeader returns the question that the leader is at.
func (f family) askLikeLeader(s subject) (question, error) {
	k := slices.IndexFunc(f, func(m member) bool { return m.index == s.Member })
	if k < 0 {
		return question{}, errOtherQuestion
	}
	q, err := f[k].ask()
	q.claims = q.claims.Called(s.Claims...)
	if err == nil && q.subject().Description != s.Description {
		return q, errOtherQuestion
	}
	return q, err
}

func (f *follower) beginSearch(o *searchOrder) error {
	q, err := f.members.askLikeLeader(o.Subject)
	if err != nil {
		return err
	}
	q.team = f.team
	opts := f.opts
	if len(f.attempts) > 0 {
		opts = f.attempts[0].errandOptions()
	}
	opts.MaxStates, opts.MaxDepth, opts.Progress = o.MaxStates, o.MaxDepth, nil
	c, err := q.newChecker(f.ctx, opts)
	if err != nil {
		return err
	}
	f.attempts = append(f.attempts, c.newAttempt())
	c.resumable = o.Resumable
	c.start = sim.NewRunner(c.machine, c.claims)
	if o.Resumable && f.folder == nil {
		f.folder, err = checkpoint.Open(f.folderPath(), f.question)
	}
	return cmp.Or(err, c.start.Play(c.From, 0))
}

func (a *attempt) followRound(o *roundOrder) error {
	a.closeSpace()
	if err := a.glossary.Update(); err != nil {
		return err
	}
	a.using, a.watched = o.Using, o.Watched
	a.takeStanding(o.Standing)
	if o.Forecast != nil {
		a.forecast = a.firstForecast()
		a.forecast.Adopt(o.Forecast, a.glossary.Leader().Local, a.glossary.Transitions())
	}
	return a.openSpace()
}

func (a *attempt) takeStanding(s standing) {
	copy(a.met, s.Met)
	copy(a.triggered, s.Triggered)
	for i, settled := range s.Settled {
		if settled {
			a.settled[i] = &Finding{}
		}
	}
}

// followLevel returns only a broken rule. The leader has had a vote on every other error.
func (a *attempt) followLevel(s standing) error {
	a.takeStanding(s)
	_, _ = a.ownLevel()
	a.rules.Tidy()
	if a.symmetry != nil {
		a.symmetry.Tidy()
	}
	if a.breadth.Done() {
		a.breadth.Close()
	}
	return a.rules.Fault()
}

// folderPath is that of this rank, so the ranks can share a file system or not.
func (f *follower) folderPath() string {
	return filepath.Join(f.opts.Checkpoint, fmt.Sprint("rank-", f.team.Rank()))
}

func (f *follower) clear() error {
	if f.folder == nil {
		return nil
	}
	err := f.folder.Clear()
	_ = os.Remove(f.folderPath()) // it stays if a user has put something in it
	f.folder = nil
	return err
}

// A shareHead is the start of a follower's file, and its states follow it. It needs no journal,
// since the leader tells it all that again.
type shareHead struct {
	ID      string
	Way     []search.Position
	Outward lts.Numberings
}

// saveShare returns once the file is on the disk.
func (a *attempt) saveShare(folder *checkpoint.Folder, s *share) error {
	if err := folder.Delete(s.Name); err != nil {
		return err
	}
	folder.Save(s.Name, func(out io.Writer) error {
		return cmp.Or(gob.NewEncoder(out).Encode(shareHead{s.ID, a.breadth.Positions(), a.glossary.Outward()}), a.breadth.Save(out))
	})
	return folder.Wait()
}

func (a *attempt) loadShare(folder *checkpoint.Folder, s *share) error {
	if err := a.glossary.Update(); err != nil {
		return err
	}
	file, err := folder.Load(s.Name)
	if file == nil || err != nil {
		return cmp.Or(err, folder.Refuse(s.Name, "is missing"))
	}
	defer func() { _ = file.Close() }()
	var h shareHead
	if err := gob.NewDecoder(file.Reader).Decode(&h); err != nil {
		return err
	}
	if h.ID != s.ID {
		return folder.Refuse(s.Name, "was not saved together with that of rank 0")
	}
	err = a.breadth.Load(file, func(slot int, old uint32) uint32 {
		return a.glossary.Inward().Of(slot, s.Registers.Of(slot, h.Outward.Of(slot, old)))
	})
	for i := 0; i < len(h.Way) && err == nil; i++ {
		err = a.breadth.SkipTo(h.Way[i], nil)
	}
	if a.breadth.Done() {
		a.breadth.Close()
	}
	return err
}
