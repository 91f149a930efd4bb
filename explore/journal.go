package explore

import (
	"cmp"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/canvassmc/canvass/internal/learn"
	"github.com/canvassmc/canvass/internal/search"
	"github.com/canvassmc/canvass/internal/store"
)

// This file saves an attempt. Of all that an attempt knows, only its states are saved as
// they are. The rest is a journal of what each level has taught it. To resume is to run the attempt again,
// with the journal in place of each level's work, so all that happens between levels happens as it did.

// A level is the entry for one in the journal. The last entry is for the level under way.
type level struct {
	// Terms are those on which it was searched, or "" if they were as for the last.
	Terms string
	// What the errands before it have left:
	NextErrands int64
	Useless     reduction

	// When it ended:
	search.Position
	Learned, Notable int // the lengths of the memo's log, and of the journal's states
	LineupsFull      bool
}

// A head is the start of a file. The log, the notable states and the visited states follow it.
type head struct {
	ID             string // is the same in all files whose states are numbered alike
	Attempt, Round int
	Outset         *outset // or nil
	Levels         []level
	Lineage        learn.Lineage
	Earlier        []Coverage

	Ranks int
	Share share // of each follower
	Turn  int   // which of its two files that is
}

// A journal is what an attempt would save.
type journal struct {
	id      string
	outset  *outset
	levels  []level
	notable []uint32
	terms   string // of the last level

	// As of the last time that workers stopped:
	extent  learn.Extent
	learned int
	unsaved bool // there is something to save, and it can be
	passes  int  // counts those that have looked for the most cost
}

// beginJournal is called for each attempt.
func (a *attempt) beginJournal() {
	k := a.keeper
	if k == nil {
		return
	}
	k.attempts++
	a.journal.outset = a.outset()
	if k.saved != nil && k.saved.to != nil {
		k.drop() // an earlier attempt has followed it part of the way
	}
}

// terms returns all that decides which states a level visits, and what is asked of them.
func (a *attempt) terms() string {
	var classes [][]int
	if a.symmetry != nil {
		classes = a.guess.Classes
	}
	return fmt.Sprint(a.using, a.tags, a.wide, a.round, a.refutations, len(a.alive), a.watched, classes, a.standing().Settled)
}

// level is [search.Breadth.Level], which it skips or saves if there is a checkpoint.
func (a *attempt) level() (stopped bool, err error) {
	k := a.keeper
	if k == nil {
		return a.levelEverywhere()
	}
	entry := a.newEntry()
	if a.isResuming() {
		finished, err := a.resumeLevel(&entry)
		if err != nil {
			return false, a.unresumable(err)
		}
		if finished {
			a.closeEntry(entry)
			return false, nil
		}
	} else if k.saved != nil && k.saved.to != nil {
		// The search has taken another turn this time, as it may under other caps.
		return false, errAgain
	}
	return a.searchLevel(entry)
}

func (a *attempt) newEntry() level {
	return level{Terms: a.terms(), NextErrands: a.nextErrands, Useless: a.useless}
}

func (a *attempt) searchLevel(entry level) (stopped bool, err error) {
	k := a.keeper
	if err := a.watch.Cause(nil); err != nil {
		return false, err
	}
	a.breadth.Pause = func() bool { return k.caller.Err() != nil || a.maySave() && k.pace.Due(a.watch.Memory.Used()) }
	for {
		stopped, err = a.levelEverywhere()
		paused := errors.Is(err, search.ErrPaused)
		// Once a poll has failed, so does every handler, and what has been learned since is false.
		sound := !stopped && a.watch.Cause(nil) == nil && a.rules.Fault() == nil
		a.mark(sound && (err == nil || paused || a.stoppedBy(err) != "" && !a.isTooNarrow(err)))
		if err == nil && !stopped {
			a.closeEntry(entry)
			return false, nil
		}
		a.save()
		if capped(err) {
			k.readOnly.Store(true) // what a check does at a cap is no part of one that goes on
		}
		if !paused {
			return stopped, err
		}
		if !sound {
			return false, cmp.Or(a.watch.Cause(nil), a.rules.Fault())
		}
		if k.caller.Err() != nil {
			k.passOn()
			return false, a.watch.Poll()
		}
	}
}

