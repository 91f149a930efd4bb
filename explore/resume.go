package explore

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/canvassmc/canvass/internal/checkpoint"
	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/memo"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
)

// This file reads a checkpoint, and follows its journal.

// saved is a file that is being read.
type saved struct {
	head
	file *checkpoint.Reader
	// These are set once an attempt has begun to follow it.
	to           *learn.Translation
	log, notable []uint32
	loaded       bool   // the states have been
	next         int    // the index of the next level
	terms        string // of the last
}

// read opens the file, if there is one, for a search by so many ranks.
func (k *keeper) read(ranks int) error {
	file, err := k.folder.Load(k.name)
	if file == nil || err != nil {
		return err
	}
	k.saved = &saved{file: file}
	err = gob.NewDecoder(file.Reader).Decode(&k.saved.head)
	if err == nil && k.saved.Ranks != ranks {
		err = k.folder.Refuse(k.name, fmt.Sprintf("was saved by %s, and there are now %d", english.Plural(k.saved.Ranks, "rank", ""), ranks))
	}
	k.committed, k.pending = k.saved.Turn, k.saved.Turn
	if err != nil {
		k.drop()
	}
	return err
}

// isResuming reports whether the next level is in the file.
func (a *attempt) isResuming() bool {
	if a.keeper == nil || a.keeper.saved == nil {
		return false
	}
	s := a.keeper.saved
	return cmp.Or(s.Levels[s.next].Terms, s.terms) == a.terms()
}

// resumeLevel skips as much of the current level as the file has, and reports whether that is all of it.
func (a *attempt) resumeLevel(entry *level) (finished bool, err error) {
	s := a.keeper.saved
	if s.to == nil {
		if err := a.beginResuming(); err != nil {
			return false, err
		}
	}
	if a.round == s.Round && !s.loaded {
		s.loaded = true
		if err := a.breadth.Load(s.file, s.to.Slots.Of); err != nil {
			return false, err
		}
		last := s.Levels[len(s.Levels)-1]
		a.keeper.resumed = last.Counts.States - last.Prelude.States + last.Found + last.Elsewhere.Found
	}
	l, before := s.Levels[s.next], level{}
	if s.next > 0 {
		before = s.Levels[s.next-1]
	}
	s.next++
	s.terms = entry.Terms
	if err := a.memo.Replay(s.log[before.Learned:l.Learned], s.to, a.watch.Poll); err != nil {
		return false, err
	}
	notable := s.notable[before.Notable:l.Notable]
	s.to.Slots.Translate(notable, a.memo.Shape().Slots+1)
	if err := a.breadth.SkipTo(l.Position, notable); err != nil {
		return false, err
	}
	if l.LineupsFull {
		a.seen.lineups = nil
	}
	a.nextErrands, a.useless = l.NextErrands, l.Useless
	entry.NextErrands, entry.Useless = l.NextErrands, l.Useless
	a.mark(false)
	finished = s.next < len(s.Levels)
	if !finished || a.breadth.Done() && a.round == s.Round {
		err = a.finishResuming()
	}
	return finished, err
}

func (a *attempt) finishResuming() error {
	s := a.keeper.saved
	store.Free(a.memory, s.log)
	store.Free(a.memory, s.notable)
	a.journal.id = s.ID
	if a.team != nil {
		s.Share.Registers = s.to.Slots
		if err := a.everywhere(order{Load: &s.Share}, a.glossary.Update); err != nil {
			return err
		}
	}
	a.keeper.pace.Restart(a.watch.Memory.Used())
	a.keeper.drop()
	return nil
}

func (a *attempt) beginResuming() (err error) {
	s := a.keeper.saved
	a.watch.Begin("resume")
	a.earlier = append(a.earlier, s.Earlier...)
	s.to = new(learn.Translation)
	if err := a.rules.Adopt(s.Lineage, s.to, a.watch.Poll); err != nil {
		return err
	}
	s.log, err = store.Read[uint32](a.memory, s.file)
	if err != nil {
		return err
	}
	s.notable, err = store.Read[uint32](a.memory, s.file)
	return err
}

// recheck judges every state again, once a search that was resumed is done. Its properties may have
// read a parameter that has changed since, which nothing else would be sure to show.
func (a *attempt) recheck() error {
	k := a.keeper
	if k == nil || k.resumed == 0 || k.vouched || !a.breadth.Done() {
		return nil
	}
	err := a.breadth.Recheck()
	if err == nil && a.partial() && a.watchReads() {
		err = search.ErrOtherVerdict
	}
	if errors.Is(err, search.ErrOtherVerdict) {
		return a.unresumable(err)
	}
	return err
}

// unresumable returns the error for a failure to resume. After any, the file is to stay as it is.
func (a *attempt) unresumable(err error) error {
	k := a.keeper
	k.readOnly.Store(true)
	for _, sign := range []error{learn.ErrOtherSystem, memo.ErrOtherAnswer, search.ErrOtherVerdict} {
		if errors.Is(a.watch.Cause(err), sign) {
			return k.folder.Refuse(k.name, "is of another model: "+sign.Error())
		}
	}
	return err
}
