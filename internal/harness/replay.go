package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/canvassmc/canvass/explore"
	"github.com/canvassmc/canvass/model"
	"github.com/canvassmc/canvass/properties"
	"github.com/canvassmc/canvass/trace"
)

const updateVariable = "CANVASS_UPDATE"

func updating() bool { return os.Getenv(updateVariable) == "1" }

// outOfDate reports whether an update would mend the failure of a replay.
func outOfDate(err error) bool {
	if errors.Is(err, explore.ErrBugIsBack) {
		return false
	}
	return errors.Is(err, explore.ErrStale) || errors.Is(err, explore.ErrOutcome)
}

func howToUpdate(t testing.TB) string {
	return fmt.Sprintf("If the protocol was meant to change, bring the file up to date:\n\t%s=1 %s", updateVariable, command(t))
}

// stillFails returns the text to fail a test with, when the replay of a saved trace
// gives a run that violates a property. err is the replay's.
func stillFails(t testing.TB, path string, run *trace.Run, err error) string {
	where := "This is the saved trace " + path
	if errors.Is(err, explore.ErrBugIsBack) {
		where += "\nIt was updated after a fix, and the bug is back."
	}
	return describe(t, run, where)
}

// Replay returns an error unless a trace does what it expects. If the environment
// asks for that, it brings the file up to date instead.
func Replay[N, M any](t testing.TB, sys model.System[N, M], tr *trace.Trace, props []properties.Property[N, M]) error {
	t.Helper()
	run, err := explore.Replay(sys, tr, props...)
	switch {
	case errors.Is(err, explore.ErrBugIsBack):
		return errors.New(stillFails(t, tr.Path, run, err))
	case !outOfDate(err):
		return err
	case !updating():
		return fmt.Errorf("%w\n%s", err, howToUpdate(t))
	}
	r, err := revise(t, sys, tr, props)
	if err != nil {
		return err
	}
	return r.write(t)
}

// A revision is an update of a trace that has not been written yet.
type revision struct {
	revised *trace.Trace // with the path of the original
	run     *trace.Run   // of the revised trace
	change  string
}

// revise works out the update of a trace that is out of date, on a copy of its file.
func revise[N, M any](t testing.TB, sys model.System[N, M], tr *trace.Trace, props []properties.Property[N, M]) (*revision, error) {
	draft := *tr
	draft.Path = filepath.Join(t.TempDir(), filepath.Base(tr.Path))
	change, err := explore.Update(sys, &draft, props...)
	if err != nil {
		return nil, err
	}
	revised, err := trace.Load(draft.Path)
	if err != nil {
		return nil, err
	}
	revised.Path = tr.Path
	run, err := explore.Replay(sys, revised, props...)
	return &revision{revised, run, change}, err
}

func (r *revision) write(t testing.TB) error {
	t.Helper()
	if err := r.revised.Save(r.revised.Path); err != nil {
		return err
	}
	t.Logf("updated %s: %s", r.revised.Path, r.change)
	return nil
}