// mark notes how much the attempt has learned, and whether it is fit to be saved as it stands.
func (a *attempt) mark(fit bool) {
	j := &a.journal
	j.extent = a.rules.Extent()
	j.learned = len(a.memo.Log())
	j.unsaved = fit
}

// completed returns an entry with what its level has done so far.
func (a *attempt) completed(entry level) level {
	j := &a.journal
	before := len(j.notable)
	j.notable = a.breadth.AppendNotable(j.notable)
	a.memory.Charge(4 * (len(j.notable) - before))
	entry.Position, entry.LineupsFull = a.breadth.Position(), a.seen.lineups == nil
	entry.Learned, entry.Notable = j.learned, len(j.notable)
	if entry.Terms == j.terms {
		entry.Terms = ""
	}
	return entry
}

func (a *attempt) closeEntry(entry level) {
	const entryBytes = 256
	j := &a.journal
	j.levels = append(j.levels, a.completed(entry))
	j.terms = entry.Terms
	a.memory.Charge(entryBytes)
	a.memo.KeepLog(!a.breadth.Done())
}

// maySave is false until the search has caught up with the file.
func (a *attempt) maySave() bool {
	k := a.keeper
	return k != nil && !k.readOnly.Load() && (k.saved == nil || k.saved.to == nil && k.attempts > k.saved.Attempt)
}

// save writes the attempt, if there is a checkpoint and anything new to put in it.
func (a *attempt) save() {
	j := &a.journal
	if !j.unsaved || !a.maySave() {
		return
	}
	j.unsaved = false
	j.id = cmp.Or(j.id, rand.Text())
	a.keeper.drop()
	next := a.keeper.nextShare()
	a.write("", func(out io.Writer) error {
		return a.everywhere(order{Save: &next}, func() error { return a.writeAttempt(out, next) })
	})
}

func (a *attempt) write(suffix string, contents func(io.Writer) error) {
	k := a.keeper
	k.saving.Lock()
	defer k.saving.Unlock()
	if !k.readOnly.Load() {
		k.pace.Time(a.watch.Memory.Used(), func() { k.folder.Save(k.name+suffix, contents) })
	}
}

func (a *attempt) writeAttempt(out io.Writer, followers share) (err error) {
	j := &a.journal
	current := a.completed(a.newEntry())
	h := head{ID: j.id, Attempt: a.keeper.attempts, Outset: j.outset, Round: a.round, Levels: append(slices.Clip(j.levels), current), Earlier: a.earlier}
	h.Ranks, h.Share, h.Turn = a.team.Size(), followers, a.keeper.pending
	h.Lineage, err = a.rules.Lineage(learn.Extent{}, j.extent)
	if err != nil {
		return err
	}
	return cmp.Or(gob.NewEncoder(out).Encode(h), store.Write(out, a.memo.Log()[:j.learned]), store.Write(out, j.notable), a.breadth.Save(out))
}

// keepNotes readies a pass for the most cost to be resumed, and saved now and then. It returns what saves it at once.
func (a *attempt) keepNotes(prices []int) (save func(), err error) {
	k, j := a.keeper, &a.journal
	a.save() // the pass wipes out what only the search can give
	if !a.maySave() || j.id == "" || a.team != nil {
		return func() {}, nil
	}
	j.passes++
	id := fmt.Sprintln(j.id, j.passes, a.rules.HashPrices(prices))
	suffix := fmt.Sprint("-most-", j.passes)
	save = func() {
		if a.space.IsDescending() {
			a.write(suffix, func(out io.Writer) error { return cmp.Or(store.Write(out, []byte(id)), a.space.SaveNotes(out)) })
		}
	}
	a.space.Meanwhile = func() {
		if k.pace.Due(a.watch.Memory.Used()) {
			save()
		}
	}
	file, err := k.folder.Load(k.name + suffix)
	if file == nil || err != nil {
		return save, err
	}
	defer func() { _ = file.Close() }()
	if theirs, err := store.Read[byte](a.memory, file); err != nil || string(theirs) != id {
		return save, err
	}
	return save, a.space.LoadNotes(file)
}
