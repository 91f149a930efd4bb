package explore

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canvassmc/canvass/internal/checkpoint"
	"github.com/canvassmc/canvass/internal/monitor"
	"github.com/canvassmc/canvass/internal/node"
	"github.com/canvassmc/canvass/internal/ranks"
)

// This file looks after the folder that Options.Checkpoint names. What goes in its files is in journal.go.

// withCheckpoints runs the searches of a family with that folder open, and empties it once they have an answer.
func (f family) withCheckpoints(opts Options, kind string, search func() (*Costs, error)) (*Costs, error) {
	if opts.Checkpoint == "" {
		return search()
	}
	folder, err := checkpoint.Open(opts.Checkpoint, f.describe(opts, kind))
	if err != nil {
		return nil, err
	}
	for i := range f {
		f[i].folder = folder
	}
	answer, err := search()
	unsaved := folder.Wait()
	switch {
	case err != nil:
		return nil, err
	case !answer.stopped:
		unsaved = ranks.Order(f[0].team, order{Clear: true}, folder.Clear)
	}
	if unsaved != nil {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("the checkpoint is not up to date: %v", unsaved))
	}
	return answer, nil
}

// describe returns all that can be said of a question without running it, but for its caps and workers.
func (f family) describe(opts Options, kind string) string {
	var b strings.Builder
	fmt.Fprintln(&b, kind, opts.NoReduce || opts.MaxDepth > 0, opts.From)
	for _, m := range f {
		claims, _ := monitor.Flatten(m.props...) // the search reports that
		b.WriteString(describe(m.sys, claims))
	}
	return b.String()
}

func describe(sys *node.System, claims monitor.Claims) string {
	header := sys.Header()
	var text strings.Builder
	fmt.Fprintf(&text, "%s%q %v\n", header.Bytes(), sys.BoundName, sys.Clocks)
	for _, c := range claims {
		fmt.Fprintf(&text, "%q %T %v\n", c.Name, c.Claim, placeOf(c.Claim))
	}
	return text.String()
}

// A keeper saves and resumes one search, which may take several attempts.
type keeper struct {
	folder *checkpoint.Folder
	name   string
	pace   *checkpoint.Pace
	saved  *saved // what has still to be resumed from, or nil
	// readOnly says that the file has got further than this search may, and is to stay as it is.
	readOnly atomic.Bool
	vouched  bool // see [checkpoint.Vouch]
	attempts int
	resumed  int // states
	// Followers keep two files, so that one belongs to the leader's while they write the other. These
	// say which that is, and which the leader's last save was for.
	committed, pending int

	// The end of the caller's context is passed on late, so that workers can first finish their batches.
	caller context.Context
	passOn func() // at once
	unlink func() bool
	saving sync.Mutex // is held meanwhile
}

// grace is the most by which the end of the context is passed on late. Tests lower it.
var grace = time.Second

// newKeeper returns nil if the question has no folder. The search must use the context that it returns.
func (q question) newKeeper(ctx context.Context, opts Options) (*keeper, context.Context, error) {
	if q.folder == nil || q.errand != (errand{}) {
		return nil, ctx, nil
	}
	k := &keeper{folder: q.folder, name: fmt.Sprint("search-", q.member), pace: checkpoint.NewPace(), caller: ctx}
	k.vouched = checkpoint.IsVouched(ctx) || q.team != nil
	if q.tags.TooDeep > 0 {
		k.name += fmt.Sprint("-depth-", q.tags.TooDeep)
	}
	if err := k.read(q.team.Size()); err != nil {
		return nil, nil, err
	}
	if k.saved != nil && slices.ContainsFunc(k.saved.Levels, opts.forbids) {
		k.drop()
		k.readOnly.Store(true)
	}
	wait := grace
	late, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	k.unlink = context.AfterFunc(ctx, func() { time.AfterFunc(wait, func() { cancel(context.Cause(ctx)) }) })
	k.passOn = func() { cancel(context.Cause(ctx)) }
	return k, late, nil
}

// nextShare returns where the followers are to save, once the last save has failed or is on the disk.
func (k *keeper) nextShare() share {
	if k.folder.Wait() == nil {
		k.committed = k.pending
	}
	k.pending = 1 - k.committed
	return share{Name: fmt.Sprint(k.name, "-", k.pending), ID: rand.Text()}
}

// forbids reports whether a level lies beyond the caps.
func (opts Options) forbids(l level) bool {
	states, depth := l.Counts.States-l.Prelude.States, l.Counts.Depth-l.Prelude.Depth
	return opts.MaxStates > 0 && states > opts.MaxStates || opts.MaxDepth > 0 && depth > opts.MaxDepth
}

// drop gives up what was saved.
func (k *keeper) drop() {
	if k.saved != nil {
		_ = k.saved.file.Close() // it was only read
	}
	k.saved = nil
}

// close waits for any save that is under way, and forbids more, since an abandoned search may still be running.
func (k *keeper) close() {
	k.saving.Lock()
	defer k.saving.Unlock()
	k.readOnly.Store(true)
	k.unlink()
}
